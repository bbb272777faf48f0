"""Find the accesses to one memory or file that share a byte, and that nothing orders."""

import sys
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np

from mpikit.trace import byte_sets
from mpikit.trace.arrays import distinct
from mpikit.trace.byte_sets import Offsets
from mpikit.trace.events import ByteSet

T = TypeVar("T")

NEVER = sys.maxsize  # the end of an access that is never completed
_MOST_RUNS = 1 << 21  # of all sets together; beyond that, only the first runs of each count
_LEAST_RUNS = 16  # of one set


@dataclass(eq=False, slots=True)
class Use(Generic[T]):
    """An access, as the search sees it.

    Attributes:
        subject: whatever the caller wants to get back.
        bytes: those that it accesses.
        kind: all that decides whether it clashes with another. There should be few kinds.
        clock: a vector clock at its start, in which its own rank's entry is its own position.
        end_rank: the rank on which it ends.
        end: the position there. It is over for a use whose `clock[end_rank]` is at least this.
    """

    subject: T
    bytes: ByteSet
    kind: Hashable
    clock: Sequence[int]
    end_rank: int
    end: int


def unordered_pairs(
    uses: Iterable[Use[T]], clash: Callable[[Any, Any], bool]
) -> Iterator[tuple[T, T]]:
    """Pairs that share a byte and clash, and of which neither ends before the other starts.

    If there is such a pair, one is found. But to stay near-linear, a use is paired with only one of
    each kind and `end_rank`: that which ends last. `clash` takes two kinds, in either order.
    """
    # The sum of a clock grows along every chain of causes. So no use ends before one to its left.
    by_start = sorted(uses, key=lambda use: sum(use.clock))
    groups = list(dict.fromkeys((use.kind, use.end_rank) for use in by_start))
    rivals = {
        kind: [column for column, (other, _) in enumerate(groups) if clash(kind, other)]
        for kind in {kind for kind, _ in groups}
    }
    if not any(rivals.values()):
        return
    columns = {group: column for column, group in enumerate(groups)}
    by_end = sorted(by_start, key=lambda use: use.end)
    numbers = {use: number for number, use in enumerate(by_end, start=1)}
    table = CellTable((use.bytes for use in by_start), len(groups))
    for use in by_start:
        if its_rivals := rivals[use.kind]:
            last_to_end = table.highest(use.bytes)
            for column in its_rivals:
                if number := last_to_end[column]:
                    earlier = by_end[number - 1]
                    if use.clock[earlier.end_rank] < earlier.end:
                        yield earlier.subject, use.subject
        table.raise_to(use.bytes, columns[use.kind, use.end_rank], numbers[use])


class CellTable:
    """A row of numbers for each byte of some sets. They start at 0.

    Bytes that belong to just the same sets are one cell, and share a row. So a strided set costs
    little, however many blocks it has.
    """

    def __init__(self, sets: Iterable[ByteSet], columns: int) -> None:
        self._cells, count = _divide(list(dict.fromkeys(sets)))
        self._rows = np.zeros((count, columns), np.int32)

    def highest(self, byte_set: ByteSet) -> list[int]:
        """For each column, the highest number that a byte of this set has."""
        rows = self._rows[self._cells[byte_set]]
        highest: list[int] = (rows if rows.ndim == 1 else rows.max(axis=0, initial=0)).tolist()
        return highest

    def raise_to(self, byte_set: ByteSet, column: int, number: int) -> None:
        """Give each byte of the set this number in this column, unless it has a higher one."""
        cells = self._cells[byte_set]
        if isinstance(cells, int):
            self._rows[cells, column] = max(self._rows.item(cells, column), number)
        else:
            self._rows[cells, column] = np.maximum(self._rows[cells, column], number)


_Cells: TypeAlias = "int | slice | Offsets"  # an index into the rows


def _divide(sets: list[ByteSet]) -> tuple[dict[ByteSet, _Cells], int]:
    """The cells of each of these different sets, and the number of all cells."""
    starts, stops, counts = _all_runs(sets)
    edges = distinct(np.concatenate([starts, stops]))  # a segment lies between two of these
    firsts = np.searchsorted(edges, starts)
    lasts = np.searchsorted(edges, stops)

    # Each set has a random weight. Segments whose sets weigh the same in all are one cell.
    weights = np.random.default_rng(0).integers(1 << 63, size=len(sets)).repeat(counts)
    changes = np.zeros(len(edges), np.int64)
    np.add.at(changes, firsts, weights)
    np.subtract.at(changes, lasts, weights)
    _, first_segments, sums = np.unique(changes.cumsum(), return_index=True, return_inverse=True)
    cell_of = first_segments.argsort().argsort()[sums]  # numbered in the order of their bytes

    cells: dict[ByteSet, _Cells] = {}
    end = 0
    for byte_set, count in zip(sets, counts, strict=True):
        begin = end
        end += count
        if count == 1 and lasts[begin] - firsts[begin] == 1:
            cells[byte_set] = cell_of.item(firsts[begin])
        else:
            cells[byte_set] = _as_index(cell_of[_ranges(firsts[begin:end], lasts[begin:end])])
    return cells, len(first_segments)


def _all_runs(sets: list[ByteSet]) -> tuple[Offsets, Offsets, list[int]]:
    """The starts and stops of the runs of one set after another, and how many each set has."""
    is_one_run = [len(each) == 1 and not each[0].repeats for each in sets]
    most = max(_MOST_RUNS // max(is_one_run.count(False), 1), _LEAST_RUNS)
    starts: list[int] = []
    stops: list[int] = []
    counts = []
    for byte_set, is_simple in zip(sets, is_one_run, strict=True):
        before = len(starts)
        if is_simple:
            starts.append(byte_set[0].start)
            stops.append(byte_set[0].start + byte_set[0].length)
        else:
            its_starts, its_stops = byte_sets.runs(byte_set, most)
            starts += its_starts.tolist()
            stops += its_stops.tolist()
        counts.append(len(starts) - before)
    return np.array(starts, np.int64), np.array(stops, np.int64), counts


def _ranges(firsts: Offsets, lasts: Offsets) -> Offsets:
    """The numbers of all the ranges from a first to just before its last."""
    lengths = lasts - firsts
    numbers: Offsets = np.arange(lengths.sum()) + (lasts - lengths.cumsum()).repeat(lengths)
    return numbers


def _as_index(cells: Offsets) -> _Cells:
    """The quickest index for these cells."""
    cells = distinct(cells)
    if len(cells) == 1:
        return int(cells[0])
    if len(cells) and cells[-1] - cells[0] + 1 == len(cells):
        return slice(cells[0], cells[-1] + 1)
    return cells
