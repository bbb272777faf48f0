// Puts a whole picture together: one or more diagrams with their titles, one axis, and the key.
//
// timeline/picture.py does the same for a saved picture, with the same names: change both files
// together.

import { box, OVERHANG, Painter } from "./painter.js";
import { duration, preciseDuration } from "./units.js";

const LANE_NAME_REACH = 14; // pixels above and below a lane's name in which a click finds it

/**
 * Paint scenes one under the other. Return the shapes that have tips (`hits`), the heights of the
 * lanes' names (`laneNames`), of each scene (`tops`) and of the axis (`axisY`), and the `height`.
 * `options.height` is a guess at that.
 * @param {import("./surface.js").Surface} surface
 * @param {import("./painter.js").TimedScene[]} timedScenes
 */
export function paint(surface, tables, timedScenes, options) {
  const { clock, withPath, width, axis, theme, chosenRank } = options;
  const { sizes } = tables;
  const painter = new Painter(surface, tables, options);
  const diagrams = timedScenes.map((timed) => timed.scene.diagram);

  // The canvas must have its height before anything is drawn on it. But the key explains only the
  // signs that are drawn, so if they change its height, all is painted again.
  const heights = diagrams.map(({ title, height }) => height + (title ? sizes.titleHeight : 0));
  const axisY = heights.reduce((sum, height) => sum + height);
  const entries = keyOf(diagrams, clock, withPath, tables);
  const keyTop = axisY + sizes.axisHeight;
  const height = options.height ?? placeKey(painter, entries, keyTop).bottom;
  surface.begin(width, height, theme);

  const laneNames = [];
  const tops = new Map();
  let top = 0;
  for (const timed of timedScenes) {
    const { diagram } = timed.scene;
    if (diagram.title) {
      const title = titleOf(diagram, clock, timed.length);
      surface.text(sizes.margin, top + sizes.titleY, title, tables.inks.foreground, sizes.font);
      top += sizes.titleHeight;
    }
    tops.set(timed.scene, top);
    paintSqueezed(painter, axis, top, top + diagram.height);
    laneNames.push(...paintLaneNames(painter, diagram, top, chosenRank));
    if (paintLayers(painter, layersOf(diagram, clock, withPath, tables), timed, top)) {
      const note = "too crowded to draw in full: zoom in";
      surface.text(sizes.left, top + sizes.noteY, note, tables.inks.grey, sizes.smallFont);
    }
    top += diagram.height;
  }
  const key = placeKey(painter, [...entries, ...keyToSigns(painter)], keyTop);
  if (key.bottom !== height) {
    return paint(surface, tables, timedScenes, { ...options, height: key.bottom });
  }
  const ticks = clock === "widened"
    ? trueTicks(painter, diagrams[0])
    : ticksOf(painter, clock, axis);
  paintAxis(painter, clock, ticks, axis, axisY);
  paintKey(painter, key.entries);
  return { hits: painter.hits, laneNames, tops, axisY, height };
}

/**
 * Fade a scene that `paint` has put at `top`, and paint some of its shapes over it. Return their
 * hits. This takes no longer for a long run than for a short one.
 * @param {import("./painter.js").TimedScene} timed
 */
export function bringOut(surface, tables, timed, top, layers, options) {
  const painter = new Painter(surface, tables, options);
  const bottom = top + timed.scene.diagram.height - 1; // the axis is there
  surface.fade(tables.sizes.left - OVERHANG, top, options.width, bottom);
  paintLayers(painter, layers, timed, top);
  return painter.hits;
}

/** Return a diagram's title, with the length of its run unless that hung. */
function titleOf(diagram, clock, length) {
  if (diagram.layers.stuck) return diagram.title;
  if (clock !== "logical") return `${diagram.title}: ${duration(length)}`;
  const steps = Math.round(length);
  return `${diagram.title}: ${steps.toLocaleString("en")} ${steps === 1 ? "step" : "steps"}`;
}

/** Return a diagram's layers, with those that depend on the clock. */
function layersOf(diagram, clock, withPath, { measuredClocks }) {
  const layers = { ...diagram.layers, last: diagram.lastArrivals[clock] };
  if (!measuredClocks.includes(clock)) layers["long work"] = [];
  return withPath ? { ...layers, ...diagram.criticalPath[clock] } : layers;
}

/** Paint the lanes' names, and return where each is, as `{ rank, top, bottom }`. */
function paintLaneNames({ surface, sizes, tables }, diagram, top, chosenRank) {
  const x = sizes.left - sizes.nameGap;
  return diagram.laneYs.map((laneY, rank) => {
    const y = top + laneY;
    const strength = chosenRank === null || chosenRank === rank ? 1 : sizes.faintName;
    surface.text(x, y, `rank ${rank}`, tables.inks.foreground, sizes.font, "right", strength);
    const note = diagram.laneNotes[rank];
    if (note) surface.text(x, y + sizes.laneNoteY, note, tables.inks.grey, sizes.tinyFont, "right");
    return { rank, top: y - LANE_NAME_REACH, bottom: y + LANE_NAME_REACH };
  });
}

/** Return the squeezed pieces of the axis, unless all that is in sight has one scale. */
function squeezedInSight(painter, axis) {
  const inSight = axis.pieces.filter(({ place, end }) => {
    return painter.x(place) < painter.width && painter.x(axis.place(end)) > painter.sizes.left;
  });
  return inSight.length > 1 ? inSight.filter(({ scale }) => scale < 1) : [];
}

/** Shade where the axis is squeezed. */
function paintSqueezed(painter, axis, top, bottom) {
  const { surface, sizes, tables } = painter;
  for (const piece of squeezedInSight(painter, axis)) {
    const left = Math.max(painter.x(piece.place), sizes.left - OVERHANG);
    const right = Math.min(painter.x(axis.place(piece.end)), painter.width);
    surface.fillBox(box(left, top, right, bottom), tables.inks.grey, sizes.squeezedFill);
  }
}

/**
 * Return whether the layers were too crowded to show in full.
 * @param {Painter} painter
 */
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
  return crowded;
}

/** @param {Painter} painter */
function paintAxis(painter, clock, ticks, axis, y) {
  const { surface, sizes, tables } = painter;
  const { grey, foreground } = tables.inks;
  const right = Math.min(painter.x(axis.length), painter.width);
  surface.outline([[sizes.left, y], [right, y]], grey, sizes.axisStrength, 1);
  const labelY = y + sizes.tickLabelY;
  const nameX = sizes.left - sizes.nameGap;
  surface.text(nameX, labelY, tables.axisNames[clock], grey, sizes.smallFont, "right");
  const remark = squeezedInSight(painter, axis).length ? tables.squeezedCaption : "";
  const caption = tables.axisCaptions[clock] + remark;
  const rightmost = painter.width - sizes.margin - surface.measure(caption, sizes.smallFont);
  const captionX = Math.min(sizes.left, rightmost);
  surface.text(captionX, y + sizes.captionY, caption, foreground, sizes.smallFont);
  for (const { place, label } of ticks) {
    const x = painter.x(place);
    surface.outline([[x, y], [x, y + sizes.tickLength]], grey, 1, 1);
    surface.text(x, labelY, label, grey, sizes.smallFont, "center");
  }
}

/** Return the place and the label of each tick in sight. Those that are not squeezed come first. */
function ticksOf({ sizes, scale, offset, width }, clock, axis) {
  const timeAt = (x) => axis.timeAt((x - offset) / scale);
  const ticks = [];
  const pieces = axis.pieces.toSorted((one, other) => +(one.scale < 1) - +(other.scale < 1));
  for (const piece of pieces) {
    // A narrow piece needs a tick too, or nothing would say how much time a fold has taken.
    const leastScale = sizes.leastTickedWidth / (piece.end - piece.start || Infinity);
    const interval = tickInterval(sizes, clock, Math.max(scale * piece.scale, leastScale));
    // The small terms put a tick at each very end, if one fits.
    const first = Math.ceil(Math.max(piece.start, timeAt(sizes.left)) / interval - 1e-6);
    const stop = Math.ceil(Math.min(piece.end, timeAt(width)) / interval + 1e-6);
    for (let index = Math.max(0, first); index < stop; index++) {
      const time = index * interval;
      const place = axis.place(time);
      if (ticks.some((tick) => Math.abs(place - tick.place) * scale < sizes.leastTickGap)) continue;
      const label = clock === "logical" ? time.toLocaleString("en") : preciseDuration(time);
      ticks.push({ place, label });
    }
  }
  return ticks;
}

/** Return ticks for the widened clock: some of its points, each with its measured time. */
function trueTicks(painter, { clocks }) {
  const { sizes, scale } = painter;
  const points = clocks.widened.map((time, point) => [time, clocks.wall[point]]);
  const ticks = [];
  for (const [time, measured] of points.sort(([one], [other]) => one - other)) {
    if (ticks.length && (time - ticks.at(-1).place) * scale < sizes.stepTickSpacing) continue;
    const label = duration(measured);
    if (label !== ticks.at(-1)?.label) ticks.push({ place: time, label });
  }
  return ticks.filter(({ place }) => painter.x(place) >= sizes.left - 1);
}

/** Choose the time between ticks: 1, 2 or 5 times a power of ten, with room for their labels. */
function tickInterval(sizes, clock, scale) {
  const least = clock === "logical"
    ? Math.max(sizes.stepTickSpacing / scale, 1)
    : sizes.timeTickSpacing / scale;
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => power * factor >= least * 0.999);
}

/** Return the sentence of each deadlock, and entries for the looks and the communicators. */
function keyOf(diagrams, clock, withPath, tables) {
  const byLook = new Map();
  for (const diagram of diagrams) {
    const layers = layersOf(diagram, clock, withPath, tables);
    for (const entry of diagram.key) {
      if (layers[entry.look]?.length && !byLook.has(entry.look)) byLook.set(entry.look, entry);
    }
  }
  const communicators = diagrams.flatMap((diagram) => diagram.communicators);
  const world = communicators.length ? [tables.worldEntry] : [];
  const [first, ...rest] = [...byLook.values(), ...world, ...communicators];
  const deadlocks = diagrams.filter(({ deadlock }) => deadlock).map(({ title, deadlock }) => {
    const meaning = title ? `${title}: ${deadlock}` : deadlock;
    return { look: "", ink: tables.inks.alarm, meaning, heading: true };
  });
  const remarks = [...new Set(diagrams.flatMap((diagram) => diagram.remarks))].map((meaning) => {
    return { look: "", ink: tables.inks.foreground, meaning, heading: true };
  });
  return [...deadlocks, ...remarks, { ...first, heading: true }, ...rest];
}

/** Explain the signs that are in the labels so far. */
function keyToSigns({ written, tables }) {
  const text = [...written].join("");
  const used = Object.entries(tables.signs).filter(([sign]) => text.includes(sign));
  return used.map(([, meaning]) => ({ look: "", ink: tables.inks.grey, meaning }));
}

/** Give each line of the key an x and a y, in as many rows as it needs. */
function placeKey(painter, entries, top) {
  const { surface, sizes } = painter;
  const placed = [];
  let x = sizes.margin;
  for (const { look, ink, meaning, heading } of entries) {
    const indent = { "": 0, made: sizes.keyChipWidth }[look] ?? sizes.keySampleWidth;
    wrap(meaning, painter.width - 2 * sizes.margin - indent, painter).forEach((line, index) => {
      const width = indent + surface.measure(line, sizes.smallFont);
      if (x > sizes.margin && (heading || index > 0 || x + width > painter.width - sizes.margin)) {
        x = sizes.margin;
        top += sizes.keyRowHeight;
      }
      const y = top + sizes.keyRowHeight / 2;
      placed.push({ look: index === 0 ? look : "", ink, line, indent, x, y });
      x += width + sizes.keyGap;
    });
  }
  return { entries: placed, bottom: top + sizes.keyRowHeight };
}

/** Break a text of the key between words, into lines that are at most `room` wide. */
function wrap(text, room, { surface, sizes }) {
  if (surface.measure(text, sizes.smallFont) <= room) return [text];
  const [first, ...words] = text.split(" ");
  const lines = [first];
  for (const word of words) {
    const longer = `${lines.at(-1)} ${word}`;
    if (surface.measure(longer, sizes.smallFont) <= room) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines;
}

/** @param {Painter} painter */
function paintKey(painter, placedEntries) {
  const { surface, sizes, tables } = painter;
  for (const { look, ink, line, indent, x, y } of placedEntries) {
    if (look) painter.stamp(tables.keySamples[look], [x, y], ink);
    surface.text(x + indent, y, line, indent ? tables.inks.grey : ink, sizes.smallFont);
  }
}
