// The steps of a run in order, and what is true after each. Nothing here touches the page.

import { isReturn, rankOf } from "./scene.js";

const NOWHERE = { name: "", way: "", lines: [] };

/**
 * One thing that one rank does.
 * @typedef {object} Step
 * @property {number} rank
 * @property {string} kind "start", "inside", "returned", or that of a `Stop` in routes.py
 * @property {{name: string, way: string, lines: [string, number][]}} place
 * @property {string} state where the rank is afterwards: "in Recv"
 * @property {string} [action] "calls Recv"
 * @property {number} [point] the entry or return of a call, or the rank's end
 * @property {number} [moment] how far the rank has come: see trace/variables.py
 * @property {number} [stop] for a breakpoint or an end, its index among the rank's stops
 * @property {Step} [before] the same rank's previous step
 * @property {number} position how many steps have happened, with this one
 * @property {number} [events] how many of those were entries and returns
 * @property {number} [time] on the chosen clock
 */

/** All the steps of a scene, on one clock. A position is a number of steps that have happened. */
export class Steps {
  /** @type {Step[]} */
  all = [];
  /** Whether the later calls of a long run are left out, so that the ranks' ends come next. */
  isPartial;
  #isPastCalls = false;
  /** @type {Step[][]} each rank's steps, after one for its start */
  #byRank;
  #stopsTaken; // by rank
  #ending = new Set(); // the ranks that have only their end left
  #ends = new Map(); // the steps at which ranks end, by their points
  #positions; // by moment, the number of entries and returns after which it has happened
  #scene;
  #times;

  constructor(scene, clock, times) {
    const { points, positions } = scene.steps[clock];
    const ranks = scene.routes.stops.map((_, rank) => rank);
    this.#scene = scene;
    this.#times = times;
    this.#positions = positions;
    this.isPartial = positions.length === 0;
    if (this.isPartial) {
      this.#positions = Object.fromEntries(points.map((point, index) => [point, index + 1]));
      for (const rank of ranks) this.#positions[this.#endOf(rank) - 1] = 0;
    }
    this.#stopsTaken = ranks.map(() => 0);
    this.#byRank = ranks.map((rank) => {
      const state = "before its first call";
      return [{ rank, kind: "start", place: NOWHERE, state, moment: -1, position: 0 }];
    });

    for (const rank of ranks) this.#addBreakpoints(rank);
    for (const point of points) {
      this.#addEnds(["finished", "failed"], times[point]);
      this.#addBreakpoints(this.#addEvent(point).rank);
    }
    if (this.isPartial) this.#skipToEnds();
    this.#addEnds(["finished", "failed"], Infinity);
    this.#addEnds(["waiting", "stopped"], Infinity); // those that were stopped with the run
  }

  /** Return each rank's latest step at a position. */
  latest(position) {
    return this.#byRank.map((steps) => lastUpTo(steps, position, (step) => step.position));
  }

  /** Return a rank's first step after a position, if it has one. */
  following(rank, position) {
    return this.#byRank[rank].find((step) => step.position > position);
  }

  /** Return the number of entries and returns after which a moment of the queues has happened. */
  eventsUntil(moment) {
    return this.#positions[moment];
  }

  /** Tell whether a point, or another moment of the queues, has happened at a position. */
  hasHappened(moment, position) {
    if (this.#ends.has(moment)) return this.#ends.get(moment).position <= position;
    if (!(moment in this.#positions)) return position === this.all.length; // it is left out
    return this.#positions[moment] <= (this.all[position - 1]?.events ?? 0);
  }

  /** Return a rank's next stop, if it has made all the calls that come before that. */
  #nextStop(rank) {
    const stop = this.#scene.routes.stops[rank][this.#stopsTaken[rank]];
    return this.#isPastCalls || stop?.after <= this.#byRank[rank].at(-1).moment ? stop : null;
  }

  /** Leave each rank that has not ended with only its end. */
  #skipToEnds() {
    this.#isPastCalls = true;
    this.#scene.routes.stops.forEach((stops, rank) => {
      if (this.#stopsTaken[rank] === stops.length) return;
      this.#stopsTaken[rank] = stops.length - 1;
      this.#ending.add(rank);
    });
  }

  /** Add the breakpoints that come before a rank's next call. */
  #addBreakpoints(rank) {
    while (this.#nextStop(rank)?.kind === "breakpoint") this.#addStop(rank);
    if (this.#nextStop(rank)) this.#ending.add(rank);
  }

  /** Add the ends of these kinds that have come by a time. */
  #addEnds(kinds, time) {
    const endTime = (rank) => this.#times[this.#endOf(rank)];
    const isDue = (rank) => kinds.includes(this.#nextStop(rank).kind) && endTime(rank) <= time;
    const due = [...this.#ending].filter(isDue);
    for (const rank of due.sort((one, other) => endTime(one) - endTime(other) || one - other)) {
      this.#ending.delete(rank);
      this.#ends.set(this.#endOf(rank), this.#addStop(rank));
    }
  }

  /** Return the point at which a rank ends. */
  #endOf(rank) {
    return this.#scene.diagram.firstPoints.at(-1) + 2 * rank + 1;
  }

  #addEvent(point) {
    const { routes, diagram } = this.#scene;
    const rank = rankOf(diagram, point);
    const [name, place, count] = routes.calls[Math.floor(point / 2)];
    const after = count > 1 ? `after its first ${name}` : `after ${name}`; // of a series of polls
    const words = isReturn(point)
      ? { kind: "returned", state: after, action: `returns from ${name}` }
      : { kind: "inside", state: `in ${name}`, action: `calls ${name}` };
    const moment = point - diagram.firstPoints[rank];
    return this.#add({ rank, point, moment, place: routes.places[place], ...words }, 1);
  }

  #addStop(rank) {
    const { routes } = this.#scene;
    const stop = this.#stopsTaken[rank]++;
    const { kind, place, state, action, after } = routes.stops[rank][stop];
    const point = kind === "breakpoint" ? undefined : this.#endOf(rank);
    const moment = Math.max(after, this.#byRank[rank].at(-1).moment);
    const where = kind === "finished" ? NOWHERE : routes.places[place];
    return this.#add({ rank, kind, state, action, stop, point, moment, place: where }, 0);
  }

  #add(step, events) {
    const previous = this.all.at(-1);
    step.before = this.#byRank[step.rank].at(-1);
    step.events = (previous?.events ?? 0) + events;
    step.time = Math.max(previous?.time ?? 0, this.#times[step.point] ?? 0);
    step.position = this.all.push(step);
    this.#byRank[step.rank].push(step);
    return step;
  }
}

/** Return the last item of a sorted list whose key is at most `limit`, or else undefined. */
export function lastUpTo(items, limit, keyOf) {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (keyOf(items[middle]) <= limit) low = middle + 1;
    else high = middle;
  }
  return items[low - 1];
}
