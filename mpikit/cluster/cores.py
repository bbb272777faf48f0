"""Choose how ranks wait for messages. No one way suits every run.

spin   is the fastest when each rank has a core, and ruinous otherwise.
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

import psutil

from mpikit import linux

# CPU time is counted in ticks of 10 ms, so a shorter window would say little.
_WINDOW_SECONDS = 0.3
_QUOTA_FILES = [["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]]


def choose_waiting(n: int, cores: int, quota: float, foreign: float) -> str:
    """How `n` ranks should wait on `cores`, of which other programs keep `foreign` busy."""
    if quota < min(n, cores):
        return "sleep"  # an idle core takes no yield, so waiting would use up the quota
    if n <= cores - foreign + 0.5:
        return "spin"
    return "yield" if foreign < 0.5 else "sleep"


def usable_cores() -> list[int]:
    return sorted(os.sched_getaffinity(0) if linux.PRESENT else range(os.cpu_count() or 1))


def cpu_quota(root: Path = Path("/sys/fs/cgroup")) -> float:
    """How many cores' worth of time a container allows, as on Binder and most hubs."""
    for names in _QUOTA_FILES if linux.PRESENT else ():
        with contextlib.suppress(OSError, ValueError):
            quota, period = " ".join((root / name).read_text() for name in names).split()
            if int(quota) > 0:
                return int(quota) / int(period)
    return inf


class Load:
    """Estimates how many of our cores other programs keep busy."""

    def __init__(self, own_seconds: Callable[[], float]) -> None:
        """`own_seconds` gives the CPU time that the kernel and its cluster have used."""
        self._own_seconds = own_seconds
        self._foreign = 0.0
        self._since, self._busy, self._own = time.monotonic(), _busy_seconds(), own_seconds()

    def waiting(self, n: int) -> str:
        now = time.monotonic()
        if now - self._since >= _WINDOW_SECONDS:
            busy, own = _busy_seconds(), self._own_seconds()
            self._foreign = max(0, busy - self._busy - (own - self._own)) / (now - self._since)
            self._since, self._busy, self._own = now, busy, own
        return choose_waiting(n, len(usable_cores()), cpu_quota(), self._foreign)


def _busy_seconds() -> float:
    cores = set(usable_cores())
    times = psutil.cpu_times(percpu=True)
    return sum(each.user + each.nice + each.system for i, each in enumerate(times) if i in cores)
