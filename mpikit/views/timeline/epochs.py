"""Find the epochs of one-sided communication: the stretches in which a window may be accessed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from mpikit.prose import name_ranks
from mpikit.trace.families import Family
from mpikit.trace.model import Call, Communicator, Lane, Operation
from mpikit.views.timeline.part import Part


@dataclass(eq=False, slots=True)
class Epoch:
    """One rank's epoch on a window.

    Attributes:
        opener: the call that opened it.
        accesses: the puts and gets that this rank made in it.
        closer: the call that closed it, if one has.
    """

    opener: Call
    accesses: list[Operation] = field(default_factory=list)
    closer: Call | None = None

    @property
    def window(self) -> Communicator:
        """Whose epoch it is."""
        return self.opener.posts[0].comm

    @property
    def labels(self) -> tuple[str, ...]:
        """What it allows, in ever shorter forms."""
        posts = self.opener.posts
        ranks = name_ranks(op.peer for op in posts)
        match self.opener.family:
            case Family.LOCK:
                lock = f"epoch: {posts[0].mode} lock"
                return f"{lock} on {ranks}", lock, f"{posts[0].mode} epoch", "epoch"
            case Family.WINDOW_START:
                return f"epoch: may access {ranks}", "access epoch", "epoch"
            case Family.WINDOW_POST:
                return f"epoch: exposed to {ranks}", "exposure epoch", "epoch"
        return "epoch: from fence to fence", "epoch"


def epochs_of(part: Part) -> list[Epoch]:
    """List the epochs of all ranks, but not those between fences that no rank has used."""
    if not part.trace.windows:
        return []
    epochs = [epoch for lane in part.trace.lanes for epoch in _in_sight(part, lane)]
    used = {epoch.opener.posts[0].collective for epoch in epochs if epoch.accesses}
    return [
        epoch
        for epoch in epochs
        if epoch.opener.family is not Family.FENCE or epoch.opener.posts[0].collective in used
    ]


def _in_sight(part: Part, lane: Lane) -> Iterator[Epoch]:
    """Yield the epochs of a lane in which some call is shown, and none was lost."""
    calls = lane.calls.where(
        lambda call: (
            call.posts and call.posts[0].comm.is_window and call.returned and not call.error
        )
    )
    stretches = part.stretches(lane)
    epochs = list(_epochs(part.with_neighbours(calls, lane)))  # only now have they their closers
    for epoch in epochs:
        opened = epoch.opener.index
        closed = epoch.closer.index if epoch.closer else len(lane.calls)
        is_broken = any(opened < gap.before <= closed for gap in lane.gaps)
        if not is_broken and any(opened < stop and first <= closed for first, stop in stretches):
            yield epoch


def _epochs(calls: Iterable[Call]) -> Iterator[Epoch]:
    """Yield each epoch as it is opened. The calls that follow fill it in."""
    # By window and target, the latest epoch that allows an access. A fence's has the target None.
    allowing: dict[tuple[Communicator, int | None], Epoch] = {}
    for call in calls:
        first = call.posts[0]
        window = first.comm
        if first.kind in ("put", "get"):
            epoch = allowing.get((window, first.peer))
            if not epoch or (epoch.closer and epoch.closer.index < call.index):
                epoch = allowing.get((window, None))
            if epoch:
                epoch.accesses.append(first)
        elif call.family is Family.FENCE:
            if before := allowing.get((window, None)):
                before.closer = call
            allowing[window, None] = Epoch(call)
            yield allowing[window, None]
        elif call.family is Family.WINDOW_POST:
            yield Epoch(call, closer=call.posts[-1].finish)
        elif call.family is Family.WINDOW_COMPLETE:
            if started := allowing.get((window, first.peer)):
                started.closer = call
        elif call.family in (Family.LOCK, Family.WINDOW_START) and first.peer >= 0:
            epoch = Epoch(call, closer=first.finish if call.family is Family.LOCK else None)
            allowing |= {(window, op.peer): epoch for op in call.posts}
            yield epoch
