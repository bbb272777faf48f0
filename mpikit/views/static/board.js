// The board: a timeline, with its toolbar and the other views. The widget and the self-contained
// page both show one.

import { element, toggle } from "./dom.js";
import { claimKeysWithin, watchTheme } from "./jupyter_page.js";
import { firstClock } from "./scene.js";
import { modelSliders } from "./sliders.js";
import { Stepper } from "./stepper.js";
import { Timeline } from "./timeline.js";
import { Toolbar } from "./toolbar.js";

const TIMELINE_TABS = { timeline: "Timeline", steps: "Step through" };
const CLOCKS = ["logical", "wall", "widened", "model"];

/** All the views of one or more scenes. Put `element` in the page, and call `load`. */
export class Board {
  element = Object.assign(element("div", { class: "mpikit" }), { board: this });
  #tables;
  #scenes = [];
  #settings; // the clock, the view, the latency and the bandwidth, as the reader has set them
  #clockWasAskedFor; // by the cell, in place of the one that suits the run
  #stepper = null; // made when its tab is first chosen
  #steppedRun = 0; // of several, the one that the reader steps through
  #toolbar;
  #upperPart = element("div"); // says which runs have no timeline, or offers the runs to step through
  #modelSliders;
  #lowerPart = element("div"); // holds the stepper or the panels

  constructor(tables, settings) {
    this.#tables = tables;
    this.#settings = settings;
    this.#clockWasAskedFor = settings.clock !== "auto";
    this.timeline = new Timeline(tables, settings);
    this.#modelSliders = modelSliders(settings, () => this.#retime());
    this.#toolbar = new Toolbar(this.timeline, (changes) => this.#changeSettings(changes));
    const parts = [this.#toolbar.element, this.#modelSliders, this.#upperPart];
    this.element.append(...parts, this.timeline.element, this.#lowerPart);
    const { canvas, emphasis } = this.timeline;
    canvas.addEventListener("draw", () => emphasis.stepper?.afterDrawing());
    claimKeysWithin(this.element, (event) => emphasis.stepper?.onKey(event));
  }

  /** Show one or more scenes. Later ones keep the reader's clock, tab and zoom. */
  load(scenes) {
    const choicesBefore = this.#choices;
    const hadFinding = this.timeline.emphasis.finding !== null;
    const position = this.#stepper?.position ?? 0;
    this.#stepper?.pause();
    this.#stepper = null;

    const hasDefaultClock = this.#settings.clock === firstClock(this.#scenes);
    const lacksClock = scenes.some((scene) => !scene.diagram.clocks[this.#settings.clock]);
    if (hasDefaultClock || (lacksClock && !this.#scenes.length)) {
      this.#settings.clock = firstClock(scenes);
    }
    this.#scenes = scenes;
    if (!this.#clocks.includes(this.#settings.clock)) this.#settings.clock = "logical";
    if (!this.#tabs.includes(this.#tab)) this.#settings.view = "timeline";
    this.timeline.load(this.#drawn);
    // While a cell runs, a button must not be replaced under the pointer without need.
    if (hadFinding || this.#choices !== choicesBefore) this.#toolbar.show(this.#offer);
    this.#renderView();
    this.#stepper?.goTo(position);
    this.timeline.draw(); // at once, so that the page does not jump
  }

  /** The names of the clocks that every scene has. */
  get #clocks() {
    return CLOCKS.filter((clock) => {
      if (clock === "widened" && this.#scenes.length > 1) return false; // each has its own
      return this.#scenes.every((scene) => scene.diagram.clocks[clock]);
    });
  }

  /** The names of the tabs that have something to show. */
  get #tabs() {
    const scenes = this.#scenes;
    const tabs = ["timeline"];
    if (scenes.some((scene) => scene.steps.logical)) tabs.push("steps");
    const panels = Object.keys(this.#tables.panelTabs);
    return [...tabs, ...panels.filter((name) => scenes.some((scene) => scene.panels[name]))];
  }

  /** The name of the tab that is shown. */
  get #tab() {
    return this.#settings.view === "path" ? "timeline" : this.#settings.view;
  }

  get #showsTimeline() {
    return this.#tab in TIMELINE_TABS && this.#scenes.some((scene) => !scene.notice);
  }

  /** The scenes that can be stepped through. */
  get #withSteps() {
    return this.#scenes.filter((scene) => scene.steps.logical);
  }

  /** The scenes for the timeline. If none has calls, it has them all, and is hidden. */
  get #drawn() {
    if (this.#tab === "steps") return [this.#withSteps[this.#steppedRun].stepped];
    const withCalls = this.#scenes.filter((scene) => !scene.notice);
    return withCalls.length ? withCalls : this.#scenes;
  }

  /** What the toolbar offers: see `Toolbar.show`. */
  get #offer() {
    const titles = { ...TIMELINE_TABS, ...this.#tables.panelTabs };
    const wantsVariables = this.#scenes.some((scene) => scene.variablesInSight);
    const tabs = this.#tabs.map((view) => {
      const inSight = view in TIMELINE_TABS || (view === "variables" && wantsVariables);
      return { view, title: titles[view], chosen: view === this.#tab, inSight };
    });
    const defaultClock = this.#clockWasAskedFor ? "logical" : firstClock(this.#scenes);
    return { tabs, clocks: this.#clocks, defaultClock, showsTimeline: this.#showsTimeline };
  }

  /** A text that changes whenever the toolbar would get other buttons. */
  get #choices() {
    return JSON.stringify([this.#offer, this.#scenes.map((scene) => scene.findings)]);
  }

  #changeSettings(changes) {
    Object.assign(this.#settings, changes);
    const drawn = this.#drawn;
    const { scenes } = this.timeline;
    if (drawn.length !== scenes.length || drawn[0] !== scenes[0]) {
      this.#stepper?.pause();
      this.#stepper = null;
      this.timeline.emphasis.stepper = null;
      this.timeline.load(drawn);
    }
    this.#retime();
    this.#toolbar.show(this.#offer);
    this.#renderView();
    if (changes.view === "steps") {
      this.timeline.draw(); // which gives the board its height
      this.element.scrollIntoView({ block: "nearest" });
    }
  }

  #retime() {
    this.timeline.retime();
    this.#stepper?.reorder();
  }

  /** Show what belongs to the chosen tab. */
  #renderView() {
    const { timeline } = this;
    timeline.element.hidden = !this.#showsTimeline;
    this.#modelSliders.hidden = !this.#showsTimeline || this.#settings.clock !== "model";
    this.#upperPart.replaceChildren(...this.#notices(), ...this.#choiceOfRun());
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
    const having = this.#scenes.filter((scene) => scene.panels[this.#tab]);
    return having.map((scene) => titledPanel(scene, scene.panels[this.#tab]));
  }

  #notices() {
    const lacking = this.#scenes.filter((scene) => scene.notice && this.#tab in TIMELINE_TABS);
    return lacking.map((scene) => titledPanel(scene, scene.notice));
  }

  /** Make a row with a button for each run to step through, if there are several runs. */
  #choiceOfRun() {
    if (this.#tab !== "steps" || this.#scenes.length < 2) return [];
    const buttons = this.#withSteps.map((scene, index) => {
      return toggle(scene.diagram.title, index === this.#steppedRun, () => {
        this.#steppedRun = index;
        this.#changeSettings({});
        this.#upperPart.querySelectorAll("button")[index].focus();
      });
    });
    return [element("div", { class: "mpikit-bar" }, "Run:", buttons)];
  }
}

/** Show some HTML about a run, under the run's title if it has one. */
function titledPanel(scene, html) {
  const panel = element("div", { class: "mpikit-panel" });
  panel.innerHTML = html; // Python has escaped what the program wrote
  if (scene.diagram.title) panel.prepend(element("h4", {}, scene.diagram.title));
  return panel;
}

// The boards are found through the page, so that nothing here keeps a removed one in memory.
// The scripts in a notebook that mpikit 0.1 saved do the same to every board, so keep these names.
watchTheme(() => {
  for (const found of document.querySelectorAll(".mpikit")) {
    if ("board" in found && found.board instanceof Board) found.board.timeline.redraw();
  }
});
