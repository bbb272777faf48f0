"""One rank's record of one run: its log, its communicators, and what it has pending."""

import _thread
import sys
import threading
from collections import deque
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic
from types import FrameType
from typing import Any

from mpi4py import MPI

from mpikit.job import Job
from mpikit.record import guard
from mpikit.record.buffers import Buffer
from mpikit.record.failures import Invalid, Unknown, tell
from mpikit.record.footprint import Footprint
from mpikit.record.guard import Held, Hold, Lookout
from mpikit.record.state import Context, Pending
from mpikit.trace.events import (
    ANY,
    SELF,
    WORLD,
    CallKind,
    Done,
    End,
    Enter,
    Fault,
    Leave,
    NewComm,
    Polls,
    Post,
    Unchecked,
)
from mpikit.trace.logfile import Form, LogWriter

TALLY = 4096  # calls for each byte in the file by which the ranks count theirs together
_MOST_FAULTS = 100


@dataclass(slots=True)
class _Poll:
    call: int
    first: float
    due: float
    last: float = 0.0
    count: int = 0


@dataclass(eq=False)
class Recorder:
    job: Job
    log: LogWriter
    folder: Path
    notebook: bool = True  # figures are sent to one
    calls: int = 0
    operations: int = 0
    inside: bool = False  # the real call has been, or is being, made
    reusable: bool = True
    comms: dict[int, Context] = field(default_factory=dict)  # by handle, as are the next three
    windows: dict[int, Any] = field(default_factory=dict)
    datatypes: dict[int, tuple[MPI.Datatype, int]] = field(default_factory=dict)
    messages: dict[int, tuple[Context, int, Done]] = field(default_factory=dict)
    # By id: both MPIs give one handle to all sends that complete at once.
    requests: dict[int, Pending] = field(default_factory=dict)
    abandoned: list[Pending] = field(default_factory=list)  # freed while MPI may use their buffers
    # Those of them whose data `strict` has yet to deliver, by id, each with its live request.
    freed: dict[int, tuple[MPI.Request, Pending]] = field(default_factory=dict)
    completed_aside: deque[Pending] = field(default_factory=deque)  # by other threads
    buffered: list[int] = field(default_factory=list)  # sends that Detach_buffer waits for
    attached: bool = False
    finalized: bool = False
    cut: bool = False  # past the cap the wrappers go on working, for `strict`, but log nothing
    posts: tuple[Post, ...] = ()  # of the latest call
    described: dict[Hashable, tuple[Form, tuple[Post, ...]]] = field(default_factory=dict)
    holding: int = 0  # how many buffers MPI owns
    counts: dict[Hashable, int] = field(default_factory=dict)
    footprint: Footprint = field(default_factory=Footprint)
    early_end: End | None = None  # an exception outside the main thread, logged already

    def __post_init__(self) -> None:
        self.rank = MPI.COMM_WORLD.rank
        self.strict, self.filename = self.job.strict, self.job.filename
        self.thread = threading.get_ident()
        self.write = self.log.write
        self.group = MPI.COMM_WORLD.Get_group()
        self.wildcards = 0
        self.lookout = Lookout()
        self._forced = self.job.forced.get(self.rank, {})
        self.threads = _thread._count()  # a tenth of the cost of threading.active_count
        self._open = False  # a call has been entered, and not left
        self.polls: dict[Hashable, _Poll] = {}
        self._read, self._written = Held(), Held()
        self._said: set[Hashable] = set()
        self._contexts = 2
        everyone, alone = tuple(range(self.job.n)), (self.rank,)
        self.world = Context(WORLD, MPI.COMM_WORLD, self.rank, everyone, everyone)
        self.comms[MPI.COMM_WORLD.handle] = self.world
        self.comms[MPI.COMM_SELF.handle] = Context(SELF, MPI.COMM_SELF, 0, alone, alone)

    # The log

    def line(self) -> int:
        return innermost_line(sys._getframe(2), self.filename)

    def enter(
        self,
        name: str,
        kind: CallKind,
        posts: tuple[Post, ...] = (),
        waits: tuple[int, ...] = (),
        doubt: bool = False,
        time: float = 0.0,
    ) -> int:
        """Log a call before it is made, and return the number of its first operation."""
        if self.polls:
            self.log_polls(over=kind != "poll")
        self.calls += 1
        if not self.calls % TALLY:
            self._tally()
        doubt = doubt or _thread._count() > self.threads
        line = innermost_line(sys._getframe(2), self.filename)
        first, self.posts = self.operations, posts
        self.operations += len(posts)
        self.inside = self._open = True
        self.write(Enter(time or monotonic(), name, line, kind, posts, waits, doubt))
        return first

    def leave(self, done: tuple[Done, ...] | None = (), error: str = "") -> None:
        self._open = False
        self.write(Leave(monotonic(), done, error))

    def failed(self, error: BaseException, words: str = "") -> None:
        """Close the current call, unless its handler has."""
        if self._open:
            self.void(error, words)

    def void(self, error: BaseException, words: str = "") -> None:
        """The current call raised, and what it posted never started."""
        self.reusable = False
        posted = range(self.operations - len(self.posts), self.operations)
        self.leave(tuple(Done(i, how="void") for i in posted), tell(error, words))

    def repeats(self, poll: Hashable) -> bool:
        """Count a poll that changed nothing; if it is the first of its kind, the caller logs it."""
        key, now = (poll, self.line()), monotonic()
        known = self.polls.get(key)
        if known is None:
            self.polls[key] = _Poll(self.calls, now, now + 0.05)
            return False
        known.count += 1
        known.last = now
        if now > known.due:  # ever more rarely: enough to draw a loop that is killed
            self.write(Polls(now, known.call, known.count))
            known.count, known.due = 0, now + (now - known.first)
        return True

    def log_polls(self, over: bool = True) -> None:
        """Log the counts so far. Once the polling is `over`, the next poll starts a new call."""
        for poll in self.polls.values():
            if poll.count:
                self.write(Polls(poll.last, poll.call, poll.count))
                poll.count = 0
        if over:
            self.polls.clear()

    def _tally(self) -> None:
        with (self.folder / "tally").open("ab", buffering=0) as tally:
            tally.write(b".")
            if tally.tell() * TALLY > self.job.max_calls:
                self.unchecked(f"everything after the first {self.job.max_calls:,} calls", cut=True)
                self.stop_logging()

    def stop_logging(self) -> None:
        """Let the program run on, with no more calls in its log."""
        self.write, self.cut = lambda event: None, True
        self.described.clear()

    def unchecked(self, what: str, blind: bool = False, cut: bool = False) -> None:
        self.reusable = False
        if (what, blind) not in self._said:
            self._said.add((what, blind))
            self.write(Unchecked(what, self.line(), blind, cut))

    def fault(self, problem: str, earlier: Iterable[int] = (), detail: str = "") -> None:
        """Log a mistake that the current call makes or reveals."""
        if self.count("faults") < _MOST_FAULTS:
            self.write(Fault(problem, (*earlier, self.calls - 1), detail))

    def count(self, key: Hashable) -> int:
        """How often this was asked before."""
        before = self.counts.get(key, 0)
        self.counts[key] = before + 1
        return before

    # Communicators

    def forget(self, handle: int) -> None:
        """MPI reuses the handle of a freed communicator."""
        self.comms.pop(handle, None)
        self.described.clear()

    def context(self, comm: MPI.Comm) -> Context:
        try:
            return self.comms[comm.handle]
        except KeyError:
            if comm:
                raise Unknown from None
            raise Invalid("the communicator is COMM_NULL") from None

    def world_ranks(self, group: MPI.Group) -> tuple[int, ...]:
        ranks = tuple(group.Translate_ranks(None, self.group))
        if MPI.UNDEFINED in ranks:
            raise Unknown
        return ranks

    def members(self, handle: MPI.Comm | MPI.Win) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The world ranks of its group, and of its remote group if it has one."""
        groups = [handle.Get_group()]
        if isinstance(handle, MPI.Comm) and handle.is_inter:
            groups.append(MPI.Intercomm(handle).Get_remote_group())
        try:
            ranks, *remote = map(self.world_ranks, groups)
        finally:
            for group in groups:
                group.Free()
        return ranks, remote[0] if remote else ()

    def adopt(self, handle: Any, made: NewComm) -> Context:
        """Log a new communicator or window."""
        self.write(made)
        self._contexts += 1
        me, peers = made.ranks.index(self.rank), made.remote or made.ranks
        number, call = self._contexts - 1, self.calls - 1
        return Context(number, handle, me, made.ranks, peers, call, made.sources, made.destinations)

    def forced(self) -> int:
        """The sender that `explore` wants for the next wildcard, or ANY."""
        return self._forced.get(self.wildcards, ANY)

    # Buffers

    def check(self, read: Buffer | None, written: Buffer | None = None) -> None:
        """Compare the current call's buffers with each other and with those that MPI owns."""
        if read and written and guard.overlap(read, written):
            self.fault("aliased")
        for buffer in (read, written):
            if buffer and type(buffer.spec) in (list, tuple):
                if overrun := buffer.overrun():
                    self.fault("overrun", detail=overrun)
                    raise MPI.Exception(MPI.ERR_BUFFER)  # rather than let MPI wreck the heap
                if buffer is written and guard.overlaps_itself(buffer):
                    self.fault("overlapping-blocks")
            if buffer and self._written.holds and (hold := self._written.sharing(buffer)):
                self.fault("shared-with-receive", [hold.call])
        if written and self._read.holds and (hold := self._read.sharing(written)):
            self.fault("received-into-send", [hold.call])

    def holds(self, read: Buffer | None, written: Buffer | None = None) -> tuple[Hold, ...]:
        """Prepare to hold these; give MPI the last hold's `spec` in place of `written`'s."""
        pairs = ((read, False), (written, True))
        return tuple(Hold(buffer, writes, self.strict) for buffer, writes in pairs if buffer)

    def activate(self, pending: Pending, first: int) -> None:
        """The current call is about to start these operations."""
        read = next((hold.buffer for hold in pending.holds if not hold.written), None)
        self.check(read, next((hold.buffer for hold in pending.holds if hold.written), None))
        pending.first = first
        self.holding += len(pending.holds)
        for hold in pending.holds:
            hold.begin(self.calls - 1)
            (self._written if hold.written else self._read).add(hold)
            if hold.written and pending.posts[-1].kind == "receive" and not self.strict:
                self.lookout.watch(hold)

    def release(self, pending: Pending, verify: bool = True) -> None:
        """Stop watching these operations' buffers; with `verify`, report any that changed."""
        pending.first = None
        self.holding -= len(pending.holds)
        for hold in pending.holds:
            (self._written if hold.written else self._read).remove(hold)
            if (hold.inspect() | self.lookout.written_twice(hold)) and verify:
                self.fault("receive-changed" if hold.written else "send-changed", [hold.call])


active: list[Recorder] = []  # the run that is being recorded, if one is


def innermost_line(frame: FrameType | None, filename: str) -> int:
    while frame is not None and frame.f_code.co_filename != filename:
        frame = frame.f_back
    return (frame.f_lineno or 0) if frame else 0
