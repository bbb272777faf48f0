// The whole widget: tabs, clocks and filters around a timeline.

const TABS = { timeline: "Timeline", steps: "Step through", data: "Data", groups: "Groups", bytes: "Bytes", time: "Time" };
const CLOCK_TIPS = {
  logical: "Causal steps: the same picture on every run",
  wall: "Time as measured in this run",
  model: "Latency plus bytes over bandwidth; computing is free",
};

class Board {
  constructor() {
    this.element = h("div", { class: "mpikit" });
    this.element.board = this;
  }

  // Show a page.payload. New scenes keep the clock, tab and zoom that the reader chose.
  load({ tables, scenes, settings }) {
    if (!this.timeline) this.furnish(tables, settings);
    const offer = () => String([this.tabs, this.clocks, this.scenes.map((scene) => scene.findings)]);
    const before = this.scenes && offer();
    this.scenes = scenes;
    if (!this.clocks.includes(this.settings.clock)) this.settings.clock = "logical";
    if (!this.tabs.includes(this.tab)) this.settings.view = "timeline";
    const { marked } = this.timeline;
    const done = this.stepper?.pause().done;
    this.stepper = null;
    this.timeline.load(scenes);
    // While a cell runs, a button must not be replaced under the pointer.
    if (marked || offer() !== before) this.renderTools();
    this.renderView();
    this.stepper?.go(done ?? 0);
    this.timeline.draw(); // at once, so that the page does not jump
  }

  furnish(tables, settings) {
    this.settings = settings;
    this.timeline = new Timeline(tables, settings);
    this.sliders = this.modelSliders();
    this.filter = h("input", { type: "search", placeholder: "Filter", "aria-label": "Filter",
      title: "Bring out what mentions these words: Recv, tag 3, line 7, Split",
      oninput: () => this.bringOut({ words: this.filter.value }) });
    [this.above, this.below] = [h("div", { class: "mpikit-bar" }), h("div")];
    this.element.append(this.above, this.sliders, this.timeline.element, this.below);
  }

  get clocks() {
    return Object.keys(CLOCK_TIPS).filter((clock) => this.scenes.every((scene) => scene.clocks[clock]));
  }

  get tabs() {
    const offered = (tab) => this.scenes.some((scene) => scene.panels[tab]);
    const steps = this.scenes.length === 1 && this.scenes[0].order.length;
    return Object.keys(TABS).filter((tab) => tab === "timeline" || (tab === "steps" ? steps : offered(tab)));
  }

  get tab() {
    return this.settings.view === "path" ? "timeline" : this.settings.view;
  }

  set(changes) {
    Object.assign(this.settings, changes);
    this.timeline.retime();
    this.stepper?.sort();
    this.renderTools();
    this.renderView();
  }

  bringOut(changes) {
    Object.assign(this.timeline, changes).redraw();
  }

  get drawn() {
    return this.tab === "timeline" || this.tab === "steps";
  }

  renderTools() {
    const focused = this.above.contains(document.activeElement) && document.activeElement.dataset.name;
    const tabs = this.tabs.map((name) => toggle(TABS[name], name === this.tab, () => this.set({ view: name })));
    const tools = this.drawn ? this.tools() : [];
    this.above.replaceChildren(h("span", { class: "mpikit-tabs" }, tabs), h("span", { class: "mpikit-tools" }, tools));
    if (focused) this.above.querySelector(`[data-name="${CSS.escape(focused)}"]`)?.focus();
  }

  renderView() {
    const { timeline } = this;
    timeline.element.hidden = !this.drawn;
    this.sliders.hidden = !this.drawn || this.settings.clock !== "model";
    timeline.stepper = this.tab === "steps" ? (this.stepper ??= new Stepper(timeline)) : null;
    this.below.replaceChildren(...(timeline.stepper ? [timeline.stepper.element] : this.panels()));
  }

  tools() {
    const { clock, view } = this.settings;
    const { timeline } = this;
    const clocks = this.clocks.map((name) => toggle(name, name === clock, () => this.set({ clock: name }), CLOCK_TIPS[name]));
    const zoom = (text, label, factor) =>
      h("button", { title: label, "aria-label": label, onclick: () => timeline.zoomBy(factor) }, text);
    const path = this.tab === "timeline" && this.scenes.every((scene) => scene.path[clock]) &&
      toggle("critical path", view === "path", () => this.set({ view: view === "path" ? "timeline" : "path" }),
        "The chain of work and waiting that set the length of the run");
    return [
      this.findings(),
      h("span", { class: "mpikit-group", role: "group", "aria-label": "Clock" }, clocks),
      path,
      this.filter,
      h("span", { class: "mpikit-group" },
        zoom("−", "Zoom out", 0.5), zoom("+", "Zoom in (or double-click, or Ctrl and the wheel)", 2), zoom("fit", "Show all", 0)),
    ].flat();
  }

  findings() {
    const named = this.scenes.flatMap((scene) => scene.findings.filter((f) => f[2].length).map((finding) => [scene, finding]));
    return named.slice(0, 4).map(([scene, finding]) => {
      const [kind, severity, entries] = finding;
      const owner = this.scenes.indexOf(scene);
      const on = this.timeline.marked?.finding === finding;
      const button = toggle(kind, on, () => {
        this.bringOut({ marked: on ? null : { owner, finding, entries: new Set(entries) } });
        if (!on) this.timeline.reveal(this.timeline.times[owner][entries[0]]);
        this.renderTools();
      }, "Bring out the calls of this finding");
      button.className = `mpikit-${severity}`;
      return button;
    });
  }

  panels() {
    return this.scenes.filter((scene) => scene.panels[this.tab]).map((scene) => {
      const panel = h("div", { class: "mpikit-panel" });
      panel.innerHTML = scene.panels[this.tab]; // panels.py escapes what the program wrote
      if (scene.title) panel.prepend(h("h4", {}, scene.title));
      return panel;
    });
  }

  modelSliders() {
    const rate = (value) => (value >= 1e9 ? `${roughly(value / 1e9)} GB/s` : `${roughly(value / 1e6)} MB/s`);
    const labelled = (name, min, max, words) => {
      const power = Math.log10(this.settings[name]);
      const shown = h("output", {}, words(this.settings[name]));
      const range = { min: Math.min(min, power), max: Math.max(max, power), step: 0.1, value: power };
      const input = slider(name, range);
      input.oninput = () => {
        shown.textContent = words((this.settings[name] = 10 ** input.value));
        this.timeline.retime();
        this.stepper?.sort();
      };
      return h("label", {}, name, input, shown);
    };
    return h("div", { class: "mpikit-bar" },
      labelled("latency", -7, -3, (value) => seconds(roughly(value))), labelled("bandwidth", 7, 11, rate));
  }
}

function toggle(text, on, onclick, title) {
  return h("button", { "aria-pressed": on, "data-name": text, title, onclick }, text);
}

function repaintAll() {
  for (const element of document.querySelectorAll(".mpikit")) element.board?.timeline?.redraw();
}

// JupyterLab names its theme on <body> once the theme's style sheet is in.
new MutationObserver(repaintAll).observe(document.body, { attributeFilter: ["data-jp-theme-name"] });
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaintAll);
