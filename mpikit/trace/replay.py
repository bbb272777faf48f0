"""Go through a trace's calls in an order in which each returns after its causes were entered."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from mpikit.trace import arrays
from mpikit.trace.arrays import NONE, Ints
from mpikit.trace.model import Call, Operation, Trace

_PARTNER = -1  # in place of a member's place in a collective

GiversOf = Callable[[Operation], Iterable[Operation]]


class Causes(NamedTuple):
    """Pairs of rows of calls: the waiter cannot return before its cause has been entered."""

    waiters: Ints
    causes: Ints

    @classmethod
    def listed(cls, pairs: Iterable[tuple[Call, Call]]) -> "Causes":
        """These pairs of a waiter and a cause."""
        rows = arrays.ints(call.row for pair in pairs for call in pair)
        return cls(rows[::2], rows[1::2])

    @classmethod
    def between(cls, trace: Trace, takers: Ints, givers: Ints) -> "Causes":
        """The call that ends each of these operations waits for the one that starts its giver."""
        operations = trace.columns.operations
        return cls(operations.finish[takers], operations.start[givers])

    def and_also(self, others: "Causes") -> "Causes":
        """These pairs and those."""
        if not len(others.waiters):
            return self
        return Causes(*map(np.concatenate, zip(self, others, strict=True)))

    def in_order(self) -> "Causes":
        """The pairs in the order of their waiters, as they mostly are already."""
        if (self.waiters[1:] >= self.waiters[:-1]).all():
            return self
        order = self.waiters.argsort(kind="stable")
        return Causes(self.waiters[order], self.causes[order])


def takers_and_givers(trace: Trace, givers_of: GiversOf) -> tuple[Ints, Ints]:
    """The rows of each operation that has ended, and of each of its givers.

    `givers_of` names other operations of the same message or collective. It sees one of each sort.
    """
    table = trace.all_operations.table
    matching = trace.columns.matching
    roles = [_roles(table[row], givers_of) for row in table.samples]
    takers, items = arrays.expand(table.sorts, arrays.ints(map(len, roles)))
    places = arrays.narrowed(arrays.ints(role for each in roles for role in each))[items]
    del items
    givers = matching.partner[takers]
    is_member = places != _PARTNER
    first_members = matching.first_member[matching.joins[takers[is_member]]]
    givers[is_member] = matching.members[first_members + places[is_member]]
    return takers, givers


def _roles(op: Operation, givers_of: GiversOf) -> list[int]:
    givers = [giver for giver in givers_of(op) if giver is not op] if op.finish else []
    if not op.collective:
        return [_PARTNER] * len(givers)
    places = {rank: place for place, rank in enumerate(op.collective.operations)}
    return [places[giver.rank] for giver in givers]


class Replay:
    """Takes every rank through its calls, and holds one that has a cause which is not entered.

    Attributes:
        pairs: the causes, in the order of their waiters.
        ranks: that of each cause.
        first_pairs: by rank, where its pairs begin; and last, where they all end.
        entered: by rank, the row of the last call that it has entered.
        held: the ranks whose last entered call cannot return yet.
    """

    def __init__(self, trace: Trace, causes: Causes) -> None:
        first_calls = trace.columns.first_calls
        self.pairs = causes.in_order()
        self.ranks = trace.columns.ranks[self.pairs.causes]
        self.first_pairs: list[int] = self.pairs.waiters.searchsorted(
            arrays.ints(first_calls)
        ).tolist()
        self.entered = [first + NONE for first in first_calls[:-1]]
        self.held: set[int] = set()
        self._trace = trace
        self._next_pairs = self.first_pairs[:-1]
        self._held_by: dict[int, list[int]] = defaultdict(list)  # by the rank that holds them up
        self._ready = list(reversed(range(trace.size)))  # the ranks that may be able to go on

    def run(self) -> Iterator[tuple[int, range]]:
        """Yield a rank and the pairs that it has just passed, until each has ended or is held."""
        waiters = self.pairs.waiters.data
        causes = self.pairs.causes.data
        ranks = self.ranks.data
        entered = self.entered
        first_calls = self._trace.columns.first_calls
        while self._ready:
            rank = self._ready.pop()
            before = entered[rank]
            first = self._next_pairs[rank]
            stop = self.first_pairs[rank + 1]
            for pair in range(first, stop):
                entered[rank] = waiters[pair]
                if entered[ranks[pair]] < causes[pair]:
                    self.held.add(rank)
                    self._held_by[ranks[pair]].append(rank)
                    stop = pair
                    break
            else:
                self.held.discard(rank)
                entered[rank] = first_calls[rank + 1] - 1
            self._next_pairs[rank] = stop
            yield rank, range(first, stop)
            if entered[rank] != before:
                self._ready += self._held_by.pop(rank, ())

    def run_to_the_end(self) -> Iterator[tuple[int, range]]:
        """As `run`, but in a cycle the call that returned first goes on without its cause.

        A cycle means that the matching is wrong, as it may be where the logs miss calls.
        """
        yield from self.run()
        ends = self._trace.columns.calls.end
        while self.held:
            rank = min(self.held, key=lambda rank: ends[self.entered[rank]])
            pair = self._next_pairs[rank]
            self._held_by[self.ranks.item(pair)].remove(rank)
            self._next_pairs[rank] += 1
            self._ready.append(rank)
            yield rank, range(pair, pair + 1)
            yield from self.run()

    def held_calls(self) -> list[Call]:
        """The calls that cannot return yet."""
        return [self._trace.calls[self.entered[rank]] for rank in sorted(self.held)]
