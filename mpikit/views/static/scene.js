// Reads the scenes that Python sends: see scene.py and timeline/diagram.py for their fields.
//
// A point is a number for one event. The entry of a call is even, and its return is the next point.

/**
 * @typedef {object} Shape
 * @property {number} start a point
 * @property {number} startY
 * @property {number} end a point
 * @property {number} endY
 * @property {number} ink
 * @property {string} label
 * @property {number} tip an index into the diagram's `tips`, or 0 for none
 * @property {number[]} ties pointing at it brings out the shapes that share one of these
 * @property {string[]} shorter ever shorter forms of its label; on a bar, of the details
 */

export const LABEL_BREAK = "|"; // stands between the name of a call and its details

/** Parse the JSON from `content` in scripts.py, and name the fields of what came as arrays. */
export function readContent(json) {
  const content = JSON.parse(json);
  for (const [index, scene] of content.scenes.entries()) {
    scene.index = index;
    scene.diagram = readDiagram(scene.diagram);
    scene.queueItems = scene.queueItems.map(readQueueItem);
    scene.stepped = scene.opening ? withDiagram(scene, readDiagram(scene.opening)) : scene;
  }
  return content;
}

/** Name the fields of a diagram. If it has folds, its clocks become objects with some points. */
export function readDiagram(diagram) {
  diagram.layers = readLayers(diagram.layers);
  diagram.folded = readLayers(diagram.folded);
  diagram.lastArrivals = readLayers(diagram.lastArrivals);
  diagram.criticalPath = mapValues(diagram.criticalPath, readLayers);
  diagram.tips = diagram.tips.map((tip) => readTip(tip, diagram.quotes));
  diagram.modelRules = diagram.modelRules.map(readRule);
  if (diagram.points.length) {
    const byPoint = (times) => diagram.points.map((point, index) => [point, times[index]]);
    diagram.clocks = mapValues(diagram.clocks, (times) => Object.fromEntries(byPoint(times)));
  }
  return diagram;
}

/** Return a scene that follows another in everything, but draws other calls of its run. */
export function withDiagram(scene, diagram) {
  return Object.assign(Object.create(scene), { diagram });
}

/** Tell whether a scene is the one that draws a long run's first calls, for "Step through". */
export function isOpening(scene) {
  return Boolean(scene?.opening) && scene.stepped === scene;
}

/** Give each scene its part of the JSON from `private_content` in scripts.py. */
export function addPrivateParts(scenes, json) {
  JSON.parse(json).forEach((part, index) => {
    const scene = scenes[index];
    scene.private = part;
    scene.lack = part ? null : "running";
    Object.assign(scene.panels, part?.panels);
  });
}

/** @returns {Shape} */
function readShape([start, startY, end, endY, ink, label, tip, ties, shorter]) {
  return { start, startY, end, endY, ink, label, tip, ties, shorter };
}

function readTip([text, line, quote], quotes) {
  return { text, line, quote: quote ? quotes[quote].map(readQuotedLine) : null };
}

function readQuotedLine([place, code]) {
  return { place, code };
}

function readRule([point, earlier, latencies, nbytes]) {
  return { point, earlier, latencies, nbytes };
}

function readQueueItem([rank, queue, text, start, end, matched, send]) {
  return { rank, queue, text, start, end, matched, send };
}

function readLayers(layers) {
  return mapValues(layers, (shapes) => shapes.map(readShape));
}

function mapValues(object, change) {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));
}

/** Return the clock on which these scenes are first shown, as `first_clock` in scene.py does. */
export function firstClock(scenes) {
  if (scenes.length === 0) return "auto";
  const clock = scenes.find((scene) => scene.clock !== "logical")?.clock ?? "logical";
  if (clock === "widened" && scenes.length > 1) return "wall"; // they share one axis
  return scenes.every((scene) => scene.diagram.clocks[clock]) ? clock : "logical";
}

/** Return the time of each point on the chosen clock. The model's rules are from clocks.py. */
export function timesOf(diagram, { clock, latency, bandwidth }) {
  if (clock !== "model") return diagram.clocks[clock];
  const times = new Float64Array(diagram.clocks.model.length);
  for (const { point, earlier, latencies, nbytes } of diagram.modelRules) {
    const earliest = times[earlier] + latencies * latency + nbytes / bandwidth;
    times[point] = Math.max(times[point], earliest);
  }
  return times;
}

/** Return the bar of every call, as `{ lookName, shape }`, rank after rank and each in order. */
export function callsOf(diagram, looks) {
  const calls = Object.entries(diagram.layers)
    .filter(([lookName]) => looks[lookName].isCall)
    .flatMap(([lookName, shapes]) => shapes.map((shape) => ({ lookName, shape })));
  return calls.sort((one, other) => one.shape.start - other.shape.start);
}

/** Return the rank that a call's entry or return belongs to. */
export function rankOf(diagram, point) {
  return diagram.firstPoints.findLastIndex((first) => first <= point);
}

/** Tell whether a point of a call is its return. */
export function isReturn(point) {
  return point % 2 === 1;
}

/** Return the entry of the call that a point belongs to. */
export function entryOf(point) {
  return isReturn(point) ? point - 1 : point;
}
