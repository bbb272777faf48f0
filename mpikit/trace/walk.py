"""Which calls each call is shown to wait for, and the delays that follow from that.

In a barrier of p ranks, each waits for all. That would be p * p pairs. So the members of such a
collective wait for a *hub*, which waits for each of them. A hub has two rows after those of the
calls, as if it were a rank with two calls: the first waits, and the second is waited for.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mpikit.trace import arrays
from mpikit.trace.arrays import NONE, Ints, Times
from mpikit.trace.model import Call, Operation, Trace
from mpikit.trace.order import CLOCK_ERROR, _givers, _had_started, causal_order
from mpikit.trace.replay import Causes, takers_and_givers

# An eager limit: a standard send of more bytes than this is taken to wait for its receive.
# Neither MPI buffers a larger one on one machine. Whether a smaller one waited cannot be seen, and
# guessing from the times would change the picture from run to run.
EAGER_LIMIT = 8192
NO_BUFFERING = -1  # the limit under which every standard send and blocking collective waits


class _Schedule(NamedTuple):
    """The pairs, in an order in which each needs only earlier ones.

    A *place* counts in that order from 1. Place 0 stands for no pair.
    """

    pairs: Causes
    previous: Ints  # for each, the place of the pair before it on its rank
    sources: Ints  # for each, the place of the last pair before its cause, on that rank
    latest: Ints  # by call, the place of the last pair of its rank up to its return


class Walk:
    """The order of a trace's calls, under an eager limit.

    Iterating gives (call, None) for each entry, and (call, the calls that it awaited) for each
    return, in causal order. That makes an object for every call. All else works on columns.

    Attributes:
        pairs: each call or hub with each that it awaited, in the order of the waiters.
    """

    def __init__(self, trace: Trace, limit: float = EAGER_LIMIT) -> None:
        self._trace = trace
        self._limit = limit
        self._count = len(trace.calls)
        self._hubs = len(trace.collectives)
        pairs = self._of_givers().and_also(self._of_large_sends())
        if self._hubs:
            pairs = pairs.and_also(self._of_hubs())
        order = pairs.waiters.argsort(kind="stable")
        self.pairs = Causes(pairs.waiters[order], pairs.causes[order])

    def __iter__(self) -> Iterator[tuple[Call, list[Call] | None]]:
        return iter(self._steps)

    def __len__(self) -> int:
        return len(self._steps)

    def delays(self, entered: Times, ready: Times) -> Times:
        """By call, how much later its return must come, so that none is before a cause's entry.

        `entered` has the time of each call's entry, and `ready` that from which it could return. A
        call that is delayed takes all the later calls of its rank with it.
        """
        pairs, previous, sources, latest = self._schedule
        of_hubs = np.zeros(2 * self._hubs)
        leads = np.concatenate([entered, of_hubs])[pairs.causes]
        leads -= np.concatenate([ready, of_hubs])[pairs.waiters]
        delays = [0.0]
        for before, source, lead in zip(previous.data, sources.data, leads.data, strict=True):
            own = delays[before]
            other = delays[source] + lead
            delays.append(own if own > other else other)
        return np.array(delays)[latest]

    def last_awaited(self, entered: Times) -> Ints:
        """By call, the awaited call that was entered last, or NONE. Of equals, it is the first."""
        waiters, causes = self.pairs
        last = arrays.filled(self._count + 2 * self._hubs)
        of_calls = int(waiters.searchsorted(self._count))
        hubs, members = _latest_of_each(waiters[of_calls:], causes[of_calls:], entered)
        last[hubs + 1] = members
        causes = causes[:of_calls]
        causes = np.where(causes < self._count, causes, last[causes])
        calls, causes = _latest_of_each(waiters[:of_calls], causes, entered)
        last[calls] = causes
        return last[: self._count]

    # The pairs

    def _is_forced(self, op: Operation) -> bool:
        """Whether it is a part of a collective that the limit makes wait for all members."""
        is_blocking = bool(op.collective) and not op.nonblocking
        return self._limit == NO_BUFFERING and is_blocking and is_ended(op)

    def _needs_all(self, op: Operation) -> bool:
        """Whether it is a part of a collective that may wait for every member."""
        if not op.collective or op.collective.flow == "neighbours":
            return self._is_forced(op)
        return self._is_forced(op) or len(list(_givers(op))) == len(op.collective.operations)

    def _of_givers(self) -> Causes:
        """The causes of the calls that wait for only some others."""

        def givers_of(op: Operation) -> Iterable[Operation]:
            if not is_ended(op) or self._needs_all(op):
                return ()
            if op.collective and op.collective.flow == "neighbours":
                topology = self._trace.lanes[op.rank].topologies.get(op.comm)
                return [each for each in _givers(op) if topology and each.rank in topology.sources]
            return _givers(op)

        return self._in_time(*takers_and_givers(self._trace, givers_of))

    def _in_time(self, takers: Ints, givers: Ints) -> Causes:
        """The calls of these operations, except where a giver came too late to be a cause."""
        trace = self._trace
        pairs = Causes.between(trace, takers, givers)
        lateness = trace.columns.calls.start[pairs.causes] - trace.columns.calls.end[pairs.waiters]
        counts = lateness <= 0
        if len(late := arrays.rows_with(~counts)):
            table = trace.all_operations.table
            kinds = arrays.number_alike(
                table.sorts[takers[late]], table.sorts[givers[late]], lateness[late] < CLOCK_ERROR
            )
            verdicts = arrays.flags(
                _had_started(
                    table[givers.item(pair)],
                    table[takers.item(pair)],
                    trace.calls[pairs.waiters.item(pair)],
                )
                for pair in late[arrays.first_rows(kinds)]
            )
            counts[late] = verdicts[kinds]
        return Causes(pairs.waiters[counts], pairs.causes[counts])

    def _of_large_sends(self) -> Causes:
        """The receives that standard sends are taken to have waited for."""
        columns = self._trace.columns
        sends = self._trace.all_operations.where(
            lambda op: op.mode == "standard" and is_ended(op) and _exceeds(op, self._limit)
        ).rows
        pairs = Causes.between(self._trace, sends, columns.matching.partner[sends])
        if self._limit == NO_BUFFERING:
            return pairs
        in_time = columns.calls.start[pairs.causes] <= columns.calls.end[pairs.waiters]
        return Causes(pairs.waiters[in_time], pairs.causes[in_time])

    def _of_hubs(self) -> Causes:
        """The causes of the hubs, and of the calls that may wait for every member."""
        columns = self._trace.columns
        matching = columns.matching
        takers = self._trace.all_operations.where(self._needs_all)
        is_forced = takers.table.by_row(self._is_forced)[takers.rows] > 0
        collectives = matching.joins[takers.rows]
        waiters = columns.operations.finish[takers.rows]
        saw_all = is_forced | (columns.calls.end[waiters] >= self._hub_times[collectives])
        sizes = np.diff(matching.first_member)
        early, members = arrays.expand(collectives[~saw_all], sizes)
        hubs = self._count + 2 * np.arange(self._hubs, dtype=np.int32)
        return (
            self._in_time(takers.rows[~saw_all][early], matching.members[members])
            .and_also(Causes(waiters[saw_all], hubs[collectives[saw_all]] + 1))
            .and_also(Causes(hubs.repeat(sizes), columns.operations.start[matching.members]))
        )

    @cached_property
    def _hub_times(self) -> Times:
        """By collective, when its last member came."""
        columns = self._trace.columns
        starts = columns.calls.start[columns.operations.start[columns.matching.members]]
        return np.maximum.reduceat(starts, columns.matching.first_member[:-1])

    # The orders

    @cached_property
    def _steps(self) -> list[tuple[Call, list[Call] | None]]:
        calls = list(self._trace.calls)
        awaited: list[list[Call]] = [[] for _ in range(self._count + 2 * self._hubs)]
        waiters, causes = self.pairs
        # Backwards, so that the hubs come first.
        for waiter, cause in zip(waiters[::-1].tolist(), causes[::-1].tolist(), strict=True):
            awaited[waiter] += [calls[cause]] if cause < self._count else awaited[cause - 1]
        return [
            (call, awaited[call.row][::-1] if returning else None)
            for call, returning in causal_order(self._trace, lambda call: awaited[call.row])
            if call.returned or not returning
        ]

    @cached_property
    def _schedule(self) -> _Schedule:
        waiters, causes = self.pairs
        columns = self._trace.columns
        rows = self._count + 2 * self._hubs
        begins_lane = np.zeros(rows + 1, np.bool_)
        begins_lane[columns.first_calls] = True
        begins_lane[self._count :: 2] = True
        # By row, the number of its first pair, and that of its lane's first.
        firsts = arrays.offsets(np.bincount(waiters, minlength=rows))
        lane_firsts = np.maximum.accumulate(firsts * begins_lane)
        numbers = np.arange(len(waiters), dtype=np.int32)
        previous = _last_before(numbers, lane_firsts[waiters])
        sources = _last_before(firsts[causes], lane_firsts[causes])
        latest = _last_before(firsts[1 : self._count + 1], lane_firsts[: self._count])

        # On one machine, the calls returned in such an order.
        times = np.concatenate([columns.calls.end, self._hub_times.repeat(2)])
        order: Ints = times[waiters].argsort(kind="stable")
        places = _places_in(order)
        if (np.maximum(places[previous], places[sources]) >= places[:-1]).any():
            order = _repaired(order, previous, sources)
            places = _places_in(order)
        return _Schedule(
            Causes(waiters[order], causes[order]),
            places[previous[order]],
            places[sources[order]],
            places[latest],
        )


def is_ended(op: Operation) -> bool:
    """Whether an operation is among the `completes` of a call."""
    if not (op.done and op.finish):
        return False
    return op.done.how not in ("void", "skipped") and not op.finish.earlier


def _exceeds(op: Operation, limit: float) -> bool:
    """Whether it is the send of a message that was received, and has more bytes than this."""
    message = op.message
    return bool(op.kind == "send" and message and message.receive and message.nbytes > limit)


def _latest_of_each(waiters: Ints, causes: Ints, entered: Times) -> tuple[Ints, Ints]:
    """Each of these waiters once, and the first of its causes that were entered last."""
    is_first = arrays.run_starts(waiters)
    times = entered[causes]
    latest = np.maximum.reduceat(times, is_first.nonzero()[0])
    best = arrays.rows_with(times == latest[is_first.cumsum() - 1])
    best = best[arrays.run_starts(waiters[best])]
    return waiters[best], causes[best]


def _last_before(numbers: Ints, lane_firsts: Ints) -> Ints:
    """The pair before each of these, or NONE if its lane has none."""
    return np.where(numbers > lane_firsts, numbers - 1, NONE)


def _places_in(order: Ints) -> Ints:
    """The place of each pair in this order; and last, 0 for NONE."""
    places = arrays.filled(len(order) + 1, 0)
    places[order] = np.arange(1, len(order) + 1)
    return places


def _repaired(order: Ints, previous: Ints, sources: Ints) -> Ints:
    """Put each pair after those that it needs.

    In a cycle, which means that the matching is wrong, the first pair loses its entry in `sources`.
    """
    before = previous.data
    source = sources.data
    is_done = bytearray(len(order)) + b"\1"  # the last is for NONE
    held: dict[int, list[int]] = defaultdict(list)  # by the pair that they need
    repaired = []

    def offer(first: int) -> None:
        offered = [first]
        while offered:
            pair = offered.pop()
            needed = source[pair] if is_done[before[pair]] else before[pair]
            if not is_done[needed]:
                held[needed].append(pair)
            elif not is_done[pair]:
                is_done[pair] = True
                repaired.append(pair)
                offered += held.pop(pair, ())

    for pair in order.data:
        offer(pair)
    for pair in order.data:
        if not is_done[pair]:
            source[pair] = NONE
            offer(pair)
    return arrays.ints(repaired)
