"""Time a solver, plot measurements, and prepare the shell, for lesson 14.

`sweep` and `time_sweeps` run on the ranks, and the other functions in the notebook.
"""

from __future__ import annotations

import atexit
import os
import shutil
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from mpi4py import MPI  # importing it for real would start MPI in the notebook's kernel

Numbers = NDArray[np.float64]
COLUMNS = 1000  # of the grid
SWEEPS = 5  # in one timing


def sweep(comm: MPI.Intracomm, slab: Numbers) -> None:
    """Take one step of heat flow on a ring of slabs, with a real solver's mix of calls."""
    below = (comm.rank - 1) % comm.size
    above = (comm.rank + 1) % comm.size
    comm.Sendrecv(slab[-2], above, recvbuf=slab[0], source=below)
    comm.Sendrecv(slab[1], below, recvbuf=slab[-1], source=above)
    slab[1:-1, 1:-1] = (slab[2:, 1:-1] + slab[:-2, 1:-1] + slab[1:-1, 2:] + slab[1:-1, :-2]) / 4
    comm.Allreduce(np.array([slab[1:-1].sum()]), np.empty(1))


def time_sweeps(comm: MPI.Intracomm, rows: int, repeats: int = 7) -> list[float]:
    """Time a few sweeps of a grid with `rows` rows in all. Return the seconds of each repeat."""
    my_rows = len(range(comm.rank, rows, comm.size))
    slab = np.random.default_rng(comm.rank).random((my_rows + 2, COLUMNS))  # 2 ghost rows
    sweep(comm, slab)  # warm up
    seconds = []
    for _ in range(repeats):
        comm.Barrier()  # start together
        start = time.perf_counter()
        for _ in range(SWEEPS):
            sweep(comm, slab)
        seconds.append(max(comm.allgather(time.perf_counter() - start)))  # the slowest rank's
    return seconds


def cores() -> float:
    """Return how many cores this notebook may use. A container may allow fewer than it shows."""
    from mpikit.cluster.cores import cpu_quota, usable_cores

    return min(len(usable_cores()), cpu_quota())


def prepare_shell() -> None:
    """Do for `!mpiexec` what activating the environment, and a cluster's modules, would do.

    It also lets Open MPI start more ranks than there are cores, and has ipyparallel encrypt its
    sockets, which are otherwise open to everyone on the machine.
    """
    from mpikit.cluster.mpi import ONE_MACHINE, ONE_THREAD, search_path

    os.environ["PATH"] = search_path()
    for name, value in (ONE_MACHINE | ONE_THREAD | {"IPP_ENABLE_CURVE": "1"}).items():
        os.environ.setdefault(name, value)
    if not shutil.which("sbatch"):  # a job would inherit our PATH, and needs the usual mpiexec
        _use_gforker()


def _use_gforker() -> None:
    """Make `mpiexec` MPICH's launcher for one machine. The usual one opens a port to everyone."""
    usual = shutil.which("mpiexec")
    if not usual:
        return
    gforker = Path(usual).with_name("mpiexec.gforker")
    if gforker.exists():
        folder = tempfile.mkdtemp(prefix="mpiexec-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        Path(folder, "mpiexec").symlink_to(gforker)
        os.environ["PATH"] = folder + os.pathsep + os.environ["PATH"]


def plot_network(
    sizes: Sequence[int], times: Numbers, latency: float = 0, bandwidth: float = 0
) -> None:
    """Plot half of every round trip, and the model's line if a bandwidth is given."""
    import matplotlib.pyplot as plt

    _, ax = plt.subplots(figsize=(6, 3.6), layout="constrained")
    ax.loglog(np.repeat(sizes, times.shape[1]), times.ravel() / 2, ".", alpha=0.3, label="measured")
    if bandwidth:
        smooth = np.geomspace(sizes[0], sizes[-1])
        ax.loglog(smooth, latency + smooth / bandwidth, "k", label="latency + bytes / bandwidth")
    ax.set(xlabel="bytes", ylabel="seconds, one way")
    ax.legend()
    plt.show()


def plot_scaling(strong: Mapping[int, list[float]], weak: Mapping[int, list[float]]) -> None:
    """Plot the medians, with bars from the slowest repeat to the quickest.

    Each study maps a number of ranks to its seconds, and must include 1 rank.
    """
    import matplotlib.pyplot as plt

    _, axes = plt.subplots(1, 2, figsize=(9.5, 3.4), layout="constrained")
    panels = [("Strong: one grid", "speed-up", strong), ("Weak: a grid each", "efficiency", weak)]
    for ax, (title, label, seconds) in zip(axes, panels, strict=True):
        ranks = sorted(seconds)
        gains = np.median(seconds[1]) / np.array([seconds[n] for n in ranks])
        low, middle, high = np.percentile(gains, [0, 50, 100], axis=1)
        ax.errorbar(ranks, middle, [middle - low, high - middle], fmt="o-", label="measured")
        ideal = ranks if seconds is strong else np.ones(len(ranks))
        ax.plot(ranks, ideal, "k:", label="ideal")
        if ranks[-1] > cores():
            ax.axvspan(cores(), ranks[-1], color="grey", alpha=0.2, label="more ranks than cores")
        ax.set(title=title, xlabel="ranks", ylabel=f"{label}: T(1) / T(ranks)", xticks=ranks)
        ax.set_ylim(bottom=0)
        ax.legend()
    plt.show()
