"""What a rank remembers of a communicator, and of an operation that is under way."""

from dataclasses import dataclass
from typing import Any

from mpi4py import MPI

from mpikit.record.failures import Invalid
from mpikit.record.guard import Hold
from mpikit.trace.events import ANY, NOBODY, Post


@dataclass(slots=True)
class Context:
    """A communicator or window, as this rank knows it."""

    number: int
    handle: Any
    me: int  # this rank's rank in it
    ranks: tuple[int, ...]
    peers: tuple[int, ...]  # whom it addresses: `ranks`, or the remote group
    made_by: int = -1  # a call
    sources: tuple[int, ...] = ()  # neighbours in its topology: world ranks or NOBODY
    destinations: tuple[int, ...] = ()

    @property
    def inter(self) -> bool:
        return self.peers is not self.ranks

    def world_rank(self, rank: int, what: str) -> int:
        if -1 < rank < len(self.peers):
            return self.peers[int(rank)]  # mpi4py takes `size / 2` too
        if rank == MPI.PROC_NULL:
            return NOBODY
        if rank == MPI.ANY_SOURCE and what == "source":
            return ANY
        raise self.no_such(rank, what)

    def no_such(self, rank: int, what: str) -> Invalid:
        group = "of the remote group" if self.inter else "here"
        return Invalid(f"{what} is {rank}, but the ranks {group} are 0 to {len(self.peers) - 1}")


@dataclass(slots=True)
class Pending:
    """The operations behind a request, or one that a later call on a window completes."""

    context: Context
    posts: tuple[Post, ...]
    holds: tuple[Hold, ...] = ()
    result: Any = None  # the receive buffer of a collective, if its values are to be logged
    request: Any = None  # kept, so that its id stays its own and its buffers stay alive
    persistent: bool = False
    first: int | None = None  # the number of its first operation, while it is active

    @property
    def operations(self) -> range:
        return range(0) if self.first is None else range(self.first, self.first + len(self.posts))

    @property
    def shadowed(self) -> bool:
        """Whether `strict` holds back data that MPI receives."""
        return any(hold.shadowed for hold in self.holds)

    def deliver(self) -> None:
        """Give the learner the data that `strict` held back. Any thread may call this."""
        for hold in self.holds:
            hold.deliver()
