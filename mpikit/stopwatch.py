"""Measure time for time-outs, leaving out the time for which this process was suspended.

The monotonic clock goes on while a process is stopped, or its container or virtual machine is
paused. No portable call reports that, so a thread reads the clock often: a long gap between two
readings, in which the process used no processor time either, was a suspension.
"""

import os
import threading
import time
from functools import cache
from typing import NamedTuple

_TICK_SECONDS = 0.05  # between the thread's readings
_LONGEST_IDLE_GAP_SECONDS = 0.1  # the most that one suspension counts for


class _Reading(NamedTuple):
    """Three clocks at one moment, in seconds. `awake` leaves out suspensions."""

    wall: float
    cpu: float
    awake: float


class _AwakeClock:
    """A clock that stands still while the process is suspended.

    Only its thread replaces the last reading, so there is no lock for an interrupt to break.
    """

    def __init__(self) -> None:
        self._last = _Reading(time.monotonic(), time.process_time(), 0.0)
        threading.Thread(target=self._tick, name="mpikit-stopwatch", daemon=True).start()

    def read(self) -> _Reading:
        """Return the clocks as they are now."""
        last = self._last
        wall = time.monotonic()
        cpu = time.process_time()
        # A long call that holds the GIL also makes a gap, but it uses processor time.
        awake = min(wall - last.wall, cpu - last.cpu + _LONGEST_IDLE_GAP_SECONDS)
        return _Reading(wall, cpu, last.awake + awake)

    def _tick(self) -> None:
        while True:
            time.sleep(_TICK_SECONDS)
            self._last = self.read()


_shared_clock = cache(_AwakeClock)
os.register_at_fork(after_in_child=_shared_clock.cache_clear)  # the thread is not inherited


class Stopwatch:
    """Counts the seconds since it was made. Any thread of the same process may read it."""

    def __init__(self) -> None:
        self._clock = _shared_clock()
        self._start = self._clock.read().awake

    def elapsed(self) -> float:
        """Return the seconds so far, without suspensions."""
        return self._clock.read().awake - self._start
