// The timeline's canvas: its clock, zoom, pointer and keys.

const CALLS = ["blocked", "local", "polling", "work", "blamed", "stuck"]; // the looks of a call's bar

// An element. Strings become text, never markup.
function h(name, attributes = {}, ...children) {
  const element = document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value !== undefined) element.setAttribute(key, value);
  }
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

// An element's `takesKey(event)` sees a key first, and says whether it is its own. Otherwise Jupyter
// takes the arrows to go to another cell, and Notebook 7 does so before the element's own listeners.
addEventListener("keydown", (event) => {
  if (event.target.takesKey?.(event)) event.stopImmediatePropagation();
}, { capture: true });

function slider(label, attributes) {
  const input = h("input", { type: "range", "aria-label": label, ...attributes });
  input.takesKey = (event) => /^(Arrow|Page|Home$|End$)/.test(event.key);
  return input;
}

// The rules are clocks.Model's.
function modelClock(scene, latency, bandwidth) {
  const times = new Float64Array(scene.clocks.model.length);
  for (const [point, earlier, latencies, bytes] of scene.rules) {
    times[point] = Math.max(times[point], times[earlier] + latencies * latency + bytes / bandwidth);
  }
  return times;
}

const rankOf = (scene, point) => scene.first.findLastIndex((first) => first <= point);

class Timeline {
  constructor(tables, settings) {
    Object.assign(this, { tables, settings, zoom: 1, from: 0 });
    // What to bring out: a filter's words, a rank, a finding's calls, the points stepped past.
    Object.assign(this, { words: "", rank: null, marked: null, stepper: null });
    this.canvas = h("canvas", { tabindex: 0, role: "img" });
    this.tip = h("div", { class: "mpikit-tip", role: "tooltip", hidden: "" });
    this.source = h("div", { class: "mpikit-source", "aria-live": "polite", hidden: "" });
    this.element = h("div", { class: "mpikit-timeline" }, this.canvas, this.tip, this.source);
    this.painter = new Painter(this.canvas, tables);
    this.listen();
    new ResizeObserver(() => this.pan(0)).observe(this.canvas);
  }

  load(scenes) {
    Object.assign(this, { scenes, marked: null, calls: null });
    const label = `Timeline of ${scenes.map((scene) => scene.summary).join(", and of ")}`;
    this.canvas.ariaLabel = `${label}. Plus and minus zoom, arrows pan, N and P go through the calls.`;
    this.retime();
    this.choose(null);
  }

  retime() {
    const { clock, latency, bandwidth } = this.settings;
    this.times = this.scenes.map((s) => (clock === "model" ? modelClock(s, latency, bandwidth) : s.clocks[clock]));
    this.lengths = this.times.map((times) => times.reduce((a, b) => Math.max(a, b), 0));
    this.length = Math.max(...this.lengths) || 1;
    this.pan(0);
  }

  get room() {
    return this.canvas.clientWidth - this.tables.frame.left - this.tables.frame.right;
  }

  get scale() {
    const most = this.settings.clock === "logical" ? this.tables.frame.step : Infinity;
    return Math.min(this.room / this.length, most) * this.zoom;
  }

  get offset() {
    return this.tables.frame.left - this.from * this.length * this.scale;
  }

  pan(pixels) {
    if (!(this.room > 0)) return;
    const whole = this.length * this.scale;
    this.from = Math.max(0, Math.min(this.from + pixels / whole, 1 - this.room / whole));
    this.redraw();
  }

  zoomBy(factor, x = this.tables.frame.left + this.room / 2) {
    const time = (x - this.offset) / this.scale;
    this.zoom = Math.max(1, Math.min(this.zoom * factor, 1e7));
    this.pan(this.offset + time * this.scale - x);
  }

  reveal(time) {
    const x = this.offset + time * this.scale - this.tables.frame.left;
    this.pan(x < 0 || x > this.room ? x - this.room / 2 : 0);
  }

  redraw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      this.draw();
    });
  }

  draw() {
    if (!(this.room > 0)) return; // hidden, or not yet in the page
    const { painter, scenes, offset, scale } = this;
    const { frame } = this.tables;
    const width = this.canvas.clientWidth;
    const key = painter.placeKey(this.keyEntries(), width);
    const heights = scenes.map((scene) => scene.height + (scene.title ? frame.title : 0));
    const bottom = heights.reduce((a, b) => a + b);
    const dark = getComputedStyle(this.canvas).color.match(/[\d.]+/g)[1] > 140; // light text
    this.element.closest(".mpikit")?.classList.toggle("mpikit-dark", dark);
    painter.begin(width, bottom + frame.axis + ((key.at(-1)?.[1] ?? 0) + 1) * frame.key, dark);
    let top = 0;
    this.tops = scenes.map((scene, index) => {
      top += heights[index];
      this.drawScene(index, top - scene.height, width);
      return top - scene.height;
    });
    painter.axis(this.settings.clock, this.length, offset, scale, bottom);
    painter.key(key, bottom + frame.axis);
    if (this.stepper) {
      const x = offset + this.stepper.time * scale;
      if (x >= frame.left - 1) painter.path([[x, 0], [x, bottom]], painter.mix(INK), 1, true);
    }
    const chosen = painter.hits.find((hit) => hit.shape === this.chosen?.shape);
    if (chosen) painter.path(chosen.outline, painter.mix(INK), 3);
    this.canvas.style.cursor = this.zoom > 1 ? "grab" : "";
    this.canvas.dataset.drawn = "";
  }

  keyEntries() {
    const { clock, view } = this.settings;
    const entries = this.scenes.flatMap((scene) => scene.key).filter(([name]) => {
      if (name === "last") return this.scenes.some((scene) => scene.last[clock]?.length);
      return name !== "path" || view === "path";
    });
    return [...new Map(entries.map((entry) => [String(entry), entry])).values()];
  }

  drawScene(index, top, width) {
    const [scene, { painter }, { frame, looks }] = [this.scenes[index], this, this.tables];
    const { clock, view } = this.settings;
    const layers = { ...scene.layers, last: scene.last[clock], ...(view === "path" && scene.path[clock]) };
    const faint = this.faintness(scene);
    painter.crowded = false;
    painter.pen.save();
    painter.pen.beginPath();
    painter.pen.rect(frame.left - 6, 0, width, top + scene.height);
    painter.pen.clip();
    for (const name of Object.keys(looks).filter((name) => layers[name])) {
      painter.layer(name, layers[name], this.times[index], this.offset, this.scale, top, faint, index);
    }
    painter.drawLabels();
    painter.pen.restore();
    painter.size = null; // restoring changed the font
    if (painter.crowded) {
      painter.text(frame.left, top + 6, "too crowded to draw in full: zoom in", painter.mix(GREY), "left", frame.font - 2);
    }
    if (scene.title) {
      const steps = Math.round(this.lengths[index]);
      const length = clock === "logical" ? `${steps} ${steps === 1 ? "step" : "steps"}` : seconds(roughly(this.lengths[index]));
      const title = scene.layers.stuck ? scene.title : `${scene.title}: ${length}`;
      painter.text(4, top - frame.title / 2 + 2, title, painter.mix(INK));
    }
    scene.ys.forEach((y, rank) => {
      const shade = painter.mix(INK, this.rank === null || this.rank === rank ? 1 : 0.35);
      painter.text(frame.left - 10, top + y, `rank ${rank}`, shade, "right");
    });
  }

  faintness(scene) {
    const { rank, marked, stepper } = this;
    const words = this.words.trim().replace(/[^\w\s]/g, "\\$&");
    if (!words && rank === null && !marked && !stepper) return () => false;
    const pattern = new RegExp(words + (/\d$/.test(words) ? "(?!\\d)" : ""), "i");
    const matches = scene.tips.map(([text]) => pattern.test(text));
    return (name, [a, , b, , , , tip]) => {
      if (!tip) return false; // lanes and the critical path
      if (!matches[tip] || (stepper && !stepper.shows(name, a, b))) return true;
      if (rank !== null && rankOf(scene, a) !== rank && rankOf(scene, b) !== rank) return true;
      return Boolean(marked) && !(this.scenes[marked.owner] === scene && (marked.entries.has(a & ~1) || marked.entries.has(b & ~1)));
    };
  }

  listen() {
    const { canvas } = this;
    let drag = null;
    canvas.onpointerdown = (event) => {
      drag = { x: event.offsetX, moved: false };
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      if (drag && (drag.moved || Math.abs(event.offsetX - drag.x) > 3)) {
        this.pan(drag.x - event.offsetX);
        drag = { x: event.offsetX, moved: true };
      }
      this.hover(drag?.moved ? null : this.painter.at(event.offsetX, event.offsetY), event);
    };
    canvas.onpointerup = (event) => {
      if (drag && !drag.moved) this.click(event.offsetX, event.offsetY);
      drag = null;
    };
    canvas.onpointercancel = () => (drag = null);
    canvas.onpointerleave = () => this.hover(null);
    canvas.ondblclick = (event) => this.zoomBy(event.shiftKey ? 1 / 3 : 3, event.offsetX);
    canvas.onwheel = (event) => {
      // A plain wheel is left to scroll the page.
      if (event.ctrlKey || event.metaKey) this.zoomBy(Math.exp(-event.deltaY / 200), event.offsetX);
      else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX);
      else return;
      event.preventDefault();
    };
    const keys = {
      "+": () => this.zoomBy(2),
      "=": () => this.zoomBy(2),
      "-": () => this.zoomBy(0.5),
      0: () => this.zoomBy(0),
      ArrowLeft: () => this.pan(-this.room / 5),
      ArrowRight: () => this.pan(this.room / 5),
      n: () => this.next(1),
      p: () => this.next(-1),
      Escape: () => this.choose(null),
    };
    canvas.takesKey = (event) => {
      if (!keys[event.key] || event.ctrlKey || event.metaKey) return false;
      keys[event.key]();
      event.preventDefault();
      return true;
    };
  }

  describe({ name, shape, owner }) {
    const scene = this.scenes[owner];
    const [text] = scene.tips[shape[6]];
    const { wall } = scene.clocks;
    const took = seconds(roughly(wall[shape[2]] - wall[shape[0]]));
    return CALLS.includes(name) && name !== "work" ? `${text}\n${took} measured` : text;
  }

  hover(hit, event) {
    this.tip.hidden = !hit;
    if (!hit) return;
    const [head, ...rest] = this.describe(hit).split("\n");
    this.tip.replaceChildren(h("b", {}, head), ...rest.map((line) => h("div", {}, line)));
    const { offsetWidth: width, offsetHeight: height } = this.tip;
    const beside = event.offsetX + 14 + width < this.canvas.clientWidth;
    this.tip.style.left = `${Math.max(0, beside ? event.offsetX + 14 : event.offsetX - 14 - width)}px`;
    this.tip.style.top = `${Math.max(0, Math.min(event.offsetY + 14, this.canvas.clientHeight - height))}px`;
  }

  click(x, y) {
    if (x > this.tables.frame.left - 6) return this.choose(this.painter.at(x, y));
    const ranks = this.scenes.map((scene, i) => scene.ys.findIndex((lane) => Math.abs(this.tops[i] + lane - y) < 14));
    const rank = ranks.find((rank) => rank >= 0) ?? null;
    this.rank = rank === this.rank ? null : rank;
    this.redraw();
  }

  // Go to the next call, rank by rank.
  next(direction) {
    this.calls ??= this.scenes.flatMap((scene, owner) =>
      CALLS.flatMap((name) => (scene.layers[name] ?? []).map((shape) => ({ name, shape, owner })))
        .sort((a, b) => a.shape[0] - b.shape[0]));
    const now = this.calls.findIndex((call) => call.shape === this.chosen?.shape);
    const call = this.calls.at(now < 0 ? Math.min(direction, 0) : (now + direction) % this.calls.length);
    if (call) this.reveal(this.times[call.owner][call.shape[0]]);
    this.choose(call);
  }

  choose(hit) {
    this.chosen = hit;
    this.source.hidden = !hit;
    this.redraw();
    if (!hit) return;
    const { tips, source } = this.scenes[hit.owner];
    const line = tips[hit.shape[6]][1];
    const rows = [line - 1, line, line + 1].filter((n) => line && n > 0 && n <= source.length).map((n) =>
      h("div", { class: n === line ? "mpikit-here" : "" }, h("span", {}, n), source[n - 1]));
    this.source.replaceChildren(h("div", {}, this.describe(hit).replaceAll("\n", " · ")), h("pre", {}, rows));
  }
}
