// Keeps boxes still while what they hold changes.

import { element } from "./dom.js";

const MOST_TRIED = 16; // of the longest texts; a shorter one seldom takes more lines

/** Return some of these texts, among which is the one that takes most room. */
export function longest(texts) {
  const byLength = [...new Set(texts)].sort((one, other) => other.length - one.length);
  return byLength.slice(0, MOST_TRIED);
}

/** Put an element in a box that is as high as any of these texts, which are not shown. */
export function roomFor(texts, content) {
  const unseen = texts.map((text) => element("div", { "data-room": text }));
  return element("div", { class: "mpikit-room" }, content, unseen);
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
