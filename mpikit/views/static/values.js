// The variables of each rank at each step, from the private part of a scene (private.py).

import { lastUpTo } from "./steps.js";

const BETWEEN_ITEMS = /([\s,[\](){}]+)/;
const ROW = /\[([^[\]]*)\]|…/g; // of an array, or those that are left out
const TWO_AXES = /^\[\[[^[\]'"]*\](, (…|\[[^[\]'"]*\]))*\]$/;
const NOT_DELIVERED = "?"; // in place of an item that a pending receive may write

/**
 * @typedef {object} Value
 * @property {string} text
 * @property {string} owned see trace/variables.py
 * @property {number} [moment] from which it has this value; a snapshot's have none
 * @property {boolean} [changedUnseen] it then changed in a part that its text does not show
 */

/** Looks values up, without going through the steps before. */
export class Values {
  /** For each variable, all the values that it had on any rank. Those that change come first. */
  byName;
  #lanes;
  #histories; // by rank and name, each change as { moment, value }

  constructor(lanes) {
    this.#lanes = lanes;
    this.#histories = lanes.map(({ changes }) => historiesOf(changes));
    const byName = new Map();
    const changing = new Set();
    const add = (name, value) => {
      if (!byName.has(name)) byName.set(name, []);
      byName.get(name).push(value);
    };
    lanes.forEach(({ changes, stops }, rank) => {
      const histories = this.#histories[rank];
      for (const [name, history] of histories) {
        for (const { value } of history) if (value) add(name, value);
        if (history.at(-1).moment > changes[0][0]) changing.add(name);
      }
      for (const [name, text] of stops.flatMap((values) => Object.entries(values ?? {}))) {
        add(name, { text, owned: "" });
        if (text !== histories.get(name)?.[0].value?.text) changing.add(name);
      }
    });
    const isConstant = (entry) => Number(!changing.has(entry[0]));
    this.byName = new Map([...byName].sort((one, other) => isConstant(one) - isConstant(other)));
  }

  /** Whether anything is known of any rank's variables. */
  get wereRecorded() {
    return this.#lanes.some(({ changes, stops }) => changes.length || stops.some(Boolean));
  }

  /**
   * Return a rank's variables after one of its steps, or null if they are not known.
   * @param {import("./steps.js").Step} step
   * @returns {Map<string, Value> | null}
   */
  at(step) {
    if (step.kind === "start" || !this.wereRecorded) return new Map();
    const atLatestCall = this.#atMoment(step.rank, step.moment);
    if (step.stop === undefined) return atLatestCall;
    const snapshot = this.#lanes[step.rank].stops[step.stop];
    if (!snapshot) return null;
    // A snapshot does not say what MPI owns. Only a call changes that, but a name may be set again.
    const values = new Map();
    for (const [name, text] of Object.entries(snapshot)) {
      const earlier = atLatestCall?.get(name);
      const isSame = earlier && (step.before.kind === "inside" || agree(earlier.text, text));
      values.set(name, { text, owned: isSame ? earlier.owned : "" });
    }
    return values;
  }

  /** Return the old value of each variable that a step changed, or null for one that is new. */
  changesAt(step) {
    const now = this.at(step);
    const before = this.at(step.before);
    const changes = new Map();
    for (const [name, value] of now && before ? now : []) {
      const old = before.get(name) ?? this.#lastSeen(name, step.before);
      const isUnseen = value.changedUnseen && value.moment === step.moment;
      const isSame = old &&
        (agree(value.text, old.text) || (value.owned && agree(old.text, value.text)));
      if (!isSame || isUnseen) changes.set(name, old);
    }
    return changes;
  }

  /** Say why a rank's variables are not known after a step. If they are, return "". */
  whyUnknown(step) {
    const values = this.at(step);
    if (values?.size || step.kind === "start") return "";
    if (values) return `No variables of rank ${step.rank} are shown at this step.`;
    if (step.stop !== undefined) return `The variables of rank ${step.rank} could not be read.`;
    const where = this.#lanes[step.rank].changes.length ? "this far into the run" : "at any call";
    return `Values were not kept ${where}. They are known at each breakpoint() and each rank's end.`;
  }

  /** Tell whether MPI owns some of a rank's memory after a step. */
  hasOwned(step) {
    return [...this.at(step)?.values() ?? []].some(({ owned }) => owned);
  }

  /** Return the value that a variable had before a call of a function took it out of sight. */
  #lastSeen(name, { rank, moment }) {
    const history = this.#histories[rank].get(name) ?? [];
    return history.findLast((change) => change.moment <= moment && change.value)?.value ?? null;
  }

  #atMoment(rank, moment) {
    const { changes, until } = this.#lanes[rank];
    if (!changes.length || (until !== null && moment >= until)) return null;
    const values = new Map();
    for (const [name, history] of this.#histories[rank]) {
      const value = lastUpTo(history, moment, (change) => change.moment)?.value;
      if (value) values.set(name, value);
    }
    return values;
  }
}

/** Split a value's text into its items and what lies between them. */
export function itemsOf(text) {
  return text.split(BETWEEN_ITEMS);
}

/** Write a 2-D array with one row to a line, as panels/variables.py does. Otherwise return "". */
export function aligned(values) {
  if (!TWO_AXES.test(values)) return "";
  const rows = [...values.slice(1, -1).matchAll(ROW)].map(([, row = "⋮"]) => row.split(", "));
  const width = (column) => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows.map((row) => row.map((item, i) => item.padStart(width(i))).join(" ")).join("\n");
}

/** Tell whether two texts are the same, but for items that the first one leaves open. */
function agree(text, other) {
  const items = itemsOf(text);
  const others = itemsOf(other);
  const fits = (item, index) => item === NOT_DELIVERED || item === others[index];
  return items.length === others.length && items.every(fits);
}

/** Sort a rank's changes by variable. */
function historiesOf(changes) {
  const histories = new Map();
  for (const [moment, values] of changes) {
    for (const [name, pair] of Object.entries(values)) {
      if (!histories.has(name)) histories.set(name, []);
      const history = histories.get(name);
      const old = history.at(-1)?.value;
      const [text, owned] = pair ?? [];
      const changedUnseen = text === old?.text && owned === old?.owned;
      history.push({ moment, value: pair && { text, owned, moment, changedUnseen } });
    }
  }
  return histories;
}
