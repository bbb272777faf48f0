"""The memory that a rank has put into a window, which may be thousands of pieces."""

from bisect import bisect_left, bisect_right
from functools import cached_property

from mpikit.trace import arrays
from mpikit.trace.arrays import NONE, Ints
from mpikit.trace.events import Region


class Regions(list[Region]):
    """In the order in which the rank added them. Add none after the first use of `at`."""

    def at(self, address: int) -> Region | None:
        """The latest region that has this byte, if one has."""
        edges, latest = self._stretches
        index = latest.item(bisect_right(edges, address))
        return None if index == NONE else self[index]

    @cached_property
    def _stretches(self) -> tuple[list[int], Ints]:
        """Where regions begin or end; and for the bytes just before each place, their region."""
        bounds = [(region.address, region.address + region.nbytes) for region in self]
        edges = sorted({edge for pair in bounds for edge in pair})
        latest = arrays.filled(len(edges) + 1)
        for index, (start, stop) in enumerate(bounds):
            latest[bisect_right(edges, start) : bisect_left(edges, stop) + 1] = index
        return edges, latest
