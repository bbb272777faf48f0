// Keeps boxes still while what they hold changes.

import { element } from "./dom.js";

/** Put an element in a box that is as high as a text would be. The style sheet hides that text. */
export function roomFor(text, content) {
  return element("div", { class: "mpikit-room", "data-room": text }, content);
}

/** Return the longest of some texts. */
export function longest(texts) {
  return texts.reduce((one, other) => (other.length > one.length ? other : one), "");
}

/**
 * Scroll a box as little as brings an element in it into view, with these margins in pixels.
 * Unlike `scrollIntoView`, this never moves the page.
 */
export function scrollWithin(box, target, { top = 0, bottom = 0, left = 0 }) {
  const outer = box.getBoundingClientRect();
  const inner = target.getBoundingClientRect();
  const shift = (toStart, toEnd) => Math.min(toStart, Math.max(0, toEnd));
  const y = inner.top - outer.top - box.clientTop;
  const x = inner.left - outer.left - box.clientLeft;
  box.scrollTop += shift(y - top, y + inner.height + bottom - box.clientHeight);
  box.scrollLeft += shift(x - left, x + inner.width - box.clientWidth);
}
