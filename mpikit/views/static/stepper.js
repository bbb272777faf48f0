// Walks a run event by event, and shows what each rank has outstanding (trace/queues.py).

const QUEUES = { posted: "posted receives", unexpected: "unexpected messages", pending: "pending requests" };

class Stepper {
  constructor(timeline) {
    Object.assign(this, { timeline, scene: timeline.scenes[0], done: 0 });
    const { layers, order } = this.scene;
    this.bars = new Map(CALLS.flatMap((name) => layers[name] ?? []).map((shape) => [shape[0], shape]));
    const button = (label, text, action) => h("button", { "aria-label": label, title: label, onclick: action }, text);
    const move = (by) => () => this.pause().go(this.done + by);
    this.play = button("Play", "Play", () => (this.timer ? this.pause() : this.start()));
    this.slider = slider("Event", { min: 0, max: order.length, value: 0 });
    this.slider.oninput = () => this.pause().go(+this.slider.value);
    this.event = h("span", { class: "mpikit-event", "aria-live": "polite" });
    this.rows = h("tbody");
    const head = ["", "where it is", ...Object.values(QUEUES)].map((text) => h("th", {}, text));
    this.element = h("div", { class: "mpikit-stepper" },
      h("div", { class: "mpikit-bar" },
        this.play, button("Previous event", "‹", move(-1)), button("Next event", "›", move(1)), this.slider, this.event),
      h("table", {}, h("thead", {}, h("tr", {}, head)), this.rows));
    this.sort();
  }

  // The sort is stable, so events at one time stay in causal order.
  sort() {
    const [times] = this.timeline.times;
    this.events = [...this.scene.order].sort((a, b) => times[a] - times[b]);
    this.places = new Map(this.events.map((point, place) => [point, place]));
    this.go(this.done);
  }

  happened(point) {
    return this.places.has(point) ? this.places.get(point) < this.done : this.done === this.events.length;
  }

  shows(look, start, end) {
    return this.happened(start) && (!["message", "probe", "band", "link"].includes(look) || this.happened(end));
  }

  get time() {
    return this.done ? this.timeline.times[0][this.events[this.done - 1]] : 0;
  }

  start() {
    if (this.done === this.events.length) this.go(0);
    const pace = Math.max(40, Math.min(700, 30000 / this.events.length));
    const tick = () => (this.done < this.events.length && this.element.isConnected ? this.go(this.done + 1) : this.pause());
    this.timer = setInterval(tick, pace);
    this.play.textContent = this.play.ariaLabel = "Pause";
  }

  pause() {
    this.timer = clearInterval(this.timer);
    this.play.textContent = this.play.ariaLabel = "Play";
    return this;
  }

  call(point) {
    const [, , , , , label, tip] = this.bars.get(point & ~1);
    return { name: label.split("|")[0], line: this.scene.tips[tip][1] };
  }

  go(done) {
    const { scene, events } = this;
    this.slider.value = this.done = Math.max(0, Math.min(done, events.length));
    const latest = [];
    for (const point of events.slice(0, this.done)) latest[rankOf(scene, point)] = point;
    const now = events[this.done - 1];
    const actor = now === undefined ? null : rankOf(scene, now);
    const what = actor === null ? "the start" : `rank ${actor} ${now & 1 ? "returns from" : "calls"} ${this.call(now).name}`;
    this.event.textContent = `${this.done} of ${events.length}: ${what}`;
    const open = scene.stays.filter(([, , , from, until]) => this.happened(from) && !(until !== null && this.happened(until)));
    this.rows.replaceChildren(...scene.ys.map((_, rank) =>
      h("tr", { class: rank === actor ? "mpikit-here" : "" },
        h("th", {}, `rank ${rank}`),
        h("td", {}, this.whereabouts(latest[rank])),
        Object.keys(QUEUES).map((queue) => h("td", {}, chips(open.filter((stay) => stay[0] === rank && stay[1] === queue)))))));
    this.timeline.reveal(this.time);
  }

  whereabouts(point) {
    if (point === undefined) return "before its first call";
    const { name, line } = this.call(point);
    const code = h("code", {}, (this.scene.source[line - 1] ?? "").trim());
    return [`${point & 1 ? "after" : "in"} ${name}${line ? `, line ${line}` : ""} `, code];
  }
}

function chips(stays) {
  const texts = stays.slice(0, 6).map((stay) => stay[2]);
  if (stays.length > 6) texts.push(`${stays.length - 6} more`);
  return texts.map((text) => h("span", { class: "mpikit-chip" }, text));
}
