"""Turn the ranks' logs, whole or so far, into a trace."""

import gc
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from mpikit.trace import skew
from mpikit.trace.events import (
    SELF,
    WORLD,
    At,
    Attached,
    Begin,
    Display,
    Done,
    EarlierCall,
    End,
    EndlessLoop,
    Enter,
    Event,
    Fault,
    HarmlessThreads,
    Leave,
    Misuse,
    NewComm,
    Noted,
    Persistent,
    Polls,
    Post,
    Recording,
    Result,
    Resume,
    Site,
    Steered,
    Swept,
    Touch,
    Unchecked,
    Variables,
)
from mpikit.trace.families import Family
from mpikit.trace.garbage import collector_paused
from mpikit.trace.match import match
from mpikit.trace.model import (
    Call,
    Communicator,
    Lane,
    LocalAccess,
    Operation,
    PersistentRequest,
    PollingLoop,
    RankNumbers,
    Trace,
)
from mpikit.trace.numbering import Numbering
from mpikit.trace.places import frames_of
from mpikit.trace.table import family_of
from mpikit.trace.variables import Change, Snapshot, Value

_MANY_EVENTS = 400_000
_SLOWEST_POLL = 1e-4  # seconds; where a log does not say, the rest of a loop's time is work


@collector_paused()
def build(
    source: str, logs: Sequence[Sequence[Event]], until: float = 0.0, settled: bool = False
) -> Trace:
    """Read each log into a lane, put the lanes on one clock, and match their operations.

    Args:
        source: the learner's text.
        logs: each rank's events. They need not have been read at the same moment.
        until: the time to which unfinished calls are known to have lasted: see `logfile.time_now`.
        settled: nothing is in flight, so a pending wildcard has taken any message that it can.
    """
    if sum(map(len, logs)) > _MANY_EVENTS:
        gc.collect()  # a trace is full of cycles, and an earlier one of this run may still be there
    trace = Trace(source, [Lane(rank) for rank in range(len(logs))])
    world = Communicator(WORLD, "COMM_WORLD", tuple(range(trace.size)))
    known: dict[Hashable, Communicator] = {"world": world}
    first_events = [log[0] for log in logs if log]
    origin = min((event.time for event in first_events if type(event) is Begin), default=until)
    for lane, log in zip(trace.lanes, logs, strict=True):
        _LaneBuilder(trace, lane, known, origin).read(log)
        trace.calls += lane.calls
    comms = _in_use(trace, known) if trace.continues else known.values()
    trace.communicators = [comm for comm in comms if not (comm.is_window or comm.is_file)]
    trace.windows = [comm for comm in comms if comm.is_window]
    trace.open_files = [comm for comm in comms if comm.is_file]
    trace.settled = settled or trace.finished
    skew.align_starts(trace)  # before matching, which prefers the message that was sent first
    match(trace)
    skew.align_messages(trace)
    _extend_unfinished(trace, until - origin)
    trace.messages.sort(key=lambda message: message.send.start.start)
    trace.collectives.sort(key=lambda each: min(op.start.start for op in each.operations.values()))
    return trace


def trace_of(recording: Recording) -> Trace:
    """Build the trace of a run that is over."""
    return build(recording.source, recording.logs, recording.until, recording.settled)


def _in_use(trace: Trace, known: dict[Hashable, Communicator]) -> list[Communicator]:
    """The communicators that a %%px cell made or used, and those that they were made from."""
    unused = {comm for comm in known.values() if comm.is_earlier}
    unused -= {op.comm for lane in trace.lanes for op in lane.operations}
    for comm in reversed(known.values()):
        if comm not in unused:
            unused.discard(comm.parent)
    return [comm for comm in known.values() if comm not in unused]


def _extend_unfinished(trace: Trace, until: float) -> None:
    """Set the trace's duration, and have the lanes and calls that never ended last so long."""
    last_event = max((lane.end for lane in trace.lanes), default=0.0)
    trace.duration = max(last_event, 0.0 if trace.finished else until)
    for lane in trace.lanes:
        if not lane.ending:
            lane.end = trace.duration
        if lane.current:
            lane.current.end = lane.end


class _LaneBuilder:
    """Fills in one lane from its rank's log, with a method for each class of event.

    Each member logs a communicator under a number of its own. So all builders share `known`, in
    which the first member to make one leaves it for the others: see `_key`.
    """

    def __init__(
        self, trace: Trace, lane: Lane, known: dict[Hashable, Communicator], origin: float
    ) -> None:
        self._trace = trace
        self._lane = lane
        self._known = known
        self._origin = origin  # the time in the logs that becomes 0
        self._comms = {WORLD: known["world"]}  # by this rank's own numbers
        self._next_comm = SELF + 1
        self._made_alike: Counter[Hashable] = Counter()
        self._persistent: dict[int, PersistentRequest] = {}  # by `Persistent.made_by`
        self._calls_at_loop = 0  # how many the lane had at its latest `EndlessLoop`
        self._lacks_waits: set[Call] = set()  # some of their requests are unknown
        # By this rank's own numbers. In a %%px cell, those of earlier cells may be missing.
        self._calls: list[Call] | Numbering[Call] = lane.calls
        self._operations: list[Operation] | Numbering[Operation] = lane.operations

    def read(self, log: Sequence[Event]) -> None:
        """Apply every event to the lane."""
        handlers: dict[type, Callable[[Any], None]] = {
            Begin: self._begin,
            Resume: self._resume,
            Enter: self._enter,
            Leave: self._leave,
            Result: self._result,
            Polls: self._polls,
            EndlessLoop: self._endless_loop,
            HarmlessThreads: self._harmless_threads,
            Steered: lambda event: self._lane.steered.append(self._lane.calls[-1]),
            At: self._at,
            Site: self._site,
            Variables: self._variables,
            NewComm: self._new_comm,
            Attached: self._attached,
            Touch: self._touch,
            Fault: self._fault,
            Misuse: self._misuse,
            Unchecked: self._unchecked,
            Display: lambda event: None,  # `Run.displays` reads these from the log
            End: self._end,
            Swept: self._swept,
        }
        for event in log:
            handlers[type(event)](event)
        if self._lane.ending or self._lane.cut or len(self._lane.calls) > self._calls_at_loop:
            self._lane.endless_loop = None
        if numbers := self._lane.numbers:
            numbers.comms.update({comm: number for number, comm in self._comms.items()})

    def _comm(self, number: int) -> Communicator:
        if number == SELF and SELF not in self._comms:  # the trace lists it only if it is used
            rank = self._lane.rank
            comm = Communicator(len(self._known), "COMM_SELF", (rank,), is_self=True)
            self._comms[SELF] = self._known["self", rank] = comm
        return self._comms[number]

    def _begin(self, event: Begin) -> None:
        self._lane.start = self._lane.end = event.time - self._origin
        self._lane.host = event.host
        self._lane.raw = event.raw
        self._lane.proc_null = event.proc_null

    def _resume(self, event: Resume) -> None:
        lane = self._lane
        for comm in event.comms:
            made = comm.made
            key = ("earlier", frozenset((made.ranks, made.remote)), comm.serial)
            parent = None if made.parent is None else self._comms.get(made.parent)
            self._add_comm(comm.number, key, comm.name, made, parent, is_earlier=True)
        self._next_comm = event.next_comm
        calls = [call.number for call in event.earlier]
        operations = [op.number for call in event.earlier for op in call.operations]
        self._calls = Numbering(lane.calls, calls, event.calls)
        self._operations = Numbering(lane.operations, operations, event.operations)
        lane.numbers = RankNumbers(self._calls, self._operations, {})
        for call in event.earlier:
            self._earlier_call(call)

    def _earlier_call(self, earlier: EarlierCall) -> None:
        lane = self._lane
        call = Call(lane.rank, len(lane.calls), earlier.name, 0, earlier.kind, lane.end, lane.end)
        call.returned = True
        call.earlier = True
        call.family = earlier.family
        call.frames = earlier.frames
        call.host = lane.host
        for each in earlier.operations:
            op = self._start_operation(each.post, call)
            op.cancelling = each.cancelling
            if each.done:
                op.finish = call
                op.done = each.done
            call.posts += (op,)
        lane.calls.append(call)

    def _enter(self, event: Enter) -> None:
        lane = self._lane
        time = event.time - self._origin
        call = Call(lane.rank, len(lane.calls), event.name, event.line, event.kind, time, time)
        call.doubt = event.doubt
        call.family = event.family or family_of(event.name)
        call.host = lane.host
        if event.waits:
            call.waits = tuple([op for number in event.waits if (op := self._operations[number])])
            if event.kind == "any" and len(call.waits) < len(event.waits):
                call.doubt = True
                self._lacks_waits.add(call)
        if event.posts:
            call.posts = tuple([self._start_operation(post, call) for post in event.posts])
            if event.kind in ("all", "poll", "opaque"):
                call.waits += call.posts
        elif call.family is Family.CANCEL:
            for op in call.waits:
                op.cancelling = True
        if event.site:
            call.frames = lane.sites.get(event.site, ())
        lane.calls.append(call)
        for request in event.persistent:
            self._use_persistent(request, call)
        if event.noted:
            self._noted(event.noted, call, 2 * call.index)
        lane.line = event.line
        lane.frames = call.frames
        lane.end = time

    def _noted(self, noted: Noted, call: Call, moment: int) -> None:
        if noted.is_over:
            self._lane.changes_until = moment
        if noted.changes:
            values = {name: Value(*each) if each else None for name, each in noted.changes.items()}
            self._lane.changes.append(Change(moment, values))
        for op, preview in zip(call.posts, noted.previews, strict=False):
            op.preview = preview

    def _result(self, event: Result) -> None:
        call = self._lane.calls[-1]
        previews = (event.preview,) if event.preview else ()
        self._noted(Noted(event.assigned, previews), call, 2 * call.index + 1)

    def _use_persistent(self, logged: Persistent, call: Call) -> None:
        """Note that the call makes or starts this request, or waits for it in vain."""
        request = self._persistent.get(logged.made_by)
        if request is None:
            request = PersistentRequest(self._calls[logged.made_by])
            self._persistent[logged.made_by] = request
            self._lane.persistent.append(request)
        if call.family is Family.START:
            request.starts.append(call)
        elif call is not request.made:
            request.idle_waits.append(call)
        if not request.planned:
            # An earlier %%px cell may have freed the communicator.
            posts = [post for post in logged.posts if post.comm in self._comms or post.comm == SELF]
            request.planned = tuple(self._operation(post, call) for post in posts)

    def _start_operation(self, post: Post, call: Call) -> Operation:
        op = self._operation(post, call)
        self._lane.operations.append(op)
        return op

    def _operation(self, post: Post, call: Call) -> Operation:
        op = Operation(
            call.rank,
            len(self._lane.operations),
            post.kind,
            self._comm(post.comm),
            post.peer,
            post.tag,
            post.data,
            post.mode,
            post.part,
            post.forced,
            call,
        )
        if post.claim is not None:
            op.claim = self._operations[post.claim]
        if op.comm.is_window:
            op.access = post.access
            op.promises = post.promises
        elif post.file:
            op.file = post.file
        return op

    def _leave(self, event: Leave) -> None:
        lane = self._lane
        call = lane.calls[-1]
        call.end = lane.end = event.time - self._origin
        call.returned = True
        call.error = event.error
        if event.noted:
            self._noted(event.noted, call, 2 * call.index + 1)
        if event.done is None:  # all that it posted, just as it asked
            call.completes = call.posts
            for op in call.posts:
                op.finish = call
                op.done = Done(op.index, op.peer, op.tag)
        else:
            call.completes = self._finish_operations(event.done, call)

    def _finish_operations(self, outcomes: tuple[Done, ...], call: Call) -> tuple[Operation, ...]:
        """Note how these operations ended. Returns them, except those that failed to start."""
        ended = []
        for done in outcomes:
            op = self._operations[done.operation]
            if op is None:
                continue
            op.finish = call
            op.done = done
            op.data = done.data or op.data
            if done.how != "void":
                ended.append(op)
        return tuple(ended)

    def _polls(self, event: Polls) -> None:
        lane = self._lane
        if poll := self._calls[event.call]:
            poll.count += event.count
        # A loop may poll for several things in turn: its last call spans it, so that none overlap.
        end = max(lane.end, event.time - self._origin)
        estimate = max(0.0, end - lane.end - event.count * _SLOWEST_POLL)
        lane.calls[-1].between += estimate if event.between is None else event.between
        lane.end = lane.calls[-1].end = end

    def _endless_loop(self, event: EndlessLoop) -> None:
        polls = tuple(call for number in event.polls if (call := self._calls[number]))
        self._lane.endless_loop = PollingLoop(polls, event.line)
        self._calls_at_loop = len(self._lane.calls)

    def _harmless_threads(self, event: HarmlessThreads) -> None:
        with suppress(IndexError):  # another thread wrote this, perhaps before the call's `Enter`
            call = self._calls[event.call]
            if call and call not in self._lacks_waits:
                call.doubt = False

    def _at(self, event: At | End) -> None:
        self._lane.line = event.line
        self._lane.frames = self._lane.sites.get(event.site, ())

    def _site(self, event: Site) -> None:
        trace = self._trace
        trace.main = event.main
        for name, text in event.texts.items():
            trace.files.setdefault(name, text)
        self._lane.sites[event.site] = frames_of(event.way, trace.source, trace.files)
        self._at(event)

    def _variables(self, event: Variables) -> None:
        lane = self._lane
        frames = lane.sites.get(event.site, ())
        line = event.line if frames or not event.site else 0
        snapshot = Snapshot(event.values, len(lane.calls), line, frames, event.function)
        is_outdated = event.occasion == "in call" and not (
            lane.current and lane.current.index == event.call
        )
        is_in_program = bool(event.values or line) or event.occasion == "ended"
        if event.occasion == "breakpoint":
            lane.breakpoints.append(snapshot)
        elif is_in_program and not is_outdated and not lane.ending:
            lane.variables = snapshot
            if event.occasion == "stopped" and (line or frames):
                self._at(event)

    def _new_comm(self, event: NewComm) -> None:
        lane = self._lane
        parent = None if event.parent is None else self._comm(event.parent)
        call = lane.calls[-1]
        name = f"{call.name} at {call.place}" if call.place else call.name
        self._add_comm(self._next_comm, self._key(event, parent), name, event, parent)
        call.made = self._comms[self._next_comm]
        self._next_comm += 1

    def _add_comm(
        self,
        number: int,
        key: Hashable,
        name: str,
        made: NewComm,
        parent: Communicator | None,
        is_earlier: bool = False,
    ) -> None:
        """Let `number` stand for the communicator with this key, which is made if it is new."""
        new = Communicator(
            len(self._known),
            name,
            made.ranks,
            parent,
            made.remote,
            is_window=bool(made.window),
            is_earlier=is_earlier,
            path=made.path,
        )
        comm = self._known.setdefault(key, new)
        self._comms[number] = comm
        if made.window:
            self._lane.windows[comm] = made.window
            self._lane.regions[comm] = [made.region] if made.region else []
        if made.sources or made.destinations:
            self._lane.topologies[comm] = made

    def _key(self, event: NewComm, parent: Communicator | None) -> Hashable:
        """A key for a new communicator, on which all of its members agree.

        They make those with the same parent and the same groups in the same order, so they can
        count them.
        """
        if event.remote and not (parent and parent.remote):
            parent = None  # the two sides of a new intercommunicator have no parent in common
        groups = frozenset((event.ranks, event.remote))
        description = (parent, groups, bool(event.window), bool(event.path))
        self._made_alike[description] += 1
        return description, self._made_alike[description]

    def _attached(self, event: Attached) -> None:
        self._lane.regions[self._comms[event.window]].append(event.region)

    def _touch(self, event: Touch) -> None:
        lane = self._lane
        window = self._comms[event.window]
        frames = lane.sites.get(event.site, ())
        lane.local_accesses.append(
            LocalAccess(lane.rank, window, event, len(lane.calls) - 1, frames)
        )

    def _fault(self, event: Fault) -> None:
        calls = [call.index for number in event.calls if (call := self._calls[number])]
        self._lane.faults.append(replace(event, calls=tuple(calls)))

    def _misuse(self, event: Misuse) -> None:
        calls = [call.index for number in event.calls if (call := self._calls[number])]
        self._lane.misuses.append(replace(event, calls=tuple(calls)))

    def _unchecked(self, event: Unchecked) -> None:
        self._lane.unchecked.append(event)
        if event.cut:
            self._lane.cut = True

    def _end(self, event: End) -> None:
        self._lane.ending = event
        for op in filter(None, map(self._operations.__getitem__, event.dropped)):
            op.dropped = True
        self._lane.end = event.time - self._origin
        self._at(event)

    def _swept(self, event: Swept) -> None:
        self._lane.empty = {self._comms[number] for number in event.empty if number in self._comms}
