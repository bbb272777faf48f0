"""Run the cavity from the notebook, with a progress bar."""

import sys
from typing import Any

from tqdm import tqdm

import mpikit
from mpikit.observer import Observer

PROGRAM = """\
from flow.cavity import simulate

flow = simulate(comm, n=cells, steps=steps, reynolds=reynolds)
"""


class _StepCounter(Observer):
    """Advances a progress bar by the lines that rank 0 prints: one for each step."""

    def __init__(self, bar: "tqdm[Any]") -> None:
        self._bar = bar

    def output(self, rank: int, stream: str, text: str) -> None:
        """Count the lines in a piece of output."""
        if rank == 0 and stream == "stdout":
            self._bar.update(text.count("\n"))


def run_cavity(ranks: int, steps: int = 800, cells: int = 32, reynolds: float = 100) -> Any:
    """Run `simulate`, and return rank 0's result.

    Nothing is recorded, so the times in the result are the solver's own.
    """
    inputs = {"cells": cells, "steps": steps, "reynolds": reynolds}
    with tqdm(total=steps, unit="step", desc=f"ranks: {ranks}", file=sys.stdout) as bar:
        run = mpikit.run(
            PROGRAM, ranks, raw=True, inputs=inputs, outputs=["flow"], observer=_StepCounter(bar)
        )
    if not run.ok:
        raise RuntimeError(run.errors[0].message)
    return run.values["flow"][0]
