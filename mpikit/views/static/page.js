// Starts the board in the self-contained page that exports/page.py writes.

import { Board } from "./board.js";
import { addPrivateParts, readContent } from "./scene.js";

/** Show the run that the page holds. */
export function start(tables) {
  const { scenes, settings } = readContent(document.getElementById("content").textContent);
  addPrivateParts(scenes, document.getElementById("private").textContent);
  const board = new Board(tables, settings);
  document.getElementById("board").append(board.element);
  board.load(scenes);
}
