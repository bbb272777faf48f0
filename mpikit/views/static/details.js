// What the timeline says about one shape: a tooltip by the pointer, and the code under the canvas.

import { element } from "./dom.js";
import { countCovered } from "./hits.js";
import { duration } from "./units.js";

const TOOLTIP_GAPS = [14, 70, 140, 240]; // pixels from the pointer, at which it may lie
const HIDING_COST = 200; // pixels that a tooltip moves away, so as not to hide one point of a shape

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

  /** Show a hit's tooltip near a pixel, where it hides least of `broughtOut`. Or else hide it. */
  showTooltip(hit, x = 0, y = 0, broughtOut = []) {
    const { tooltip } = this;
    tooltip.hidden = !hit;
    if (!hit) return;
    const [title, ...rest] = this.#describe(hit);
    const lines = rest.map((line) => element("div", {}, line));
    tooltip.replaceChildren(element("b", {}, title), ...lines);
    const { clientWidth, clientHeight } = this.#canvas;
    const { offsetWidth: width, offsetHeight: height } = tooltip;
    const places = placesAlong(x, width, clientWidth).flatMap((left) => {
      return placesAlong(y, height, clientHeight).map((top) => {
        const box = { left, top, right: left + width, bottom: top + height };
        const hidden = countCovered([hit, ...broughtOut], box);
        const distance = Math.hypot(left + width / 2 - x, top + height / 2 - y);
        return { left, top, cost: hidden * HIDING_COST + distance };
      });
    });
    const best = places.reduce((one, other) => (other.cost < one.cost ? other : one));
    tooltip.style.left = `${best.left}px`;
    tooltip.style.top = `${best.top}px`;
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

/** List where a tooltip can start on one axis, on each side of the pointer. */
function placesAlong(pointer, length, room) {
  const last = Math.max(0, room - length);
  const places = TOOLTIP_GAPS.flatMap((gap) => [pointer + gap, pointer - gap - length]);
  return places.map((place) => Math.max(0, Math.min(place, last)));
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
