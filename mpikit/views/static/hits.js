// Finds the shape under the pointer. A hit is a shape as it was drawn: see `Painter.hits`.

const LINE_REACH = 4; // pixels from a line in which the pointer finds it
const REACH_OVER_CALL = 1.5; // the same, where the line crosses a call's bar
const AREA_REACH = 1; // the same, beside a bar or a band
const SAMPLES = [0, 0.25, 0.5, 0.75, 1]; // shares of the way from one corner to the next

/** Return the topmost hit at a pixel, or undefined. Lines that cross a bar hardly hide it. */
export function hitAt(hits, x, y) {
  const isOnCall = hits.some(({ isCall, corners }) => isCall && isInside(corners, x, y));
  const reach = isOnCall ? REACH_OVER_CALL : LINE_REACH;
  return hits.findLast(({ isArea, crowded, corners }) => {
    if (isArea) return isInside(corners, x, y);
    return !(isOnCall && crowded) && isNear(corners, x, y, reach);
  });
}

/** Count some points along the edges of hits, as far as they lie in a rectangle. */
export function countCovered(hits, { left, top, right, bottom }) {
  let count = 0;
  for (const { corners } of hits) {
    corners.slice(1).forEach(([x1, y1], i) => {
      const [x0, y0] = corners[i];
      for (const share of SAMPLES) {
        const x = x0 + share * (x1 - x0);
        const y = y0 + share * (y1 - y0);
        if (x >= left && x <= right && y >= top && y <= bottom) count += 1;
      }
    });
  }
  return count;
}

/** Tell whether a pixel is near a line through these corners. */
function isNear(corners, x, y, reach) {
  return corners.slice(1).some((end, i) => distance(corners[i], end, x, y) < reach);
}

/** Return the distance from a pixel to a straight piece of line. */
function distance([x0, y0], [x1, y1], x, y) {
  const dx = x1 - x0;
  const dy = y1 - y0;
  const along = ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy || 1);
  const share = Math.max(0, Math.min(1, along));
  return Math.hypot(x - x0 - share * dx, y - y0 - share * dy);
}

/** Tell whether a pixel is inside four corners, whose top and bottom edges are level. */
function isInside(corners, x, y) {
  const [[topLeft, top], [topRight], [bottomRight], [bottomLeft, bottom]] = corners;
  if (y < top || y > bottom) return false;
  const share = (y - top) / (bottom - top);
  const left = topLeft + share * (bottomLeft - topLeft);
  const right = topRight + share * (bottomRight - topRight);
  return x >= left - AREA_REACH && x <= right + AREA_REACH;
}
