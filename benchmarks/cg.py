"""What recording costs a real solver: python benchmarks/cg.py

Lesson 12's conjugate gradients, at 256 by 256 on 2 ranks, recorded and raw by turns.
"""

import json
from pathlib import Path
from statistics import median

import mpikit

NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"
PROGRAM = """\
import sys

sys.path.insert(0, notebooks)
from flow.poisson import cg, laplacian, my_rows

whole = np.random.default_rng(0).normal(size=(cells, cells))
b = (whole - whole.mean())[my_rows(comm, cells)]


def solve(tol):
    return cg(comm, lambda x: -laplacian(comm, x, 1 / cells), b, np.zeros_like(b), tol * cells)


solve(0.1)  # a raw run has new ranks, and a recorded one may not: warm both up
comm.Barrier()
start = MPI.Wtime()
iterations = solve(1e-8)
seconds = MPI.Wtime() - start
"""


def _solve(cells: int, ranks: int, raw: bool) -> tuple[float, int]:
    inputs = {"notebooks": str(NOTEBOOKS), "cells": cells}
    run = mpikit.run(PROGRAM, ranks, raw=raw, inputs=inputs, outputs=["seconds", "iterations"])
    if not run.ok:
        raise RuntimeError(run.errors[0].message)
    return max(run.values["seconds"]), run.values["iterations"][0]


def measure(cells: int = 256, ranks: int = 2, repeats: int = 31) -> dict[str, float]:
    """Median seconds inside the solve, on the slowest rank, and the median of the pairs' ratios."""
    pairs = [(_solve(cells, ranks, False), _solve(cells, ranks, True)) for _ in range(repeats)]
    iterations = {count for pair in pairs for _, count in pair}
    if len(iterations) != 1:
        raise RuntimeError(f"The runs did different work: {sorted(iterations)} iterations.")
    return {
        "recorded_seconds": median(recorded for (recorded, _), _ in pairs),
        "raw_seconds": median(raw for _, (raw, _) in pairs),
        "ratio": median(recorded / raw for (recorded, _), (raw, _) in pairs),
        "iterations": iterations.pop(),
    }


if __name__ == "__main__":
    print(json.dumps(measure(), indent=2))
