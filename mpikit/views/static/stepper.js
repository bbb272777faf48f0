// "Step through": goes through a run event by event, and shows what is in each rank's queues.

import { button, element, slider } from "./dom.js";
import { callsOf, entryOf, isReturn, LABEL_BREAK, rankOf } from "./scene.js";

// The heading of each queue of trace/queues.py.
const QUEUES = {
  posted: "posted receives",
  unexpected: "unexpected messages",
  pending: "pending requests",
};
const MOST_ITEMS = 6; // that are shown of one queue

// Playing a whole run takes about PLAY_TIME, with these limits for one event. In milliseconds.
const PLAY_TIME = 30000;
const QUICKEST_EVENT = 40;
const SLOWEST_EVENT = 700;

/** The controls and the table under a timeline of one scene. An event is a point of a call. */
export class Stepper {
  /** How many events have happened. */
  position = 0;
  #timeline;
  #scene;
  #bars; // each call's shape, by its entry
  #events = []; // in order of time
  #positions = []; // by moment, after how many events it has happened
  #timer = null;
  #playButton = button("Play", "Play", () => (this.#timer ? this.pause() : this.#play()));
  #slider;
  #status = element("span", { class: "mpikit-event", "aria-live": "polite" });
  #rows = element("tbody");

  /** @param {import("./timeline.js").Timeline} timeline */
  constructor(timeline) {
    this.#timeline = timeline;
    [this.#scene] = timeline.scenes;
    const calls = callsOf(this.#scene.diagram, timeline.tables.looks);
    this.#bars = new Map(calls.map(({ shape }) => [shape.start, shape]));
    this.#slider = slider("Event", {
      min: 0,
      max: this.#scene.steps.logical.points.length,
      value: 0,
      oninput: () => this.#pauseAt(this.#slider.valueAsNumber),
    });
    const controls = [
      this.#playButton,
      button("‹", "Previous event", () => this.#pauseAt(this.position - 1)),
      button("›", "Next event", () => this.#pauseAt(this.position + 1)),
      this.#slider,
      this.#status,
    ];
    const titles = ["", "where it is", ...Object.values(QUEUES)];
    const headings = element("tr", {}, titles.map((title) => element("th", {}, title)));
    this.element = element(
      "div",
      { class: "mpikit-stepper" },
      element("div", { class: "mpikit-bar" }, controls),
      element("table", {}, element("thead", {}, headings), this.#rows),
    );
    this.reorder();
  }

  /** The time of the latest event, on the chosen clock. */
  get time() {
    if (this.position === 0) return 0;
    return this.#timeline.times(this.#scene)[this.#events[this.position - 1]];
  }

  /** Put the events in the order of the chosen clock. */
  reorder() {
    const { points, positions } = this.#scene.steps[this.#timeline.settings.clock];
    this.#events = points;
    this.#positions = positions;
    this.goTo(this.position);
  }

  /** Tell whether the events so far include what a shape shows. */
  hasReached(look, shape) {
    return this.#hasHappened(shape.start) && (!look.needsEnd || this.#hasHappened(shape.end));
  }

  /** Show the run as it was after so many events. */
  goTo(position) {
    const { diagram, queueItems } = this.#scene;
    this.position = Math.max(0, Math.min(position, this.#events.length));
    this.#slider.valueAsNumber = this.position;
    const past = this.#events.slice(0, this.position);
    const latestByRank = [];
    for (const point of past) latestByRank[rankOf(diagram, point)] = point;

    const latest = past.at(-1);
    const actor = latest === undefined ? null : rankOf(diagram, latest);
    const event = actor === null ? "the start" : `rank ${actor} ${this.#action(latest)}`;
    this.#status.textContent = `${this.position} of ${this.#events.length}: ${event}`;

    const queued = queueItems.filter((item) => this.#isQueued(item));
    queued.sort((one, other) => this.#positions[one.start] - this.#positions[other.start]);
    const rows = diagram.laneYs.map((_, rank) => {
      const items = queued.filter((item) => item.rank === rank);
      return element(
        "tr",
        { class: rank === actor ? "mpikit-here" : "" },
        element("th", {}, `rank ${rank}`),
        element("td", {}, this.#whereabouts(latestByRank[rank])),
        Object.keys(QUEUES).map((queue) => queueCell(items.filter((item) => item.queue === queue))),
      );
    });
    this.#rows.replaceChildren(...rows);
    this.#timeline.reveal(this.time);
  }

  /** Stop playing. */
  pause() {
    clearInterval(this.#timer);
    this.#timer = null;
    this.#namePlayButton("Play");
  }

  get #isAtEnd() {
    return this.position === this.#events.length;
  }

  #play() {
    if (this.#isAtEnd) this.goTo(0);
    const even = PLAY_TIME / this.#events.length;
    this.#timer = setInterval(() => {
      if (this.#isAtEnd || !this.element.isConnected) this.pause();
      else this.goTo(this.position + 1);
    }, Math.max(QUICKEST_EVENT, Math.min(SLOWEST_EVENT, even)));
    this.#namePlayButton("Pause");
  }

  #pauseAt(position) {
    this.pause();
    this.goTo(position);
  }

  #namePlayButton(name) {
    this.#playButton.textContent = name;
    this.#playButton.ariaLabel = name;
  }

  /** A point that is no event, such as the end of a rank, counts once all events have happened. */
  #hasHappened(moment) {
    return this.#positions[moment] <= this.position;
  }

  #isQueued(item) {
    return this.#hasHappened(item.start) && (item.end === null || !this.#hasHappened(item.end));
  }

  /** Return the name and the tip of the call that a point belongs to. */
  #callAt(point) {
    const bar = this.#bars.get(entryOf(point));
    const [name] = bar.label.split(LABEL_BREAK);
    return { name, tip: this.#scene.diagram.tips[bar.tip] };
  }

  #action(point) {
    return `${isReturn(point) ? "returns from" : "calls"} ${this.#callAt(point).name}`;
  }

  /** Say where a rank is, whose latest event is this point. */
  #whereabouts(point) {
    if (point === undefined) return "before its first call";
    const { name, tip } = this.#callAt(point);
    const quote = tip.quote ?? [this.#lineOfMainText(tip.line)];
    const [{ place, code }] = quote;
    const words = `${isReturn(point) ? "after" : "in"} ${name}${place ? `, ${place}` : ""} `;
    const title = quote.map((line) => `${line.place}: ${line.code}`).join("\n");
    return element("span", place ? { title } : {}, words, element("code", {}, code));
  }

  #lineOfMainText(line) {
    if (!line) return { place: "", code: "" };
    return { place: `line ${line}`, code: (this.#scene.source[line - 1] ?? "").trim() };
  }
}

function queueCell(items) {
  const texts = items.slice(0, MOST_ITEMS).map((item) => item.text);
  if (items.length > MOST_ITEMS) texts.push(`${items.length - MOST_ITEMS} more`);
  return element("td", {}, texts.map((text) => element("span", { class: "mpikit-chip" }, text)));
}
