"""What a rank remembers of its communicators, windows and requests."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mpi4py import MPI
from msgspec import Struct

from mpikit.record.failures import InvalidArgument
from mpikit.record.memory.buffers import Buffer
from mpikit.record.memory.holds import Hold
from mpikit.record.memory.window_memory import WindowMemory
from mpikit.trace.events import ANY, NOBODY, Done, Post


@dataclass(eq=False, slots=True)
class Context:
    """A communicator or window, as this rank knows it. Its lists hold world ranks."""

    number: int  # by which the log refers to it
    handle: Any  # mpi4py's object
    own_rank: int  # this rank's rank in it
    ranks: tuple[int, ...]
    peers: tuple[int, ...]  # whom it addresses: `ranks`, or the remote group
    made_by: int = -1  # the index of a call
    sources: tuple[int, ...] = ()  # neighbours in its topology, or NOBODY
    destinations: tuple[int, ...] = ()
    persistent_collectives: int = 0  # how many have been made on it
    has_reduced_objects: bool = False  # with a lowercase call

    @property
    def is_inter(self) -> bool:
        """Whether it is an intercommunicator."""
        return self.peers is not self.ranks

    def world_rank(self, rank: int, parameter: str) -> int:
        """Translate the rank that the program gave for this parameter; NOBODY for PROC_NULL."""
        if -1 < rank < len(self.peers):
            return self.peers[int(rank)]  # mpi4py takes `size / 2` too
        if rank == MPI.PROC_NULL:
            return NOBODY
        if rank == MPI.ANY_SOURCE and parameter == "source":
            return ANY
        raise self.no_such_rank(rank, parameter)

    def no_such_rank(self, rank: int, parameter: str) -> InvalidArgument:
        """The error for a rank that is out of range."""
        group = "of the remote group" if self.is_inter else "here"
        last = len(self.peers) - 1
        return InvalidArgument(f"{parameter} is {rank}, but the ranks {group} are 0 to {last}")


class Pending(Struct, eq=False, gc=False):
    """The operations behind a request, or one that a later call on a window completes."""

    context: Context
    posts: tuple[Post, ...]
    holds: tuple[Hold, ...] = ()  # the buffer that MPI reads, then the one that it writes
    shown: Buffer | None = None  # the receive buffer of a collective whose values are to be logged
    request: Any = None  # kept, so that its id stays its own and its buffers stay alive
    first: int | None = None  # the number of its first operation, while it is active
    operations: tuple[int, ...] = ()  # the numbers of all, while it is active
    cancelling: bool = False  # Cancel was called since it was started
    is_dropped: bool = False  # a %%px cell has let its request go, and that has been logged
    made_by: int | None = None  # the index of the call that made it, if it is persistent
    make_again: Callable[..., Any] | None = None  # a persistent wildcard, with another `source`

    @property
    def is_active(self) -> bool:
        """Whether it has been started, and not completed."""
        return self.first is not None

    @property
    def is_undelivered(self) -> bool:
        """Whether `strict` holds back data that MPI receives."""
        return any(hold.is_undelivered for hold in self.holds)

    def deliver(self) -> None:
        """Give the learner the data that `strict` held back. Any thread may call this."""
        for hold in self.holds:
            if hold.is_undelivered:
                hold.deliver()


class FreedRequest(NamedTuple):
    """A request that the program has freed, and that `strict` keeps until its data has come."""

    request: MPI.Request
    pending: Pending


@dataclass(slots=True)
class Requests:
    """A rank's requests, and what they leave behind.

    Attributes:
        live: By the `id` of the request. Both MPIs give one handle to all sends that complete at
            once, so the handle would not do.
        abandoned: Freed while MPI may still use their buffers, which this keeps alive.
        undelivered: Those of them whose data `strict` has yet to deliver, by the Pending's `id`.
        completed_aside: Completed by other threads, while their buffers are still watched.
        buffered_sends: The operations that Detach_buffer waits for.
        selections: How many calls such as Waitany have completed something, for `explore`.
        statuses: For a call that completes requests, if the learner gives it none.
    """

    live: dict[int, Pending] = field(default_factory=dict)
    abandoned: list[Pending] = field(default_factory=list)
    undelivered: dict[int, FreedRequest] = field(default_factory=dict)
    completed_aside: deque[Pending] = field(default_factory=deque)
    buffered_sends: list[int] = field(default_factory=list)
    selections: int = 0
    statuses: list[MPI.Status] = field(default_factory=lambda: [MPI.Status()])


class HeldLock(Struct, gc=False):
    """A lock on one target of a window."""

    operation: int
    call: int  # the index of the call that took it
    is_of_all: bool  # that was Lock_all


@dataclass(slots=True)
class Window:
    """A window, and the epochs that this rank has open on it.

    Ranks are world ranks, and calls are given by their indices.
    """

    context: Context
    memory: WindowMemory
    addresses: range = range(0)  # of this rank's memory in it, unless it is dynamic
    fenced: bool = False  # a Fence has opened an epoch
    first_fenced: int | None = None  # the first access in that epoch
    last_fence: int | None = None  # a Fence that has promised, by NOSUCCEED, to be the last
    locks: dict[int, HeldLock] = field(default_factory=dict)  # by target
    started: tuple[int, ...] = ()  # the targets of Start, until Complete
    started_by: int | None = None  # that Start
    posted_by: int | None = None  # Post, until Wait
    has_fault: bool = False  # a call did not fit these epochs
    exposure: Pending | None = None  # what Wait waits for, after Post
    accesses: dict[int, list[Pending]] = field(default_factory=dict)  # not complete, by target


class ProbedMessage(NamedTuple):
    """A message that a matched probe has taken, and that has not been received yet."""

    context: Context
    probe: Done


class CommittedDatatype(NamedTuple):
    """A derived datatype that has not been freed."""

    datatype: MPI.Datatype
    made_by: int  # the index of the call that committed it
