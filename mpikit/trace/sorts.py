"""Which items of a trace are of one sort, as those of a loop's rounds are.

- Calls of one sort have the same rank, and equal fields, except for `index`, `start`, `end`,
  `count`, `between`, `doubt` and `made`. They post operations that are alike, and complete equally
  many. What they wait for may differ.
- Operations of one sort differ only in `index`, `claim`, and their tags, of which both or neither
  are negative. Their calls are of one sort, and so are all the other operations of their message or
  collective.
- Messages or collectives are of one sort if their operations are.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mpikit.trace import arrays
from mpikit.trace.arrays import Ints
from mpikit.trace.columns import Columns

_ODD_NUMBERS = (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB)  # as in SplitMix64


class Sorts:
    """The number of each item's sort, by its row."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns

    @cached_property
    def of_calls(self) -> Ints:
        """For the calls."""
        columns = self._columns
        calls = columns.calls
        ranks = np.arange(len(columns.lanes), dtype=np.int32).repeat(np.diff(columns.first_calls))
        ended = np.bincount(columns.operations.finish + 1, minlength=len(ranks) + 1)[1:]
        return arrays.number_alike(ranks, calls.entry, calls.leave, ended)

    def of_unmatched_operations(self) -> Ints:
        """For the operations, whatever their messages and collectives are."""
        operations = self._columns.operations
        return arrays.number_alike(
            operations.post,
            operations.outcome,
            self.of_calls[operations.start],
            arrays.look_up(self.of_calls, operations.finish),
            operations.start == operations.finish,
            operations.cancelling,
            operations.dropped,
        )

    @cached_property
    def of_operations(self) -> Ints:
        """For the operations, and for the messages. Use it only after the matching."""
        matching = self._columns.matching
        own = 2 * self.of_unmatched_operations() + matching.unsure
        # Each sort has a random weight. Meetings whose members weigh the same in all are alike.
        weights = _scrambled(np.arange(own.max(initial=0) + 1, dtype=np.uint64))
        meetings = matching.meetings()
        totals = np.zeros(len(own), np.uint64)
        np.add.at(totals, meetings, weights[own])
        totals = totals[meetings]
        totals += _scrambled(weights)[own]
        totals >>= np.uint64(2)
        return arrays.number_alike(totals.view(np.int64))

    @cached_property
    def of_collectives(self) -> Ints:
        """For the collectives."""
        matching = self._columns.matching
        return arrays.number_alike(self.of_operations[matching.members[matching.first_member[:-1]]])


def _scrambled(numbers: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """A hash of each number. Importing NumPy's random numbers would slow the first run."""
    numbers = numbers + np.uint64(1)
    for factor in _ODD_NUMBERS:
        numbers *= np.uint64(factor)
        numbers ^= numbers >> np.uint64(31)
    return numbers
