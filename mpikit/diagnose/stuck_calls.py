"""Prove that ranks can never return from their calls.

Deadlock is never guessed from silence, for a rank may compute for minutes. Start from the blocked
ranks, and remove any that could return, given the operations posted so far and anything that a free
rank might still do. Doubt means "could return". What remains is deadlocked, even if the logs were
read at different moments: the first of those calls to return would have needed another to go first.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from mpikit.trace.events import ANY, NOBODY
from mpikit.trace.match import takes, undecided, wanted
from mpikit.trace.model import Call, Message, Operation, Trace


@dataclass(frozen=True)
class Need:
    """An operation cannot complete until these ranks, or one of them, act."""

    op: Operation
    ranks: tuple[int, ...]
    everyone: bool = True

    def met_by(self, free: set[int]) -> bool:
        return free.issuperset(self.ranks) if self.everyone else not free.isdisjoint(self.ranks)


Knot = dict[Call, list[Need]]  # the calls that can never return, and what each lacks


class Moment:
    """The operations posted at one moment, real or replayed, and what each still needs."""

    def __init__(
        self,
        posted: Callable[[Operation], bool],
        source: Callable[[Operation], int],
        open_sends: Iterable[Operation],
        open_receives: Iterable[Operation],
        locks: Iterable[Operation] = (),
    ) -> None:
        """Open sends and receives may yet match each other, whatever the trace says."""
        self._posted, self._source, self._locks = posted, source, list(locks)
        self._sends: dict[tuple[int, int], set[tuple[int, int]]] = defaultdict(set)
        for op in open_sends:
            self._sends[op.comm.id, op.peer].update(_envelopes(op))
        self._receives: dict[tuple[int, int], set[tuple[int, int]]] = defaultdict(set)
        for op in open_receives:
            self._receives[op.comm.id, op.rank].add((source(op), op.tag))

    def need(self, op: Operation, call: Call) -> Need | None:
        if op.collective:
            come = op.collective.operations
            absent = [r for r in op.collective.ranks if r not in come or not self._posted(come[r])]
            return Need(op, tuple(absent)) if absent else None
        if op.kind == "lock":
            holders = tuple(held.rank for held in self._locks if _excludes(held, op))
            return Need(op, holders) if holders else None
        if op.kind in ("put", "get") or op.peer == NOBODY or op.cancelling or op.claim:
            return None
        if op.kind == "send":
            return None if self._could_leave(op, call) else Need(op, (op.peer,))
        if op.message and self._posted(op.message.send):
            return None
        source = self._source(op)
        if (source, op.tag) in self._sends[op.comm.id, op.rank]:
            return None
        return Need(op, op.comm.peers(op.rank), False) if source == ANY else Need(op, (source,))

    def _could_leave(self, op: Operation, call: Call) -> bool:
        if not op.message or not waits_for_receive(op, call):
            return True
        if op.message.receive and self._posted(op.message.receive):
            return True
        return not self._receives[op.comm.id, op.peer].isdisjoint(_envelopes(op))

    def knot(self, blocked: Iterable[Call], free: Iterable[int]) -> Knot:
        needs, free = {call: self._needs(call) for call in blocked}, set(free)
        while loose := [call for call in needs if _could_return(call, needs[call], free)]:
            for call in loose:
                del needs[call]
                free.add(call.rank)
        return {
            call: [need for need in lacks if need and not need.met_by(free)]
            for call, lacks in needs.items()
        }

    def _needs(self, call: Call) -> list[Need | None]:
        return [self.need(op, call) for op in call.waits]


def waits_for_receive(send: Operation, call: Call) -> bool:
    """Whether MPI may hold this call until the send's receive has started."""
    return send.mode != "signal" and (send.mode != "buffered" or call.kind == "drain")


def _excludes(held: Operation, lock: Operation) -> bool:
    same_target = held.comm is lock.comm and held.peer == lock.peer
    return same_target and held.rank != lock.rank and "exclusive" in (held.mode, lock.mode)


def _envelopes(send: Operation) -> list[tuple[int, int]]:
    """The four ways in which a receive can ask for this message."""
    return [(source, tag) for source in (send.rank, ANY) for tag in (send.tag, ANY)]


def _could_return(call: Call, needs: list[Need | None], free: set[int]) -> bool:
    if call.doubt or not call.blocking or not needs:
        return True
    met = (need is None or need.met_by(free) for need in needs)
    return any(met) if call.kind == "any" else all(met)


def deadlocked(trace: Trace) -> Knot:
    """The calls that can never return, unless MPI buffers a send or ends a collective early.

    A rank that raised or aborted counts as free: those who wait for it are only its echo.
    """
    if trace.blind:
        return {}
    blocked = [lane.current for lane in trace.lanes if lane.state == "blocked" and not lane.cut]
    calls = [call for call in blocked if call]
    if not calls:
        return {}
    fixed = {call.rank for call in calls}
    fixed |= {lane.rank for lane in trace.lanes if lane.state == "finished" and not lane.cut}
    receives = [op for op in trace.operations("receive", "probe") if _open(op)]
    waiting = {(op.comm.id, op.rank) for op in receives}
    sends = [
        message.send
        for message in trace.messages
        if (message.comm.id, message.dest) in waiting and not _spoken_for(message, trace.settled)
    ]
    locks = _held_locks(trace, calls) if trace.settled else ()
    moment = Moment(lambda op: True, wanted, sends, filter(takes, receives), locks)
    return moment.knot(calls, set(range(trace.size)) - fixed)


def _held_locks(trace: Trace, calls: list[Call]) -> list[Operation]:
    """Logs do not say who got a lock first, so this holds only once nothing moves."""
    in_use = {op for call in calls for op in call.waits}  # in Lock, Flush or Unlock
    return [op for op in trace.operations("lock") if not op.finish and op not in in_use]


def _open(op: Operation) -> bool:
    return op.message is None and undecided(op)


def _spoken_for(message: Message, settled: bool) -> bool:
    """Whether no undecided wildcard can have taken it instead."""
    taker = message.receive or next(filter(takes, message.probes), None)
    if taker is None:
        return False
    return message.certain or (settled and (taker.completed or undecided(taker)))
