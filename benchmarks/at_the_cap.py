"""Measure the time and the peak memory of each feature, for runs just below the cap on calls.

    python benchmarks/at_the_cap.py

It needs Linux, which lets a process reset the record of its peak. README.md has the table.
"""

import contextlib
import re
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from breadth_programs import FARM, JACOBI, PROGRAMS, Program
from comparing import seconds, shell
from IPython.utils.capture import capture_output

import mpikit
from mpikit import cluster
from mpikit.views.exports.page import html
from mpikit.views.exports.perfetto import write_chrome_trace

# At its scale, each is a little below the length at which only an excerpt of it would be kept.
SCALED = {
    "Jacobi": (JACOBI, 96),
    "task farm": (FARM, 288),
    "counter under `Lock`": (PROGRAMS["a counter under `Lock`"], 160),
    "`Write_at`": (PROGRAMS["records written with `Write_at`"], 190),
}
STEPS = ("`%%mpi`", "`plot`", "`--html`", "`--perfetto`", "`save`", "`load`")
ARRAY_MEGABYTES = 500


def _cost(action: Callable[[], object]) -> str:
    """Say how long the action takes, and how large this process is at most meanwhile."""
    Path("/proc/self/clear_refs").write_text("5")
    took = seconds(action)
    peak_kilobytes = re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]
    return f"{took:.1f} s, {int(peak_kilobytes) / 1000:,.0f} MB"


def _cell(text: str) -> None:
    with capture_output():
        shell().run_cell(text).raise_error()


def _run_and_export(program: Program, scale: int) -> list[str]:
    _cell(f"%%mpi -n {program.ranks}\ncomm.barrier()")
    costs = [_cost(lambda: _cell(f"%%mpi -n {program.ranks} --name run\n{program.text(scale)}"))]
    cluster.stop()
    run = shell().user_ns["run"]
    costs.append(_cost(lambda: run.plot().savefig("run.png")))
    costs.append(_cost(lambda: Path("run.html").write_text(html(run), encoding="utf-8")))
    with open("trace.json", "wb") as file:
        costs.append(_cost(lambda: write_chrome_trace(run.trace, file)))
    costs.append(_cost(lambda: run.save("run.json")))
    return [f"{sum(lane.calls_made for lane in run.trace.lanes):,}", *costs]


def _load() -> str:
    return _cost(lambda: mpikit.load("run.json"))


def _receive_array() -> str:
    _cell("%%mpi -n 1\npass")
    cost = _cost(lambda: _cell(f"%%mpi -n 1 -o data\ndata = np.ones({ARRAY_MEGABYTES * 125_000})"))
    cluster.stop()
    return cost


def _in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        return executor.submit(function, *arguments).result()


def main() -> None:
    """Print the table."""
    print("| Program | Calls |", " | ".join(STEPS), "|\n|---|" + "--:|" * (1 + len(STEPS)))
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, (program, scale) in SCALED.items():
            cells = [name, *_in_new_process(_run_and_export, program, scale)]
            print("|", " | ".join([*cells, _in_new_process(_load)]), "|", flush=True)
        print(f"\n`-o` of {ARRAY_MEGABYTES} MB:", _in_new_process(_receive_array))


if __name__ == "__main__":
    main()
