"""Sets of bytes in few words, so that a datatype with a million blocks makes a short log entry.

A `ByteSet` is a tuple of `Blocks`. It may leave out bytes of a very irregular set, but never adds
any. So two accesses that overlap in the log really do.
"""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from mpikit.trace.events import Blocks, ByteSet

Offsets: TypeAlias = NDArray[np.int64]

_MOST_BLOCKS = 256  # in one set
_MOST_NESTING = 8


def of_range(start: int, stop: int) -> ByteSet:
    """The bytes from `start` to just before `stop`."""
    return (Blocks(start, stop - start),) if stop > start else ()


def of_runs(starts: Offsets, stops: Offsets) -> ByteSet:
    """The bytes of these runs, which are sorted by their starts."""
    if len(starts) == 1:
        return of_range(int(starts[0]), int(stops[0]))
    if not len(starts):
        return ()
    starts, stops = _merged(starts, stops)
    # A row is a start and a length, and then a count and a stride for each level of repetition.
    rows = np.column_stack([starts, stops - starts])
    for _ in range(_MOST_NESTING):
        folded = _fold(rows)
        if len(folded) == len(rows):
            break
        rows = folded
    return tuple(
        Blocks(start, length, _real_repeats(zip(rest[::2], rest[1::2], strict=True)))
        for start, length, *rest in rows[:_MOST_BLOCKS].tolist()
    )


def _merged(starts: Offsets, stops: Offsets) -> tuple[Offsets, Offsets]:
    """Make one run of those that touch or overlap."""
    furthest = np.maximum.accumulate(stops)
    after_gap = np.flatnonzero(starts[1:] > furthest[:-1]) + 1
    return starts[np.append(0, after_gap)], furthest[np.append(after_gap - 1, -1)]


def _fold(rows: Offsets) -> Offsets:
    """Make one row, with a count and a stride, of each series of like rows at equal distances."""
    steps = np.diff(rows[:, 0])
    is_alike = (rows[1:, 1:] == rows[:-1, 1:]).all(axis=1)
    # Where the step changes, the longer one divides two series. So equal series are cut alike.
    begins = np.append(True, ~is_alike)
    both_alike = is_alike[1:] & is_alike[:-1]
    begins[2:] |= both_alike & (steps[1:] > steps[:-1])
    begins[1:-1] |= both_alike & (steps[:-1] > steps[1:])
    firsts = np.flatnonzero(begins)
    counts = np.diff(firsts, append=len(rows))
    strides = np.where(counts > 1, np.append(steps, 0)[firsts], 0)
    return np.column_stack([rows[firsts], counts, strides])


def _real_repeats(repeats: Iterable[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    return tuple((count, stride) for count, stride in repeats if count > 1)


def repeated(element: ByteSet, count: int, stride: int) -> ByteSet:
    """The bytes of `count` copies of a set, each `stride` bytes after the one before."""
    if count < 1:
        return ()
    if count == 1 or not stride:
        return element
    if stride < 0:
        return repeated(shifted(element, (count - 1) * stride), count, -stride)
    return tuple(
        Blocks(blocks.start, count * stride)
        if blocks.length == stride and not blocks.repeats
        else Blocks(blocks.start, blocks.length, (*blocks.repeats, (count, stride)))
        for blocks in element
    )


def shifted(byte_set: ByteSet, offset: int) -> ByteSet:
    """The set, `offset` bytes further on."""
    return tuple([Blocks(each.start + offset, each.length, each.repeats) for each in byte_set])


def size(byte_set: ByteSet) -> int:
    """How many bytes it names. One that it names twice counts twice."""
    total = 0
    for blocks in byte_set:
        nbytes = blocks.length
        for count, _ in blocks.repeats:
            nbytes *= count
        total += nbytes
    return total


def runs(byte_set: ByteSet, most: int) -> tuple[Offsets, Offsets]:
    """The starts and stops of its runs, sorted and merged. Only about `most` of them are made."""
    if not byte_set:
        return np.empty(0, np.int64), np.empty(0, np.int64)
    most_each = max(most // len(byte_set), 1)
    all_starts = [_starts(blocks, most_each) for blocks in byte_set]
    starts = np.concatenate(all_starts)
    lengths = np.repeat([blocks.length for blocks in byte_set], list(map(len, all_starts)))
    order = np.argsort(starts, kind="stable")
    return _merged(starts[order], (starts + lengths)[order])


def _starts(blocks: Blocks, most: int) -> Offsets:
    starts = np.array([blocks.start], np.int64)
    for count, stride in blocks.repeats:
        copies = np.arange(min(count, most // len(starts)))
        starts = (stride * copies[:, None] + starts).ravel()
    return starts


def first_shared(one: ByteSet, other: ByteSet, most: int = 1 << 21) -> tuple[int, int] | None:
    """The start and stop of the first run that two sets share, among `most` runs of each."""
    starts, stops = runs(one, most)
    other_starts, other_stops = runs(other, most)
    # For each run, the first of the other's that stops after it starts.
    partners = np.searchsorted(other_stops, starts, side="right")
    candidates = np.flatnonzero(partners < len(other_starts))
    sharing = candidates[other_starts[partners[candidates]] < stops[candidates]]
    if not len(sharing):
        return None
    run = sharing[0]
    partner = partners[run]
    return int(max(starts[run], other_starts[partner])), int(min(stops[run], other_stops[partner]))
