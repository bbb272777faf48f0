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

from mpikit.trace import arrays
from mpikit.trace.arrays import Ints
from mpikit.trace.columns import Columns


class Sorts:
    """The number of each item's sort, by its row."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns

    @cached_property
    def of_calls(self) -> Ints:
        """For the calls."""
        columns = self._columns
        calls = columns.calls
        ranks = columns.ranks
        ended = arrays.counts(columns.operations.finish, len(ranks) + 1)
        return arrays.number_alike(ranks, calls.entry, calls.leave, ended[:-1])

    def of_unmatched_operations(self) -> Ints:
        """For the operations, whatever their messages and collectives are."""
        operations = self._columns.operations
        calls = arrays.narrowed(self.of_calls)
        return arrays.number_alike(
            operations.post,
            operations.outcome,
            calls[operations.start],
            arrays.look_up(calls, operations.finish),
            operations.start == operations.finish,
            operations.tag < 0,
            operations.found_tag < 0,
            operations.cancelling,
            operations.dropped,
        )

    @cached_property
    def of_operations(self) -> Ints:
        """For the operations, and for the messages. Use it only after the matching."""
        matching = self._columns.matching
        own = arrays.narrowed(2 * self.of_unmatched_operations() + matching.unsure)
        of_partner = arrays.look_up(own, matching.partner)
        # For a send, who probed it. For a member of a collective, who else is.
        company = arrays.filled(len(own))
        company[matching.probed] = _number_groups(own[matching.probes], matching.probed)
        company[matching.members] = _number_groups(
            own[matching.members], matching.joins[matching.members]
        )
        company = arrays.narrowed(company)
        return arrays.number_alike(
            own,
            of_partner,
            arrays.look_up(of_partner, matching.partner),  # for a probe, the receive
            company,
            arrays.look_up(company, matching.partner),
        )

    @cached_property
    def of_collectives(self) -> Ints:
        """For the collectives."""
        matching = self._columns.matching
        return arrays.number_alike(self.of_operations[matching.members[matching.first_member[:-1]]])


def _number_groups(sorts: Ints, groups: Ints) -> Ints:
    """For items in the order of their groups, a number that is the same for groups that are alike.

    Each sort has a random weight. Groups whose items weigh the same in all are alike.
    """
    if not len(sorts):
        return sorts
    is_first = arrays.run_starts(groups)
    totals = np.add.reduceat(arrays.weights_of(sorts), is_first.nonzero()[0]) >> np.uint64(2)
    return arrays.number_alike(totals.view(np.int64))[arrays.offsets(is_first)[1:] - 1]
