"""What the benchmarks share: a clock, a shell, the `mpiexec` baseline, and the table."""

import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from statistics import median
from typing import NamedTuple

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from mpikit.cluster.mpi import ONE_MACHINE, ONE_THREAD, search_path

REPEATS = 5
RING = """\
from mpi4py import MPI
import numpy as np

comm = MPI.COMM_WORLD
got = np.empty(1)
comm.Sendrecv(np.ones(1), (comm.rank + 1) % comm.size, recvbuf=got)
"""
MPIEXEC_RING = "`mpiexec -n 4 python ring.py`"
TABLE_HEAD = "| What | mpikit | Baseline | | Ratio |\n|---|--:|---|--:|--:|"


class Comparison(NamedTuple):
    """One of mpikit's figures beside its baseline. It prints as a row of a Markdown table."""

    what: str
    ours: float
    baseline: str
    theirs: float
    unit: str = "s"

    def __str__(self) -> str:
        ours = f"{_three_digits(self.ours)} {self.unit}"
        theirs = f"{_three_digits(self.theirs)} {self.unit}"
        ratio = f"{self.ours / self.theirs:.2f}" if self.theirs else ""
        return f"| {self.what} | {ours} | {self.baseline} | {theirs} | {ratio} |"


def _three_digits(number: float) -> str:
    rounded = float(f"{number:.3g}")
    return f"{rounded:,g}"


def seconds(function, *arguments, **options) -> float:
    """Call the function, and return how long it took."""
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


@cache
def shell():
    """An IPython shell with mpikit's magics."""
    new = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    new.run_line_magic("load_ext", "mpikit")
    return new


def baseline_environment() -> dict[str, str]:
    """Return a user's environment, with only what Open MPI needs in order to run here at all."""
    needed = {
        name: value
        for name, value in ONE_MACHINE.items()
        if "ROOT" in name or "oversubscribe" in f"{name}={value}"
    }
    return {**needed, **ONE_THREAD, **os.environ, "PATH": search_path()}


def mpiexec_ring_seconds(folder: Path) -> float:
    """Return the median time that plain `mpiexec` takes to run the ring on 4 ranks."""
    (folder / "ring.py").write_text(RING)
    command = ["mpiexec", "-n", "4", sys.executable, "ring.py"]
    options = {"cwd": folder, "env": baseline_environment(), "check": True}
    return median(seconds(subprocess.run, command, **options) for _ in range(REPEATS))
