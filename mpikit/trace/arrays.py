"""The few operations on whole columns of numbers from which a trace is built."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]
Times: TypeAlias = NDArray[np.float64]

NONE = -1  # in place of a row
_LARGEST_KEY = 1 << 30
_LARGEST_WIDE_KEY = 1 << 62
_ODD_NUMBERS = (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB)  # as in SplitMix64
_CHUNK = 1 << 16  # rows at a time, where NumPy would make a wide copy of a whole column


def ints(values: Iterable[int]) -> Ints:
    """A column of small numbers."""
    return np.fromiter(values, np.int32)


def flags(values: Iterable[object]) -> Flags:
    """A column that says which of these values are true."""
    return np.fromiter(map(bool, values), np.bool_)


def filled(length: int, value: int = NONE) -> Ints:
    """A column with one number in every row."""
    return np.full(length, value, np.int32)


def rows_with(column: NDArray[Any]) -> Ints:
    """The rows in which a column is true."""
    return column.nonzero()[0].astype(np.int32)


def look_up(column: NDArray[Any], rows: Ints, default: float = NONE) -> NDArray[Any]:
    """The column's values in these rows, and the default for NONE."""
    return np.append(column, np.array(default, column.dtype))[rows]


def offsets(lengths: Ints | Flags) -> Ints:
    """Where each of some runs with these lengths begins, and last where they all end."""
    starts = np.zeros(len(lengths) + 1, np.int32)
    np.cumsum(lengths, out=starts[1:])
    return starts


def counts(numbers: Ints, length: int) -> Ints:
    """How often each number below `length` comes. NONE counts for the last.

    `np.bincount` would make a wide copy of the column.
    """
    result = filled(length, 0)
    np.add.at(result, numbers, np.int32(1))
    return result


def expand(owners: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """Make a row for each item that each row has.

    Args:
        owners: by row, whose items it has. Many rows have those of one owner.
        sizes: by owner, how many items it has. All items are numbered, owner after owner.

    Returns:
        For each new row, the row that it comes from, and the number of its item.
    """
    lengths = sizes[owners]
    rows = np.arange(len(owners), dtype=np.int32).repeat(lengths)
    items = (offsets(sizes)[owners] - offsets(lengths)[:-1])[rows]
    items += np.arange(len(rows), dtype=np.int32)
    return rows, items


def run_starts(ordered: NDArray[Any]) -> Flags:
    """Which rows differ from the row before."""
    starts = np.ones(len(ordered), np.bool_)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts


def distinct(column: NDArray[Any]) -> NDArray[Any]:
    """As `np.unique`, which hashes, and so takes ten times as long."""
    ordered = np.sort(column)
    return ordered[run_starts(ordered)]


def number_alike(*columns: NDArray[Any]) -> Ints:
    """Number the different rows of these columns from 0, in the order in which they sort."""
    length = len(columns[0])
    key: Ints = filled(length, 0)
    if not length:
        return key
    keys = 1  # how many values it can have
    for column in columns:
        least = int(column.min())
        span = int(column.max()) - least + 1
        if span == 1:
            continue
        if keys * span > _LARGEST_KEY:
            key, keys = _places(key, keys)
        if keys * span > _LARGEST_WIDE_KEY:
            column, span = _places(column, None)
            least = 0
        keys *= span
        key = key.astype(np.int32 if keys + abs(least) <= _LARGEST_KEY else np.int64, copy=False)
        key *= key.dtype.type(span)
        key += column
        key -= key.dtype.type(least)
    return _places(key, keys)[0]


def _places(column: Ints, limit: int | None) -> tuple[Ints, int]:
    """Each value's place among the different ones, and their number. Pass a `limit` above all."""
    if limit is not None and limit <= len(column):  # then a table is quicker than sorting
        is_used = np.zeros(limit, np.bool_)
        is_used[column] = True
        places = offsets(is_used)
        return places[column], int(places[-1])
    values = distinct(column)
    places = filled(len(column))
    for first in range(0, len(column), _CHUNK):
        places[first : first + _CHUNK] = values.searchsorted(column[first : first + _CHUNK])
    return places, len(values)


def narrowed(column: Ints) -> Ints:
    """The same numbers in as few bytes as hold them. Widen them before any arithmetic."""
    least = min(int(column.min(initial=0)), -int(column.max(initial=0)) - 1)
    return column.astype(np.min_scalar_type(least))


def first_rows(numbers: Ints) -> Ints:
    """For each number from 0 to the highest, the first row that has it, or NONE."""
    firsts = filled(int(numbers.max(initial=NONE)) + 1)
    firsts[numbers[::-1]] = np.arange(len(numbers) - 1, -1, -1, dtype=np.int32)
    return firsts


def places_in_runs(ordered: Ints) -> Ints:
    """For each row, how many just before it have the same value."""
    rows = np.arange(len(ordered), dtype=np.int32)
    return rows - np.maximum.accumulate(rows * run_starts(ordered))


def least_so_far(values: Ints, groups: Ints) -> Ints:
    """For each row, the least value up to that row within its group. No value may be negative."""
    order = groups.argsort(kind="stable")
    # Each group is lowered beneath all those before it, so that the minimum begins anew.
    lowered_by = groups[order].astype(np.int64) * (int(values.max(initial=0)) + 1)
    least = np.empty_like(values)
    least[order] = np.minimum.accumulate(values[order] - lowered_by) + lowered_by
    return least


def weights_of(numbers: Ints) -> NDArray[np.uint64]:
    """A random weight for each number from 0 up. Groups of them differ in their total weight.

    Importing NumPy's own random numbers would slow the first run.
    """
    weights = np.arange(1, int(numbers.max(initial=0)) + 2, dtype=np.uint64)
    for factor in _ODD_NUMBERS:
        weights *= np.uint64(factor)
        weights ^= weights >> np.uint64(31)
    return weights[numbers]
