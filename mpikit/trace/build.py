"""Turn the ranks' logs, whole or so far, into a trace."""

import gc
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from mpikit.trace import skew
from mpikit.trace.events import (
    SELF,
    At,
    Begin,
    Display,
    Done,
    End,
    Enter,
    Event,
    Fault,
    Leave,
    NewComm,
    Polls,
    Post,
    Swept,
    Unchecked,
)
from mpikit.trace.families import Family
from mpikit.trace.garbage import uncollected
from mpikit.trace.match import match
from mpikit.trace.model import Call, Communicator, Lane, Operation, Trace
from mpikit.trace.table import family_of

_MANY_EVENTS = 400_000


@uncollected()
def build(
    source: str, logs: Sequence[Sequence[Event]], until: float = 0.0, settled: bool = False
) -> Trace:
    """Build the trace.

    Args:
        source: the learner's text.
        logs: each rank's events. They need not have been read at the same moment.
        until: the time to which unfinished calls are known to have lasted: see `logfile.time_now`.
        settled: nothing is in flight, so a pending wildcard has taken any message that it can.
    """
    if sum(map(len, logs)) > _MANY_EVENTS:
        gc.collect()  # a trace is full of cycles, and an earlier one of this run may still be there
    trace = Trace(source, [Lane(rank) for rank in range(len(logs))])
    contexts = _Contexts(trace)
    origin = min((log[0].time for log in logs if log and type(log[0]) is Begin), default=until)
    for lane, log in zip(trace.lanes, logs, strict=True):
        _Reader(lane, contexts, origin).read(log)
        trace.calls += lane.calls
    trace.settled = settled or trace.finished
    skew.align_starts(trace)  # before matching, which prefers the message that was sent first
    match(trace)
    skew.align_messages(trace)
    _close(trace, until - origin)
    return trace


def _close(trace: Trace, until: float) -> None:
    seen = [lane.end for lane in trace.lanes]
    trace.duration = max(*seen, 0.0 if trace.finished else until)
    for lane in trace.lanes:
        if not lane.ending:
            lane.end = trace.duration
        if lane.current:
            lane.current.end = lane.end
    trace.messages.sort(key=lambda message: message.send.start.start)
    trace.collectives.sort(key=lambda c: min(op.start.start for op in c.operations.values()))


class _Contexts:
    """Gives one Communicator to what each rank knows by a number of its own."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.world = Communicator(0, "COMM_WORLD", tuple(range(trace.size)), is_predefined=True)
        self._known: dict[Hashable, Communicator] = {}
        trace.communicators.append(self.world)

    def get(
        self,
        key: Hashable,
        name: str,
        made: NewComm,
        parent: Communicator | None,
        predefined: bool = False,
    ) -> Communicator:
        if key not in self._known:
            number = len(self._known) + 1
            comm = Communicator(
                number, name, made.ranks, parent, made.remote, bool(made.window), predefined
            )
            self._known[key] = comm
            (self.trace.windows if made.window else self.trace.communicators).append(comm)
        return self._known[key]


class _Reader:
    """Fills in one lane."""

    def __init__(self, lane: Lane, contexts: _Contexts, origin: float) -> None:
        self.lane, self.contexts, self.origin = lane, contexts, origin
        self.comms = {0: contexts.world}
        self.made: Counter[Hashable] = Counter()
        self.numbered = SELF + 1

    def read(self, log: Sequence[Event]) -> None:
        handlers: dict[type, Callable[[Any], None]] = {
            Begin: self.begin,
            Enter: self.enter,
            Leave: self.leave,
            Polls: self.polls,
            At: self.at,
            NewComm: self.new_comm,
            Fault: self.lane.faults.append,
            Unchecked: self.unchecked,
            Display: lambda event: None,
            End: self.end,
            Swept: self.swept,
        }
        for event in log:
            handlers[type(event)](event)

    def comm(self, number: int) -> Communicator:
        if number == SELF and SELF not in self.comms:  # listed only if it is used
            alone = NewComm(None, (self.lane.rank,))
            self.comms[SELF] = self.contexts.get(self.lane.rank, "COMM_SELF", alone, None, True)
        return self.comms[number]

    def begin(self, event: Begin) -> None:
        self.lane.start = self.lane.end = event.time - self.origin
        self.lane.host = event.host

    def enter(self, event: Enter) -> None:
        lane, time = self.lane, event.time - self.origin
        call = Call(lane.rank, len(lane.calls), event.name, event.line, event.kind, time, time)
        call.doubt = event.doubt
        call.family = event.family or family_of(event.name)
        call.host = lane.host
        if event.waits:
            call.waits = tuple([lane.operations[i] for i in event.waits])
        if event.posts:
            call.posts = tuple([self.operation(post, call) for post in event.posts])
            if event.kind in ("all", "poll", "opaque"):
                call.waits += call.posts
        elif call.family is Family.CANCEL:
            for op in call.waits:
                op.cancelling = True
        lane.calls.append(call)
        lane.line, lane.end, lane.polling = event.line, time, False

    def operation(self, post: Post, call: Call) -> Operation:
        operations = self.lane.operations
        op = Operation(
            call.rank,
            len(operations),
            post.kind,
            self.comm(post.comm),
            post.peer,
            post.tag,
            post.data,
            post.mode,
            post.part,
            post.forced,
            call,
        )
        if post.claim is not None:
            op.claim = operations[post.claim]
        operations.append(op)
        return op

    def leave(self, event: Leave) -> None:
        lane = self.lane
        call = lane.calls[-1]
        call.end = lane.end = event.time - self.origin
        call.returned, call.error = True, event.error
        if event.done is None:
            call.completes = call.posts
            for op in call.posts:
                op.finish, op.done = call, Done(op.index, op.peer, op.tag)
        else:
            ended = [self.finish(done, call) for done in event.done]
            call.completes = tuple([op for op in ended if not (op.done and op.done.how == "void")])
        lane.polling = call.kind == "poll" and not call.completes

    def finish(self, done: Done, call: Call) -> Operation:
        op = self.lane.operations[done.operation]
        op.finish, op.done = call, done
        op.data = done.data or op.data
        return op

    def polls(self, event: Polls) -> None:
        lane = self.lane
        lane.calls[event.call].count += event.count
        # A loop may poll for several things in turn: its last call spans it, so that none overlap.
        lane.end = lane.calls[-1].end = max(lane.end, event.time - self.origin)

    def at(self, event: At) -> None:
        self.lane.line = event.line

    def new_comm(self, event: NewComm) -> None:
        lane, call = self.lane, self.lane.calls[-1]
        parent = None if event.parent is None else self.comm(event.parent)
        # Members make communicators of the same groups from the same parent in the same order.
        # The two sides of a new intercommunicator have no parent in common.
        shared = None if event.remote and not (parent and parent.remote) else parent
        kind = (shared, frozenset((event.ranks, event.remote)), bool(event.window))
        self.made[kind] += 1
        name = call.name + (f" at line {call.line}" if call.line else "")
        comm = self.contexts.get((kind, self.made[kind]), name, event, parent)
        self.comms[self.numbered] = comm
        self.numbered += 1
        if event.window:
            lane.windows[comm] = event.window
        if event.sources or event.destinations:
            lane.topologies[comm] = event

    def unchecked(self, event: Unchecked) -> None:
        self.lane.unchecked.append(event)
        self.lane.cut |= event.cut

    def end(self, event: End) -> None:
        self.lane.ending, self.lane.end = event, event.time - self.origin
        self.lane.line = event.line

    def swept(self, event: Swept) -> None:
        self.lane.empty = {self.comms[number] for number in event.empty if number in self.comms}
