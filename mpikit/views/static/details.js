// What the timeline says about one shape: a tooltip by the pointer, and the code under the canvas.

import { element } from "./dom.js";
import { duration } from "./units.js";

const TOOLTIP_GAP = 14; // pixels from the pointer

/** The two elements that describe a hit, which has a `scene`, a `lookName` and a `shape`. */
export class Details {
  tooltip = element("div", { class: "mpikit-tip", role: "tooltip", hidden: "" });
  source = element("div", { class: "mpikit-source", "aria-live": "polite", hidden: "" });
  #canvas;
  #looks;

  constructor(canvas, looks) {
    this.#canvas = canvas;
    this.#looks = looks;
  }

  /** Show a hit's tooltip near a pixel of the canvas. Without a hit, hide it. */
  showTooltip(hit, x = 0, y = 0) {
    const { tooltip } = this;
    tooltip.hidden = !hit;
    if (!hit) return;
    const [title, ...rest] = this.#describe(hit);
    const lines = rest.map((line) => element("div", {}, line));
    tooltip.replaceChildren(element("b", {}, title), ...lines);
    const fitsOnRight = x + TOOLTIP_GAP + tooltip.offsetWidth < this.#canvas.clientWidth;
    const left = fitsOnRight ? x + TOOLTIP_GAP : x - TOOLTIP_GAP - tooltip.offsetWidth;
    const top = Math.min(y + TOOLTIP_GAP, this.#canvas.clientHeight - tooltip.offsetHeight);
    tooltip.style.left = `${Math.max(0, left)}px`;
    tooltip.style.top = `${Math.max(0, top)}px`;
  }

  /** Show a hit's code. Without a hit, hide it. */
  showSource(hit) {
    this.source.hidden = !hit;
    if (!hit) return;
    const { source, diagram } = hit.scene;
    const { line, quote } = diagram.tips[hit.shape.tip];
    const isQuoted = (words) => quote?.some(({ place }) => place === words);
    const description = this.#describe(hit).filter((words) => !isQuoted(words));
    const code = quote ? quotedLines(quote) : withNeighbours(source, line);
    this.source.replaceChildren(element("div", {}, description.join(" · ")), code);
  }

  /** Return the lines of a shape's tip, with the measured time if it is an MPI call. */
  #describe({ scene, lookName, shape }) {
    const { tips, clocks } = scene.diagram;
    const lines = tips[shape.tip].text.split("\n");
    if (this.#looks[lookName].isCall && lookName !== "work") {
      lines.push(`${duration(clocks.wall[shape.end] - clocks.wall[shape.start])} measured`);
    }
    return lines;
  }
}

/** Show a line of the main text between its neighbours. */
function withNeighbours(source, line) {
  const numbers = line ? [line - 1, line, line + 1] : [];
  const rows = numbers.filter((number) => number > 0 && number <= source.length).map((number) => {
    const attributes = { class: number === line ? "mpikit-here" : "" };
    return element("div", attributes, element("span", {}, number), source[number - 1]);
  });
  return element("pre", {}, rows);
}

/** Show a whole call, and below it the lines that led to it. */
function quotedLines(quote) {
  const rows = quote.map(({ place, code }, depth) => {
    const attributes = { class: depth === 0 ? "mpikit-here" : "" };
    return element("div", attributes, element("span", {}, place), element("div", {}, code));
  });
  return element("pre", { class: "mpikit-quote" }, rows);
}
