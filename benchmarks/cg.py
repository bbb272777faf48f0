"""Measure what recording costs a real solver.

    python benchmarks/cg.py

It runs lesson 12's conjugate gradients, recorded and raw by turns.
"""

import json
from pathlib import Path
from statistics import median
from typing import NamedTuple

import mpikit

NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"
# For a solver's program. Until glibc has freed a large block, it may give each temporary array
# back to the system. Page faults then take most of the time, and hide what recording costs.
KEEP_FREED_MEMORY = "np.ones(2_000_000)"
PROGRAM = f"""\
import sys

sys.path.insert(0, notebooks)
from flow.poisson import cg, laplacian, my_rows

{KEEP_FREED_MEMORY}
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


class _Solve(NamedTuple):
    seconds: float  # inside the solve, on the slowest rank
    iterations: int


def _solve(cells: int, ranks: int, raw: bool) -> _Solve:
    inputs = {"notebooks": str(NOTEBOOKS), "cells": cells}
    run = mpikit.run(PROGRAM, ranks, raw=raw, inputs=inputs, outputs=["seconds", "iterations"])
    if not run.ok:
        raise RuntimeError(run.errors[0].message)
    return _Solve(max(run.values["seconds"]), run.values["iterations"][0])


def measure(cells: int = 256, ranks: int = 2, repeats: int = 31) -> dict[str, float]:
    """Return the median seconds of recorded and raw solves, and the median ratio of a pair."""
    recorded = []
    raw = []
    for _ in range(repeats):
        recorded.append(_solve(cells, ranks, raw=False))
        raw.append(_solve(cells, ranks, raw=True))
    iterations = {solve.iterations for solve in recorded + raw}
    if len(iterations) != 1:
        raise RuntimeError(f"The runs did different work: {sorted(iterations)} iterations.")
    ratios = [ours.seconds / plain.seconds for ours, plain in zip(recorded, raw, strict=True)]
    return {
        "recorded_seconds": median(solve.seconds for solve in recorded),
        "raw_seconds": median(solve.seconds for solve in raw),
        "ratio": median(ratios),
        "iterations": iterations.pop(),
    }


if __name__ == "__main__":
    print(json.dumps(measure(), indent=2))
