"""The trace: the calls of one run, tied together into messages and collectives.

    Trace -- lanes --> Lane -- calls --> Call -- posts --> Operation --> Message or Collective

A *lane* is one rank's part. A *call* is one use of an mpi4py method. An *operation* is one rank's
side of a transfer: `Isend` posts one and `Wait` completes it, and `Sendrecv` posts and completes
two. Matching joins the operations of different ranks into *messages* and *collectives*.

Ranks are world ranks everywhere, and times are seconds since the first rank began. Treat these
objects as read-only. Those of which there may be millions are made on first use: see rows.py.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from mpikit.trace.columns import Columns
from mpikit.trace.events import (
    ANY,
    NOBODY,
    WORLD,
    Access,
    CallKind,
    Data,
    Done,
    End,
    Fault,
    FileAccess,
    Flow,
    Frame,
    Misuse,
    Mode,
    NewComm,
    OperationKind,
    Part,
    Touch,
    Unchecked,
)
from mpikit.trace.families import Family
from mpikit.trace.numbering import Numbering
from mpikit.trace.packed import PackedLog
from mpikit.trace.places import place_name, quote
from mpikit.trace.regions import Regions
from mpikit.trace.rows import Item, Rows
from mpikit.trace.table import family_of
from mpikit.trace.variables import Change, Snapshot

LaneState = Literal["starting", "computing", "polling", "blocked", "finished", "raised", "aborted"]


@dataclass(frozen=True, slots=True)
class Communicator:
    """A communicator, a window or an open file: one object, shared by all of its members.

    Attributes:
        id: its number in this trace; 0 is COMM_WORLD.
        name: "COMM_WORLD", "COMM_SELF", or the call that made it: "Split at line 4".
        ranks: its group; `ranks[i]` is the world rank of its rank i.
        parent: the communicator from which it was made, if there is one.
        remote: the other group of an intercommunicator; otherwise empty.
        is_window: it stands for a window, on which one-sided calls are made.
        is_self: it is a rank's COMM_SELF.
        is_earlier: an earlier %%px cell made it.
        path: the real path of the file that it stands for; otherwise empty.
    """

    id: int
    name: str = field(compare=False)
    ranks: tuple[int, ...]
    parent: Communicator | None = field(default=None, compare=False)
    remote: tuple[int, ...] = ()
    is_window: bool = field(default=False, compare=False, repr=False)
    is_self: bool = field(default=False, compare=False, repr=False)
    is_earlier: bool = field(default=False, compare=False, repr=False)
    path: str = field(default="", compare=False, repr=False)

    @property
    def is_file(self) -> bool:
        """Whether it stands for a file, from one collective `Open` to its `Close`."""
        return bool(self.path)

    @property
    def is_world(self) -> bool:
        """Whether it is COMM_WORLD."""
        return self.id == WORLD

    @property
    def members(self) -> tuple[int, ...]:
        """The ranks that take part in its collectives: both groups of an intercommunicator."""
        return self.ranks + self.remote

    def peers(self, rank: int) -> tuple[int, ...]:
        """The ranks that `rank` addresses on it: `peers(rank)[i]` is whom it means by `dest=i`."""
        return self.remote if self.remote and rank in self.ranks else self.ranks

    def __hash__(self) -> int:
        return self.id

    def __str__(self) -> str:
        return self.name


@dataclass(eq=False, slots=True)
class Call(Item):
    """One MPI call on one rank. A series of identical polls that failed is one call.

    Attributes:
        rank: who made it.
        index: its place in that rank's `Lane.calls`.
        name: as it was spelt: "Isend", "bcast", "Win.Create". For its meaning, see `family`.
        line: its line in the main text, or the one there that led to it; 0 if there is none.
        kind: how it waits: see `events.CallKind`.
        start: when it was entered.
        end: when it returned; the end of the trace, if it never did.
        returned: it has returned or raised.
        error: what it raised, such as "ERR_RANK: invalid rank"; otherwise empty.
        count: how many polls it stands for; 1 for any other call.
        between: the seconds of it that the rank worked or slept between those polls.
        doubt: something unrecorded, such as a thread, could let it return.
        family: what it does, however it is spelt.
        host: the machine whose clock gave `start` and `end`.
        frames: the way to it, outermost first, if it was made outside the main text; else empty.
        earlier: an earlier %%px cell made it. It takes no time here, and completes nothing.
        posts: the operations that it started.
        waits: the operations that it waited or polled for; a blocking call's own are among them.
        completes: the operations that it brought to an end, if only by cancelling or freeing them.
        made: the communicator, window or file that it gave this rank, if any.
    """

    rank: int
    index: int
    name: str
    line: int
    kind: CallKind
    start: float
    end: float
    returned: bool = False
    error: str = ""
    count: int = 1
    doubt: bool = False
    family: Family = field(default=Family.OTHER, repr=False)
    host: str = field(default="", repr=False)
    frames: tuple[Frame, ...] = field(default=(), repr=False)
    earlier: bool = field(default=False, repr=False)
    posts: tuple[Operation, ...] = field(default=(), repr=False)
    waits: Sequence[Operation] = field(default=(), repr=False)
    completes: tuple[Operation, ...] = field(default=(), repr=False)
    between: float = field(default=0.0, repr=False)
    made: Communicator | None = field(default=None, repr=False)

    @property
    def place(self) -> str:
        """Where it is written: "line 4", or "solver/halo.py, line 12". Empty if that is unknown."""
        return place_name(self.line, self.frames)

    @property
    def blocking(self) -> bool:
        """Whether it may have to wait for another rank."""
        return self.kind in ("all", "any", "drain", "opaque")


@dataclass(eq=False, slots=True)
class Operation(Item):
    """One rank's side of a transfer, from the call that starts it to the call that completes it.

    Attributes:
        rank: whose it is.
        index: its place in that rank's `Lane.operations`.
        kind: "send", "receive", "probe", "collective", "put", "get", "lock", "read" or "write".
        comm: its communicator, window or file.
        peer: the other rank as it was asked for, ANY or NOBODY. For a collective, the root.
        tag: the tag as it was asked for, or ANY. For a put or a get, the displacement.
        data: what it sends, or has room to receive. For a collective, what it sends.
        mode: the kind of send, probe or lock: see `events.Mode`.
        part: what else this member says about a collective; None for any other operation.
        forced: the sender that `explore` chose for this wildcard; otherwise ANY.
        start: the call that started it.
        finish: the call that ended it, if one has. For a blocking call, that is `start` itself.
        done: how it ended, with the source and tag that a receive or probe found.
        message: the message that it sent, received or saw, if it has one.
        collective: the collective of which it is a part, if it is one.
        cancelling: Cancel was called on it, whether that succeeded or not.
        claim: for Message.Recv, the matched probe that took its message.
        dropped: this %%px cell let its request go, so no later one can complete it.
        access: for a put or a get, what it does to its target's window.
        promises: the assertions of a call that synchronises a window, such as "NOPUT".
        file: for a read or a write, also a collective one, what it does to its file.
    """

    rank: int
    index: int
    kind: OperationKind
    comm: Communicator
    peer: int
    tag: int
    data: Data | None
    mode: Mode
    part: Part | None
    forced: int
    start: Call = field(repr=False)
    finish: Call | None = field(default=None, repr=False)
    done: Done | None = None
    message: Message | None = field(default=None, repr=False)
    collective: Collective | None = field(default=None, repr=False)
    cancelling: bool = False
    claim: Operation | None = field(default=None, repr=False)
    dropped: bool = field(default=False, repr=False)
    access: Access | None = field(default=None, repr=False)
    promises: tuple[str, ...] = field(default=(), repr=False)
    file: FileAccess | None = field(default=None, repr=False)

    @property
    def family(self) -> Family:
        """What it does. For a persistent collective, that is not the family of `start`."""
        if self.part:
            return self.part.family or family_of(self.part.name)
        return self.start.family

    @property
    def nonblocking(self) -> bool:
        """Whether the call that started it returns without waiting for it."""
        return self.start.kind == "local"

    @property
    def withdrawn(self) -> bool:
        """Whether it was cancelled, failed to start, or lost its partner, and matches nothing."""
        return self.done is not None and self.done.how in ("cancelled", "void", "skipped")

    @property
    def takes_effect(self) -> bool:
        """Whether it is neither withdrawn nor with PROC_NULL."""
        return not self.withdrawn and bool(self.part or self.peer != NOBODY or self.file)

    @property
    def completed(self) -> bool:
        """Whether a call has completed it. One that was cancelled or freed is not completed."""
        return self.done is not None and self.done.how == "done"

    def accepts(self, send: Operation) -> bool:
        """Whether this receive or probe, as written, fits that send's envelope."""
        return (
            send.peer == self.rank
            and send.comm is self.comm
            and self.peer in (ANY, send.rank)
            and self.tag in (ANY, send.tag)
        )


@dataclass(eq=False, slots=True)
class Message(Item):
    """A point-to-point message: a send, and the receive that it matched.

    Attributes:
        source: who sent it.
        dest: to whom it was sent.
        tag: its tag.
        nbytes: its size; for an object, that of the pickle.
        comm: its communicator.
        send: the operation that sent it.
        receive: the operation that received it; None if none did.
        probes: the probes that saw it.
        certain: `receive` is surely right, since no unfinished wildcard could have taken it.
    """

    source: int
    dest: int
    tag: int
    nbytes: int
    comm: Communicator
    send: Operation = field(repr=False)
    receive: Operation | None = field(default=None, repr=False)
    probes: tuple[Operation, ...] = field(default=(), repr=False)
    certain: bool = field(default=True, repr=False)


@dataclass(frozen=True, slots=True)
class Transfer:
    """What one member of a collective gives another, as each of them describes it.

    This is the collective's meaning, not the messages with which the library carried it out.

    Attributes:
        giver: the operation of the member that sends.
        taker: the operation of the member that receives.
        sent: how many bytes the giver sends.
        expected: how many bytes the taker expects; None where it names no size.
        block: which block of the giver's buffer it is.
        slot: which block of the taker's buffer it fills.
    """

    giver: Operation
    taker: Operation
    sent: int
    expected: int | None
    block: int
    slot: int


@dataclass(eq=False, slots=True)
class Collective(Item):
    """The n-th collective call of each member of a communicator.

    In a faulty program the members may disagree. `name`, `root`, `flow` and `family` are then those
    of the lowest rank that gives them.

    Attributes:
        name: as it was spelt: "Gatherv", "bcast", "Split".
        ranks: who must call it.
        root: its root, if it has one.
        comm: its communicator, window or file.
        flow: who gives data to whom: see `events.Flow`.
        family: what it does, however it is spelt.
        operations: by rank, the part of each member that has called it.
    """

    name: str
    ranks: tuple[int, ...]
    root: int | None
    comm: Communicator
    flow: Flow
    family: Family = field(default=Family.OTHER, repr=False)
    operations: dict[int, Operation] = field(default_factory=dict, repr=False)

    @property
    def missing(self) -> list[int]:
        """The members that have not called it."""
        return [rank for rank in self.ranks if rank not in self.operations]


@dataclass(eq=False, slots=True)
class PersistentRequest:
    """A request from a call such as `Send_init`, which does nothing until it is started.

    Attributes:
        made: that call; None if an earlier %%px cell made it.
        planned: what starting it would post. These operations are in no lane, and match nothing.
        starts: the calls that started it.
        idle_waits: the calls of the Wait and Waitall families that found it inactive.
    """

    made: Call | None
    planned: tuple[Operation, ...] = ()
    starts: Sequence[Call] = ()
    idle_waits: Sequence[Call] = ()


@dataclass(eq=False, slots=True)
class LocalAccess:
    """A rank's own load or store in its memory of a window.

    Attributes:
        rank: who made it.
        window: the window.
        touch: what the rank logged.
        after: the index of the last call that it had entered, or -1.
        frames: the way to it, as for a call.
    """

    rank: int
    window: Communicator
    touch: Touch
    after: int
    frames: tuple[Frame, ...] = ()


class PollingLoop(NamedTuple):
    """A loop that makes no other MPI call, and does not end, until one of its polls succeeds."""

    polls: tuple[Call, ...]
    line: int  # 0 if the loop is not in the main text


class Gap(NamedTuple):
    """Calls of a rank that this trace leaves out: see excerpts.py."""

    before: int  # the index of the lane's next call
    calls: int  # how many there were
    start: float  # when the first was entered
    end: float  # when the last returned


class RankNumbers(NamedTuple):
    """How a rank's log refers to what is in its lane, in a %%px cell."""

    calls: Numbering
    operations: Numbering
    comms: dict[int, Communicator]


@dataclass(eq=False, slots=True)
class Lane:
    """One rank's part of the trace.

    Attributes:
        rank: whose it is.
        calls: its calls, in order.
        operations: its operations, in the order in which it started them.
        host: the machine on which it ran.
        start: when it began the program; None if it has not.
        end: when it ended; the end of the trace, if it never did.
        gaps: the calls that are left out, in order.
        ending: how it ended, if it has. Its `leaks` are indices into `calls`.
        faults: the mistakes that the rank itself saw, with its buffers and handles.
        misuses: the arguments that MPI accepted from it, though they do not do what was meant.
        unchecked: what it did that was not recorded.
        empty: the communicators on which it found, at the end, that no message waited for it.
        topologies: its neighbours, on each communicator that has a topology.
        windows: its own memory in each window, as in `NewComm.window`.
        line: where it was last seen in the main text.
        frames: the way to where it was last seen, as for a call.
        sites: the frames for each number that an event gives as its `site`.
        raw: none of its calls were logged, as the run was raw.
        proc_null: the number MPI.PROC_NULL in its library; 0 if that is not known.
        cut: its later calls were not logged, as there were too many.
        endless_loop: the loop in which its log ends, if that can only end when a poll succeeds.
        steered: the polls that `strict` or `explore` made to fail.
        numbers: None, unless this is the lane of a %%px cell.
        persistent: the persistent requests that it made, started or waited for.
        regions: for each window, the memory that it has put there at any time.
        local_accesses: those of its loads and stores in that memory that were seen, in order.
        variables: its variables where it stopped or ended, if they could be read.
        breakpoints: its variables at each `breakpoint()`.
        changes: how its variables changed from call to call, in order.
        changes_until: the moment from which `changes` no longer follows them; None if never.
        previews: by the index of a small send among its first calls, the start of the message.
    """

    rank: int
    calls: Rows[Call] = field(repr=False)
    operations: Rows[Operation] = field(repr=False)
    host: str = ""
    start: float | None = None
    end: float = 0.0
    gaps: list[Gap] = field(default_factory=list, repr=False)
    ending: End | None = None
    faults: list[Fault] = field(default_factory=list)
    misuses: list[Misuse] = field(default_factory=list, repr=False)
    unchecked: list[Unchecked] = field(default_factory=list)
    empty: set[Communicator] = field(default_factory=set)
    topologies: dict[Communicator, NewComm] = field(default_factory=dict, repr=False)
    windows: dict[Communicator, tuple[int, int]] = field(default_factory=dict, repr=False)
    line: int = 0
    raw: bool = field(default=False, repr=False)
    proc_null: int = field(default=0, repr=False)
    cut: bool = False
    endless_loop: PollingLoop | None = field(default=None, repr=False)
    steered: list[Call] = field(default_factory=list, repr=False)
    numbers: RankNumbers | None = field(default=None, repr=False)
    frames: tuple[Frame, ...] = field(default=(), repr=False)
    sites: dict[int, tuple[Frame, ...]] = field(default_factory=dict, repr=False)
    persistent: list[PersistentRequest] = field(default_factory=list, repr=False)
    regions: dict[Communicator, Regions] = field(default_factory=dict, repr=False)
    local_accesses: list[LocalAccess] = field(default_factory=list, repr=False)
    variables: Snapshot | None = field(default=None, repr=False)
    breakpoints: list[Snapshot] = field(default_factory=list, repr=False)
    changes: list[Change] = field(default_factory=list, repr=False)
    changes_until: int | None = field(default=None, repr=False)
    previews: dict[int, str] = field(default_factory=dict, repr=False)

    @property
    def calls_made(self) -> int:
        """How many calls it has logged, with those in its gaps."""
        return len(self.calls) + sum(gap.calls for gap in self.gaps)

    @property
    def current(self) -> Call | None:
        """The call that it has entered and not left, if there is one."""
        return self.calls[-1] if self.calls and not self.calls[-1].returned else None

    @property
    def waiting_in(self) -> Call | None:
        """The `current` call, or the last poll of its `endless_loop`."""
        return self.calls[-1] if self.endless_loop else self.current

    @property
    def polling(self) -> bool:
        """Whether its latest call is a poll that failed."""
        if not self.calls:
            return False
        call = self.calls[-1]
        return call.kind == "poll" and call.returned and not call.completes

    @property
    def state(self) -> LaneState:
        """What it was doing where its log ends."""
        if self.ending:
            return self.ending.how
        if self.start is None:
            return "starting"
        if self.current and self.current.blocking:
            return "blocked"
        return "polling" if self.polling else "computing"

    @property
    def made_last_call(self) -> bool:
        """Whether it finished with every call logged, so that no other call can come from it."""
        return self.state == "finished" and not self.cut


@dataclass(eq=False, slots=True)
class Trace:
    """Everything that the logs of a run say, whether it has ended or not.

    Attributes:
        source: the main text, in which lines count from 1.
        lanes: each rank's part, by rank.
        logs: by rank, the events from which it was built.
        columns: its calls and operations as numbers.
        calls: all calls, rank by rank, and each rank's in order.
        all_operations: all operations, in the same order.
        messages: the point-to-point messages, in the order of their sending.
        signals: the empty messages that stand for a window's Post, Start, Complete and Wait.
        collectives: in the order in which their first members came.
        duration: how long the run has lasted.
        settled: nothing is in flight, so pending wildcards have taken what they can.
        communicators: COMM_WORLD, then the others that were made or used.
        windows: the windows that were made.
        open_files: the files that were opened, once for each collective `Open`.
        text: the lines of `source`.
        files: by name, the texts of the learner's other files and cells that ranks were seen in.
        main: the name of the main text, if it is a file and there are others.
    """

    source: str = field(repr=False)
    lanes: list[Lane] = field(repr=False)
    logs: list[PackedLog] = field(repr=False)
    columns: Columns = field(repr=False)
    calls: Rows[Call] = field(repr=False)
    all_operations: Rows[Operation] = field(repr=False)
    messages: Rows[Message] = field(repr=False)
    signals: Rows[Message] = field(repr=False)
    collectives: Rows[Collective] = field(repr=False)
    duration: float = 0.0
    settled: bool = False
    communicators: list[Communicator] = field(default_factory=list, repr=False)
    windows: list[Communicator] = field(default_factory=list, repr=False)
    open_files: list[Communicator] = field(default_factory=list, repr=False)
    text: list[str] = field(init=False, repr=False)
    files: dict[str, str] = field(default_factory=dict, repr=False)
    main: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        self.text = self.source.split("\n")

    @property
    def size(self) -> int:
        """The number of ranks."""
        return len(self.lanes)

    @property
    def finished(self) -> bool:
        """Whether every rank reached the end of the program."""
        return all(lane.ending and lane.ending.how == "finished" for lane in self.lanes)

    @property
    def continues(self) -> bool:
        """Whether it is that of a %%px cell, so that a later cell may complete what is open."""
        return any(lane.numbers for lane in self.lanes)

    @property
    def blind(self) -> bool:
        """Whether an unrecorded call may have sent or received, so that the matching is unsure."""
        return any(note.blind for lane in self.lanes for note in lane.unchecked)

    @property
    def cut(self) -> bool:
        """Whether the later calls of some rank were not logged."""
        return any(lane.cut for lane in self.lanes)

    @property
    def has_gaps(self) -> bool:
        """Whether it is an excerpt, which leaves out some calls that were logged."""
        return any(lane.gaps for lane in self.lanes)

    def code(self, line: int) -> str:
        """That line of the main text, stripped; empty if there is no such line."""
        return self.text[line - 1].strip() if 0 < line <= len(self.text) else ""

    def quote(self, line: int, frames: Sequence[Frame] = ()) -> str:
        """The code at the end of these frames, or else at that line. A call is quoted whole."""
        return frames[-1].code if frames else quote(self.source, line)

    def operations(self, *kinds: OperationKind) -> Rows[Operation]:
        """The operations of these kinds, except those with PROC_NULL and those withdrawn."""
        return self.all_operations.where(lambda op: op.kind in kinds and op.takes_effect)
