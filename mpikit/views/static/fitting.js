// Chooses the form of a call's label that fits, in its bar or else beside it.
//
// timeline/fitting.py does the same for a saved picture, with the same names: change both files
// together.

import { LABEL_BREAK } from "./scene.js";

/** Return the longest form of a label that fits in a bar, as rows of `{ text, size }`, or none. */
export function fit(shape, width, height, { surface, sizes }) {
  if (width < sizes.shortestLabel) return [];
  for (const rows of labelForms(shape, height > sizes.tallBar, sizes)) {
    const padding = rows[0].size === sizes.leastFont ? 0 : sizes.labelPadding;
    if (rows.every(({ text, size }) => surface.measure(text, size) <= width - padding)) return rows;
  }
  return [];
}

/** Yield ever narrower forms of a label. The peer outlasts the letter, and then the name. */
export function* labelForms(shape, tall, sizes) {
  const { name, details } = parts(shape);
  const bare = name.split(": ").at(-1); // without the communicator's letter
  const row = (text, size) => ({ text: text.trim(), size });
  const form = (title, detail, size) => {
    if (tall && detail) return [row(title, size), row(detail, Math.min(size, sizes.tinyFont))];
    return [row(`${title} ${detail}`, size)];
  };
  for (const title of [name, bare]) {
    for (const detail of details) {
      if (tall) yield [row(`${title} ${detail}`, sizes.font)];
      yield form(title, detail, sizes.smallFont);
    }
  }
  const last = details.at(-1);
  yield form(bare, last, sizes.tinyFont);
  yield form(bare, last, sizes.leastFont);
  const shortest = last ? sizes.shortestName : 1;
  for (let length = bare.length - 2; length >= shortest; length--) {
    yield form(`${bare.slice(0, length)}…`, last, sizes.tinyFont);
  }
  if (last) {
    yield [row(last, sizes.tinyFont)];
    yield [row(last, sizes.leastFont)];
  }
}

/** Yield labels beside thin bars, where the lane is free of other bars. */
export function* asides(bars, painter) {
  const { surface, sizes } = painter;
  bars.sort((one, other) => one.y - other.y || one.left - other.left);
  for (const y of new Set(bars.map((bar) => bar.y))) {
    const lane = bars.filter((bar) => bar.y === y);
    let freeFrom = sizes.left;
    for (const [index, bar] of lane.entries()) {
      const freeUntil = lane[index + 1]?.left ?? painter.width + sizes.asideRoom - sizes.asideGap;
      const before = bar.left - freeFrom;
      const after = freeUntil - bar.right;
      freeFrom = Math.max(freeFrom, bar.right);
      const text = aside(bar.unlabelled, Math.max(before, after), painter);
      if (!text) continue;
      const width = surface.measure(text, sizes.tinyFont);
      let x = bar.left - sizes.asideGap - width;
      if (width <= after - sizes.asideRoom - sizes.asideGap) {
        x = bar.right + sizes.asideGap;
        freeFrom = x + width;
      }
      yield { x, y: y - sizes.asideLift, text, ink: bar.unlabelled.ink, faint: bar.faint };
    }
  }
}

/** Return the longest form of a label, with the call's whole name, that fits in a gap. */
function aside(shape, gap, { surface, sizes }) {
  const room = gap - sizes.asideRoom - sizes.asideGap;
  if (!shape || room <= 0) return "";
  const { name, details } = parts(shape);
  const texts = details.map((detail) => `${name} ${detail}`.trim());
  return texts.find((text) => surface.measure(text, sizes.tinyFont) <= room) ?? "";
}

/** Return the name in a label, and all forms of its details. */
function parts(shape) {
  const [name, longest = ""] = shape.label.split(LABEL_BREAK);
  return { name, details: [longest.trim(), ...shape.shorter] };
}
