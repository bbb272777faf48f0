// Turns shapes into outlines and text, in pixels.
//
// timeline/painter.py does the same for a saved picture, with the same names: change both files
// together. This one also leaves out what a zoom hides, draws some shapes faintly, and notes where
// each was drawn.

import { asides, fit } from "./fitting.js";

/** @typedef {import("./scene.js").Shape} Shape */

/**
 * A scene as it is to be painted now.
 * @typedef {object} TimedScene
 * @property {any} scene
 * @property {number[]} times the place of each point on the axis: see axis.js
 * @property {number} length the latest time, on the chosen clock
 * @property {(look: any, shape: Shape) => boolean} isFaint
 */

export const OVERHANG = 6; // pixels left of time 0 in which shapes still show
const OFF_CANVAS = 4; // pixels beyond the canvas at which a long bar is cut
const LINE_FORMS = ["line", "track", "link"];
const RIGHT = [1, 0]; // a direction

/** Paints on a surface that is `width` wide, with time 0 at x = `offset`. */
export class Painter {
  /** The shapes that have a tip, with their corners, in the order of drawing: see hits.js. */
  hits = [];
  /** The texts on bars, for the key to explain their signs. */
  written = new Set();
  // Labels wait until all shapes are drawn, so that no arrow crosses them out.
  #backings = [];
  #labels = [];
  #bars = []; // of calls, for the labels beside them

  /** @param {import("./surface.js").Surface} surface */
  constructor(surface, tables, { width, offset, scale }) {
    this.surface = surface;
    this.tables = tables;
    this.sizes = tables.sizes;
    this.width = width;
    this.offset = offset;
    this.scale = scale;
  }

  /**
   * Paint the shapes of one look, and return whether they were too crowded to show in full.
   * `top` is added to each y.
   * @param {Shape[]} shapes
   * @param {TimedScene} timed
   */
  layer(lookName, shapes, timed, top) {
    const look = this.tables.looks[lookName];
    const { sizes } = this;
    const { kept, visible } = this.#thinOut(look, shapes, timed);
    let crowded = look.form !== "bar" && kept.length < sizes.crowdedShare * visible;
    if (LINE_FORMS.includes(look.form) && kept.length > sizes.manyLines) crowded = true;
    let drawnAs = look;
    if (crowded) {
      const strength = sizes.hairlineStrength;
      drawnAs = { ...look, head: "", tail: "", stroke: sizes.hairline, strength };
    } else if (look.head === "arrow" && look.form === "line" && kept.length > sizes.busyArrows) {
      const isBusier = kept.length > sizes.busierArrows;
      const strength = isBusier ? sizes.hairlineStrength : sizes.busyStrength;
      drawnAs = { ...look, head: "small arrow", stroke: sizes.busyStroke, strength };
    }
    const common = { scene: timed.scene, lookName, isArea: hasArea(look), isCall: look.isCall };
    for (const shape of kept) {
      this.surface.setFaint(timed.isFaint(look, shape));
      const corners = this.#shape(drawnAs, shape, timed.times, top);
      if (shape.tip) this.hits.push({ ...common, shape, corners, crowded });
    }
    this.surface.setFaint(false);
    return crowded;
  }

  /** Paint the labels of the shapes so far. */
  finishLabels() {
    for (const { x, y, text, ink, faint } of asides(this.#bars, this)) {
      const { tinyFont, asideGap, lineHeight, asideFill } = this.sizes;
      const width = this.surface.measure(text, tinyFont);
      const corners = around(x + width / 2, y, width + 2 * asideGap, lineHeight);
      if (!faint) this.#backings.push({ corners, ink, strength: asideFill });
      this.surface.setFaint(faint);
      this.#addLabel(x, y, text, this.tables.inks.foreground, tinyFont);
      this.written.add(text);
    }
    this.surface.setFaint(false);
    this.#bars = [];
    for (const { corners, ink, strength } of this.#backings) {
      this.surface.fillBox(corners, ink, strength);
    }
    for (const { x, y, text, ink, size, align, strength, faint } of this.#labels) {
      this.surface.setFaint(faint);
      this.surface.text(x, y, text, ink, size, align, strength);
    }
    this.surface.setFaint(false);
    this.#backings = [];
    this.#labels = [];
  }

  /** Paint outlines that lie around (0, 0) at another place, turned to a direction. */
  stamp(outlines, [x, y], ink, [cos, sin] = RIGHT) {
    for (const { corners, strength, width, dashed } of outlines) {
      const placed = corners.map(([dx, dy]) => [x + dx * cos - dy * sin, y + dx * sin + dy * cos]);
      this.surface.outline(placed, ink, strength, width, dashed);
    }
  }

  /** Return the x of a time. */
  x(time) {
    return this.offset + time * this.scale;
  }

  /**
   * Paint a shape, and return the corners by which the pointer finds it.
   * @param {Shape} shape
   */
  #shape(look, shape, times, top) {
    const x0 = this.x(times[shape.start]);
    const x1 = this.x(times[shape.end]);
    const y0 = top + shape.startY;
    const y1 = top + shape.endY;
    const returnX = (entry) => this.x(times[entry + 1]);
    switch (look.form) {
      case "bar":
        if (look.isCall || look.isFold) this.#barLabel(look, [x0, y0], [x1, y1], shape);
        return this.#bar(look, [x0, y0], [x1, y1], shape.ink);
      case "band": {
        const corners = [[x0, y0], [returnX(shape.start), y0], [returnX(shape.end), y1], [x1, y1]];
        this.surface.outline(corners, shape.ink, look.fill);
        return corners;
      }
      case "link": {
        const place = this.tables.linkPlaces[shape.ink];
        const start = [x0 + place * (returnX(shape.start) - x0), y0];
        const end = [x1 + place * (returnX(shape.end) - x1), y1];
        return this.#stroke(look, [start, end], shape.ink);
      }
      case "line":
        return this.#stroke(look, this.#line(look, [x0, y0], [x1 + look.reach, y1]), shape.ink);
      case "track":
        return this.#track(look, [x0, y0], [x1, y1], shape);
      case "arc":
        return this.#stroke(look, this.#arc(look, [x0, y0], [x1, y1]), shape.ink);
      case "mark":
        return this.#mark(look, [x0, y0], shape.ink, shape.label);
    }
  }

  #bar(look, [left, top], [right, bottom], ink) {
    const { surface, sizes } = this;
    if (surface.faint) surface.erase(box(left, top, right, bottom)); // or the lane shows through
    const shortfall = sizes.thinnestBar - (right - left);
    if (shortfall > 0) {
      const corners = box(left - shortfall / 2, top, right + shortfall / 2, bottom);
      surface.fillBox(corners, ink, look.thinFill);
      return corners;
    }
    const cutLeft = Math.max(left, -OFF_CANVAS);
    const cutRight = Math.min(right, this.width + OFF_CANVAS);
    const corners = box(cutLeft, top, cutRight, bottom);
    surface.fillBox(corners, ink, look.fill);
    const slant = (bottom - top) / 2;
    const hatches = look.isFold ? Math.ceil((cutRight - cutLeft - slant) / sizes.hatchGap) : 0;
    for (let index = 0; index < hatches; index++) {
      const x = cutLeft + index * sizes.hatchGap;
      surface.outline([[x, bottom], [x + slant, top]], ink, sizes.hatchStrength, 1);
    }
    if (look.stroke) surface.outline(corners, ink, look.strength, look.stroke, look.dashed);
    return corners;
  }

  /** Put the longest form of a label that fits in the middle of a bar. */
  #barLabel(look, [start, top], [end, bottom], shape) {
    const { surface, sizes } = this;
    const left = Math.max(start, sizes.left - OVERHANG);
    const right = Math.min(end, this.width);
    const rows = fit(shape, right - left, bottom - top, this);
    const needsLabel = !rows.length && look.strength === 1 && !look.isFold;
    const unlabelled = needsLabel && right >= left ? shape : null;
    this.#bars.push({ y: (top + bottom) / 2, left, right, unlabelled, faint: surface.faint });
    const x = (left + right) / 2;
    let y = (top + bottom - (rows.length - 1) * sizes.lineHeight) / 2;
    const strength = look.fill === 1 ? 0 : look.strength; // on a solid bar, the background's colour
    for (const { text, size } of rows) {
      const corners = around(x, y, surface.measure(text, size), size);
      if (!surface.faint) this.#backings.push({ corners, ink: shape.ink, strength: look.fill });
      this.#addLabel(x, y, text, this.tables.inks.foreground, size, "center", strength);
      this.written.add(text);
      y += sizes.lineHeight;
    }
  }

  /**
   * Paint a level line that hangs from the bars, with as much of its label as fits. A request's
   * label is painted at once, so that it does not hide the start of its arrow.
   */
  #track(look, [left, top], [right, y], shape) {
    const { surface, sizes } = this;
    if (look.stroke > sizes.hairline) {
      for (const x of look.closed ? [left, right] : [left]) {
        surface.outline([[x, top], [x, y]], shape.ink, sizes.stemStrength, 1);
      }
    }
    const cutRight = Math.min(right, this.width + OFF_CANVAS);
    const corners = this.#stroke(
      look,
      [[Math.max(left, -OFF_CANVAS), y], [cutRight, y]],
      shape.ink,
    );
    const labelLeft = Math.max(left, sizes.left - OVERHANG) + sizes.trackLabelGap;
    for (const text of [shape.label, ...shape.shorter].filter(Boolean)) {
      const width = surface.measure(text, sizes.tinyFont) + sizes.labelPadding;
      if (width > cutRight - labelLeft - sizes.labelPadding) continue;
      const x = labelLeft + width / 2;
      const backing = around(x, y, width, sizes.tinyFont);
      const { foreground } = this.tables.inks;
      if (look.tail || surface.faint) {
        if (surface.faint) surface.erase(backing);
        else surface.fillBox(backing, shape.ink, 0);
        surface.text(x, y, text, foreground, sizes.tinyFont, "center");
      } else {
        this.#backings.push({ corners: backing, ink: shape.ink, strength: 0 });
        this.#addLabel(x, y, text, foreground, sizes.tinyFont, "center");
      }
      break;
    }
    return corners;
  }

  #mark(look, [x, y], ink, label) {
    const { sizes } = this;
    this.stamp(this.tables.symbols[look.head], [x, y], ink);
    if (label) {
      const beside = x + sizes.markGap;
      const size = look.smallLabel ? sizes.tinyFont : sizes.font;
      const rightmost = this.width - this.surface.measure(label, size);
      if (beside <= rightmost) this.#addLabel(beside, y, label, ink, size);
      else this.#addLabel(rightmost, y - sizes.markLift, label, ink, size);
    }
    return [[x - 4, y - 3], [x + 4, y - 3]]; // a short line through the symbol
  }

  #addLabel(x, y, text, ink, size, align = "left", strength = 1) {
    this.#labels.push({ x, y, text, ink, size, align, strength, faint: this.surface.faint });
  }

  /** Paint a line through these corners, with the symbols at its ends. */
  #stroke(look, corners, ink) {
    const { symbols } = this.tables;
    this.surface.outline(corners, ink, look.strength, look.stroke, look.dashed);
    const towards = look.head.endsWith("arrow") ? direction(corners.at(-2), corners.at(-1)) : RIGHT;
    this.stamp(symbols[look.tail], corners.at(0), ink);
    this.stamp(symbols[look.head], corners.at(-1), ink, towards);
    return corners;
  }

  /**
   * Keep only the last of the visible shapes that would hide each other, and count the visible.
   * This loop runs over every shape in every frame, so it is written for speed.
   * @param {Shape[]} shapes
   */
  #thinOut(look, shapes, { times, isFaint }) {
    const { sizes, scale } = this;
    const earliest = -this.offset / scale;
    const latest = (this.width - this.offset) / scale;
    const toReturn = look.form === "band" || look.form === "link" ? 1 : 0; // these name entries
    const spacing = hasArea(look) ? sizes.thinnestBar : sizes.lineSpacing;
    const left = sizes.left; // not the offset, so that the same shapes stay during a pan
    const keepAll = shapes.length < sizes.fewShapes;
    const kept = [];
    const indexByPlace = new Map();
    let visible = 0;
    // Most shapes have the place of one of the two before them. Asking the Map is far slower.
    let lastPlace = -1;
    let lastIndex = -1;
    let otherPlace = -1;
    let otherIndex = -1;
    for (const shape of shapes) {
      const startTime = times[shape.start];
      const endTime = times[shape.end];
      if (Math.min(startTime, endTime) > latest) continue;
      if (Math.max(times[shape.start + toReturn], times[shape.end + toReturn]) < earliest) continue;
      visible += 1;
      if (keepAll) {
        kept.push(shape);
        continue;
      }
      const startColumn = Math.floor((left + startTime * scale) / spacing);
      const endColumn = Math.floor((left + endTime * scale) / spacing);
      const place = hashPlace(startColumn, endColumn, shape, isFaint(look, shape));
      if (place === otherPlace) {
        kept[otherIndex] = shape;
        continue;
      }
      if (place !== lastPlace) {
        otherPlace = lastPlace;
        otherIndex = lastIndex;
        lastPlace = place;
        lastIndex = indexByPlace.get(place) ?? kept.length;
        indexByPlace.set(place, lastIndex);
      }
      kept[lastIndex] = shape;
    }
    return { kept, visible };
  }

  /** Return the corners of a straight line, or of a loop if a rank sends to itself. */
  #line(look, [x0, y0], [x1, y1]) {
    if (y0 === y1 && look.head) {
      const peak = y0 - this.sizes.loopHeight;
      return this.#curve([x0, y0], [x0, peak], [x1, peak], [x1, y1]);
    }
    return [[x0, y0], [x1, y1]];
  }

  /** Return the corners of a curve that bends out to the right, further the taller it is. */
  #arc(look, [x0, y0], [x1, y1]) {
    let bend = Math.log2(2 + Math.abs(y1 - y0) / this.sizes.arcUnit);
    if (y1 > y0) bend += this.sizes.arcDown;
    const x = Math.max(x0, x1) + look.reach * bend;
    return this.#curve([x0, y0], [x, y0], [x, y1], [x1, y1]);
  }

  /** Return corners along the cubic Bézier curve with these four control points. */
  #curve(...controls) {
    const xs = controls.map(([x]) => x);
    const ys = controls.map(([, y]) => y);
    const pieces = this.sizes.curvePieces;
    const shares = Array.from({ length: pieces + 1 }, (_, i) => i / pieces);
    return shares.map((share) => [bezier(share, xs), bezier(share, ys)]);
  }
}

function hasArea(look) {
  return look.form === "bar" || look.form === "band";
}

/**
 * Mix all that decides whether two shapes hide each other into one number. It has 30 bits, since a
 * Map is quickest with small whole numbers. The factors are arbitrary primes.
 * @param {Shape} shape
 */
function hashPlace(startColumn, endColumn, shape, faint) {
  const columns = Math.imul(startColumn * 8191 + endColumn, 1000003);
  const rest = shape.startY * 65599 + shape.endY * 257 + shape.ink * 2 + (faint ? 1 : 0);
  return (columns + rest) & 0x3fffffff;
}

/** Return the corners of an upright rectangle. */
export function box(left, top, right, bottom) {
  return [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]];
}

function around(x, y, width, height) {
  return box(x - width / 2, y - height / 2, x + width / 2, y + height / 2);
}

function bezier(share, controls) {
  const [start, pull0, pull1, end] = controls;
  const rest = 1 - share;
  return rest ** 3 * start + 3 * rest ** 2 * share * pull0 + 3 * rest * share * share * pull1 +
    share ** 3 * end;
}

/** Return the vector of length 1 that points from one corner to another. */
function direction([x0, y0], [x1, y1]) {
  const length = Math.hypot(x1 - x0, y1 - y0) || 1;
  return [(x1 - x0) / length, (y1 - y0) / length];
}
