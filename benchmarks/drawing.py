"""How long pictures take, for `run.py pictures`.

It drives JupyterLab with the browser tests' harness, so it needs the `test` extra and Chromium.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from comparing import MPIEXEC_RING, Comparison, mpiexec_ring_seconds

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from browser import harness

RING = """\
right, left = (rank + 1) % size, (rank - 1) % size
token = comm.sendrecv(rank, dest=right, source=left)
"""
LARGE = """\
a, b = np.zeros(1), np.zeros(1)
for i in range(rounds):
    if rank == 0:
        comm.Send(a, 1)
        comm.Recv(b, 1)
    else:
        comm.Recv(b, 0)
        comm.Send(a, 0)
    comm.Sendrecv(a, 1 - rank, recvbuf=b, source=1 - rank)
    comm.Allreduce(a, b)
"""
_CALLS_IN_A_ROUND = 8  # of LARGE, on both ranks

# Seconds from Ctrl+Enter to the frame after the active cell's new timeline was drawn.
_STOPWATCH = """() => {
    const cell = document.querySelector(".jp-Cell.jp-mod-active");
    const old = cell.querySelector("canvas");
    window.elapsed = new Promise((done) => document.addEventListener("keydown", function go(event) {
        if (event.key !== "Enter") return;
        document.removeEventListener("keydown", go, true);
        const look = () => {
            const canvas = cell.querySelector("canvas[data-drawn]");
            if (canvas && canvas !== old) done((performance.now() - event.timeStamp) / 1000);
            else requestAnimationFrame(look);
        };
        look();
    }, true));
}"""
# Seconds from a double-click on a fold to the frame that has its calls.
_OPEN_FOLD = """(board, { x, y }) => new Promise((done) => {
    const { timeline } = board.board;
    const start = performance.now();
    timeline.canvas.addEventListener("draw", () => {
        const isOpen = timeline.painted.hits.some((hit) => hit.isCall);
        if (isOpen) done((performance.now() - start) / 1000);
    });
    timeline.canvas.ondblclick({ offsetX: x, offsetY: y });
})"""
# The median seconds that a frame takes, while the timeline is panned.
_PAN = """(board) => {
    const { timeline } = board.board;
    const frames = [];
    for (let i = 0; i < 21; i++) {
        const start = performance.now();
        timeline.pan(5);
        timeline.draw();
        timeline.canvas.getContext("2d").getImageData(0, 0, 1, 1);  // wait for the pixels
        frames.push((performance.now() - start) / 1000);
    }
    return frames.sort((a, b) => a - b)[10];
}"""


def _seconds_to_picture(lab: harness.Lab, index: int) -> float:
    """Run a cell with the keyboard, and return the time until its timeline is drawn."""
    lab.cell(index).locator(".cm-content").click()
    lab.page.evaluate(_STOPWATCH)
    lab.page.keyboard.press("Control+Enter")
    return lab.page.evaluate("window.elapsed")


def _small_run(lab: harness.Lab) -> Iterator[Comparison]:
    cell = lab.add(f"%%mpi -n 4\n{RING}")
    _seconds_to_picture(lab, cell)  # the first picture also loads the drawing code
    drawn = median(_seconds_to_picture(lab, cell) for _ in range(9))
    baseline = mpiexec_ring_seconds(lab.folder)
    saved = len(json.dumps(lab.save().cells[cell].outputs))
    print(f"saved output of the ring: {saved:,} bytes", file=sys.stderr)
    yield Comparison("ring, key press to picture", drawn, MPIEXEC_RING, baseline)


def _large_run(lab: harness.Lab, calls: int) -> Iterator[Comparison]:
    inputs = {"rounds": calls // _CALLS_IN_A_ROUND}
    timed = f"start = time.perf_counter()\nrun = mpikit.run({LARGE!r}, 2, inputs={inputs})"
    output = lab.run(f"{timed}\nprint(time.perf_counter() - start)")
    ran = float(output.locator(".jp-OutputArea-output").inner_text())
    cell = lab.add("board = run.show()\nboard")
    drawn = _seconds_to_picture(lab, cell)
    yield Comparison(f"{calls:,} calls, key press to picture", drawn, "their run and analysis", ran)
    board = lab.cell(cell).locator(".mpikit")
    opened = board.evaluate(_OPEN_FOLD, harness.middle(lab.cell(cell), "folded"))
    yield Comparison("a fold of them, double-click to calls", opened, "their first picture", drawn)
    yield Comparison("panning there", board.evaluate(_PAN), "a frame at 60 Hz", 1 / 60)
    sent = lab.run("print(board.nbytes)").locator(".jp-OutputArea-output").inner_text()
    print(f"sent to the page for {calls:,} calls: {int(sent):,} bytes", file=sys.stderr)


def measure(folder: Path) -> Iterator[Comparison]:
    """Time the pictures of a small run and two large ones, in a JupyterLab in `folder`."""
    with harness.chromium() as browser, harness.jupyterlab(browser, folder) as lab:
        lab.new("drawing.ipynb")
        lab.run("%load_ext mpikit\nimport time, mpikit")
        yield from _small_run(lab)
        for calls in (100_000, 1_000_000):
            yield from _large_run(lab, calls)
