// Squeezes the axis where calls are folded, so that the calls which are drawn have room.
//
// timeline/axis.py does the same for a saved picture, with the same names: change both files
// together.

/** Gives each time on one clock its place. Without folds, each time is its own place. */
export class Axis {
  /** Each is `{ start, end, place, scale }`: a stretch of time on which the axis is even. */
  pieces = [];
  /** The place of the last time. */
  length;

  /** Each of `timed` has a `scene`, its `times`, and their `length`. */
  constructor(timed, { looks, sizes }) {
    const last = Math.max(...timed.map(({ length }) => length)) || 1;
    const { stretches, width } = squeezed(foldable(timed, looks, sizes), last, sizes);
    let time = 0;
    let place = 0;
    for (const [start, end] of stretches) {
      this.pieces.push({ start: time, end: start, place, scale: 1 });
      place += start - time;
      this.pieces.push({ start, end, place, scale: width / (end - start) });
      place += width;
      time = end;
    }
    this.pieces.push({ start: time, end: last, place, scale: 1 });
    this.length = place + last - time;
  }

  /** Return where a time lies. */
  place(time) {
    const piece = this.pieces.findLast(({ start }) => start <= time) ?? this.pieces[0];
    return piece.place + (time - piece.start) * piece.scale;
  }

  /** Return the time at a place. */
  timeAt(place) {
    const piece = this.pieces.findLast((each) => each.place <= place) ?? this.pieces[0];
    return piece.start + (place - piece.place) / piece.scale;
  }

  /** Return the place of each point, from its time. */
  places(times) {
    if (this.pieces.length === 1) return times;
    const entries = Object.entries(times);
    return Object.fromEntries(entries.map(([point, time]) => [point, this.place(time)]));
  }
}

/** List the stretches within some fold, in which no bar of a call begins or ends. */
function foldable(timed, looks, sizes) {
  if (!timed.some(({ scene }) => scene.diagram.points.length)) return [];
  const folds = [];
  const edges = new Set();
  for (const { scene, times } of timed) {
    for (const [name, shapes] of Object.entries(scene.diagram.layers)) {
      for (const { start, end } of looks[name].isCall || looks[name].isFold ? shapes : []) {
        edges.add(times[start]).add(times[end]);
        if (looks[name].isFold) folds.push([times[start], times[end]]);
      }
    }
  }
  const ordered = [...edges].sort((one, other) => one - other);
  return ordered.slice(1).map((end, index) => [ordered[index], end])
    .filter(([start, end]) => folds.some(([first, last]) => first <= start && end <= last))
    .sort((one, other) => (one[0] - one[1]) - (other[0] - other[1]))
    .slice(0, sizes.mostSqueezed);
}

/** Choose as many of the longest stretches as get shorter, and the width that each gets. */
function squeezed(longest, length, sizes) {
  for (let count = longest.length; count > 0; count--) {
    const stretches = longest.slice(0, count);
    const rest = length - stretches.reduce((sum, [start, end]) => sum + (end - start), 0);
    const width = rest * Math.min(sizes.squeezedShare, sizes.allSqueezedShare / count);
    const [start, end] = stretches.at(-1);
    if (width > 0 && sizes.leastSqueeze * width < end - start) {
      return { stretches: stretches.sort((one, other) => one[0] - other[0]), width };
    }
  }
  return { stretches: [], width: 0 };
}
