"""What had to happen before what: the causal order of a trace's calls."""

from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from mpikit.trace import arrays
from mpikit.trace.arrays import NONE, Ints
from mpikit.trace.events import NOBODY
from mpikit.trace.flows import must_wait
from mpikit.trace.model import Call, Operation, Trace
from mpikit.trace.replay import Causes, Replay, takers_and_givers

CausesOf = Callable[[Call], Iterable[Call]]
VectorClock: TypeAlias = tuple[int, ...]  # for each rank, its last call known to have been entered

CLOCK_ERROR = 0.01  # seconds by which two hosts may still differ after skew.py


def causes(call: Call) -> Iterator[Call]:
    """The calls that had to be entered before this one could return."""
    for op in call.completes:
        yield from (giver.start for giver in _givers(op) if _had_started(giver, op, call))


def possible_causes(call: Call) -> Iterator[Call]:
    """The same, if every collective synchronises as far as its data could flow, and Start waits.

    These do not depend on the run's timing. So neither does a verdict that two calls are unordered.
    """
    return (giver.start for op in call.completes for giver in _givers(op))


def all_causes(trace: Trace) -> Causes:
    """The `causes` of every call."""
    takers, givers = takers_and_givers(trace, _givers)
    pairs = Causes.between(trace, takers, givers)
    calls = trace.columns.calls
    lateness = calls.start[pairs.causes] - calls.end[pairs.waiters]
    counts = lateness <= 0
    # The times alone do not settle the others. Ask for one pair of each sort.
    late = arrays.rows_with(~counts)
    operations = trace.all_operations
    sorts = operations.table.sorts
    alike = arrays.number_alike(
        sorts[takers[late]], sorts[givers[late]], lateness[late] < CLOCK_ERROR
    )
    samples = late[arrays.first_rows(alike)]
    asked = zip(operations.only(givers[samples]), operations.only(takers[samples]), strict=True)
    answers = arrays.flags(op.finish and _had_started(giver, op, op.finish) for giver, op in asked)
    counts[late] = answers[alike]
    return Causes(pairs.waiters[counts], pairs.causes[counts])


def all_possible_causes(trace: Trace) -> Causes:
    """The `possible_causes` of every call."""
    return Causes.between(trace, *takers_and_givers(trace, _givers))


def _had_started(giver: Operation, op: Operation, finish: Call) -> bool:
    """Whether the giver had started when the call `finish` completed `op`.

    A collective or a signal need not synchronise, so only those who had really come are causes.
    """
    lateness = giver.start.start - finish.end
    if lateness <= 0 or not (op.collective or op.mode == "signal"):
        return True
    two_clocks = giver.start.host != finish.host
    return two_clocks and (lateness < CLOCK_ERROR or must_wait(op, giver))


def _givers(op: Operation) -> Iterable[Operation]:
    """The operations from which this one may have got something, or for which it had to wait."""
    if not op.completed:
        return []
    collective = op.collective
    if collective is None:
        if op.message and op.kind != "send":
            return [op.message.send]
        receive = op.message.receive if op.message and op.mode == "synchronous" else None
        return [receive] if receive else []
    operations = collective.operations
    if collective.flow == "from-root":
        return [operations[op.peer]] if op.peer != NOBODY and op.peer in operations else []
    if collective.flow == "to-root" and op.peer != op.rank:
        return []
    if collective.flow == "prefix":
        before = collective.ranks[: collective.ranks.index(op.rank)]
        return [operations[rank] for rank in before if rank in operations]
    return operations.values()


def causal_order(trace: Trace, causes_of: CausesOf = causes) -> Iterator[tuple[Call, bool]]:
    """Every call's entry and its return, (call, False) and (call, True), each after its causes.

    A call that never returned gets both too.
    """
    calls = list(trace.calls)
    replay = Replay(
        trace, Causes.listed((call, each) for call in calls for each in causes_of(call))
    )
    # By rank, its next moment: twice the row of a call for the entry, and one more for the return.
    moments = [2 * first for first in trace.columns.first_calls]
    for rank, _ in replay.run_to_the_end():
        stop = 2 * replay.entered[rank] + (1 if rank in replay.held else 2)
        for moment in range(moments[rank], stop):
            yield calls[moment // 2], bool(moment % 2)
        moments[rank] = stop


class VectorClocks:
    """The vector clock of every call, at its entry.

    `clocks[call.rank][call.index][other]` is the index of the last call of the rank `other` that
    must have been entered before `call` was, or -1. It says nothing of the call's own rank.
    """

    def __init__(self, trace: Trace, causes: Causes) -> None:
        self._size = trace.size
        self._columns = trace.columns
        # The calls of earlier %%px cells came before all others.
        start = [
            sum(each.earlier for each in own.details.values()) - 1 for own in trace.columns.lanes
        ]
        self._clocks = array("i", start)  # all that differ, one after another
        replay = Replay(trace, causes)
        self._waiters = replay.pairs.waiters
        self._first_pairs = replay.first_pairs
        self._after_pair = arrays.filled(len(self._waiters) + 1, 0)  # a place in `_clocks`
        self._merge(replay, start)

    def _merge(self, replay: Replay, start: list[int]) -> None:
        size = self._size
        clocks = self._clocks
        first_calls = self._columns.first_calls
        causes = replay.pairs.causes.data
        ranks = replay.ranks.data
        after_pair = self._after_pair.data
        pairs_before = self._pairs_before(replay.pairs.causes, replay.ranks).data
        now = [start] * size
        places = [0] * size
        for rank, pairs in replay.run_to_the_end():
            for pair in pairs:
                other = ranks[pair]
                index = causes[pair] - first_calls[other]
                # A cause tells it something if it is new, and (even in a cycle) has been entered.
                is_new = now[rank][other] < index and other != rank
                if is_new and causes[pair] <= replay.entered[other]:
                    place = after_pair[pairs_before[pair]]
                    now[rank] = list(map(max, now[rank], clocks[place : place + size]))
                    now[rank][other] = index
                    places[rank] = len(clocks)
                    clocks.fromlist(now[rank])
                after_pair[pair] = places[rank]

    def _pairs_before(self, rows: Ints, ranks: Ints) -> Ints:
        """For each of these calls, the last pair of an earlier call of its rank, or NONE."""
        pairs = self._waiters.searchsorted(rows).astype(np.int32) - 1
        pairs[pairs < np.array(self._first_pairs, np.int32)[ranks]] = NONE
        return pairs

    def at(self, rank: int, index: int) -> VectorClock:
        """The clock of a rank's call. One past its last call gives the clock at its end."""
        row = self._columns.first_calls[rank] + index
        first, stop = self._first_pairs[rank : rank + 2]
        pairs = bisect_left(self._waiters.data, row, first, stop)
        place = self._after_pair.item(pairs - 1) if pairs > first else 0
        return tuple(self._clocks[place : place + self._size])

    def latest_known(self, rows: Ints, others: Ints) -> Ints:
        """For the calls in these rows, the entries of their clocks for those other ranks."""
        pairs = self._pairs_before(rows, self._columns.ranks_of(rows))
        known: Ints = np.frombuffer(self._clocks, np.int32)[self._after_pair[pairs] + others]
        return known

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, rank: int) -> Sequence[VectorClock]:
        rank = range(self._size)[rank]
        return _LaneClocks(self, rank, self._columns.lanes[rank].calls.count)


class _LaneClocks(Sequence[VectorClock]):
    """The clocks of one rank's calls."""

    def __init__(self, clocks: VectorClocks, rank: int, count: int) -> None:
        self._clocks = clocks
        self._rank = rank
        self._indices = range(count)

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[each] for each in self._indices[index]]
        return self._clocks.at(self._rank, self._indices[index])


def vector_clocks(trace: Trace) -> VectorClocks:
    """The vector clocks that follow from the `causes` of the calls."""
    return VectorClocks(trace, all_causes(trace))


def possible_clocks(trace: Trace) -> VectorClocks:
    """Those that follow from their `possible_causes`."""
    return VectorClocks(trace, all_possible_causes(trace))
