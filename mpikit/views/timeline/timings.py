"""The times of a whole run, from which each of its diagrams takes those that it needs."""

from functools import cached_property

import numpy as np

from mpikit.trace import arrays, clocks, time_use
from mpikit.trace.arrays import Ints, Times
from mpikit.trace.clock_choice import sites_of
from mpikit.trace.lateness import lateness_of
from mpikit.trace.model import Trace
from mpikit.views.timeline.steps import spaced_out


class Timings:
    """A run on the logical and the wall clock.

    Attributes:
        exact: by clock, the time of each point. The logical clock has whole steps.
        drawn: the same, with room between the steps.
        time_spent: by rank, the measured seconds of each use.
        paths: by clock, the critical path, as `critical_path` gives it. Empty if it is not drawn.
    """

    def __init__(self, trace: Trace, order: clocks.Walk, with_path: bool, is_folded: bool) -> None:
        self.trace = trace
        self.points = clocks.Points(trace)
        self.exact = {"logical": clocks.logical(trace, order), "wall": clocks.wall(trace, order)}
        self.drawn = self.exact | {"logical": spaced_out(trace, self.exact["logical"], is_folded)}
        lateness = lateness_of(trace, self.exact["wall"])
        self.time_spent = time_use.time_spent(trace, self.exact["wall"], lateness)
        self.paths: dict[str, Ints] = {
            clock: time_use.critical_path(trace, order, clock, times, lateness)
            for clock, times in self.exact.items()
            if with_path
        }

    @cached_property
    def sites(self) -> Ints:
        """By call, a number for its name and its place."""
        return sites_of(self.trace)

    @cached_property
    def in_mpi(self) -> Times:
        """By call, its measured seconds, without those in which its rank worked between polls."""
        wall = self.exact["wall"]
        lengths = wall[self.points.exits] - wall[self.points.entries]
        return np.maximum(0.0, lengths - clocks.between_polls(self.trace))

    @cached_property
    def counts(self) -> Ints:
        """By call, its `count`."""
        counts = arrays.filled(len(self.trace.calls), 1)
        for own in self.trace.columns.lanes:
            for index, details in own.details.items():
                counts[own.first_call + index] = details.count
        return counts

    def rows_during(self, times: Times, start: float, end: float) -> list[range]:
        """By rank, the rows of the calls that reach into a stretch of time on a clock."""
        found = []
        for rank in range(self.trace.size):
            first, stop = self.points.first[rank : rank + 2]
            before = int(np.searchsorted(times[first:stop], start, "right"))
            until = int(np.searchsorted(times[first:stop], end, "left"))
            found.append(range((first + before) // 2, (first + until + 1) // 2))
        return found
