"""The trace: the calls of one run, tied together into messages and collectives.

Ranks are world ranks everywhere, and times are seconds since the first rank began. The classes that
point at each other are filled in by `build` and `match`; treat them as read-only.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from mpikit.trace.events import (
    ANY,
    NOBODY,
    WORLD,
    CallKind,
    Data,
    Done,
    End,
    Fault,
    Flow,
    Mode,
    NewComm,
    OperationKind,
    Part,
    Unchecked,
)
from mpikit.trace.families import Family
from mpikit.trace.table import family_of

State = Literal["starting", "computing", "polling", "blocked", "finished", "raised", "aborted"]


@dataclass(frozen=True, slots=True)
class Communicator:
    """A communicator, or the context of a window. `ranks[i]` is the world rank of its rank i."""

    id: int
    name: str = field(compare=False)  # "COMM_WORLD", or how it was made: "Split at line 4"
    ranks: tuple[int, ...] = field(hash=False)
    parent: Communicator | None = field(default=None, compare=False)
    remote: tuple[int, ...] = field(default=(), hash=False)  # an intercommunicator's other group
    is_window: bool = field(default=False, compare=False, repr=False)
    is_predefined: bool = field(default=False, compare=False, repr=False)  # COMM_WORLD, COMM_SELF

    @property
    def is_world(self) -> bool:
        """Whether it is COMM_WORLD."""
        return self.id == WORLD

    @property
    def is_self(self) -> bool:
        """Whether it is a rank's COMM_SELF."""
        return self.is_predefined and not self.is_world

    @property
    def members(self) -> tuple[int, ...]:
        """Everyone who takes part in its collectives."""
        return self.ranks + self.remote

    def peers(self, rank: int) -> tuple[int, ...]:
        """The ranks that `rank` addresses on it, in its own numbering."""
        return self.remote if self.remote and rank in self.ranks else self.ranks

    def __str__(self) -> str:
        return self.name


@dataclass(eq=False, slots=True)
class Call:
    """One MPI call on one rank. A run of identical failed polls is one call."""

    rank: int
    index: int  # among this rank's calls
    name: str
    line: int
    kind: CallKind
    start: float
    end: float  # the end of the trace, if it never returned
    returned: bool = False
    error: str = ""
    count: int = 1  # how many polls it stands for
    doubt: bool = False
    family: Family = field(default=Family.OTHER, repr=False)  # what it does, however it is spelt
    host: str = field(default="", repr=False)  # whose clock gave `start` and `end`
    posts: tuple[Operation, ...] = field(default=(), repr=False)  # what it started
    waits: tuple[Operation, ...] = field(default=(), repr=False)  # what it waited or polled for
    completes: tuple[Operation, ...] = field(default=(), repr=False)

    @property
    def blocking(self) -> bool:
        return self.kind in ("all", "any", "drain", "opaque")


@dataclass(eq=False, slots=True)
class Operation:
    """One rank's side of a transfer, from the call that starts it to the call that completes it."""

    rank: int
    index: int  # among this rank's operations
    kind: OperationKind
    comm: Communicator
    peer: int  # as asked for: a world rank, ANY or NOBODY; a collective's root
    tag: int  # as asked for: a tag or ANY
    data: Data | None  # what it sends, or has room to receive
    mode: Mode
    part: Part | None
    forced: int
    start: Call = field(repr=False)
    finish: Call | None = field(default=None, repr=False)  # `start` itself, for a blocking call
    done: Done | None = None
    message: Message | None = field(default=None, repr=False)  # for a probe, the one that it saw
    collective: Collective | None = field(default=None, repr=False)
    cancelling: bool = False  # Cancel was called, whether it succeeded or not
    claim: Operation | None = field(default=None, repr=False)  # Message.Recv's matched probe

    @property
    def family(self) -> Family:
        """What it does. For a persistent collective, that is not the family of `start`."""
        if self.part:
            return self.part.family or family_of(self.part.name)
        return self.start.family

    @property
    def nonblocking(self) -> bool:
        return self.start.kind == "local"

    @property
    def withdrawn(self) -> bool:
        """It was cancelled, or never started, and so matches nothing."""
        return self.done is not None and self.done.how in ("cancelled", "void")

    @property
    def completed(self) -> bool:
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
class Message:
    """A point-to-point message. One that nobody received has no `receive`."""

    source: int
    dest: int
    tag: int
    nbytes: int
    comm: Communicator
    send: Operation = field(repr=False)
    receive: Operation | None = field(default=None, repr=False)
    probes: tuple[Operation, ...] = field(default=(), repr=False)
    certain: bool = field(default=True, repr=False)  # no unfinished wildcard could have taken it


@dataclass(frozen=True, slots=True)
class Transfer:
    """What one member of a collective gives another, as each of them describes it.

    This is the collective's meaning, not the messages with which the library carried it out.
    """

    giver: Operation
    taker: Operation
    sent: int  # bytes
    expected: int | None  # bytes; None where the taker names no size


@dataclass(eq=False, slots=True)
class Collective:
    """The n-th collective call of each member. `operations` lacks those who have not made it."""

    name: str
    ranks: tuple[int, ...]
    root: int | None
    comm: Communicator
    flow: Flow
    family: Family = field(default=Family.OTHER, repr=False)  # as `name` is, the first member's
    operations: dict[int, Operation] = field(default_factory=dict, repr=False)

    @property
    def missing(self) -> list[int]:
        return [rank for rank in self.ranks if rank not in self.operations]


@dataclass(eq=False, slots=True)
class Lane:
    """One rank's part of the trace."""

    rank: int
    host: str = ""
    start: float | None = None  # None: it has not begun
    end: float = 0.0  # the end of the trace, if it never ended
    calls: list[Call] = field(default_factory=list, repr=False)
    operations: list[Operation] = field(default_factory=list, repr=False)
    ending: End | None = None
    faults: list[Fault] = field(default_factory=list)
    unchecked: list[Unchecked] = field(default_factory=list)
    empty: set[Communicator] = field(default_factory=set)  # found to hold no message, at the end
    topologies: dict[Communicator, NewComm] = field(default_factory=dict, repr=False)
    windows: dict[Communicator, tuple[int, int]] = field(default_factory=dict, repr=False)
    polling: bool = False  # its latest event is a failed poll
    line: int = 0  # where it was last seen
    cut: bool = False  # its later calls were not logged

    @property
    def current(self) -> Call | None:
        """The call that it is in."""
        return self.calls[-1] if self.calls and not self.calls[-1].returned else None

    @property
    def state(self) -> State:
        if self.ending:
            return self.ending.how
        if self.start is None:
            return "starting"
        if self.current and self.current.blocking:
            return "blocked"
        return "polling" if self.polling else "computing"


@dataclass(eq=False, slots=True)
class Trace:
    """Everything that the logs of a run say, whether it has ended or not."""

    source: str = field(repr=False)  # the learner's text, in which `.line` counts from 1
    lanes: list[Lane] = field(repr=False)
    duration: float = 0.0
    settled: bool = False  # nothing is in flight, so pending wildcards have taken what they can
    calls: list[Call] = field(default_factory=list, repr=False)  # rank by rank, each in order
    messages: list[Message] = field(default_factory=list, repr=False)  # in order of sending
    signals: list[Message] = field(default_factory=list, repr=False)  # see the mode "signal"
    collectives: list[Collective] = field(default_factory=list, repr=False)
    communicators: list[Communicator] = field(default_factory=list, repr=False)
    windows: list[Communicator] = field(default_factory=list, repr=False)
    text: list[str] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self.text = self.source.split("\n")

    @property
    def size(self) -> int:
        return len(self.lanes)

    @property
    def finished(self) -> bool:
        """Every rank reached the end of the program."""
        return all(lane.state == "finished" for lane in self.lanes)

    @property
    def blind(self) -> bool:
        """Some messages were not recorded, so the matching cannot be trusted."""
        return any(note.blind for lane in self.lanes for note in lane.unchecked)

    def code(self, line: int) -> str:
        """That line of the learner's text, stripped."""
        return self.text[line - 1].strip() if 0 < line <= len(self.text) else ""

    def operations(self, *kinds: OperationKind) -> Iterator[Operation]:
        """The operations of these kinds that have a peer or a group, and were not withdrawn."""
        for lane in self.lanes:
            for op in lane.operations:
                if op.kind in kinds and not op.withdrawn and (op.part or op.peer != NOBODY):
                    yield op
