"""The addresses of the bytes in a part of an array."""

from collections.abc import Iterable
from functools import cached_property, lru_cache
from math import gcd
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

MOST_RUNS = 20_000  # of a region; of more, only the first and the last are kept
_LONGEST_AXIS = 1_000_000  # of an array from which a selection is worked out


class Runs(NamedTuple):
    """Stretches of bytes without gaps: where each one starts, and the byte past its last."""

    starts: NDArray[np.int64]
    stops: NDArray[np.int64]


# A period and a width. Each run starts a multiple of the period after the lower bound, and is no
# longer than the width. The period of a single run is 0.
Spacing = tuple[int, int]


class Bytes(Protocol):
    """Some bytes of this process: a call's `Buffer`, or a part of an array."""

    bounds: tuple[int, int]  # the addresses of the first byte and of the one past the last

    @property
    def dense(self) -> bool:
        """Whether they make one run."""

    @property
    def spacing(self) -> Spacing:
        """The pattern that their runs keep to."""

    @property
    def runs(self) -> Runs:
        """Their addresses, sorted."""


class ArrayBytes:
    """The `Bytes` of an array or a view. It does not keep the array alive.

    Attributes:
        length: That of each run, in bytes. The first one starts at the lower bound.
        repeats: The count and the stride of the runs, from the innermost outwards.
    """

    def __init__(self, array: NDArray[Any]) -> None:
        low = _address(array)
        self.dtype = array.dtype
        self.length = array.itemsize
        self.repeats: list[tuple[int, int]] = []
        axes = zip(array.strides, array.shape, strict=True)
        for stride, count in sorted(axes, key=lambda axis: abs(axis[0])):
            low += min(0, stride * (count - 1))
            if abs(stride) == self.length and not self.repeats:
                self.length *= count
            elif stride and count > 1:
                self.repeats.append((count, abs(stride)))
        span = self.length + sum(stride * (count - 1) for count, stride in self.repeats)
        self.bounds = (low, low + span)
        self.dense = not self.repeats
        self.spacing = (gcd(*[stride for _, stride in self.repeats]), self.length)

    @cached_property
    def runs(self) -> Runs:
        """The addresses of its bytes, sorted."""
        starts = np.array([self.bounds[0]])
        for count, stride in self.repeats:
            at_each_end = max(1, MOST_RUNS // len(starts) // 2)
            if count > 2 * at_each_end:
                steps = np.r_[:at_each_end, count - at_each_end : count]
            else:
                steps = np.arange(count)
            starts = (stride * steps[:, None] + starts).ravel()
        starts.sort(kind="stable")
        return Runs(starts, starts + self.length)


class ItemBytes:
    """The `Bytes` of one item of an array."""

    dense = True

    def __init__(self, address: int, size: int) -> None:
        self.bounds = (address, address + size)
        self.spacing = (0, size)

    @property
    def runs(self) -> Runs:
        """Its one run."""
        return Runs(*np.array(self.bounds)[:, None])


def items_at(array: NDArray[Any], indices: Iterable[int]) -> list[ItemBytes]:
    """The bytes of the items at these places in the flattened array."""
    first = _address(array)
    size = array.itemsize
    offsets = _offsets(array.shape, array.strides, tuple(indices))
    return [ItemBytes(first + offset, size) for offset in offsets]


@lru_cache(maxsize=256)
def _offsets(
    shape: tuple[int, ...], strides: tuple[int, ...], indices: tuple[int, ...]
) -> list[int]:
    axes = list(zip(shape, strides, strict=True))[::-1]
    offsets = []
    for index in indices:
        offset = 0
        for length, stride in axes:
            index, place = divmod(index, length)
            offset += place * stride
        offsets.append(offset)
    return offsets


class Selection:
    """The `Bytes` of the elements that an index with arrays or lists in it selects."""

    def __init__(self, starts: NDArray[np.int64], dtype: np.dtype[Any]) -> None:
        self.dtype = dtype
        self.runs = Runs(starts, starts + dtype.itemsize)
        self.bounds = (int(starts[0]), int(starts[-1]) + dtype.itemsize)
        self.dense = len(starts) == 1
        self.spacing = spacing_of(self.runs, self.bounds[0])


def selection(array: NDArray[Any], index: tuple[Any, ...]) -> Selection | None:
    """The bytes of `array[index]`; None if there are none, or too many."""
    if not array.ndim or max(map(np.size, index)) > MOST_RUNS or max(array.shape) > _LONGEST_AXIS:
        return None
    if np.broadcast_to(np.False_, array.shape)[index].size not in range(1, MOST_RUNS):
        return None
    places: Any = np.indices(array.shape, sparse=True)
    offsets = [
        np.broadcast_to(place, array.shape)[index] * stride
        for place, stride in zip(places, array.strides, strict=True)
    ]
    return Selection(np.sort(_address(array) + sum(offsets), axis=None), array.dtype)


def spacing_of(runs: Runs, low: int) -> Spacing:
    """The spacing of runs that have this lower bound."""
    starts, stops = runs
    return int(np.gcd.reduce(starts - low)), int((stops - starts).max(initial=0))


def overlap(one: Bytes, other: Bytes) -> bool:
    """Whether the two share a byte."""
    low, high = one.bounds
    other_low, other_high = other.bounds
    if high <= other_low or other_high <= low or low == high or other_low == other_high:
        return False
    if one.dense and other.dense:
        return True
    period, width = one.spacing
    other_period, other_width = other.spacing
    step = gcd(period, other_period)
    if step and (low + width - 1 - other_low) % step >= width + other_width - 1:
        return False  # they interleave, as two columns do
    # For each run of the other: how far do those of the one reach that start before it stops?
    starts, stops = one.runs
    other_starts, other_stops = other.runs
    furthest = np.concatenate([[0], np.maximum.accumulate(stops)])
    starting_before = np.searchsorted(starts, other_stops)
    return bool((furthest[starting_before] > other_starts).any())


def _address(array: NDArray[Any]) -> int:
    address: int = array.__array_interface__["data"][0]
    return address
