"""A rank numbers all its calls and operations, and a lane may hold only some of them.

That is so in a %%px cell, whose numbers go on from the cell before, and in an excerpt of a run.
"""

from bisect import bisect_right

import numpy as np

from mpikit.trace.arrays import NONE, Ints


class Numbering:
    """Turns a rank's numbers into the indices of its lane, and back. Both only grow."""

    def __init__(self, count: int) -> None:
        """Number this many items from 0."""
        self.count = count
        # Where each run of consecutive numbers begins.
        self._indices = [0]
        self._numbers = [0]

    def go_on_from(self, index: int, number: int) -> None:
        """Give the item at this index that number, and the later items those that follow it."""
        if number < self.number_at(index) or index < self._indices[-1]:
            raise ValueError("the numbers of its calls or operations are out of order")
        self._indices.append(index)
        self._numbers.append(number)

    def number_at(self, index: int) -> int:
        """The rank's number for the item at this index."""
        run = bisect_right(self._indices, index) - 1
        return self._numbers[run] + index - self._indices[run]

    def index_of(self, number: int) -> int | None:
        """The index of the item with this number; None if it is not in the lane."""
        run = bisect_right(self._numbers, number)
        index = self._indices[run - 1] + number - self._numbers[run - 1]
        stop = self._indices[run] if run < len(self._indices) else self.count
        return index if run and index < stop else None

    def indices_of(self, numbers: Ints) -> Ints:
        """The same for a whole column, with NONE for None."""
        runs = np.searchsorted(self._numbers, numbers, "right")
        indices = numbers + np.subtract(self._indices, self._numbers)[runs - 1]
        stops = np.array([0, *self._indices[1:], self.count])
        return np.where((numbers >= 0) & (indices < stops[runs]), indices, NONE).astype(np.int32)
