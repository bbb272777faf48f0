// What the reader has asked to bring out. Everything else is drawn faintly.

import { entryOf, rankOf } from "./scene.js";

const neverFaint = () => false;

/** The reader's choices. A shape must meet all of them to be drawn in full. */
export class Emphasis {
  words = ""; // typed in the filter
  rank = null; // whose name was clicked
  finding = null; // whose button is pressed
  stepper = null; // while "Step through" is shown

  /** Return `isFaint(look, shape)` for the shapes of a scene. */
  testFor(scene) {
    const { rank, finding, stepper } = this;
    const { diagram } = scene;
    const words = this.words.trim();
    if (!words && rank === null && !finding && !stepper) return neverFaint;

    const pattern = patternFor(words);
    const tipMatches = diagram.tips.map((tip) => pattern.test(tip.text));
    const entries = new Set(scene.findings.includes(finding) ? finding.entries : []);
    const isOnRank = (point) => rankOf(diagram, point) === rank;
    const isInFinding = (point) => entries.has(entryOf(point));
    return (look, shape) => {
      if (!shape.tip) return false; // the lanes and the critical path
      if (!tipMatches[shape.tip]) return true;
      if (stepper && !stepper.hasReached(look, shape)) return true;
      if (rank !== null && !isOnRank(shape.start) && !isOnRank(shape.end)) return true;
      return finding !== null && !isInFinding(shape.start) && !isInFinding(shape.end);
    };
  }
}

/** Make a pattern that finds these words in any case. "tag 1" does not find "tag 12". */
function patternFor(words) {
  const literal = words.replace(/[^\w\s]/g, "\\$&");
  return new RegExp(/\d$/.test(words) ? `${literal}(?!\\d)` : literal, "i");
}
