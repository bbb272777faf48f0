"""All accesses to the memory in windows: which bytes each one reaches, from when and until when.

They are the one-sided calls, the owners' loads and stores, and other calls' buffers in a window.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

from mpikit.trace import byte_sets
from mpikit.trace.events import ByteSet, Epoch, Frame
from mpikit.trace.families import Family
from mpikit.trace.model import Call, Communicator, Lane, LocalAccess, Operation, Trace
from mpikit.trace.overlaps import NEVER
from mpikit.trace.window_addresses import address_of, creations


@dataclass(eq=False, slots=True)
class WindowAccess:
    """One access. Its times are indices of calls.

    Attributes:
        rank: who makes it.
        window: through which.
        owner: the rank whose memory it is.
        bytes: addresses there.
        reads: it finds out what the bytes hold.
        writes: it may change them.
        line: where it is made, as for a call.
        frames: likewise.
        call: the call that makes it; None for a load or a store.
        entered: the last call that its rank has entered when it begins.
        returned: that call has returned by then.
        end_rank: the rank on which it ends.
        end: it is over once that rank has entered this call; NEVER if it is not completed.
        op: the put or get; None for the owner's access to its own memory.
        epoch: that of `op`.
        atomic: the reduction of `op`, if that accumulates.
        locks: those that its rank holds throughout, and that somebody takes exclusively.
    """

    rank: int
    window: Communicator
    owner: int
    bytes: ByteSet
    reads: bool
    writes: bool
    line: int
    frames: tuple[Frame, ...]
    call: Call | None
    entered: int
    returned: bool
    end_rank: int
    end: int
    op: Operation | None = None
    epoch: Epoch = ""
    atomic: str = ""
    locks: tuple[Operation, ...] = ()


def by_memory(trace: Trace) -> list[list[WindowAccess]]:
    """The accesses to each window of each rank. Windows that share memory share a list.

    Those of earlier %%px cells are left out, since the trace lacks what came after them.
    """
    contested = {
        (op.comm, op.peer)
        for op in trace.operations("lock").one_of_each_sort()
        if op.mode == "exclusive"
    }
    by_window: dict[tuple[int, Communicator], list[WindowAccess]] = defaultdict(list)
    for lane in trace.lanes:
        local = filter(None, (_local(lane, each) for each in lane.local_accesses))
        accesses = [*_one_sided(trace, lane), *local]
        if contested:
            _add_locks(lane, accesses, contested)
        for access in accesses:
            by_window[access.owner, access.window].append(access)
    memories = (
        [access for window in windows for access in by_window[lane.rank, window]]
        for lane in trace.lanes
        for windows in _sharing_memory(lane)
    )
    return [accesses for accesses in memories if any(access.op for access in accesses)]


def _one_sided(trace: Trace, lane: Lane) -> Iterator[WindowAccess]:
    for op, completion in _completions(lane).items():
        what = op.access
        if not what or not what.epoch or op.comm not in trace.lanes[op.peer].windows:
            continue
        if what.fetches and op.completed:  # its result shows that the target has done it
            completion = op.finish
        call = op.start
        yield WindowAccess(
            op.rank,
            op.comm,
            op.peer,
            byte_sets.shifted(what.bytes, address_of(trace, op)),
            reads=what.fetches,
            writes=op.kind == "put",
            line=call.line,
            frames=call.frames,
            call=call,
            entered=call.index,
            returned=False,
            end_rank=completion.rank if completion else op.rank,
            end=completion.index if completion else NEVER,
            op=op,
            epoch=what.epoch,
            atomic=what.atomic,
        )


def _completions(lane: Lane) -> dict[Operation, Call | None]:
    """For each put and get, the call that completes it at its target, if there is one.

    That is a Flush, Unlock or Fence of its own, or the target's Wait. It is never a Flush_local, or
    the Wait for a request.
    """
    completions: dict[Operation, Call | None] = {}
    unfinished: dict[Communicator, dict[int, list[Operation]]] = defaultdict(dict)  # by target

    def complete(window: Communicator, target: int, call: Call | None) -> None:
        for op in unfinished[window].pop(target, ()):
            completions[op] = call

    for call in lane.calls:
        if call.family in (Family.FLUSH, Family.UNLOCK):
            for lock in call.waits:
                complete(lock.comm, lock.peer, call)
        for op in call.posts:
            if op.access and not op.withdrawn and not call.earlier:
                completions[op] = None
                unfinished[op.comm].setdefault(op.peer, []).append(op)
            elif call.family is Family.WINDOW_COMPLETE:
                awaited = op.message.receive if op.message else None
                complete(op.comm, op.peer, awaited.finish if awaited else None)
            elif call.family in (Family.FENCE, Family.FREE_WINDOW):
                for target in list(unfinished[op.comm]):
                    complete(op.comm, target, call)
    return completions


def _local(lane: Lane, local: LocalAccess) -> WindowAccess | None:
    """The owner's own access; None if it is not known when that happens."""
    touch = local.touch
    access = WindowAccess(
        lane.rank,
        local.window,
        lane.rank,
        touch.bytes,
        reads=not touch.writes,
        writes=touch.writes,
        line=touch.line,
        frames=local.frames,
        call=None,
        entered=local.after,
        returned=True,
        end_rank=lane.rank,
        end=local.after + 1,
    )
    if not touch.by_call:
        return access
    call = access.call = lane.calls[local.after]
    access.line = call.line
    access.frames = call.frames
    finish, *others = {op.finish if op.completed else None for op in call.posts} or [None]
    if finish is None or others:
        return None
    # A message's data may be read as soon as the call starts, or come as late as it ends. Each
    # may be ordered by that very message, so only this moment counts.
    if call.posts[0].comm.is_window:
        access.returned = False
        access.end = finish.index
    elif touch.writes:
        access.entered = finish.index
        access.end = finish.index + 1
    else:
        access.returned = False
        access.end = call.index
    return access


def _add_locks(
    lane: Lane, accesses: list[WindowAccess], contested: set[tuple[Communicator, int]]
) -> None:
    """Give each of one rank's accesses its `locks`."""
    held: tuple[Operation, ...] = ()
    held_after = {-1: held}
    for call in lane.calls:
        if call.family is Family.LOCK:
            held += tuple(lock for lock in call.posts if (lock.comm, lock.peer) in contested)
        elif call.family is Family.UNLOCK:
            held = tuple(lock for lock in held if lock.finish is not call)
        held_after[call.index] = held
    for access in accesses:
        access.locks = tuple(
            [
                lock
                for lock in held_after[access.entered]
                if not lock.finish or access.end <= lock.finish.index
            ]
        )


def _sharing_memory(lane: Lane) -> list[list[Communicator]]:
    """The rank's windows, in groups that have some memory in common while they exist."""
    freed_at = {
        op.comm: op.start.index
        for op in lane.operations.where(lambda op: op.start.family is Family.FREE_WINDOW)
    }
    made_at = {window: call.index for window, call in creations(lane).items()}
    groups = []
    alive: dict[Communicator, list[Communicator]] = {}  # each with its group
    suspects = _on_reused_addresses(lane)
    for window in lane.regions:
        if window not in suspects:
            groups.append([window])
            continue
        made = made_at.get(window, -1)
        alive = {other: alive[other] for other in alive if freed_at.get(other, inf) > made}
        group = next((alive[other] for other in alive if _overlap(lane, window, other)), [])
        if not group:
            groups.append(group)
        group.append(window)
        alive[window] = group
    return groups


def _on_reused_addresses(lane: Lane) -> set[Communicator]:
    """The windows that have an address in common with another, at whatever time."""
    placed = [(region, window) for window, regions in lane.regions.items() for region in regions]
    placed.sort(key=lambda each: each[0].address)
    found = set()
    furthest = 0
    reaching = None  # the window whose memory goes that far
    for region, window in placed:
        if reaching and region.address < furthest:
            found |= {reaching, window}
        if region.address + region.nbytes > furthest:
            furthest = region.address + region.nbytes
            reaching = window
    return found


def _overlap(lane: Lane, window: Communicator, other: Communicator) -> bool:
    return any(
        max(one.address, two.address) < min(one.address + one.nbytes, two.address + two.nbytes)
        for one in lane.regions[window]
        for two in lane.regions[other]
    )
