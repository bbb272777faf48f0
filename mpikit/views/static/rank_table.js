// The table in "Step through": a column for each rank, with its variables and its queues.
//
// Each row keeps room for the most that it ever holds, so that nothing moves from step to step.

import { longest, roomFor, scrollWithin } from "./boxes.js";
import { element } from "./dom.js";
import { marker } from "./listing.js";
import { itemsOf } from "./values.js";

const OWNED = { receive: "MPI owns it: receiving", send: "MPI owns it: sending" };
const HANDLES = /^\[?(<|MPI\.|\]$)/; // such as a list of requests, which gets only one line
const NAMES_WIDTH = 88; // pixels, as in stepper.css
const LEAST_WIDTH = 78; // of a rank's column
const ARRAY = /^(.*) (\S+, shape \(.*\))$/; // its values, and its type and shape

/** The heading and the variables. `queues` adds the rows below them. */
export class RankTable {
  element = element("div", { class: "mpikit-ranks", role: "group", "aria-label": "Ranks" });
  #values;
  #head;
  #foot = element("tfoot"); // it stays in view
  #headings; // by rank
  #rows = []; // one for each variable, as { name, kind, cells }
  #shown = []; // by rank, the step that its column shows
  #current;

  /**
   * @param {import("./values.js").Values} values
   * @param {import("./queues.js").Queues} queues
   * @param {import("./steps.js").Step[]} steps all of them
   */
  constructor(ranks, values, queues, steps) {
    const perRank = (make) => Array.from({ length: ranks }, make);
    this.#values = values;
    const longestState = longest(["before its first call", ...steps.map(whereabouts)]);
    this.#headings = perRank(() => {
      const state = element("div");
      const title = element("div", { class: "mpikit-rank" });
      return {
        title,
        state,
        cell: element("th", { scope: "col" }, title, roomFor(longestState, state)),
      };
    });
    const headings = this.#headings.map(({ cell }) => cell);
    this.#head = element("thead", {}, element("tr", {}, element("td"), headings));

    const body = element("tbody");
    for (const [name, all] of values.byName) {
      // A type and a shape that never change are given once, under the name.
      const kinds = new Set(all.map(({ text }) => text.match(ARRAY)?.[2]));
      const kind = (kinds.size === 1 && [...kinds][0]) || "";
      const room = longest(all.map(({ text }) => withoutKind(text, kind)));
      const isEverOwned = all.some(({ owned }) => owned);
      const cells = perRank(() => {
        const text = element("div");
        const owner = element("div");
        const ownerRoom = isEverOwned ? roomFor(OWNED.receive, owner) : null;
        return { text, owner, cell: element("td", {}, roomFor(room, text), ownerRoom) };
      });
      const title = [element("code", {}, name), element("small", {}, kind)];
      const row = element(
        "tr",
        {},
        element("th", { scope: "row" }, title),
        cells.map(({ cell }) => cell),
      );
      row.classList.toggle("mpikit-brief", all.every(({ text }) => HANDLES.test(text)));
      row.onclick = () => getSelection().isCollapsed && row.classList.toggle("mpikit-in-full");
      body.append(row);
      this.#rows.push({ name, kind, cells });
    }
    body.append(element("tr", { class: "mpikit-filler", "aria-hidden": true }));
    for (const { queue, row } of queues.rows) {
      if (queue === "pending") {
        row.cells[0].append(element("small", {}, queues.communicator));
        body.lastChild.before(row);
      } else {
        this.#foot.append(row);
      }
    }
    if (queues.communicator && this.#foot.rows.length) {
      const caption = element("span", {}, `Queues ${queues.communicator}`);
      this.#foot.prepend(element("tr", {}, element("th", { colspan: ranks + 1 }, caption)));
    }
    const table = element("table", {}, this.#head, body, this.#foot);
    this.element.append(table);
  }

  /** Make the columns so wide that a whole number of them is in view: half a value would mislead. */
  fitColumns() {
    const ranks = this.#headings.length;
    const room = this.element.clientWidth - NAMES_WIDTH;
    const width = room / Math.max(1, Math.min(ranks, Math.floor(room / LEAST_WIDTH)));
    this.element.querySelector("table").style.width = `${NAMES_WIDTH + ranks * width}px`;
  }

  /**
   * Show each rank after its latest step. Return the names that the `current` step has changed.
   * @param {import("./steps.js").Step[]} latestSteps
   */
  show(latestSteps, current) {
    let changed = [];
    for (const step of latestSteps) {
      if (step === current) changed = this.#showColumn(step, true);
      else if (step !== this.#shown[step.rank] || step === this.#current) {
        this.#showColumn(step, false);
      }
    }
    this.#shown = latestSteps;
    this.#current = current;
    if (current) this.#reveal(current.rank, changed[0]);
    return changed.map(({ name }) => name);
  }

  /** Fill a rank's column, and return the rows that are brought out as changed. */
  #showColumn(step, isCurrent) {
    const { title, state, cell: heading } = this.#headings[step.rank];
    title.replaceChildren("rank ", marker([step]));
    state.textContent = state.title = whereabouts(step);
    heading.classList.toggle("mpikit-current", isCurrent);

    const now = this.#values.at(step);
    const changes = isCurrent ? this.#values.changesAt(step) : new Map();
    return this.#rows.filter(({ name, kind, cells }) => {
      const { text, owner, cell } = cells[step.rank];
      const value = now?.get(name);
      const old = changes.get(name);
      const isChanged = changes.has(name);
      const shown = value ? withoutKind(value.text, kind) : "";
      if (!now) text.replaceChildren(element("i", {}, "not known"));
      else if (isChanged) {
        text.replaceChildren(...marked(shown, withoutKind(old?.text ?? "", kind)));
      } else text.textContent = shown;
      owner.textContent = OWNED[value?.owned] ?? "";
      cell.classList.toggle("mpikit-changed", isChanged);
      cell.classList.toggle("mpikit-owned", Boolean(value?.owned));
      cell.title = (value?.text ?? "") + (isChanged && old ? `\nbefore: ${old.text}` : "");
      return isChanged;
    });
  }

  /** Scroll to a rank's column, and to a row if one is given. */
  #reveal(rank, row) {
    const left = NAMES_WIDTH;
    if (row) {
      const covered = { left, top: this.#head.offsetHeight, bottom: this.#foot.offsetHeight };
      scrollWithin(this.element, row.cells[rank].cell, covered);
    } else {
      scrollWithin(this.element, this.#headings[rank].cell, { left });
    }
  }
}

/** Say where a rank is after a step: "in Recv, line 6". */
function whereabouts({ state, place }) {
  return place.name ? `${state}, ${place.name}` : state;
}

function withoutKind(text, kind) {
  return kind ? text.slice(0, -kind.length).trimEnd() : text;
}

/** Mark the items of a value that differ from those of the old one, or else all of it. */
function marked(text, old) {
  const parts = itemsOf(text);
  const oldParts = itemsOf(old);
  if (parts.length !== oldParts.length || text === old) return [element("mark", {}, text)];
  return parts.map((part, index) => (part === oldParts[index] ? part : element("mark", {}, part)));
}
