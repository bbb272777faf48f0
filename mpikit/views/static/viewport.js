// Which part of a run's time the canvas shows.

const MOST_ZOOM = 1e7;

/** Maps times to pixels, and keeps a pan or a zoom within the run. */
export class Viewport {
  zoom = 1;
  from = 0; // the share of the length that is hidden on the left
  length = 1; // of the longest run, on the chosen clock
  #longestUnit = Infinity; // the most pixels for one unit of time, before the zoom
  #canvas;
  #sizes;

  constructor(canvas, sizes) {
    this.#canvas = canvas;
    this.#sizes = sizes;
  }

  /** The pixels that there are for the run. Not above 0 while the canvas is not shown. */
  get room() {
    return this.#canvas.clientWidth - this.#sizes.left - this.#sizes.right;
  }

  /** The pixels for one unit of time. */
  get scale() {
    return Math.min(this.room / this.length, this.#longestUnit) * this.zoom;
  }

  /** The x of time 0. */
  get offset() {
    return this.#sizes.left - this.from * this.length * this.scale;
  }

  /** Take the length of the run on another clock, and keep the zoom. */
  setClock(clock, length) {
    this.length = length || 1;
    this.#longestUnit = clock === "logical" ? this.#sizes.longestStep : Infinity;
  }

  /** Move later by some pixels, but not past either end. */
  pan(pixels) {
    if (this.room <= 0) return;
    const whole = this.length * this.scale;
    this.from = Math.max(0, Math.min(this.from + pixels / whole, 1 - this.room / whole));
  }

  /** Zoom in by a factor, so that the time at `x` stays there. Factor 0 shows all. */
  zoomBy(factor, x = this.#sizes.left + this.room / 2) {
    const time = (x - this.offset) / this.scale;
    this.zoom = Math.max(1, Math.min(this.zoom * factor, MOST_ZOOM));
    this.pan(this.offset + time * this.scale - x);
  }

  /** Bring a time to the middle, unless it is in view. */
  reveal(time) {
    const x = this.offset + time * this.scale - this.#sizes.left;
    if (x < 0 || x > this.room) this.pan(x - this.room / 2);
  }
}
