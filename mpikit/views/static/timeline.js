// The timeline's canvas: when it is drawn, and what the pointer and the keys do on it.

import { Axis } from "./axis.js";
import { Details } from "./details.js";
import { element } from "./dom.js";
import { Emphasis, neverFaint, relatedTo } from "./emphasis.js";
import { hitAt } from "./hits.js";
import { claimKeys, hasDarkTheme } from "./jupyter_page.js";
import { OVERHANG } from "./painter.js";
import { bringOut, paint } from "./picture.js";
import { callsOf, isOpening, rankOf, timesOf } from "./scene.js";
import { Surface } from "./surface.js";
import { Viewport } from "./viewport.js";
import { Zooming } from "./zooming.js";

const KEYS_HELP = "Plus and minus zoom, arrows pan, N and P go through the calls.";
const LEAST_DRAG = 3; // pixels; a smaller movement is still a click
const DOUBLE_CLICK_ZOOM = 3;
const CALLS_AFTER_JUMP = 24; // of one rank, that a double-click on a fold brings into view
const WHEEL_ZOOM_PIXELS = 200; // of scrolling, for a zoom by the factor e
const ARROW_PAN = 1 / 5; // of the visible time
const CHOSEN_EDGE = 3; // pixels
const LINGER = 120; // milliseconds, so that the picture does not flash between two bars

/** One or more scenes on one canvas. */
export class Timeline {
  canvas = element("canvas", { tabindex: 0, role: "img" });
  scenes = [];
  /** What `paint` returned for the latest frame. */
  painted = { hits: [], laneNames: [], tops: new Map(), axisY: 0, height: undefined };
  /** The hits that are brought out, because they belong with the one that is pointed at. */
  broughtOut = [];
  /** Where each time lies. `times` and the viewport work with these places. */
  axis = null;
  zooming = new Zooming(() => this.redraw());
  #timedScenes = []; // what is painted: each scene, or its detail
  #chosen = null; // the hit whose line of code is shown
  #pointed = null; // the hit under the pointer
  #lingering = undefined; // a timer, after the pointer has left that
  #plain = null; // a copy of the canvas with nothing brought out, while something is
  #calls = null; // for the keys N and P, listed when first needed
  #drawRequested = false;

  /** The board changes `settings`, and then calls `retime`. */
  constructor(tables, settings) {
    this.tables = tables;
    this.settings = settings;
    this.emphasis = new Emphasis(tables.sizes);
    this.surface = new Surface(this.canvas, tables);
    this.viewport = new Viewport(this.canvas, tables.sizes);
    this.details = new Details(this.canvas, tables.looks);
    const { tooltip, source } = this.details;
    this.element = element("div", { class: "mpikit-timeline" }, this.canvas, tooltip, source);
    source.before(this.zooming.note);
    this.#listenToPointer();
    this.#listenToKeys();
    new ResizeObserver(() => this.pan(0)).observe(this.canvas);
  }

  /** Show other scenes, with the same zoom. But a long run's first steps have their own axis. */
  load(scenes) {
    const [before] = this.scenes;
    this.scenes = scenes;
    this.zooming.reset();
    this.emphasis.finding = null;
    this.#chosen = null;
    this.#pointed = null;
    const summaries = scenes.map((scene) => scene.summary).join(", and of ");
    this.canvas.ariaLabel = `Timeline of ${summaries}. ${KEYS_HELP}`;
    this.retime();
    if (before !== scenes[0] && [before, scenes[0]].some(isOpening)) this.#zoomAnew();
    this.#choose(null);
  }

  /** Show all, or else so few of a long run's first calls that each step can be seen. */
  #zoomAnew() {
    const [{ diagram }] = this.scenes;
    this.zoomBy(0);
    if (!isOpening(this.scenes[0])) return;
    const counts = diagram.laneYs.map(() => 0);
    for (const { shape } of this.#allCalls) counts[rankOf(diagram, shape.start)] += 1;
    this.zoomBy(Math.max(...counts) / CALLS_AFTER_JUMP, this.tables.sizes.left);
  }

  /** Work out every time again, after a change of the clock, the latency or the bandwidth. */
  retime() {
    const timed = this.scenes.map((scene) => this.#timed(scene));
    this.axis = new Axis(timed, this.tables);
    this.#paintInstead(timed);
    this.viewport.setClock(this.settings.clock, this.axis.length);
    this.pan(0);
  }

  /** Return the place on the axis of each point of a scene, or of its detail. */
  times(scene) {
    return this.#timedScenes.find((timed) => timed.scene.index === scene.index).times;
  }

  #timed(scene) {
    const times = timesOf(scene.diagram, this.settings);
    const all = scene.diagram.points.length ? Object.values(times) : times;
    return { scene, times, length: all.reduce((latest, time) => Math.max(latest, time), 0) };
  }

  /** Paint these from now on. A chosen call stays chosen, if they have it. */
  #paintInstead(timed) {
    this.#timedScenes = timed.map((each) => ({ ...each, times: this.axis.places(each.times) }));
    const isPainted = (hit) => timed.some(({ scene }) => scene === hit.scene);
    if (this.#pointed && !isPainted(this.#pointed)) {
      this.#pointed = null;
      this.details.showTooltip(null);
    }
    this.#calls = null;
    const chosen = this.#chosen;
    if (!chosen || isPainted(chosen)) return;
    this.#chosen = this.#allCalls.find(({ scene, lookName, shape }) => {
      const isAlike = lookName === chosen.lookName && shape.start === chosen.shape.start;
      return isAlike && scene.index === chosen.scene.index;
    });
    this.details.showSource(this.#chosen);
  }

  /** The stretch of time that is in sight. */
  get #view() {
    const { axis, viewport, canvas } = this;
    const timeAt = (x) => axis.timeAt((x - viewport.offset) / viewport.scale);
    const start = timeAt(this.tables.sizes.left - OVERHANG);
    const isZoomed = viewport.zoom > 1;
    return { clock: this.settings.clock, start, end: timeAt(canvas.clientWidth), isZoomed };
  }

  /** Choose between each scene and its detail. */
  #useDetail(view) {
    const scenes = this.scenes.map((scene) => this.zooming.detailOf(scene, view));
    if (scenes.every((scene, index) => scene === this.#timedScenes[index].scene)) return;
    this.#paintInstead(scenes.map((scene) => this.#timed(scene)));
  }

  /** Zoom in on a fold until its calls can be read. */
  #jumpInto({ scene, shape }, x) {
    const { viewport } = this;
    const times = this.times(scene);
    const width = (times[shape.end] - times[shape.start]) * viewport.scale;
    this.#choose(null); // the first of the two clicks chose the fold
    this.details.showTooltip(null);
    const calls = (shape.end - shape.start + 1) / 2;
    this.zoomBy(Math.max(DOUBLE_CLICK_ZOOM, viewport.room / width * calls / CALLS_AFTER_JUMP), x);
  }

  /** Move later by some pixels. */
  pan(pixels) {
    this.viewport.pan(pixels);
    this.redraw();
  }

  /** Zoom in by a factor, around `x` or the middle. Factor 0 shows all. */
  zoomBy(factor, x = undefined) {
    this.viewport.zoomBy(factor, x);
    this.redraw();
  }

  /** Pan so that a time is in view. */
  reveal(time) {
    this.viewport.reveal(time);
    this.redraw();
  }

  /** Draw in the next frame, once however often this is called. */
  redraw() {
    if (this.#drawRequested) return;
    this.#drawRequested = true;
    requestAnimationFrame(() => {
      this.#drawRequested = false;
      this.draw();
    });
  }

  /** Draw now, unless the canvas is hidden or not yet in the page. */
  draw() {
    const { canvas, viewport, emphasis } = this;
    if (viewport.room <= 0 || !this.axis) return;
    const view = this.#view;
    this.#useDetail(view);
    const dark = hasDarkTheme(canvas);
    this.element.classList.toggle("mpikit-dark", dark);
    const timedScenes = this.#timedScenes.map((timed) => {
      return { ...timed, isFaint: emphasis.testFor(timed.scene) };
    });
    this.painted = paint(this.surface, this.tables, timedScenes, {
      ...this.#placement,
      clock: this.settings.clock,
      withPath: this.settings.view === "path",
      height: this.painted.height,
      axis: this.axis,
      theme: dark ? "dark" : "light",
      chosenRank: emphasis.rank,
    });
    this.#plain = null;
    this.#drawOver();
    const folds = this.painted.hits.filter((hit) => this.tables.looks[hit.lookName].isFold);
    this.zooming.follow(emphasis.stepper ? [] : this.scenes, view, emphasis.stepper ? [] : folds);
    canvas.style.cursor = viewport.zoom > 1 ? "grab" : "";
    canvas.dataset.drawn = ""; // tests and benchmarks wait for this
    canvas.dispatchEvent(new Event("draw")); // the toolbar follows the zoom and the emphasis
  }

  /** Where a painter puts each time. */
  get #placement() {
    const { offset, scale } = this.viewport;
    return { width: this.canvas.clientWidth, offset, scale };
  }

  /** Bring out what belongs with the shape that is pointed at or chosen, over the last frame. */
  #drawOver() {
    const { surface, tables } = this;
    const hit = this.#pointed ?? (this.emphasis.stepper ? null : this.#chosen);
    if (this.#plain) surface.restore(this.#plain);
    this.#plain = hit ? this.#plain ?? surface.copy() : null;
    this.broughtOut = [];
    if (hit?.shape.ties.length) {
      const { scene, shape } = hit;
      const timed = { scene, times: this.times(scene), length: 0, isFaint: neverFaint };
      const top = this.painted.tops.get(scene);
      const related = relatedTo(shape, scene.diagram);
      this.broughtOut = bringOut(surface, tables, timed, top, related, this.#placement);
    }
    this.#drawMarkers();
  }

  /** Note the hit that is under the pointer, or that there is none. */
  #pointAt(hit) {
    clearTimeout(this.#lingering);
    if (hit?.shape === this.#pointed?.shape) return;
    const show = () => {
      this.#pointed = hit;
      if (!this.#drawRequested) this.#drawOver();
    };
    if (hit) show();
    else this.#lingering = setTimeout(show, LINGER);
  }

  /** Draw a line at the time that "Step through" has reached, or an edge round the chosen shape. */
  #drawMarkers() {
    const { surface, viewport, painted } = this;
    const { inks, sizes } = this.tables;
    const { stepper } = this.emphasis;
    if (stepper) {
      const x = viewport.offset + stepper.time * viewport.scale;
      const line = [[x, 0], [x, painted.axisY]];
      if (x >= sizes.left - 1) surface.outline(line, inks.foreground, 1, 1, true);
      return; // a choice has become a step
    }
    const isChosen = (hit) => hit.shape === this.#chosen?.shape;
    const chosen = this.broughtOut.find(isChosen) ?? painted.hits.find(isChosen);
    if (chosen) surface.outline(chosen.corners, inks.foreground, 1, CHOSEN_EDGE);
  }

  #listenToPointer() {
    const { canvas, details } = this;
    let press = null; // while a button is down: the latest x, and whether it has become a drag
    canvas.onpointerdown = (event) => {
      press = { x: event.offsetX, dragged: false };
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = ({ offsetX: x, offsetY: y }) => {
      if (press && (press.dragged || Math.abs(x - press.x) > LEAST_DRAG)) {
        this.pan(press.x - x);
        press = { x, dragged: true };
      }
      const hit = press?.dragged ? null : hitAt(this.painted.hits, x, y);
      this.#pointAt(hit);
      details.showTooltip(hit, x, y, this.broughtOut);
    };
    canvas.onpointerup = (event) => {
      if (press && !press.dragged) this.#click(event.offsetX, event.offsetY);
      press = null;
    };
    canvas.onpointercancel = () => {
      press = null;
    };
    canvas.onpointerleave = () => {
      details.showTooltip(null);
      this.#pointAt(null);
    };
    canvas.ondblclick = (event) => {
      const { offsetX: x, offsetY: y, shiftKey } = event;
      const folds = this.painted.hits.filter((hit) => hit.lookName === "folded");
      const fold = this.zooming.kernel && !this.emphasis.stepper && hitAt(folds, x, y);
      if (fold && !shiftKey) this.#jumpInto(fold, x);
      else this.zoomBy(shiftKey ? 1 / DOUBLE_CLICK_ZOOM : DOUBLE_CLICK_ZOOM, x);
    };
    canvas.onwheel = (event) => {
      if (event.ctrlKey || event.metaKey) {
        this.zoomBy(Math.exp(-event.deltaY / WHEEL_ZOOM_PIXELS), event.offsetX);
      } else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
        this.pan(event.deltaX);
      } else {
        return; // a plain wheel scrolls the page
      }
      event.preventDefault();
    };
  }

  #listenToKeys() {
    const actions = {
      "+": () => this.zoomBy(2),
      "=": () => this.zoomBy(2),
      "-": () => this.zoomBy(1 / 2),
      "0": () => this.zoomBy(0),
      "ArrowLeft": () => this.pan(-this.viewport.room * ARROW_PAN),
      "ArrowRight": () => this.pan(this.viewport.room * ARROW_PAN),
      "n": () => this.#chooseNextCall(1),
      "p": () => this.#chooseNextCall(-1),
      "Escape": () => this.#choose(null),
    };
    claimKeys(this.canvas, (event) => {
      const action = actions[event.key];
      if (!action || event.ctrlKey || event.metaKey) return false;
      action();
      event.preventDefault();
      return true;
    });
  }

  /** Choose the shape at a pixel, or bring out the rank whose name is there. */
  #click(x, y) {
    if (x > this.tables.sizes.left - OVERHANG) {
      this.#choose(hitAt(this.painted.hits, x, y));
      return;
    }
    const rank = this.painted.laneNames.find((name) => name.top < y && y < name.bottom)?.rank;
    this.emphasis.rank = rank === undefined || rank === this.emphasis.rank ? null : rank;
    this.redraw();
  }

  /** The bar of every call that can be painted now, with its scene. */
  get #allCalls() {
    return this.#calls ??= this.#timedScenes.flatMap(({ scene }) => {
      return callsOf(scene.diagram, this.tables.looks).map((call) => ({ ...call, scene }));
    });
  }

  /** Choose the call after (1) or before (-1) the chosen one, rank after rank, and round again. */
  #chooseNextCall(direction) {
    const calls = this.#allCalls;
    const now = calls.findIndex((call) => call.shape === this.#chosen?.shape);
    const firstOrLast = direction > 0 ? 0 : -1;
    const call = calls.at(now < 0 ? firstOrLast : (now + direction) % calls.length);
    if (call) this.reveal(this.times(call.scene)[call.shape.start]);
    this.#choose(call);
  }

  #choose(hit) {
    this.#chosen = hit;
    this.#pointed = null; // a key wins over a pointer that lies still
    if (hit) this.emphasis.stepper?.goToShape(hit.shape);
    this.details.showSource(hit);
    this.redraw();
  }
}
