"""The part of a run that one diagram draws. For a short run, that is all of it.

The objects are those of the whole trace. So a shape that leads to a call in a fold ends at that
call's true time, and its words are true too.
"""

from functools import cached_property

import numpy as np

from mpikit.trace import arrays
from mpikit.trace.arrays import NONE, Flags, Ints
from mpikit.trace.model import Call, Collective, Lane, Message, Operation, Trace
from mpikit.trace.rows import Rows

# Of the operations that a call in a fold started, only so many are drawn:
_MOST_ENDED = 32  # for each call that ends them
_MOST_PASSING = 32  # for each rank, of those that are only open during the calls that are shown
_MOST_NEIGHBOURS = 32  # see `Part.with_neighbours`


class Part:
    """Some calls of a trace, and all that is drawn with them.

    Attributes:
        shown: by call, whether it has a bar.
        is_whole: nothing is left out.
    """

    def __init__(self, trace: Trace, shown: Flags | None = None) -> None:
        self.trace = trace
        self.shown = np.ones(len(trace.calls), np.bool_) if shown is None else shown
        self.is_whole = bool(self.shown.all()) and not trace.has_gaps

    def calls(self, lane: Lane) -> Rows[Call]:
        """Return the calls of a lane that have bars."""
        return lane.calls if self.is_whole else lane.calls.only(self._shown_in(lane))

    def stretches(self, lane: Lane) -> list[tuple[int, int]]:
        """Return the first index and the stop of each unbroken series of those calls."""
        return series(self._shown_in(lane))

    def shows_any(self, firsts: Ints, lasts: Ints) -> Flags:
        """Tell whether there is a bar from each of these rows to each of those."""
        return self._shown_before[lasts + 1] > self._shown_before[firsts]

    def with_neighbours(self, calls: Rows[Call], lane: Lane) -> Rows[Call]:
        """Of some calls of a lane, keep those that are shown, and the nearest of each sort."""
        if self.is_whole:
            return calls
        rows = calls.rows
        kept = [rows[self.shown[rows]]]
        first_row = self.trace.columns.first_calls[lane.rank]
        for stretch in self.stretches(lane):
            first, stop = rows.searchsorted(np.add(stretch, first_row)).tolist()
            for side in (calls[:first][::-1], calls[stop:]):
                kept.append(side.one_of_each_sort()[:_MOST_NEIGHBOURS].rows)
        return Rows(calls.table, arrays.distinct(np.concatenate(kept)))

    @cached_property
    def operations(self) -> Rows[Operation]:
        """The operations that are open during some call that is shown."""
        trace = self.trace
        if self.is_whole:
            return trace.all_operations
        starts = trace.columns.operations.start
        finishes = trace.columns.operations.finish
        ranks = trace.columns.ranks_of(starts)
        last_calls = np.array(trace.columns.first_calls[1:], np.int32) - 1
        is_open = self.shows_any(starts, np.where(finishes == NONE, last_calls[ranks], finishes))
        passing = arrays.rows_with(is_open & ~self._is_touched)
        passing = passing[arrays.places_in_runs(ranks[passing]) < _MOST_PASSING]
        return trace.all_operations.only(np.sort(np.append(self._touched, passing)))

    @property
    def accesses(self) -> Rows[Operation]:
        """The puts and gets that a shown call starts or ends."""
        accesses = self.trace.operations("put", "get")
        return accesses if self.is_whole else accesses.only(self._is_touched[accesses.rows])

    @cached_property
    def messages(self) -> Rows[Message]:
        """The messages that a shown call sends, receives or sees."""
        messages = self.trace.messages
        if self.is_whole:
            return messages
        is_drawn = np.append(self._is_touched, False)
        is_drawn[self.trace.columns.matching.partner[self._touched]] = True
        return messages.only(is_drawn[messages.rows])

    @cached_property
    def collectives(self) -> Rows[Collective]:
        """The collectives that a shown call enters."""
        collectives = self.trace.collectives
        if self.is_whole:
            return collectives
        columns = self.trace.columns
        members = columns.matching.members
        is_drawn = np.zeros(len(collectives), np.bool_)
        is_shown = self.shown[columns.operations.start[members]]
        is_drawn[columns.matching.joins[members[is_shown]]] = True
        return collectives.only(is_drawn[collectives.rows])

    def _shown_in(self, lane: Lane) -> Flags:
        first, stop = self.trace.columns.first_calls[lane.rank : lane.rank + 2]
        return self.shown[first:stop]

    @cached_property
    def _shown_before(self) -> Ints:
        return arrays.offsets(self.shown)

    @cached_property
    def _is_touched(self) -> Flags:
        """By operation, whether it is drawn because a shown call starts or ends it."""
        operations = self.trace.columns.operations
        is_touched: Flags = self.shown[operations.start]
        ended = arrays.rows_with(arrays.look_up(self.shown, operations.finish, False) & ~is_touched)
        ended = ended[operations.finish[ended].argsort(kind="stable")]
        is_touched[ended[arrays.places_in_runs(operations.finish[ended]) < _MOST_ENDED]] = True
        return is_touched

    @cached_property
    def _touched(self) -> Ints:
        return arrays.rows_with(self._is_touched)


def series(flags: Flags) -> list[tuple[int, int]]:
    """Return the first index and the stop of each unbroken series of true flags."""
    edges = arrays.rows_with(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
