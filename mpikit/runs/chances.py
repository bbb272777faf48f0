"""Tell whether a rank has had the chance to leave its call, however busy the machine is.

A rank logs a call before it makes it. So the log cannot tell a rank that waits inside MPI from one
that has not been given a processor since, and whose call is about to return or to raise. Its
process can: MPI waits by sleeping again and again, or else by using processor time.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import psutil

from mpikit.cluster import processes
from mpikit.cluster.processes import Activity
from mpikit.runs.reader import RankProgress

_ENOUGH = Activity(cpu_seconds=0.004, sleeps=30)  # either is several times what a return takes
_LONGEST_WAIT_SECONDS = 1.5  # for a rank that is on another host, or that does not want to run


@dataclass
class _Stay:
    """One rank's time in one call."""

    step_seen: float  # tells this call from the next
    at_first: Activity | None
    has_had_chance: bool = False


class Chances:
    """Follows the processes of the ranks that are in a call."""

    def __init__(self, ranks: Sequence[psutil.Process], progress: list[RankProgress]) -> None:
        """`ranks` is empty if they are on other hosts."""
        self._ranks = ranks
        self._progress = progress
        self._stays: dict[int, _Stay] = {}

    def look(self, now: float) -> None:
        """Measure the ranks. Read their logs after this, since they may have left their calls."""
        for rank, progress in enumerate(self._progress):
            if not progress.in_call:
                continue
            stay = self._stay(rank)
            if stay is None:
                self._stays[rank] = _Stay(progress.step_seen, self._activity(rank))
            elif not stay.has_had_chance:
                stay.has_had_chance = self._has_run(rank, stay) or self._is_overdue(rank, now)

    def has_had(self, rank: int) -> bool:
        """Whether the rank is in a call, and has had the chance to leave it."""
        stay = self._stay(rank)
        return stay is not None and stay.has_had_chance

    def _stay(self, rank: int) -> _Stay | None:
        """Return what is known of the rank's present call."""
        progress = self._progress[rank]
        stay = self._stays.get(rank)
        return stay if stay and progress.in_call and stay.step_seen == progress.step_seen else None

    def _activity(self, rank: int) -> Activity | None:
        return processes.activity(self._ranks[rank]) if self._ranks else None

    def _has_run(self, rank: int, stay: _Stay) -> bool:
        latest = self._activity(rank)
        if not (latest and stay.at_first):
            return False
        return (
            latest.sleeps - stay.at_first.sleeps >= _ENOUGH.sleeps
            or latest.cpu_seconds - stay.at_first.cpu_seconds >= _ENOUGH.cpu_seconds
        )

    def _is_overdue(self, rank: int, now: float) -> bool:
        if now - self._progress[rank].step_seen < _LONGEST_WAIT_SECONDS:
            return False
        return not (self._ranks and processes.wants_to_run(self._ranks[rank]))
