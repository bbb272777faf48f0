// The controls above a timeline. A few are in sight, and one button opens all the others.

import { button, element, toggle } from "./dom.js";

const CLOCK_TIPS = {
  logical: "Only the order of the calls: the same picture on every run",
  wall: "Time as measured in this run",
  widened: "Measured time, stretched where calls are too short to see",
  model: "Latency plus bytes over bandwidth; computing is free",
};
const PATH_TIP = "The chain of work and waiting that set the length of the run";
const FILTER_TIP = "Bring out what mentions these words: Recv, tag 3, line 7, Split";
const MOST_FINDINGS = 4; // that get a button

/**
 * The tabs and tools of a board. While the tools are closed, each choice that differs from the
 * default has a button that names it and undoes it.
 */
export class Toolbar {
  #timeline;
  #changeSettings;
  #offer; // see `show`
  #open = false;
  #tabs = element("span", { class: "mpikit-tabs", role: "group", "aria-label": "Views" });
  #undoButtons = element("span", { class: "mpikit-tools mpikit-undo" });
  #opener = element("button", {
    class: "mpikit-opener",
    "aria-label": "More tabs and tools", // without the arrow that the style sheet adds
    onclick: () => {
      this.#open = !this.#open;
      this.#render();
    },
  }, "More tabs and tools");
  #drawer = element("div", { class: "mpikit-bar mpikit-drawer" });
  #filter = element("input", {
    type: "search",
    placeholder: "Filter",
    "aria-label": "Filter",
    "data-name": "Filter",
    title: FILTER_TIP,
    oninput: () => this.#emphasise({ words: this.#filter.value }),
  });

  /** `changeSettings(changes)` is called when the reader chooses a view or a clock. */
  constructor(timeline, changeSettings) {
    this.#timeline = timeline;
    this.#changeSettings = changeSettings;
    const row = element(
      "div",
      { class: "mpikit-bar" },
      this.#tabs,
      this.#undoButtons,
      this.#opener,
    );
    this.element = element("div", {}, row, this.#drawer);
    timeline.canvas.addEventListener("draw", () => this.#renderUndoButtons());
  }

  /**
   * Offer `{ tabs, clocks, defaultClock, showsTimeline }`. A tab is
   * `{ view, title, chosen, inSight }`, and a clock is a name.
   */
  show(offer) {
    this.#offer = offer;
    this.#render();
  }

  /** Make the buttons again. The focus goes to the new control of the same name. */
  #render() {
    const focused = this.element.querySelector(":focus")?.getAttribute("data-name");
    const { tabs, showsTimeline } = this.#offer;
    const inSight = tabs.filter((tab) => tab.inSight || (tab.chosen && !this.#open));
    const others = tabs.filter((tab) => !inSight.includes(tab));
    this.#tabs.replaceChildren(...this.#tabButtons(inSight));
    const titles = others.map((tab) => tab.title);
    this.#opener.title = [...titles, "clocks", "critical path", "Filter", "zoom"].join(", ");
    this.#opener.ariaExpanded = String(this.#open);
    this.#drawer.hidden = !this.#open;
    this.#drawer.replaceChildren(
      element("span", { class: "mpikit-tabs" }, this.#tabButtons(others)),
      element("span", { class: "mpikit-tools" }, showsTimeline ? this.#tools() : []),
    );
    this.#renderUndoButtons();
    const controls = [...this.element.querySelectorAll("button, input")];
    const again = controls.find((control) => control.getAttribute("data-name") === focused);
    if (focused && again instanceof HTMLElement) again.focus();
  }

  #tabButtons(tabs) {
    return tabs.map(({ view, title, chosen }) => {
      return toggle(title, chosen, () => this.#changeSettings({ view }));
    });
  }

  /** List the choices that differ from the default, each as its words and how to undo it. */
  get #undoable() {
    const timeline = this.#timeline;
    const { clock, view } = timeline.settings;
    const { words, rank, finding } = timeline.emphasis;
    const { defaultClock } = this.#offer;
    const choices = [];
    const add = (text, undo) => choices.push({ text, undo });
    if (clock !== defaultClock) {
      add(`${clock} clock`, () => this.#changeSettings({ clock: defaultClock }));
    }
    if (view === "path") add("critical path", () => this.#changeSettings({ view: "timeline" }));
    if (finding) add(`only ${finding.kind}`, () => this.#emphasise({ finding: null }));
    if (words.trim()) add(`only “${words.trim()}”`, () => this.#emphasise({ words: "" }));
    if (rank !== null) add(`only rank ${rank}`, () => this.#emphasise({ rank: null }));
    if (timeline.viewport.zoom > 1) add("zoomed in", () => timeline.zoomBy(0));
    return choices;
  }

  #renderUndoButtons() {
    if (!this.#offer) return;
    const choices = this.#offer.showsTimeline ? this.#undoable : [];
    // This follows every frame, and a button must not be replaced under the pointer.
    if (choices.map(({ text }) => text).join("") === this.#undoButtons.textContent) return;
    const hadFocus = this.#undoButtons.matches(":focus-within");
    const buttons = choices.map(({ text, undo }) => button(text, `Undo: ${text}`, undo));
    this.#undoButtons.replaceChildren(...buttons);
    if (hadFocus) (buttons[0] ?? this.#opener).focus();
  }

  #emphasise(changes) {
    const { emphasis } = this.#timeline;
    Object.assign(emphasis, changes);
    if (this.#filter.value !== emphasis.words) this.#filter.value = emphasis.words;
    if ("finding" in changes) this.#render();
    this.#timeline.redraw();
  }

  #tools() {
    const clocks = this.#offer.clocks.map((clock) => {
      const choose = () => this.#changeSettings({ clock });
      return toggle(clock, clock === this.#timeline.settings.clock, choose, CLOCK_TIPS[clock]);
    });
    const zoomBy = (factor) => () => this.#timeline.zoomBy(factor);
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
    const { scenes, settings: { clock, view } } = this.#timeline;
    const hasPath = scenes.every((scene) => scene.diagram.criticalPath[clock]);
    if (view === "steps" || !hasPath) return null;
    const pressed = view === "path";
    const flip = () => this.#changeSettings({ view: pressed ? "timeline" : "path" });
    return toggle("critical path", pressed, flip, PATH_TIP);
  }

  /** The findings that name calls, each as `{ scene, finding }`. */
  get #findings() {
    const all = this.#timeline.scenes.flatMap((scene) =>
      scene.findings.map((finding) => ({ scene, finding }))
    );
    return all.filter(({ finding }) => finding.entries.length);
  }

  /** Make a button for each of the first few findings. */
  #findingButtons() {
    return this.#findings.slice(0, MOST_FINDINGS).map(({ finding }, index) => {
      const pressed = this.#timeline.emphasis.finding === finding;
      // A button can outlast its scene (see `Board.load`), so it looks its finding up when pressed.
      const flip = () => this.#flipFinding(this.#findings[index]);
      const made = toggle(finding.kind, pressed, flip, "Bring out the calls of this finding");
      made.className = `mpikit-${finding.severity}`;
      return made;
    });
  }

  /** Bring out the calls of a finding, or stop doing so. */
  #flipFinding({ scene, finding }) {
    const timeline = this.#timeline;
    const wasPressed = timeline.emphasis.finding === finding;
    if (!wasPressed) timeline.reveal(timeline.times(scene)[finding.entries[0]]);
    this.#emphasise({ finding: wasPressed ? null : finding });
  }
}
