// Starts the board in the self-contained page that exports/page.py writes.

import { Board } from "./board.js";
import { readContent } from "./scene.js";

/** Show the run that the page holds. */
export function start(tables) {
  const board = new Board(tables);
  document.getElementById("board").append(board.element);
  board.load(readContent(document.getElementById("content").textContent));
}
