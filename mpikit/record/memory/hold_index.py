"""Find the holds that share a byte with some memory, among any number of them."""

from bisect import bisect_left, insort
from collections.abc import Iterator
from math import gcd
from typing import NamedTuple

from mpikit.record.memory.holds import Hold
from mpikit.record.touches.addresses import Bytes, overlap


class _Shape(NamedTuple):
    """What the holds of a group have in common. Sizes are rounded up to a power of two."""

    written: bool
    span: int  # from a hold's first byte to its last
    period: int  # this and the next are its `Spacing`
    width: int


class _Group:
    """Holds of one shape, sorted by their bounds."""

    def __init__(self, shape: _Shape) -> None:
        self.by_bounds: dict[tuple[int, int], dict[Hold, None]] = {}  # ordered sets
        self._sorted: list[tuple[int, int]] = []
        self._shape = shape

    def add(self, hold: Hold) -> None:
        """Take in a hold."""
        bounds = hold.buffer.bounds
        if bounds not in self.by_bounds:
            self.by_bounds[bounds] = {}
            insort(self._sorted, bounds)
        self.by_bounds[bounds][hold] = None

    def remove(self, hold: Hold) -> None:
        """Drop a hold that was added."""
        bounds = hold.buffer.bounds
        del self.by_bounds[bounds][hold]
        if not self.by_bounds[bounds]:
            del self.by_bounds[bounds]
            del self._sorted[bisect_left(self._sorted, bounds)]

    def near(self, region: Bytes) -> Iterator[Hold]:
        """The holds that may share a byte with the region.

        Those start at most one span before it. All columns of an array do, so the search also
        leaps over the holds whose runs fall between those of the region.
        """
        _, span, period, width = self._shape
        low, high = region.bounds
        region_period, region_width = region.spacing
        step = gcd(period, region_period)
        i = bisect_left(self._sorted, (low - span,))
        end = bisect_left(self._sorted, (high,))
        while i < end:
            start, stop = self._sorted[i]
            phase = (start + width - 1 - low) % step if step else 0
            if phase and phase >= width + region_width - 1:
                i = bisect_left(self._sorted, (start + step - phase,), i)
                continue
            if stop > low:
                yield from self.by_bounds[start, stop]
            i += 1


class HoldIndex:
    """Holds that can be found by address in logarithmic time.

    Most are gone again before a few more have come, and would not be worth sorting.

    Attributes:
        unsorted: The bounds of the latest holds. Put a new one here, and call `sort` now and then.
        is_sorting: Whether there are others.
    """

    def __init__(self) -> None:
        self.unsorted: dict[Hold, tuple[int, int]] = {}
        self.is_sorting = False
        self._groups: dict[_Shape, _Group] = {}
        self._shapes: dict[Hold, _Shape] = {}  # of those in the groups

    def remove_sorted(self, hold: Hold) -> None:
        """Drop a hold that is no longer among the unsorted."""
        shape = self._shapes.pop(hold)
        group = self._groups[shape]
        group.remove(hold)
        if not group.by_bounds:
            del self._groups[shape]
            self.is_sorting = bool(self._groups)

    def sharing(self, region: Bytes, written: bool) -> Iterator[Hold]:
        """Each hold that shares a byte with the region, among those that MPI writes, or reads."""
        for shape, group in self._groups.items():
            if shape.written == written:
                for hold in group.near(region):
                    if overlap(hold.buffer, region):
                        yield hold
        low, high = region.bounds
        for hold, (start, stop) in self.unsorted.items():
            is_near = start < high and low < stop
            if is_near and hold.written == written and overlap(hold.buffer, region):
                yield hold

    def sort(self) -> None:
        """Sort the unsorted holds in."""
        for hold in self.unsorted:
            form = hold.buffer.form
            period, width = form.spacing
            span = _power_of_two(form.high - form.low)
            shape = _Shape(hold.written, span, period, _power_of_two(width))
            if shape not in self._groups:
                self._groups[shape] = _Group(shape)
            self._groups[shape].add(hold)
            self._shapes[hold] = shape
            self.is_sorting = True
        self.unsorted.clear()


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()
