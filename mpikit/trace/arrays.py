"""The few operations on whole columns of numbers from which a trace is built."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]
Times: TypeAlias = NDArray[np.float64]

NONE = -1  # in place of a row
_LARGEST_KEY = 1 << 62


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


def offsets(counts: Ints | Flags) -> Ints:
    """Where each of some runs with these lengths begins, and last where they all end."""
    starts = np.zeros(len(counts) + 1, np.int32)
    np.cumsum(counts, out=starts[1:])
    return starts


def expand(owners: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Make a row for each item that each row has.

    Args:
        owners: by row, whose items it has. Many rows have those of one owner.
        counts: by owner, how many items it has. All items are numbered, owner after owner.

    Returns:
        For each new row, the row that it comes from, and the number of its item.
    """
    lengths = counts[owners]
    rows = np.arange(len(owners), dtype=np.int32).repeat(lengths)
    items = (offsets(counts)[owners] - offsets(lengths)[:-1])[rows]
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
    key = np.zeros(len(columns[0]), np.int64)
    if not len(key):
        return key
    keys = 1  # how many values it can have
    for column in columns:
        least = int(column.min())
        span = int(column.max()) - least + 1
        if keys * span > _LARGEST_KEY:
            key = _places(key).astype(np.int64)
            column = _places(column)
            keys = span = len(key)
            least = 0
        key *= span
        key += column
        key -= least
        keys *= span
    return _places(key)


def _places(column: Ints) -> Ints:
    return distinct(column).searchsorted(column).astype(np.int32)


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
