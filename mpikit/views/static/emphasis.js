// What the reader has asked to bring out. Everything else is drawn faintly.

import { labelForms } from "./fitting.js";
import { entryOf, rankOf } from "./scene.js";

export const neverFaint = () => false;

/** The reader's choices. A shape must meet all of them to be drawn in full. */
export class Emphasis {
  words = ""; // typed in the filter
  rank = null; // whose name was clicked
  finding = null; // whose button is pressed
  stepper = null; // while "Step through" is shown
  #sizes;

  constructor(sizes) {
    this.#sizes = sizes;
  }

  /** Return `isFaint(look, shape)` for the shapes of a scene. */
  testFor(scene) {
    const { rank, finding, stepper } = this;
    const { diagram } = scene;
    const words = this.words.trim();
    if (!words && rank === null && !finding && !stepper) return neverFaint;

    const matches = words ? matcher(words, diagram, this.#sizes) : () => true;
    const entries = new Set(scene.findings.includes(finding) ? finding.entries : []);
    const isOnRank = (point) => rankOf(diagram, point) === rank;
    const isInFinding = (point) => entries.has(entryOf(point));
    return (look, shape) => {
      if (!shape.tip) return false; // the lanes and the critical path
      if (!matches(shape)) return true;
      if (stepper && !stepper.hasReached(look, shape)) return true;
      if (rank !== null && !isOnRank(shape.start) && !isOnRank(shape.end)) return true;
      return finding !== null && !isInFinding(shape.start) && !isInFinding(shape.end);
    };
  }
}

/** Return, as layers, the shapes that belong with a shape: see `ties` in scene.js. */
export function relatedTo(shape, diagram) {
  const ties = new Set(shape.ties);
  const isTied = (tie) => ties.has(tie);
  const related = {};
  for (const [lookName, shapes] of [diagram.layers, diagram.folded].flatMap(Object.entries)) {
    const tied = shapes.filter((other) => other.ties.some(isTied));
    related[lookName] = [...related[lookName] ?? [], ...tied];
  }
  return related;
}

/** Return a test of whether these words are in a shape's tip, or in any form of its label. */
function matcher(words, diagram, sizes) {
  const pattern = patternFor(words);
  const tipMatches = diagram.tips.map((tip) => pattern.test(tip.text));
  const labelMatches = new Map(); // a loop repeats its labels
  return (shape) => {
    if (tipMatches[shape.tip]) return true;
    if (!labelMatches.has(shape.label)) {
      const forms = [...labelForms(shape, true, sizes)];
      const texts = forms.map((rows) => rows.map((row) => row.text).join(" "));
      labelMatches.set(shape.label, texts.some((text) => pattern.test(text)));
    }
    return labelMatches.get(shape.label);
  };
}

/**
 * Make a pattern that finds these words in any case. "tag 1" does not find "tag 12", and "A: Bcast"
 * does not find a word that merely ends in "a".
 */
function patternFor(words) {
  const literal = words.replace(/[^\w\s]/g, "\\$&").replace(/\s+/g, "\\s+");
  const start = /^(\d|\w\d*:)/.test(words) ? "\\b" : "";
  const end = /\d$/.test(words) ? "(?!\\d)" : "";
  return new RegExp(start + literal + end, "i");
}
