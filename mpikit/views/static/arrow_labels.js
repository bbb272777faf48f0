// The start of each message, written on its arrow while "Step through" is shown.

import { element } from "./dom.js";
import { rankOf } from "./scene.js";

const ARROWS = new Set(["message", "sent", "unreceived", "access"]); // names of looks
const MOST_LABELS = 80; // with more arrows in view, only those of the latest step get one
const SHARES = [0.3, 0.4, 0.2, 0.5, 0.6, 0.1, 0.7]; // of an arrow's length, at which a label may lie
const HEIGHT = 15; // pixels, as in stepper.css
const LANE_OVERLAP = 2;
const FONT = 11;
const PADDING = 10;

/** Labels that lie over the canvas. Only those of the latest step may hide another. */
export class ArrowLabels {
  #element = element("div", { class: "mpikit-arrow-labels" });
  #timeline;
  #bySend = new Map(); // by the entry of a call, the previews of what it sends

  /** @param {import("./timeline.js").Timeline} timeline */
  constructor(timeline) {
    this.#timeline = timeline;
    for (const preview of Object.values(timeline.scenes[0].private?.previews ?? {})) {
      this.#bySend.set(preview.start, [...this.#bySend.get(preview.start) ?? [], preview]);
    }
    timeline.element.querySelector(".mpikit-arrow-labels")?.remove(); // those of an earlier scene
    timeline.canvas.after(this.#element);
  }

  /**
   * Label the arrows, as they are drawn now, of the messages that have been sent.
   * @param {import("./steps.js").Steps} steps
   */
  show(steps, position) {
    const { painted, surface } = this.#timeline;
    const point = steps.all[position - 1]?.point;
    const isCurrent = ({ shape }) => point === shape.start || point === shape.end;
    const all = painted.hits.filter(({ lookName, shape }) => {
      return ARROWS.has(lookName) && this.#bySend.has(shape.start);
    });
    const taken = this.#lanes();
    const labels = [];
    // Later messages take their room too, so that a label stays where it is.
    for (const arrow of all.length > MOST_LABELS ? all.filter(isCurrent) : all) {
      const text = this.#textOf(arrow);
      const boxes = this.#boxesOn(arrow.corners, surface.measure(text, FONT) + PADDING);
      const clear = boxes.filter((box) => !taken.some((other) => overlap(box, other)));
      const isAlone = (box) => !all.some((other) => other !== arrow && crosses(other.corners, box));
      const free = clear.find(isAlone) ?? clear[0];
      const box = free ?? (isCurrent(arrow) ? boxes[0] : null);
      if (free) taken.push(free);
      if (!text || !box || !steps.hasHappened(arrow.shape.start, position)) continue;
      const style = `left:${box.x}px;top:${box.y}px`;
      labels.push(
        element("span", { style, class: isCurrent(arrow) ? "mpikit-current" : "" }, text),
      );
    }
    this.#element.replaceChildren(...labels);
  }

  /** Return a box for each lane's bars, which a label may overlap only a little. */
  #lanes() {
    const { painted, scenes: [scene], tables } = this.#timeline;
    const bar = painted.hits.find(({ lookName }) => tables.looks[lookName].isCall)?.shape;
    const height = bar ? bar.endY - bar.startY - LANE_OVERLAP : 0;
    const top = painted.tops.get(scene);
    return scene.diagram.laneYs.map((y) => ({ x: 0, y: top + y, width: Infinity, height }));
  }

  /** Return the start of an arrow's message, or "" if it may be that of another from its call. */
  #textOf({ scene, lookName, shape }) {
    const dest = lookName === "message" ? rankOf(scene.diagram, shape.end) : null;
    const sent = this.#bySend.get(shape.start);
    const fitting = sent.filter((preview) => dest === null || preview.dest === dest);
    return fitting.length === 1 ? fitting[0].text : "";
  }

  /** Return the places on a line where a label would be in the picture, the best first. */
  #boxesOn(corners, width) {
    const { canvas, tables } = this.#timeline;
    const [x0, y0] = corners[0];
    const [x1, y1] = corners.at(-1);
    const boxes = SHARES.map((share) => {
      const [x, y] = corners.length > 2
        ? corners[Math.round(share * (corners.length - 1))]
        : [x0 + share * (x1 - x0), y0 + share * (y1 - y0)];
      return { x, y, width, height: HEIGHT };
    });
    return boxes.filter(({ x }) => x >= tables.sizes.left && x + width / 2 <= canvas.clientWidth);
  }
}

/** Tell whether a straight line passes so near a label's middle that it could seem to be its own. */
function crosses([[x0, y0], [x1, y1]], { x, y }) {
  const share = ((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / Math.hypot(x1 - x0, y1 - y0) ** 2;
  const distance = Math.hypot(x0 + share * (x1 - x0) - x, y0 + share * (y1 - y0) - y);
  return share >= 0 && share <= 1 && distance < HEIGHT / 2;
}

function overlap(one, other) {
  const isBeside = Math.abs(one.x - other.x) >= (one.width + other.width) / 2;
  return !isBeside && Math.abs(one.y - other.y) < (one.height + other.height) / 2;
}
