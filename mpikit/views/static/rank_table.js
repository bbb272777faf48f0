// The table in "Step through": a column for each rank, with its variables and its queues.
//
// The first cell of each row keeps room for the most that the row ever holds, so that nothing moves
// from step to step.

import { longest, roomFor, scrollWithin } from "./boxes.js";
import { element } from "./dom.js";
import { marker } from "./listing.js";
import { aligned, itemsOf } from "./values.js";

const OWNED = "MPI owns it";
const PURPOSES = { receive: ", to receive", send: ", to send" };
const HANDLES = /^\[?(<|MPI\.|\]$)/; // such as a list of requests, which gets only one line
const ARRAY = /^(.*) (\S+, shape \(.*\))$/; // its values, and its type and shape

const LONG_TEXT = 40; // characters
const MOST_COVERED = 0.45; // of the table's height; higher queues scroll with the variables

// Widths, in pixels
const NAMES_WIDTH = 88; // as in stepper.css
const LEAST_WIDTH = 72; // of a rank's column
const WIDTH_FOR_LONG_TEXT = 110;
const DIGIT_WIDTH = 6.03; // in a 2-D array
const CELL_PADDING = 9;
const AMPLE_WIDTH = 150; // has room to say why MPI owns a buffer

/** The headings, the variables, and the rows of the queues. */
export class RankTable {
  element = element("div", { class: "mpikit-ranks", role: "group", "aria-label": "Ranks" });
  #values;
  #table = element("table");
  #corner = element("small"); // says what there is to scroll to
  #headings; // by rank
  #rows; // one for each variable
  #shown = []; // by rank, the step that its column shows
  #current;

  /**
   * @param {import("./steps.js").Steps} steps
   * @param {import("./values.js").Values} values
   * @param {import("./queues.js").Queues} queues
   */
  constructor(steps, values, queues) {
    const starts = steps.latest(0);
    const states = longest([...starts, ...steps.all].map(whereabouts));
    this.#values = values;
    this.#headings = starts.map(({ rank }) => heading(rank === 0 ? states : []));
    this.#rows = [...values.byName].map(([name, all]) => new Row(name, all, starts.length));

    const head = element(
      "tr",
      {},
      element("td", {}, this.#corner),
      this.#headings.map(({ cell }) => cell),
    );
    const variables = this.#rows.map((row) => row.element);
    const filler = element("tr", { class: "mpikit-filler", "aria-hidden": true });
    this.#table.append(
      element("thead", {}, head),
      element("tbody", {}, variables, queues.requestRows, filler),
      element("tfoot", {}, queues.messageRows), // these stay in view
    );
    this.element.append(this.#table);
  }

  /** Adapt to the room. A whole number of columns is in view, as half a value would mislead. */
  fit() {
    const ranks = this.#headings.length;
    const room = this.element.clientWidth - NAMES_WIDTH;
    const least = Math.max(LEAST_WIDTH, ...this.#rows.map((row) => row.leastWidth));
    const width = room / Math.max(1, Math.min(ranks, Math.floor(room / least)));
    this.#table.style.width = `${NAMES_WIDTH + ranks * width}px`;
    this.#table.classList.toggle("mpikit-ample", width >= AMPLE_WIDTH);
    const { scrollHeight, clientHeight } = this.element;
    const isCovered = this.#table.tFoot.offsetHeight > MOST_COVERED * clientHeight;
    this.#table.tFoot.style.position = isCovered ? "static" : "";
    const hints = [
      ranks > 1 && ranks * least > room && `↔ ${ranks} ranks`,
      scrollHeight > clientHeight + 1 && "↕ more rows",
    ];
    this.#corner.textContent = hints.filter(Boolean).join("\n");
  }

  /**
   * Show each rank after its latest step. Return the names that the `current` step has changed.
   * @param {import("./steps.js").Step[]} latestSteps
   */
  show(latestSteps, current) {
    const changes = current ? this.#values.changesAt(current) : new Map();
    for (const step of latestSteps) {
      const isOutdated = step !== this.#shown[step.rank] || step === this.#current;
      if (step === current) this.#showColumn(step, changes);
      else if (isOutdated) this.#showColumn(step, null);
    }
    this.#shown = latestSteps;
    this.#current = current;
    const changed = this.#rows.filter(({ name }) => changes.has(name));
    if (current) this.#reveal(current.rank, changed);
    return changed.map(({ name }) => name);
  }

  /** Fill a rank's column. Only the rank that has just moved has `changes`. */
  #showColumn(step, changes) {
    const { title, state, cell } = this.#headings[step.rank];
    title.replaceChildren("rank ", marker([step]));
    state.textContent = whereabouts(step);
    state.title = whereabouts(step);
    cell.classList.toggle("mpikit-current", changes !== null);
    const values = this.#values.at(step);
    for (const row of this.#rows) row.show(step.rank, values, changes);
  }

  /** Scroll to a rank's column, and to what has changed in these rows. The first matters most. */
  #reveal(rank, rows) {
    const { tHead, tFoot } = this.#table;
    const left = NAMES_WIDTH;
    const bottom = tFoot.style.position ? 0 : tFoot.offsetHeight;
    const covered = { left, top: tHead.offsetHeight, bottom };
    scrollWithin(this.element, this.#headings[rank].cell, { left });
    for (const row of rows.toReversed()) {
      const { cell, text } = row.cells[rank];
      const mark = text.querySelector("mark");
      scrollWithin(text, mark, {});
      for (const part of [cell, mark]) scrollWithin(this.element, part, covered);
    }
  }
}

/** One variable on every rank. A click shows long values in full. */
class Row {
  /** The width in pixels that a long text or the rows of a 2-D array need, or 0. */
  leastWidth = 0;
  #kind; // an array's type and shape, if they never change: they are then given under the name

  /** @param {import("./values.js").Value[]} all the values that it ever has */
  constructor(name, all, ranks) {
    const kinds = new Set(all.map(({ text }) => text.match(ARRAY)?.[2] ?? ""));
    this.name = name;
    this.#kind = kinds.size === 1 ? [...kinds][0] : "";
    const room = longest(all.map((value) => this.#textOf(value)));
    const lines = room.filter((text) => text.includes("\n")).flatMap((text) => text.split("\n"));
    if (room[0].length > LONG_TEXT) this.leastWidth = WIDTH_FOR_LONG_TEXT;
    if (lines.length) this.leastWidth = longest(lines)[0].length * DIGIT_WIDTH + CELL_PADDING;
    const isEverOwned = all.some(({ owned }) => owned);
    this.cells = Array.from({ length: ranks }, (_, rank) => {
      const text = element("div");
      const owner = element("div", { class: "mpikit-owner" });
      const box = roomFor(rank === 0 ? room : [], text);
      const cell = element("td", {}, box, isEverOwned ? owner : null);
      return { text, owner, cell };
    });
    const words = [
      element("code", {}, name),
      element("small", {}, this.#kind.replace(", shape", "")),
    ];
    const title = element("th", { scope: "row" }, words);
    this.element = element("tr", {}, title, this.cells.map(({ cell }) => cell));
    this.element.classList.toggle("mpikit-brief", all.every(({ text }) => HANDLES.test(text)));
    this.element.classList.toggle("mpikit-in-rows", lines.length > 0);
    this.element.onclick = () => {
      if (getSelection().isCollapsed) this.element.classList.toggle("mpikit-in-full");
    };
  }

  /** Show the variable on one rank. `values` is null if they are not known. */
  show(rank, values, changes) {
    const { text, owner, cell } = this.cells[rank];
    const value = values?.get(this.name);
    const old = changes?.get(this.name);
    const isChanged = old !== undefined;
    const purpose = PURPOSES[value?.owned];
    if (cell.matches(".mpikit-changed")) text.scrollTo(0, 0); // `#reveal` may have scrolled it
    if (!values) text.replaceChildren(element("i", {}, "not known"));
    else if (isChanged) text.replaceChildren(...marked(this.#textOf(value), this.#textOf(old)));
    else text.textContent = this.#textOf(value);
    owner.replaceChildren(...(purpose ? [OWNED, element("span", {}, purpose)] : []));
    cell.classList.toggle("mpikit-changed", isChanged);
    cell.classList.toggle("mpikit-owned", Boolean(purpose));
    const tips = [value?.text, old && `before: ${old.text}`, purpose && OWNED + purpose];
    cell.title = tips.filter(Boolean).join("\n");
  }

  #textOf(value) {
    if (!value) return "";
    const [, values, kind] = value.text.match(ARRAY) ?? [];
    const rows = kind && aligned(values);
    if (this.#kind) return rows || values;
    return rows ? `${rows}\n${kind.replace(", shape", "")}` : value.text;
  }
}

function heading(room) {
  const title = element("div", { class: "mpikit-rank" });
  const state = element("div");
  const cell = element("th", { scope: "col" }, title, roomFor(room, state));
  return { title, state, cell };
}

/** Say where a rank is after a step: "in Recv, line 6". */
function whereabouts({ state, place }) {
  return place.name ? `${state}, ${place.name}` : state;
}

/** Mark the items of a value that differ from those of the old one, or else all of it. */
function marked(text, old) {
  const parts = itemsOf(text);
  const isItem = (part, index) => index % 2 === 0 && part !== "";
  const oldItems = itemsOf(old).filter(isItem);
  const items = parts.filter(isItem);
  const isComparable = items.length === oldItems.length && items.join() !== oldItems.join();
  if (!isComparable) return [element("mark", {}, text)];
  const differs = (part, index) => isItem(part, index) && part !== oldItems.shift();
  return parts.map((part, index) => (differs(part, index) ? element("mark", {}, part) : part));
}
