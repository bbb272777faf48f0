// The board: a timeline, with the tabs, clocks and filters around it. The widget and the
// self-contained page both show one.

import { button, element, toggle } from "./dom.js";
import { watchTheme } from "./jupyter_page.js";
import { modelSliders } from "./sliders.js";
import { Stepper } from "./stepper.js";
import { Timeline } from "./timeline.js";

const TIMELINE_TABS = { timeline: "Timeline", steps: "Step through" };
const CLOCK_TIPS = {
  logical: "Causal steps: the same picture on every run",
  wall: "Time as measured in this run",
  model: "Latency plus bytes over bandwidth; computing is free",
};
const PATH_TIP = "The chain of work and waiting that set the length of the run";
const FILTER_TIP = "Bring out what mentions these words: Recv, tag 3, line 7, Split";
const MOST_FINDINGS = 4; // that get a button

/** All the views of one or more scenes. Put `element` in the page, and call `load`. */
export class Board {
  element = Object.assign(element("div", { class: "mpikit" }), { board: this });
  #tables;
  #scenes = [];
  #settings; // the clock, the view, the latency and the bandwidth, as the reader has set them
  #stepper = null; // made when its tab is first chosen
  #toolbar = element("div", { class: "mpikit-bar" });
  #filter = element("input", {
    type: "search",
    placeholder: "Filter",
    "aria-label": "Filter",
    title: FILTER_TIP,
    oninput: () => {
      this.timeline.emphasis.words = this.#filter.value;
      this.timeline.redraw();
    },
  });
  #modelSliders;
  #lowerPart = element("div"); // holds the stepper or the panels

  constructor(tables, settings) {
    this.#tables = tables;
    this.#settings = settings;
    this.timeline = new Timeline(tables, settings);
    this.#modelSliders = modelSliders(settings, () => this.#retime());
    this.element.append(this.#toolbar, this.#modelSliders, this.timeline.element, this.#lowerPart);
  }

  /** Show one or more scenes. Later ones keep the reader's clock, tab and zoom. */
  load(scenes) {
    const choicesBefore = this.#choices;
    const hadFinding = this.timeline.emphasis.finding !== null;
    const position = this.#stepper?.position ?? 0;
    this.#stepper?.pause();
    this.#stepper = null;

    this.#scenes = scenes;
    if (!this.#clocks.includes(this.#settings.clock)) this.#settings.clock = "logical";
    if (!this.#tabs.includes(this.#tab)) this.#settings.view = "timeline";
    this.timeline.load(scenes);
    // While a cell runs, a button must not be replaced under the pointer without need.
    if (hadFinding || this.#choices !== choicesBefore) this.#renderToolbar();
    this.#renderView();
    this.#stepper?.goTo(position);
    this.timeline.draw(); // at once, so that the page does not jump
  }

  /** The names of the clocks that every scene has. */
  get #clocks() {
    return Object.keys(CLOCK_TIPS).filter((clock) => {
      return this.#scenes.every((scene) => scene.diagram.clocks[clock]);
    });
  }

  /** The names of the tabs that have something to show. */
  get #tabs() {
    const scenes = this.#scenes;
    const tabs = ["timeline"];
    if (scenes.length === 1 && scenes[0].steps.length) tabs.push("steps");
    const panels = Object.keys(this.#tables.panelTabs);
    return [...tabs, ...panels.filter((name) => scenes.some((scene) => scene.panels[name]))];
  }

  /** The name of the tab that is shown. */
  get #tab() {
    return this.#settings.view === "path" ? "timeline" : this.#settings.view;
  }

  get #showsTimeline() {
    return this.#tab in TIMELINE_TABS;
  }

  /** A text that changes whenever the toolbar would get other buttons. */
  get #choices() {
    return JSON.stringify([this.#tabs, this.#clocks, this.#scenes.map((scene) => scene.findings)]);
  }

  #changeSettings(changes) {
    Object.assign(this.#settings, changes);
    this.#retime();
    this.#renderToolbar();
    this.#renderView();
  }

  #retime() {
    this.timeline.retime();
    this.#stepper?.reorder();
  }

  /** Make the toolbar's buttons again. The focus goes to the new button of the same name. */
  #renderToolbar() {
    const focused = this.#toolbar.querySelector(":focus")?.getAttribute("data-name");
    const titles = { ...TIMELINE_TABS, ...this.#tables.panelTabs };
    const tabs = this.#tabs.map((view) => {
      return toggle(titles[view], view === this.#tab, () => this.#changeSettings({ view }));
    });
    this.#toolbar.replaceChildren(
      element("span", { class: "mpikit-tabs" }, tabs),
      element("span", { class: "mpikit-tools" }, this.#showsTimeline ? this.#tools() : []),
    );
    for (const made of this.#toolbar.querySelectorAll("button")) {
      if (focused && made.dataset.name === focused) {
        made.focus();
        break;
      }
    }
  }

  /** Show what belongs to the chosen tab. */
  #renderView() {
    const { timeline } = this;
    timeline.element.hidden = !this.#showsTimeline;
    this.#modelSliders.hidden = !this.#showsTimeline || this.#settings.clock !== "model";
    if (this.#tab === "steps") {
      this.#stepper ??= new Stepper(timeline);
      timeline.emphasis.stepper = this.#stepper;
      this.#lowerPart.replaceChildren(this.#stepper.element);
    } else {
      timeline.emphasis.stepper = null;
      this.#lowerPart.replaceChildren(...this.#panels());
    }
  }

  #panels() {
    return this.#scenes.filter((scene) => scene.panels[this.#tab]).map((scene) => {
      const panel = element("div", { class: "mpikit-panel" });
      panel.innerHTML = scene.panels[this.#tab]; // Python has escaped what the program wrote
      if (scene.diagram.title) panel.prepend(element("h4", {}, scene.diagram.title));
      return panel;
    });
  }

  #tools() {
    const clocks = this.#clocks.map((clock) => {
      const choose = () => this.#changeSettings({ clock });
      return toggle(clock, clock === this.#settings.clock, choose, CLOCK_TIPS[clock]);
    });
    const zoomBy = (factor) => () => this.timeline.zoomBy(factor);
    const zooms = [
      button("−", "Zoom out", zoomBy(1 / 2)),
      button("+", "Zoom in (or double-click, or Ctrl and the wheel)", zoomBy(2)),
      button("fit", "Show all", zoomBy(0)),
    ];
    return [
      ...this.#findingButtons(),
      element("span", { class: "mpikit-group", role: "group", "aria-label": "Clock" }, clocks),
      this.#pathButton(),
      this.#filter,
      element("span", { class: "mpikit-group" }, zooms),
    ];
  }

  /** Make the button for the critical path, or return null if there is no path to show. */
  #pathButton() {
    const { clock, view } = this.#settings;
    const hasPath = this.#scenes.every((scene) => scene.diagram.criticalPath[clock]);
    if (this.#tab !== "timeline" || !hasPath) return null;
    const pressed = view === "path";
    const flip = () => this.#changeSettings({ view: pressed ? "timeline" : "path" });
    return toggle("critical path", pressed, flip, PATH_TIP);
  }

  /** The findings that name calls, each as `{ scene, finding }`. */
  get #findings() {
    const all = this.#scenes.flatMap((scene) =>
      scene.findings.map((finding) => ({ scene, finding }))
    );
    return all.filter(({ finding }) => finding.entries.length);
  }

  /** Make a button for each of the first few findings. */
  #findingButtons() {
    return this.#findings.slice(0, MOST_FINDINGS).map(({ finding }, index) => {
      const pressed = this.timeline.emphasis.finding === finding;
      // A button can outlast its scene (see `load`), so it looks up the finding that is there now.
      const flip = () => this.#flipFinding(this.#findings[index]);
      const made = toggle(finding.kind, pressed, flip, "Bring out the calls of this finding");
      made.className = `mpikit-${finding.severity}`;
      return made;
    });
  }

  /** Bring out the calls of a finding, or stop doing so. */
  #flipFinding({ scene, finding }) {
    const { timeline } = this;
    if (timeline.emphasis.finding === finding) {
      timeline.emphasis.finding = null;
      timeline.redraw();
    } else {
      timeline.emphasis.finding = finding;
      timeline.reveal(timeline.times(scene)[finding.entries[0]]);
    }
    this.#renderToolbar();
  }
}

// The boards are found through the page, so that nothing here keeps a removed one in memory.
// The scripts in a notebook that mpikit 0.1 saved do the same to every board, so keep these names.
watchTheme(() => {
  for (const found of document.querySelectorAll(".mpikit")) {
    if ("board" in found && found.board instanceof Board) found.board.timeline.redraw();
  }
});
