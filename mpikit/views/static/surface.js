// Draws outlines and text on a canvas. It is to the browser what timeline/png.py is to a saved
// picture, and knows nothing of shapes.

const FONT_FAMILY = "system-ui, -apple-system, 'Segoe UI', sans-serif";
const FAINT_OPACITY = 0.24;

/** A canvas whose coordinates are CSS pixels, and whose colours are inks. */
export class Surface {
  faint = false; // see `setFaint`
  #canvas;
  #context;
  #tables;
  #shades; // by strength, the colour of each ink
  #widths = new Map(); // of the texts that have been measured
  #fontSize = null; // setting the font is slow, so remember which is set

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas, tables) {
    this.#canvas = canvas;
    this.#context = canvas.getContext("2d");
    this.#tables = tables;
  }

  /** Clear the canvas, and give it a size and a theme: "light" or "dark". */
  begin(width, height, theme) {
    const canvas = this.#canvas;
    const context = this.#context;
    const ratio = devicePixelRatio || 1;
    const deviceWidth = Math.round(width * ratio);
    const deviceHeight = Math.round(height * ratio);
    if (canvas.width !== deviceWidth || canvas.height !== deviceHeight) {
      canvas.width = deviceWidth;
      canvas.height = deviceHeight;
    }
    canvas.style.height = `${height}px`;
    context.setTransform(ratio, 0, 0, ratio, 0, 0);
    context.clearRect(0, 0, width, height);
    context.textBaseline = "middle";
    context.lineJoin = "round";
    this.#fontSize = null;
    const shades = Object.entries(this.#tables.shades[theme]);
    this.#shades = new Map(shades.map(([strength, colours]) => [Number(strength), colours]));
  }

  /** Draw a line through some corners or, if `width` is 0, fill the area inside them. */
  outline(corners, ink, strength = 1, width = 0, dashed = false) {
    const context = this.#context;
    context.beginPath();
    for (const [x, y] of corners) context.lineTo(x, y);
    if (width) {
      const { dash, dashGap } = this.#tables.sizes;
      context.strokeStyle = this.#colour(ink, strength);
      context.lineWidth = width;
      context.setLineDash(dashed ? [dash, dashGap] : []);
      context.stroke();
    } else {
      context.fillStyle = this.#colour(ink, strength);
      context.fill();
    }
  }

  /** Fill an upright rectangle, as `outline` would but much faster. */
  fillBox(corners, ink, strength) {
    const [[left, top], , [right, bottom]] = corners;
    this.#context.fillStyle = this.#colour(ink, strength);
    this.#context.fillRect(left, top, right - left, bottom - top);
  }

  /** Clear an upright rectangle. */
  erase(corners) {
    const [[left, top], , [right, bottom]] = corners;
    this.#context.clearRect(left, top, right - left, bottom - top);
  }

  /** Push all that has been drawn in a rectangle into the background. */
  fade(left, top, right, bottom) {
    const context = this.#context;
    context.globalCompositeOperation = "destination-out";
    context.fillStyle = `rgb(0 0 0 / ${1 - FAINT_OPACITY})`;
    context.fillRect(left, top, right - left, bottom - top);
    context.globalCompositeOperation = "source-over";
  }

  /** Return a copy of all that has been drawn, for `restore`. */
  copy() {
    const copy = new OffscreenCanvas(this.#canvas.width, this.#canvas.height);
    copy.getContext("2d").drawImage(this.#canvas, 0, 0);
    return copy;
  }

  /** Show a copy again, and nothing else. */
  restore(copy) {
    const context = this.#context;
    const transform = context.getTransform();
    context.resetTransform();
    context.clearRect(0, 0, copy.width, copy.height);
    context.drawImage(copy, 0, 0);
    context.setTransform(transform);
  }

  /** Draw one line of text, whose middle is at `y`. */
  text(x, y, text, ink, size, align = "left", strength = 1) {
    this.#setFont(size);
    this.#context.fillStyle = this.#colour(ink, strength);
    this.#context.textAlign = /** @type {CanvasTextAlign} */ (align);
    this.#context.fillText(text, x, y + 0.5);
  }

  /** Return the width of a text in a font of that size. */
  measure(text, size) {
    const key = `${size} ${text}`;
    if (!this.#widths.has(key)) {
      this.#setFont(size);
      this.#widths.set(key, this.#context.measureText(text).width);
    }
    return this.#widths.get(key);
  }

  /** Say whether what is drawn next is pushed into the background. */
  setFaint(faint) {
    if (faint !== this.faint) this.#context.globalAlpha = faint ? FAINT_OPACITY : 1;
    this.faint = faint;
  }

  /** Call `draw`, and show only what it draws inside a rectangle. */
  clip(left, top, right, bottom, draw) {
    const context = this.#context;
    context.save();
    context.beginPath();
    context.rect(left, top, right - left, bottom - top);
    context.clip();
    draw();
    context.restore();
    this.#fontSize = null; // that restored the font too
  }

  #colour(ink, strength) {
    return this.#shades.get(strength)[ink];
  }

  #setFont(size) {
    if (size !== this.#fontSize) {
      this.#context.font = `${size}px ${FONT_FAMILY}`;
      this.#fontSize = size;
    }
  }
}
