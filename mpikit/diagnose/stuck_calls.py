"""Prove that ranks can never return from their calls.

Deadlock is never guessed from silence, for a rank may compute for minutes. Start from the blocked
ranks, and remove any that could return, given the operations posted so far and anything that a free
rank might still do. Doubt means "could return". What remains is deadlocked, even if the logs were
read at different moments: the first of those calls to return would have needed another to go first.

A loop that the rank has proved to end only when a poll succeeds counts as one blocked call.

`deadlocked` applies this proof to a run as it is. `deadlocked_without_buffering` applies it to a
replay of a finished run.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mpikit.trace.arrays import NONE, look_up
from mpikit.trace.events import ANY, NOBODY
from mpikit.trace.families import Family
from mpikit.trace.match import is_undecided, requested_source, takes_message
from mpikit.trace.model import Call, Message, Operation, Trace
from mpikit.trace.replay import Causes, Replay, takers_and_givers


@dataclass(frozen=True)
class Need:
    """An operation cannot complete until these ranks act."""

    op: Operation
    ranks: tuple[int, ...]
    everyone: bool = True  # otherwise any one of them will do

    def could_be_met(self, free: set[int]) -> bool:
        """Whether these ranks, which may yet do anything, could meet it."""
        return free.issuperset(self.ranks) if self.everyone else not free.isdisjoint(self.ranks)


DeadlockedCalls = dict[Call, list[Need]]  # the calls that can never return, and what each lacks

# For the call at which each waiting rank is shown, the calls of which one must succeed. That is
# the call itself, or all the polls of a loop.
_Waiting = Mapping[Call, Sequence[Call]]

# By (communicator, receiving rank): a set of (source, tag).
_Envelopes = defaultdict[tuple[int, int], set[tuple[int, int]]]


class Moment:
    """The operations that are posted at one moment, real or replayed, and what each still needs."""

    def __init__(
        self,
        open_sends: Iterable[Operation] = (),
        open_receives: Iterable[Operation] = (),
        held_locks: Iterable[Operation] = (),
        is_posted: Callable[[Operation], bool] = lambda op: True,
        source_of: Callable[[Operation], int] = requested_source,
    ) -> None:
        """Describe the moment. By default it is the end of the trace.

        Args:
            open_sends: sends that may yet match any receive that fits, whatever the trace says.
            open_receives: receives that may yet match any send that fits.
            held_locks: the locks that ranks hold on windows.
            is_posted: whether an operation has been started by then.
            source_of: the source that a receive or probe asks for.
        """
        self._held_locks = list(held_locks)
        self._is_posted = is_posted
        self._source_of = source_of
        self._offered: _Envelopes = defaultdict(set)
        for op in open_sends:
            self._offered[op.comm.id, op.peer].update(_ways_to_ask_for(op))
        self._asked_for: _Envelopes = defaultdict(set)
        for op in open_receives:
            self._asked_for[op.comm.id, op.rank].add((source_of(op), op.tag))

    def deadlocked(self, blocked: _Waiting, free_ranks: Iterable[int]) -> DeadlockedCalls:
        """Those of the blocked calls that can never return, whatever the free ranks do."""
        needs = {
            call: [self.need(op, call) for op in call.waits]
            for ways_out in blocked.values()
            for call in ways_out
        }
        free = set(free_ranks)
        stuck = dict(blocked)
        while returning := [
            call
            for call, ways_out in stuck.items()
            if any(_could_return(each, needs[each], free) for each in ways_out)
        ]:
            for call in returning:
                del stuck[call]
                free.add(call.rank)
        return {
            call: [
                need
                for each in ways_out
                for need in needs[each]
                if need and not need.could_be_met(free)
            ]
            for call, ways_out in stuck.items()
        }

    def need(self, op: Operation, call: Call) -> Need | None:
        """What an operation, for which this call waits, lacks; None if it could complete."""
        if op.collective:
            parts = op.collective.operations
            absent = tuple(
                rank
                for rank in op.collective.ranks
                if rank not in parts or not self._is_posted(parts[rank])
            )
            return Need(op, absent) if absent else None
        if op.kind == "lock":
            holders = tuple(held.rank for held in self._held_locks if _excludes(held, op))
            return Need(op, holders) if holders else None
        if op.kind in ("put", "get") or op.peer == NOBODY or op.cancelling or op.claim:
            return None
        return self._need_of_send(op, call) if op.kind == "send" else self._need_of_receive(op)

    def _need_of_send(self, op: Operation, call: Call) -> Need | None:
        if not op.message or not _may_wait_for_receive(op, call):
            return None
        if op.message.receive and self._is_posted(op.message.receive):
            return None
        if self._asked_for[op.comm.id, op.peer].intersection(_ways_to_ask_for(op)):
            return None
        return Need(op, (op.peer,))

    def _need_of_receive(self, op: Operation) -> Need | None:
        if op.message and self._is_posted(op.message.send):
            return None
        source = self._source_of(op)
        if (source, op.tag) in self._offered[op.comm.id, op.rank]:
            return None
        if source == ANY:
            return Need(op, op.comm.peers(op.rank), everyone=False)
        return Need(op, (source,))


def _could_return(call: Call, needs: list[Need | None], free: set[int]) -> bool:
    # The proof for a loop has allowed for threads.
    if not needs or (call.kind != "poll" and (call.doubt or not call.blocking)):
        return True
    could_complete = (need is None or need.could_be_met(free) for need in needs)
    return any(could_complete) if one_is_enough(call) else all(could_complete)


def one_is_enough(call: Call) -> bool:
    """Whether the call waits or polls for any one of its operations, and not for all."""
    return call.kind == "any" or call.family in (Family.COMPLETE_ANY, Family.COMPLETE_SOME)


def _may_wait_for_receive(send: Operation, call: Call) -> bool:
    """Whether MPI may hold this call until the send's receive has started."""
    return send.mode != "signal" and (send.mode != "buffered" or call.kind == "drain")


def _excludes(held: Operation, lock: Operation) -> bool:
    """Whether a lock that is held keeps another from being granted."""
    same_target = held.comm is lock.comm and held.peer == lock.peer
    return same_target and held.rank != lock.rank and "exclusive" in (held.mode, lock.mode)


def _ways_to_ask_for(send: Operation) -> list[tuple[int, int]]:
    """The four (source, tag) with which a receive can ask for this message."""
    return [(source, tag) for source in (send.rank, ANY) for tag in (send.tag, ANY)]


def deadlocked(trace: Trace) -> DeadlockedCalls:
    """The calls that can never return, unless MPI buffers a send or ends a collective early.

    A rank that raised or aborted counts as free: its own finding explains why others wait for it.
    """
    loops = [lane.endless_loop.polls for lane in trace.lanes if lane.endless_loop]
    return deadlocked_with(trace, loops)


def deadlocked_with(trace: Trace, loops: Iterable[Sequence[Call]]) -> DeadlockedCalls:
    """As `deadlocked`, if no rank leaves one of these loops of polls until a poll succeeds."""
    calls = [lane.calls[-1] for lane in trace.lanes if lane.state == "blocked" and not lane.cut]
    blocked: dict[Call, Sequence[Call]] = {call: (call,) for call in calls}
    blocked |= {polls[0]: polls for polls in loops}
    if trace.blind or not blocked:
        return {}
    free = {lane.rank for lane in trace.lanes if not lane.made_last_call}
    free -= {call.rank for call in blocked}
    unmatched = trace.operations("receive", "probe").where(
        lambda op: not op.message and is_undecided(op)
    )
    probes = [op for polls in blocked.values() for call in polls for op in call.posts]
    mailboxes = {(op.comm.id, op.rank) for op in unmatched}
    mailboxes |= {(op.comm.id, op.rank) for op in probes if op.kind == "probe"}
    open_sends = [
        message.send
        for message in trace.messages.where(lambda each: not _is_surely_taken(each, trace.settled))
        if (message.comm.id, message.dest) in mailboxes
    ]
    # Logs do not say who got a lock first, so locks count only once nothing moves.
    held_locks = _held_locks(trace, calls) if trace.settled else []
    moment = Moment(open_sends, filter(takes_message, unmatched), held_locks)
    return moment.deadlocked(blocked, free)


def _held_locks(trace: Trace, blocked: list[Call]) -> list[Operation]:
    """The locks that were not given back, except those that may not have been granted yet."""
    awaited = {op for call in blocked for op in call.waits}  # in Lock, Flush or Unlock
    return [
        op for op in trace.operations("lock").where(lambda op: not op.finish) if op not in awaited
    ]


def _is_surely_taken(message: Message, settled: bool) -> bool:
    """Whether a message has a receive, and no undecided wildcard can have taken it instead."""
    taker = message.receive or next(filter(takes_message, message.probes), None)
    if taker is None:
        return False
    return message.certain or (settled and (taker.completed or is_undecided(taker)))


def deadlocked_without_buffering(trace: Trace) -> DeadlockedCalls:
    """The calls of a finished run that would never return if every send and collective waited."""
    replay = Replay(trace, _causes_without_buffering(trace))
    for _ in replay.run():
        pass
    if not replay.held:
        return {}

    columns = trace.columns.operations
    entered = np.array(replay.entered)[trace.columns.ranks_of(columns.start)]
    is_posted = columns.start <= entered
    is_open = is_posted & ~look_up(is_posted, trace.columns.matching.partner, False)
    is_over = (columns.finish != NONE) & (columns.finish < entered)
    operations = trace.all_operations
    moment = Moment(
        operations.only(is_open).where(
            lambda op: op.message and op.kind == "send" and op.mode != "signal"
        ),
        operations.only(is_open & ~is_over).where(lambda op: op.kind == "receive"),
        is_posted=lambda op: bool(is_posted[op.row]),
        # A wildcard stays one: with nothing buffered, a correct program may match another sender.
        source_of=lambda op: op.peer,
    )
    # A poll that succeeded would have failed, and its rank may then have done anything.
    held = replay.held_calls()
    polling = {call.rank for call in held if call.kind == "poll"}
    return moment.deadlocked({call: (call,) for call in held if call.kind != "poll"}, polling)


def _causes_without_buffering(trace: Trace) -> Causes:
    """The calls that must be entered before others return, if sends and collectives wait."""
    pairs = takers_and_givers(trace, lambda op: _awaited(op, op.finish) if op.finish else ())
    drains = trace.calls.where(lambda call: call.kind == "drain")
    for_drains = (
        (call, other.start) for call in drains for op in call.waits for other in _awaited(op, call)
    )
    causes = Causes.between(trace, *pairs).and_also(Causes.listed(for_drains))
    return causes.and_also(_waits_for_leaders(trace))


def _follows_a_leader(op: Operation) -> bool:
    """Whether it is in a collective that all its members block in, and is not the first of them.

    That first one waits for all, and the others until it has gone on: p pairs in place of p * p.
    """
    members = list(op.collective.operations.values()) if op.collective else []
    all_block = all(each.completed and each.start.completes == (each,) for each in members)
    return all_block and op in members[1:]


def _waits_for_leaders(trace: Trace) -> Causes:
    """The causes of the operations that follow a leader: its next call, or else every member."""
    columns = trace.columns
    followers = trace.all_operations.where(_follows_a_leader)
    matching = columns.matching
    leaders = matching.members[matching.first_member[matching.joins[followers.rows]]]
    next_calls = columns.operations.start[leaders] + 1
    is_last = np.isin(next_calls, columns.first_calls)
    at_the_end = (
        (op.start, member.start)
        for op in followers.only(is_last)
        if op.collective
        for member in op.collective.operations.values()
    )
    waiters = columns.operations.start[followers.rows]
    return Causes(waiters[~is_last], next_calls[~is_last]).and_also(Causes.listed(at_the_end))


def _awaited(op: Operation, call: Call) -> Iterable[Operation]:
    """The operations that must start before this call is done with `op`, if nothing is buffered."""
    if op.done and op.done.how != "done":
        return ()
    if op.collective:
        return () if _follows_a_leader(op) else op.collective.operations.values()
    if op.message and op.kind != "send":
        return (op.message.send,)
    if op.message and op.message.receive and _may_wait_for_receive(op, call):
        return (op.message.receive,)
    return ()
