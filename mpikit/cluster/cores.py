"""Count the free cores, and choose how ranks wait for messages. No one way suits every run.

spin   is the fastest when each rank has a core, and very slow otherwise.
yield  hands the core to another rank at once, but to an unrelated busy process for a whole time
       slice: a hundred times slower beside one.
sleep  is about ten times slower than the best, whatever else runs.
"""

import contextlib
import os
import time
from collections.abc import Callable
from math import inf
from pathlib import Path
from typing import Literal, NamedTuple

import psutil

from mpikit import linux

WaitMode = Literal["spin", "yield", "sleep"]

# CPU time is counted in ticks of 10 ms, so a shorter measurement would say little.
_SHORTEST_MEASUREMENT_SECONDS = 0.3
_NEGLIGIBLE_CORES = 0.5
# The files that give a quota and its period: in cgroup version 2, and in version 1.
_QUOTA_FILES = [["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]]


def choose_wait_mode(n: int, cores: int, quota: float, foreign: float) -> WaitMode:
    """Choose how `n` ranks wait on `cores`, of which other programs keep `foreign` busy."""
    if quota < min(n, cores):
        return "sleep"  # on an idle core a yield returns at once, and would use up the quota
    if n <= cores - foreign + _NEGLIGIBLE_CORES:
        return "spin"
    return "yield" if foreign < _NEGLIGIBLE_CORES else "sleep"


def usable_cores() -> list[int]:
    """Return the numbers of the cores on which this process may run."""
    if linux.PRESENT:
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def cpu_quota(root: Path = Path("/sys/fs/cgroup")) -> float:
    """Return how many cores' worth of time a container allows, as on Binder and most hubs."""
    if not linux.PRESENT:
        return inf
    for names in _QUOTA_FILES:
        with contextlib.suppress(OSError, ValueError):  # not this version, or it says "max"
            quota, period = " ".join((root / name).read_text() for name in names).split()
            if int(quota) > 0:
                return int(quota) / int(period)
    return inf


class _Sample(NamedTuple):
    """The processor time that had been used at one moment, in seconds."""

    time: float
    by_all: float
    by_us: float


class ForeignLoad:
    """Estimates how many of our cores other programs keep busy."""

    def __init__(self, own_cpu_seconds: Callable[[], float]) -> None:
        """Start measuring. `own_cpu_seconds` gives what the kernel and its cluster have used."""
        self._own_cpu_seconds = own_cpu_seconds
        self._busy_cores = 0.0
        self._last = self._sample()

    def busy_cores(self) -> float:
        """Return the average since the last estimate, or that estimate if it is very recent."""
        last = self._last
        if time.monotonic() - last.time >= _SHORTEST_MEASUREMENT_SECONDS:
            now = self._sample()
            by_others = (now.by_all - last.by_all) - (now.by_us - last.by_us)
            self._busy_cores = max(0, by_others) / (now.time - last.time)
            self._last = now
        return self._busy_cores

    def _sample(self) -> _Sample:
        usable = set(usable_cores())
        by_core = enumerate(psutil.cpu_times(percpu=True))
        by_all = sum(used.user + used.nice + used.system for i, used in by_core if i in usable)
        return _Sample(time.monotonic(), by_all, self._own_cpu_seconds())
