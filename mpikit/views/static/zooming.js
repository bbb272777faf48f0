// Gets the calls in a fold from the kernel, as the reader zooms in. zooming.py answers.

import { element } from "./dom.js";
import { withDiagram } from "./scene.js";

const SETTLING = 80; // milliseconds for which the view must stand still
const PATIENCE = 1500; // milliseconds, after which a kernel that has not answered may be busy
const LEAST_ZOOM_OUT = 2; // a detail is dropped when the view is so many times as long
const NOTES = {
  folded: "Double-click a hatched bar, or zoom in on it, to see its calls.",
  asking: "Getting the calls from the kernel…",
  busy: "The kernel has not answered yet. If it is busy, the calls appear when it is free.",
  tooMany: "Too many calls are in view. Zoom in further, or double-click a hatched bar.",
  released:
    "The kernel has let this run go, to save memory. Run the cell again to see these calls.",
  gone: "The kernel has stopped, so the folded calls cannot be shown. Run the cell again.",
  page: "This page does not have the folded calls. For all calls, use --perfetto or a notebook.",
  lost: "These calls were not kept, so zooming in cannot show them.",
};

/** The detail of the scenes of one timeline, and a note that says if there is none. */
export class Zooming {
  note = element("div", { class: "mpikit-zooming", "aria-live": "polite", hidden: "" });
  /**
   * Null on a page without a kernel. `ask({ clock, start, end })` promises `{ diagrams, released }`,
   * with a diagram or null for each scene. The signal `ended` is aborted once the kernel has gone.
   */
  kernel = null;
  #changed;
  #details = new Map(); // by scene, the same scene with the diagram of `#detailed`
  #detailed = null; // a view
  #asked = null; // the latest view that was asked for
  #state = "folded"; // of that question
  #isWaiting = false;
  #settling = undefined; // a timer

  /** `changed()` is called when `detailOf` or the note may have changed. */
  constructor(changed) {
    this.#changed = changed;
  }

  /** Forget all detail, since there are other scenes. */
  reset() {
    clearTimeout(this.#settling);
    this.#details.clear();
    this.#detailed = this.#asked = null;
  }

  /** Return the scene to paint in place of one, for a view: `{ clock, start, end, isZoomed }`. */
  detailOf(scene, view) {
    const old = this.#detailed;
    const suits = old && view.isZoomed && old.clock === view.clock &&
      view.end - view.start < LEAST_ZOOM_OUT * (old.end - old.start);
    return suits ? this.#details.get(scene) ?? scene : scene;
  }

  /** Ask for detail if the latest frame of these scenes needs it. `folds` are its hits on them. */
  follow(scenes, view, folds) {
    clearTimeout(this.#settling);
    const folded = folds.filter((hit) => hit.lookName === "folded");
    let state = folds.length && view.isZoomed ? "lost" : "";
    if (folded.length) state = this.#whyNoDetail ?? (view.isZoomed ? this.#state : "folded");
    const isNew = JSON.stringify(view) !== JSON.stringify(this.#asked);
    if (folded.length && view.isZoomed && isNew && !this.#whyNoDetail && !this.#isWaiting) {
      this.#settling = setTimeout(() => this.#ask(scenes, view), SETTLING);
    }
    this.note.hidden = !scenes.some((scene) => scene.diagram.points.length);
    const text = NOTES[state] ?? "";
    if (this.note.textContent !== text) this.note.textContent = text;
  }

  get #whyNoDetail() {
    if (!this.kernel) return "page";
    if (this.kernel.ended.aborted) return "gone";
    return this.#state === "released" && this.#asked ? "released" : null;
  }

  async #ask(scenes, view) {
    const say = (state) => {
      this.#state = state;
      this.#changed();
    };
    this.#asked = view;
    this.#isWaiting = true;
    say("asking");
    const patience = setTimeout(() => say("busy"), PATIENCE);
    const { diagrams, released } = await this.kernel.ask(view);
    clearTimeout(patience);
    this.#isWaiting = false;
    const given = this.#asked === view ? scenes.filter((scene) => diagrams[scene.index]) : [];
    if (given.length) {
      const pairs = given.map((scene) => [scene, withDiagram(scene, diagrams[scene.index])]);
      this.#details = new Map(pairs);
      this.#detailed = view;
    }
    const hasAll = scenes.every((scene) => given.includes(scene) || !scene.diagram.points.length);
    say(released ? "released" : hasAll ? "folded" : "tooMany");
  }
}
