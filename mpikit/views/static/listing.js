// The program's text in "Step through", with a marker for each rank on its line.

import { scrollWithin } from "./boxes.js";
import { element } from "./dom.js";

const MOST_COLUMNS = 6; // with more ranks, those in the same state on a line share one marker
const MARKER_WIDTH = 19; // pixels, with the gap
const LONGEST_MARKER = 6; // characters; it only counts the ranks of a longer list
const MARGIN = 32; // pixels of code that are kept in view above a marker
const SIGNS = { finished: "✓", failed: "✕" };

/**
 * Make the marker of one or more ranks whose latest steps are of one kind.
 * @param {import("./steps.js").Step[]} steps
 */
export function marker(steps, kind = steps[0].kind) {
  const ranks = runsOf(steps.map((step) => step.rank));
  const title = `${steps.length > 1 ? "ranks" : "rank"} ${ranks}: ${steps[0].state}`;
  const text = ranks.length > LONGEST_MARKER ? `${steps.length} ranks` : ranks;
  const attributes = { role: "img", title, "aria-label": title, "data-sign": SIGNS[kind] };
  return element("span", { class: `mpikit-marker mpikit-is-${kind}`, ...attributes }, text);
}

/** The main text, and below it each other file or cell in which a rank takes a step. */
export class Listing {
  element = element("div", { class: "mpikit-listing", role: "group", "aria-label": "Code" });
  #rows = new Map(); // by file, the row of each line
  #startRow = wordRow("start");
  #endRow = wordRow("end");
  #elsewhereRow = wordRow("in code that is not shown");
  #marked = []; // the rows that have markers now
  #hasColumns;

  /** `goToLine(file, line)` is called for a click on a line. */
  constructor(scene, goToLine) {
    const { routes } = scene;
    const ranks = routes.stops.length;
    this.#hasColumns = ranks <= MOST_COLUMNS;
    this.element.classList.toggle("mpikit-columns", this.#hasColumns);
    const gutter = Math.min(ranks, MOST_COLUMNS + 1) * MARKER_WIDTH;
    this.element.style.setProperty("--mpikit-gutter", `${gutter}px`);

    const addText = (file, lines) => {
      const count = lines.findLastIndex((code) => code.trim()) + 1;
      const rows = lines.slice(0, count).map((code, index) => {
        const onclick = () => getSelection().isCollapsed && goToLine(file, index + 1);
        return lineRow(index + 1, code, onclick);
      });
      this.#rows.set(file, rows);
      const text = element("div");
      for (const row of rows) text.append(row);
      return text;
    };
    this.#startRow.onclick = () => goToLine("", 0);
    this.#endRow.onclick = () => goToLine("", Infinity);
    this.element.append(this.#startRow, addText("", scene.source), this.#endRow);
    for (const [file, text] of Object.entries(scene.private?.files ?? {})) {
      const title = element("div", { class: "mpikit-file" }, file);
      this.element.append(element("div", {}, title, addText(file, text.split("\n"))));
    }
    const unfinished = routes.stops.flat().filter((stop) => stop.kind !== "finished");
    const calls = Object.values(routes.calls);
    const places = [...calls.map(([, place]) => place), ...unfinished.map((s) => s.place)];
    const isShown = (place) => this.#rowsOn(routes.places[place]).length > 0;
    if (![...new Set(places)].every(isShown)) this.element.append(this.#elsewhereRow);
  }

  /**
   * Put each rank where its latest step is. `current` is the step that has just been taken.
   * @param {import("./steps.js").Step[]} latestSteps
   */
  show(latestSteps, current) {
    for (const row of this.#marked) {
      row.classList.remove("mpikit-current");
      row.firstChild.replaceChildren();
    }
    const groups = new Map(); // by row and by kind, the steps that share a marker
    const add = (row, kind, step) => {
      const key = this.#hasColumns || step === current ? step : `${kind} ${step.state}`;
      if (!groups.has(row)) groups.set(row, new Map());
      const inRow = groups.get(row);
      if (!inRow.has(key)) inRow.set(key, { kind, steps: [] });
      inRow.get(key).steps.push(step);
    };
    for (const step of latestSteps) {
      const [innermost, ...callers] = this.#rowsOf(step).reverse();
      add(innermost, step.kind, step);
      for (const row of callers) add(row, "caller", step);
    }
    for (const [row, inRow] of groups) {
      for (const { kind, steps } of inRow.values()) {
        const made = marker(steps, kind);
        made.classList.toggle("mpikit-moved", steps[0] === current && kind !== "caller");
        if (this.#hasColumns) made.style.gridColumn = steps[0].rank + 1;
        row.firstChild.append(made);
      }
    }
    this.#marked = [...groups.keys()];
    const row = current ? this.#rowsOf(current).at(-1) : this.#startRow;
    if (current) row.classList.add("mpikit-current");
    this.#reveal(row);
  }

  /** Scroll to a row, and to all the markers if there is room for them together. */
  #reveal(row) {
    const tops = this.#marked.map((each) => each.offsetTop);
    const fitTogether =
      Math.max(...tops) - Math.min(...tops) < this.element.clientHeight - 2 * MARGIN;
    for (const each of fitTogether ? this.#marked : [row]) {
      scrollWithin(this.element, each, { top: MARGIN, bottom: MARGIN / 2 });
    }
  }

  /** Return the rows on the way to where a step is, outermost first. */
  #rowsOf(step) {
    if (step.kind === "start") return [this.#startRow];
    if (step.kind === "finished") return [this.#endRow];
    const rows = this.#rowsOn(step.place);
    return rows.length ? rows : [this.#elsewhereRow];
  }

  #rowsOn(place) {
    return place.lines.map(([file, line]) => this.#rows.get(file)?.[line - 1]).filter(Boolean);
  }
}

function lineRow(number, code, onclick) {
  const text = element("code", {}, code);
  // The rest of a line that is too long goes on below it, further in than the line began.
  text.style.setProperty("--mpikit-indent", `${code.search(/\S|$/) + 2}ch`);
  const parts = [gutter(), element("span", { class: "mpikit-number" }, number), text];
  return element("div", { class: "mpikit-line", onclick }, parts);
}

function wordRow(words) {
  return element(
    "div",
    { class: "mpikit-line" },
    gutter(),
    element("span"),
    element("i", {}, words),
  );
}

function gutter() {
  return element("span", { class: "mpikit-markers" });
}

/** Write rising numbers briefly: "0–3, 7". */
function runsOf(numbers) {
  const firsts = numbers.filter((number, index) => numbers[index - 1] !== number - 1);
  const lasts = numbers.filter((number, index) => numbers[index + 1] !== number + 1);
  return firsts.map((first, i) => (first === lasts[i] ? first : `${first}–${lasts[i]}`)).join(",");
}
