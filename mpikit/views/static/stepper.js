// "Step through": the controls, and the words that say what each step did.

import { ArrowLabels } from "./arrow_labels.js";
import { button, element, slider } from "./dom.js";
import { Listing } from "./listing.js";
import { Queues } from "./queues.js";
import { RankTable } from "./rank_table.js";
import { Steps } from "./steps.js";
import { Values } from "./values.js";
import { revealLane, shareWindow } from "./window_share.js";

// Playing a whole run takes about PLAY_TIME, with these limits for one step. In milliseconds.
const PLAY_TIME = 45000;
const QUICKEST_STEP = 40;
const SLOWEST_STEP = 900;

const MOST_NAMES = 4; // of changed variables, in the sentence
const HELP =
  "Keys: ← → step, ↑ ↓ follow one rank, Space plays. Click a line or a call to go there, and a row to see all of it.";
const NO_STEP = "Steps are at MPI calls, and that line has no step. A breakpoint() there adds one.";
const PARTIAL = "This long run has steps for its first calls and its end, and no queues. " +
  "For up to 100,000 calls, --view steps gives them all.";
const OWNED = "Striped: MPI owns all or part of it until the operation completes. " +
  "A ? is an item that is still to be received.";
const NO_VALUES = {
  running: "The variables appear when the run has ended.",
  waiting: "Waiting for the kernel to send the variables…",
  gone: "The kernel has stopped, and a notebook does not save variables. Run the cell again.",
  unrecorded: "The variables were not recorded in this run.",
};

/** The controls, the code and the table under a timeline of one scene. */
export class Stepper {
  /** How many steps have happened. */
  position = 0;
  #timeline;
  #scene;
  #steps;
  #values;
  #listing;
  #queues;
  #table;
  #arrowLabels;
  #width = 0; // at which its parts were last scrolled to the step
  #timer = null;
  #playButton = button("Play", "Play", () => this.#playOrPause());
  #slider = slider("Event", {
    min: 0,
    value: 0,
    oninput: () => this.#pauseAt(this.#slider.valueAsNumber),
  });
  #sentence = element("div", { class: "mpikit-event", "aria-live": "polite" });
  #way = element("div", { class: "mpikit-way" });
  #note = element("div", { class: "mpikit-remark" });
  #panes = element("div", { class: "mpikit-panes" });

  /** @param {import("./timeline.js").Timeline} timeline */
  constructor(timeline) {
    this.#timeline = timeline;
    [this.#scene] = timeline.scenes;
    this.#values = new Values(this.#scene.private?.lanes ?? []);
    this.#listing = new Listing(this.#scene, (file, line) => this.#goToLine(file, line));
    this.#arrowLabels = new ArrowLabels(timeline);
    const controls = [
      button("«", "Go to the start", () => this.#pauseAt(0)),
      button("‹", "Previous event", () => this.#pauseAt(this.position - 1)),
      this.#playButton,
      button("›", "Next event", () => this.#pauseAt(this.position + 1)),
      button("»", "Go to the end", () => this.#pauseAt(Infinity)),
    ];
    this.#playButton.className = "mpikit-play";
    this.#way.hidden = !this.#scene.routes.places.some((place) => place.way);
    const group = element("span", { class: "mpikit-group" }, controls);
    const bar = element("div", { class: "mpikit-controls" }, group, this.#slider, this.#sentence);
    const attributes = {
      class: "mpikit-stepper",
      tabindex: 0,
      role: "group",
      "aria-label": "Steps",
    };
    this.element = element("div", attributes, bar, this.#way, this.#panes, this.#note);
    this.reorder();
  }

  /** The time of the latest step, on the chosen clock. */
  get time() {
    return this.#current?.time ?? 0;
  }

  /** Put the steps in the order of the chosen clock. */
  reorder() {
    const scene = this.#scene;
    const timeline = this.#timeline;
    this.#steps = new Steps(scene, timeline.settings.clock, timeline.times(scene));
    this.#queues = new Queues(scene, this.#steps);
    this.#table = new RankTable(this.#steps, this.#values, this.#queues);
    this.#panes.replaceChildren(this.#listing.element, this.#table.element);
    this.#width = 0;
    this.#slider.max = String(this.#steps.all.length);
    this.goTo(this.position);
  }

  /** Tell whether the steps so far include what a shape shows. */
  hasReached(look, shape) {
    const hasHappened = (point) => this.#steps.hasHappened(point, this.position);
    return hasHappened(shape.start) && (!look.needsEnd || hasHappened(shape.end));
  }

  /** Show the run as it was after so many steps. */
  goTo(position) {
    const steps = this.#steps;
    this.position = Math.max(0, Math.min(position, steps.all.length));
    const current = this.#current;
    const latest = steps.latest(this.position);
    this.#queues.show(this.position);
    const changed = this.#table.show(latest, current);
    this.#listing.show(latest, current);
    this.#slider.valueAsNumber = this.position;
    this.#showSentence(changed);
    const { name, way } = current?.place ?? {};
    this.#way.textContent = this.#way.title = way ? `${name}, ${way}` : "";
    this.#note.textContent = this.#noteOn(latest);
    this.#timeline.reveal(this.time);
    if (current) revealLane(this.#timeline, current.rank);
  }

  /** Go to where a shape of the timeline begins. */
  goToShape(shape) {
    const step = this.#steps.all.find(({ point }) => point === shape.start);
    if (step) this.#pauseAt(step.position);
  }

  /** Follow the timeline, which has just been drawn. */
  afterDrawing() {
    shareWindow(this.#timeline, this.#panes, this.#way.offsetHeight);
    this.#table.fit();
    if (this.#width !== this.element.clientWidth) this.goTo(this.position);
    this.#width = this.element.clientWidth;
    this.#arrowLabels.show(this.#steps, this.position);
  }

  /** Stop playing. */
  pause() {
    clearInterval(this.#timer);
    this.#timer = null;
    this.#namePlayButton("Play");
  }

  /** The step that has just been taken. At the start there is none. */
  get #current() {
    return this.#steps.all[this.position - 1];
  }

  get #isAtEnd() {
    return this.position === this.#steps.all.length;
  }

  #showSentence(changed) {
    const current = this.#current;
    const detail = this.#scene.private?.details[current?.point] ?? "";
    const happened = current ? `rank ${current.rank} ${current.action}` : "the start";
    const rest = changed.length - MOST_NAMES;
    const names = changed.slice(0, MOST_NAMES).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
    const hadNone = current && !this.#values.at(current.before)?.size;
    const isAfterGap = current && current.moment > current.before.moment + 1;
    const parts = [
      element("span", {}, `Event ${this.position} of ${this.#steps.all.length}: `),
      element("b", {}, happened),
      `${detail}${isAfterGap ? ", after calls that are left out here" : ""}.`,
      element("span", {}, names && !hadNone ? ` Changed: ${names}.` : ""),
    ];
    this.#sentence.replaceChildren(...parts);
    this.#sentence.title = this.#sentence.textContent;
    this.#slider.ariaValueText = `${this.position}: ${happened}`;
  }

  /** Say why values are missing, or else what the reader can do. */
  #noteOn(latestSteps) {
    const values = this.#values;
    if (this.#scene.lack) return NO_VALUES[this.#scene.lack];
    if (!values.wereRecorded) return NO_VALUES.unrecorded;
    const reason = latestSteps.map((step) => values.whyUnknown(step)).find(Boolean);
    if (this.#steps.isPartial) return reason ?? PARTIAL;
    return reason ?? (latestSteps.some((step) => values.hasOwned(step)) ? OWNED : HELP);
  }

  /** Go to the next step on a line, or on the nearest line below it that has steps. */
  #goToLine(file, line) {
    const distance = ({ place }) => {
      const lines = place.lines.filter((each) => each[0] === file && each[1] >= line);
      return Math.min(...lines.map((each) => each[1] - line));
    };
    const { all } = this.#steps;
    const inTurn = [...all.slice(this.position), ...all.slice(0, this.position)];
    const nearest = inTurn.reduce((best, step) => (distance(step) < distance(best) ? step : best));
    if (line === 0) this.#pauseAt(0);
    else if (distance(nearest) < Infinity) this.#pauseAt(nearest.position);
    else if (!file) this.#pauseAt(all.length);
    if (line > 0 && line < Infinity && distance(nearest) > 0) {
      this.#sentence.prepend(element("div", {}, NO_STEP));
    }
  }

  /** Act on a key anywhere in the board, unless it belongs to the control that has the focus. */
  onKey(event) {
    const { key, target } = event;
    const current = this.#current;
    const following = () => this.#steps.following(current?.rank ?? 0, this.position);
    const actions = {
      "ArrowLeft": () => this.#pauseAt(this.position - 1),
      "ArrowRight": () => this.#pauseAt(this.position + 1),
      "ArrowUp": () => this.#pauseAt(current?.before.position ?? 0),
      "ArrowDown": () => this.#pauseAt(following()?.position ?? this.position),
      "Home": () => this.#pauseAt(0),
      "End": () => this.#pauseAt(Infinity),
      " ": () => this.#playOrPause(),
    };
    const isModified = event.ctrlKey || event.metaKey || event.altKey || event.shiftKey;
    const isOwn = target.matches(".mpikit-controls *, .mpikit-tabs [aria-pressed=true]");
    const isOtherButton = target.matches("button") && !isOwn;
    const isInput = target.matches("input") && !(target === this.#slider && key === " ");
    const isTaken = isInput || (key === " " && isOtherButton);
    if (!actions[key] || isModified || isTaken) return false;
    actions[key]();
    event.preventDefault();
    return true;
  }

  #playOrPause() {
    if (this.#timer) return this.pause();
    if (this.#isAtEnd) this.goTo(0);
    const even = PLAY_TIME / this.#steps.all.length;
    this.#timer = setInterval(() => {
      if (this.element.isConnected) this.goTo(this.position + 1);
      if (this.#isAtEnd || !this.element.isConnected) this.pause();
    }, Math.max(QUICKEST_STEP, Math.min(SLOWEST_STEP, even)));
    this.#namePlayButton("Pause");
  }

  #pauseAt(position) {
    this.pause();
    this.goTo(position);
  }

  #namePlayButton(name) {
    this.#playButton.textContent = name;
    this.#playButton.ariaLabel = name;
    this.#playButton.title = name;
  }
}
