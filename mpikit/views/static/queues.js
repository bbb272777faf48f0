// The rows of "Step through" that show each rank's queues. trace/queues.py says what is in them.

import { longest, roomFor } from "./boxes.js";
import { element } from "./dom.js";

// In their order: the heading of each queue, and how many items it shows until its row is clicked.
const QUEUES = {
  pending: { title: "pending requests", room: 4 },
  posted: { title: "posted receives", room: 3, tip: "Receives that no message has matched yet" },
  unexpected: {
    title: "unexpected messages",
    room: 3,
    note: "no receive yet",
    tip: "No error: these arrived before their receives were posted",
  },
  sent: { title: "on its way", room: 2 },
};
const ROOM_IN_FULL = 50;
const COMMUNICATOR = /, (on .*)$/; // how an item's text ends
const MADE_BY = /^on (\w+ at )/;
const MATCHED = " (matched)";

/** A row of the table of ranks for each queue that the run uses. */
export class Queues {
  /** The row of the pending requests, if there are any. */
  requestRows = [];
  /** The rows in which messages and receives meet, under a caption. */
  messageRows = [];
  #rows = [];
  #communicator; // such as "on COMM_WORLD", if that is so for all items, which then leave it out
  #steps;
  #position = 0;
  #previews;

  /** @param {import("./steps.js").Steps} steps */
  constructor(scene, steps) {
    this.#steps = steps;
    this.#previews = scene.private?.previews ?? {};
    const byArrival = (one, other) => steps.eventsUntil(one.start) - steps.eventsUntil(other.start);
    const items = scene.queueItems.toSorted(byArrival);
    const communicators = new Set(items.map(({ text }) => text.match(COMMUNICATOR)?.[1]));
    this.#communicator = (communicators.size === 1 && [...communicators][0]) || "";
    const ranks = scene.routes.stops.length;
    const used = new Set(items.map(({ queue }) => queue));
    // A receive is looked up in one of these two, and a message in the other.
    if (used.has("posted") || used.has("unexpected")) used.add("posted").add("unexpected");
    for (const queue of Object.keys(QUEUES).filter((each) => used.has(each))) {
      const own = items.filter((item) => item.queue === queue);
      this.#addRow(queue, own, ranks);
    }
    if (this.#communicator && this.messageRows.length) {
      const name = this.#communicator.replace(MADE_BY, "on the communicator from $1");
      const caption = element("span", {}, `Queues ${name}`);
      this.messageRows.unshift(element("tr", {}, element("th", { colspan: ranks + 1 }, caption)));
    }
  }

  /** Show the queues as they are after so many steps. */
  show(position) {
    this.#position = position;
    for (const { queue, row, cells } of this.#rows) {
      const room = row.classList.contains("mpikit-in-full") ? ROOM_IN_FULL : QUEUES[queue].room;
      for (const { items, list } of cells) {
        const queued = items.filter((item) => this.#has(item.start) && !this.#has(item.end));
        const shown = queued.length > room ? queued.slice(0, room - 1) : queued;
        const rest = queued.length - shown.length;
        list.replaceChildren(...shown.map((item) => this.#chip(item)));
        if (rest) list.append(element("i", { title: "Click to see them" }, `and ${rest} more`));
      }
    }
  }

  #addRow(queue, items, ranks) {
    const cells = Array.from({ length: ranks }, () => ({ items: [], list: element("div") }));
    for (const item of items) cells[item.rank].items.push(item);
    const { title, room, note, tip } = QUEUES[queue];
    const most = Math.min(room, Math.max(...cells.map((cell) => this.#mostAtOnce(cell.items))));
    const widest = longest(items.map((item) => this.#parts(item, item.matched !== null).join("")));
    const fullest = widest.map((text) => Array(most).fill(text).join("\n"));
    const heading = element("th", { scope: "row", title: tip }, title);
    if (note) heading.append(element("small", {}, note));
    const boxes = cells.map(({ list }, rank) =>
      element("td", {}, roomFor(rank ? [] : fullest, list))
    );
    const row = element("tr", { class: "mpikit-queue" }, heading, boxes);
    row.onclick = () => {
      row.classList.toggle("mpikit-in-full");
      this.show(this.#position);
    };
    this.#rows.push({ queue, row, cells });
    if (queue === "pending") heading.append(element("small", {}, this.#communicator));
    (queue === "pending" ? this.requestRows : this.messageRows).push(row);
  }

  /** Tell whether a moment has happened. Null is one that never does. */
  #has(moment) {
    return moment !== null && this.#steps.hasHappened(moment, this.#position);
  }

  /** Return an item's words, and the start of its message. */
  #parts(item, isMatched) {
    const words = this.#communicator ? item.text.replace(COMMUNICATOR, "") : item.text;
    const preview = item.queue === "pending" ? "" : this.#previews[item.send]?.text;
    return preview ? [`${words}: `, preview] : [words + (isMatched ? MATCHED : ""), ""];
  }

  #chip(item) {
    const [words, preview] = this.#parts(item, this.#has(item.matched));
    return element(
      "div",
      { class: "mpikit-chip", title: item.text },
      words,
      element("b", {}, preview),
    );
  }

  /** Return the largest number of these items that are in their queue together. */
  #mostAtOnce(items) {
    const events = (moment) => (moment === null ? Infinity : this.#steps.eventsUntil(moment));
    const ends = items.map((item) => events(item.end)).sort((one, other) => one - other);
    let gone = 0;
    return items.reduce((most, item, index) => {
      while (ends[gone] <= events(item.start)) gone += 1;
      return Math.max(most, index + 1 - gone);
    }, 0);
  }
}
