// Puts a whole picture together: one or more diagrams with their titles, one axis, and the key.
//
// timeline/picture.py does the same for a saved picture, with the same names: change both files
// together.

import { OVERHANG, Painter } from "./painter.js";
import { duration, preciseDuration } from "./units.js";

const LANE_NAME_REACH = 14; // pixels above and below a lane's name in which a click finds it

/**
 * Paint scenes one under the other. Return the shapes that have tips (`hits`), the heights of the
 * lanes' names (`laneNames`), and the height of the axis (`axisY`).
 * @param {import("./surface.js").Surface} surface
 * @param {import("./painter.js").TimedScene[]} timedScenes
 */
export function paint(surface, tables, timedScenes, options) {
  const { clock, withPath, width, length, theme, chosenRank } = options;
  const { sizes } = tables;
  const painter = new Painter(surface, tables, options);
  const diagrams = timedScenes.map((timed) => timed.scene.diagram);

  // The canvas must have its height before anything is drawn on it.
  const heights = diagrams.map(({ title, height }) => height + (title ? sizes.titleHeight : 0));
  const axisY = heights.reduce((sum, height) => sum + height);
  const key = placeKey(painter, keyOf(diagrams, clock, withPath), axisY + sizes.axisHeight);
  surface.begin(width, key.bottom, theme);

  const laneNames = [];
  let top = 0;
  for (const timed of timedScenes) {
    const { diagram } = timed.scene;
    if (diagram.title) {
      const title = titleOf(diagram, clock, timed.length);
      surface.text(sizes.margin, top + sizes.titleY, title, tables.inks.foreground, sizes.font);
      top += sizes.titleHeight;
    }
    laneNames.push(...paintLaneNames(painter, diagram, top, chosenRank));
    paintLayers(painter, layersOf(diagram, clock, withPath), timed, top);
    top += diagram.height;
  }
  paintAxis(painter, clock, length, axisY);
  paintKey(painter, key.entries);
  return { hits: painter.hits, laneNames, axisY };
}

/** Return a diagram's title, with the length of its run unless that hung. */
function titleOf(diagram, clock, length) {
  if (diagram.layers.stuck) return diagram.title;
  if (clock !== "logical") return `${diagram.title}: ${duration(length)}`;
  const steps = Math.round(length);
  return `${diagram.title}: ${steps.toLocaleString("en")} ${steps === 1 ? "step" : "steps"}`;
}

/** Return a diagram's layers, with those that depend on the clock. */
function layersOf(diagram, clock, withPath) {
  const layers = { ...diagram.layers, last: diagram.lastArrivals[clock] };
  return withPath ? { ...layers, ...diagram.criticalPath[clock] } : layers;
}

/** Paint the lanes' names, and return where each is, as `{ rank, top, bottom }`. */
function paintLaneNames({ surface, sizes, tables }, diagram, top, chosenRank) {
  const x = sizes.left - sizes.nameGap;
  return diagram.laneYs.map((laneY, rank) => {
    const y = top + laneY;
    const strength = chosenRank === null || chosenRank === rank ? 1 : sizes.faintName;
    surface.text(x, y, `rank ${rank}`, tables.inks.foreground, sizes.font, "right", strength);
    return { rank, top: y - LANE_NAME_REACH, bottom: y + LANE_NAME_REACH };
  });
}

/** @param {Painter} painter */
function paintLayers(painter, layers, timed, top) {
  const { surface, sizes, tables } = painter;
  const bottom = top + timed.scene.diagram.height;
  let crowded = false;
  surface.clip(sizes.left - OVERHANG, 0, painter.width, bottom, () => {
    for (const lookName of Object.keys(tables.looks)) {
      if (painter.layer(lookName, layers[lookName] ?? [], timed, top)) crowded = true;
    }
    painter.finishLabels();
  });
  if (crowded) {
    const note = "too crowded to draw in full: zoom in";
    surface.text(sizes.left, top + sizes.noteY, note, tables.inks.grey, sizes.smallFont);
  }
}

/** @param {Painter} painter */
function paintAxis(painter, clock, length, y) {
  const { surface, sizes, tables, scale } = painter;
  const { grey } = tables.inks;
  const right = Math.min(painter.x(length), painter.width);
  surface.outline([[sizes.left, y], [right, y]], grey, sizes.axisStrength, 1);
  const labelY = y + sizes.tickLabelY;
  const nameX = sizes.left - sizes.nameGap;
  surface.text(nameX, labelY, tables.axisNames[clock], grey, sizes.smallFont, "right");

  const interval = tickInterval(sizes, clock, scale);
  const timeAt = (x) => (x - painter.offset) / scale;
  // The small terms put a tick at each very end, if one fits.
  const first = Math.max(0, Math.ceil(timeAt(sizes.left) / interval - 1e-6));
  const count = Math.ceil(Math.min(length, timeAt(painter.width)) / interval + 1e-6);
  for (let index = first; index < count; index++) {
    const time = index * interval;
    const x = painter.x(time);
    const label = clock === "logical" ? time.toLocaleString("en") : preciseDuration(time);
    surface.outline([[x, y], [x, y + sizes.tickLength]], grey, 1, 1);
    surface.text(x, labelY, label, grey, sizes.smallFont, "center");
  }
}

/** Choose the time between ticks: 1, 2 or 5 times a power of ten, with room for their labels. */
function tickInterval(sizes, clock, scale) {
  const least = clock === "logical"
    ? Math.max(sizes.stepTickSpacing / scale, 1)
    : sizes.timeTickSpacing / scale;
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => power * factor >= least * 0.999);
}

/** Return each entry of the diagrams' keys once, without those for looks that are not drawn. */
function keyOf(diagrams, clock, withPath) {
  const drawn = {
    last: diagrams.some((diagram) => diagram.lastArrivals[clock]?.length),
    path: withPath,
  };
  const entries = diagrams.flatMap((diagram) => diagram.key);
  const distinct = new Map(entries.map((entry) => [JSON.stringify(entry), entry]));
  return [...distinct.values()].filter((entry) => drawn[entry.look] ?? true);
}

/** Give each entry of the key an x and a y, in as many rows as it needs. */
function placeKey(painter, entries, top) {
  const { surface, sizes } = painter;
  const placed = [];
  let x = sizes.margin;
  for (const entry of entries) {
    const textWidth = surface.measure(entry.meaning, sizes.smallFont);
    const width = sizes.keySampleWidth + textWidth + sizes.keyGap;
    if (x + width > painter.width) {
      x = sizes.margin;
      top += sizes.keyRowHeight;
    }
    placed.push({ ...entry, x, y: top + sizes.keyRowHeight / 2 });
    x += width;
  }
  return { entries: placed, bottom: top + sizes.keyRowHeight };
}

/** @param {Painter} painter */
function paintKey(painter, placedEntries) {
  const { surface, sizes, tables } = painter;
  for (const { look, ink, meaning, x, y } of placedEntries) {
    painter.stamp(tables.keySamples[look], [x, y], ink);
    surface.text(x + sizes.keySampleWidth, y, meaning, tables.inks.grey, sizes.smallFont);
  }
}
