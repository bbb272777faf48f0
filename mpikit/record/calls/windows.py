"""One-sided communication: windows, their epochs, and the accesses within them.

Post, Start, Complete and Wait are logged as empty messages between origins and targets. So the
rules for messages find a deadlock among them.
"""

from collections.abc import Iterable
from typing import Any

from mpi4py import MPI
from msgspec.structs import replace

from mpikit.record import strict
from mpikit.record.calllog import Invocation
from mpikit.record.calls import epochs, requests, targets
from mpikit.record.calls.communicators import membership
from mpikit.record.history import previews
from mpikit.record.memory import specs
from mpikit.record.memory.holds import holds_for
from mpikit.record.memory.window_memory import WindowMemory, region_of
from mpikit.record.methods import Arguments, Unwrapped
from mpikit.record.recorder import Recorder
from mpikit.record.state import HeldLock, Pending, Window
from mpikit.trace.events import (
    DYNAMIC,
    NOBODY,
    Attached,
    Done,
    Mode,
    NewComm,
    OperationKind,
    Post,
    Region,
    Steered,
)
from mpikit.trace.families import Family

# The tags of those empty messages
_POSTED = 0
_COMPLETED = 1


def create(recorder: Recorder, call: Invocation) -> Any:
    """Record the making of a window."""
    parent = recorder.handles.context(call.arguments["comm"])
    first = call.enter("all", (membership(call, parent),))
    strict.synchronise(recorder, call)
    win = call.make()
    address, size, unit = win.attrs
    if win.flavor == MPI.WIN_FLAVOR_DYNAMIC:
        made = NewComm(parent.number, parent.ranks, window=(DYNAMIC, unit))
    else:
        region = region_of(call.arguments.get("memory"), address, size)
        made = NewComm(parent.number, parent.ranks, window=(size, unit), region=region)
    context = recorder.handles.new_context(call, win, made)
    window = Window(
        context, WindowMemory(recorder.log, context.number), range(address, address + size)
    )
    recorder.handles.windows[win.handle] = window
    # In a shared window, ranks may order their loads and stores in ways that nothing records.
    if made.region and win.flavor != MPI.WIN_FLAVOR_SHARED:
        _watch(recorder, window, made.region)
    call.leave(Done(first))
    return win


def attach(recorder: Recorder, call: Invocation) -> None:
    """Record Attach, which adds memory to a dynamic window."""
    window = recorder.handles.window(call.target)
    call.enter("local")
    call.make()
    memory = MPI.buffer(call.arguments["memory"])
    region = region_of(call.arguments["memory"], memory.address, memory.nbytes)
    call.log.write(Attached(window.context.number, region))
    _watch(recorder, window, region)
    call.leave()


def _watch(recorder: Recorder, window: Window, region: Region) -> None:
    """Log the rank's own accesses to this memory of the window."""
    if region.nbytes:
        window.memory.add(region)
        recorder.lines.watch(window.memory)
        if window.memory not in recorder.memory.windows:
            recorder.memory.windows.append(window.memory)


def forget(recorder: Recorder, handle: int) -> None:
    """Forget a window that is freed, or that can be checked no more."""
    window = recorder.handles.windows.pop(handle, None)
    if window and window.memory in recorder.memory.windows:
        recorder.memory.windows.remove(window.memory)
        recorder.lines.unwatch(window.memory)


def free(recorder: Recorder, call: Invocation) -> None:
    """Record the freeing of a window, which is collective."""
    window = recorder.handles.window(call.target)
    handle = call.target.handle
    first = call.enter("all", (membership(call, window.context),))
    epochs.check_free(call, window)
    complete_accesses(recorder, call)
    forget(recorder, handle)
    call.leave(Done(first), *_finish_accesses(recorder, window, window.accesses))


def fence(recorder: Recorder, call: Invocation) -> None:
    """Record Fence."""
    window = recorder.handles.window(call.target)
    promises = epochs.promises(call)
    first = call.enter("all", (replace(membership(call, window.context), promises=promises),))
    epochs.check_fence(call, window)
    complete_accesses(recorder, call)
    window.fenced = "NOSUCCEED" not in promises
    window.first_fenced = None
    window.last_fence = None if window.fenced else call.log.latest_call
    call.leave(Done(first), *_finish_accesses(recorder, window, window.accesses))


def lock(recorder: Recorder, call: Invocation) -> None:
    """Record Lock or Lock_all. Each lock is an operation, which Unlock completes."""
    window = recorder.handles.window(call.target)
    ranks = _targets(window, call.arguments)
    is_exclusive = call.arguments.get("lock_type") == MPI.LOCK_EXCLUSIVE
    mode: Mode = "exclusive" if is_exclusive else "shared"
    promises = epochs.promises(call)
    number = window.context.number
    posts = tuple(Post("lock", number, rank, mode=mode, promises=promises) for rank in ranks)
    first = call.enter("opaque", posts)
    epochs.check_lock(call, window, ranks)
    call.make()
    for operation, rank in enumerate(ranks, first):
        window.locks[rank] = HeldLock(operation, call.log.latest_call, "rank" not in call.arguments)
    if ranks != (NOBODY,):
        _leave_fences(window)
    call.leave()


def unlock_or_flush(recorder: Recorder, call: Invocation) -> None:
    """Record a call of the Unlock and Flush families, in which MPI may first wait for the lock."""
    window = recorder.handles.window(call.target)
    ranks = _targets(window, call.arguments)
    locked = [rank for rank in ranks if rank in window.locks]
    call.enter("opaque", waits=tuple(window.locks[rank].operation for rank in locked))
    epochs.check_unlock_or_flush(call, window, ranks)
    complete_accesses(recorder, call)
    done = _finish_accesses(recorder, window, ranks)
    if call.method.family is Family.UNLOCK:
        done += [Done(window.locks.pop(rank).operation) for rank in locked]
    call.leave(*done)


def post(recorder: Recorder, call: Invocation) -> None:
    """Record Post: it tells each origin so, and from now on expects each one to complete."""
    window = recorder.handles.window(call.target)
    origins = recorder.handles.world_ranks(call.arguments["group"])
    exposure = Pending(window.context, _signals(window, "receive", origins, _COMPLETED))
    posted = _signals(window, "send", origins, _POSTED, epochs.promises(call))
    first = call.enter("local", posted + exposure.posts)
    epochs.check_post(call, window)
    call.make()
    window.posted_by = call.log.latest_call
    exposure.first = first + len(origins)
    window.exposure = exposure
    call.leave(*map(Done, range(first, exposure.first)))


def start(recorder: Recorder, call: Invocation) -> None:
    """Record Start, which may wait until each target has posted."""
    window = recorder.handles.window(call.target)
    ranks = recorder.handles.world_ranks(call.arguments["group"])
    first = call.enter("all", _signals(window, "receive", ranks, _POSTED, epochs.promises(call)))
    epochs.check_start(call, window)
    call.make()
    window.started = ranks
    window.started_by = call.log.latest_call
    _leave_fences(window)
    call.leave(*(Done(number, rank, _POSTED) for number, rank in enumerate(ranks, first)))


def _leave_fences(window: Window) -> None:
    """Note that another kind of epoch follows the latest Fence."""
    window.fenced = False
    window.first_fenced = None
    window.last_fence = None


def complete(recorder: Recorder, call: Invocation) -> None:
    """Record Complete, which tells each target that the accesses are over."""
    window = recorder.handles.window(call.target)
    call.enter("opaque", _signals(window, "send", window.started, _COMPLETED))
    epochs.check_closing(call, window, window.started_by, "Start")
    complete_accesses(recorder, call)
    window.started = ()
    window.started_by = None
    call.leave(*call.log.all_done(), *_finish_accesses(recorder, window, window.accesses))


def wait(recorder: Recorder, call: Invocation) -> Any:
    """Record Wait or Test, which ask whether each origin has completed."""
    window = recorder.handles.window(call.target)
    exposure = window.exposure
    waits = tuple(exposure.operations) if exposure else ()
    if call.method.style == "blocking" or window.posted_by is None:  # that Test is no poll
        call.enter("all", waits=waits)
        epochs.check_closing(call, window, window.posted_by, "Post")
        is_over = call.make()
    else:
        is_to_fail = exposure is not None and requests.is_to_fail(recorder, call, [exposure])
        is_over = False if is_to_fail else call.make()
        if call.enter_poll(waits=waits, changed=is_over) is None:
            return is_over
        if is_to_fail:
            call.log.write(Steered())
    if is_over:
        window.posted_by = None
    done = requests.finish(recorder, exposure) if is_over and exposure else []
    call.leave(*done)
    return is_over


def access(recorder: Recorder, call: Invocation) -> Any:
    """Record Put, Get or an accumulating call."""
    arguments = call.arguments
    window = recorder.handles.window(call.target)
    peer = window.context.world_rank(arguments["target_rank"], "target_rank")
    if peer == NOBODY:
        return call.make()
    is_get = call.method.family is Family.GET
    into = "origin" if is_get else "result"
    written = specs.simple(arguments[into]) if into in arguments else None
    only_reads_target = is_get or arguments.get("op") == MPI.NO_OP
    read = None if only_reads_target else specs.simple(arguments["origin"])
    epoch = epochs.towards(window, peer)
    target = targets.describe(call, epoch, read, written)
    kind: OperationKind = "put" if read else "get"
    number = window.context.number
    post = Post(kind, number, peer, target.displacement, target.data, access=target.access)
    pending = Pending(window.context, (post,), holds_for(read, written, recorder.strict))
    if written:
        arguments[into] = pending.holds[-1].spec
    if read and previews.are_wanted(call.log):
        call.previews = (previews.of_buffer(read),)

    def make() -> Any:
        epochs.check_access(call, window, epoch)
        targets.check(call, target, read, written)
        return call.make()

    if call.method.style == "nonblocking":
        result = requests.begin(recorder, call, pending, make)
    else:
        requests.activate(recorder, pending, call.enter("local", pending.posts))
        result = make()
        call.leave()
    if epoch == "fence" and window.first_fenced is None:
        window.first_fenced = call.log.latest_call
    window.accesses.setdefault(peer, []).append(pending)
    return result


def complete_accesses(recorder: Recorder, call: Invocation) -> None:
    """Make a call that completes accesses. It logs nothing, so any thread may use it.

    A buffer may lie in a window, which other ranks may use as soon as they have left a Fence or
    got a lock. So buffers are inspected before the call, and `strict` delivers its copies before
    it lets the others in.
    """
    win = call.target
    window = recorder.handles.windows.get(win.handle)
    pendings = _unfinished_accesses(window, call.arguments.get("rank")) if window else []
    for pending in pendings:
        for hold in pending.holds:
            hold.inspect()

    family = call.method.family
    if family is Family.UNLOCK:
        _flush_and_deliver(win, pendings)
        call.make()
    elif family in (Family.FLUSH, Family.FLUSH_LOCAL):
        call.make()
        _flush_and_deliver(win, pendings)
    else:
        call.make()
        for pending in pendings:
            pending.deliver()
        if family is Family.FENCE and strict.applies_to(recorder, win):
            call.method.real(win, call.arguments["assertion"] & MPI.MODE_NOSUCCEED)


def _flush_and_deliver(win: MPI.Win, pendings: list[Pending]) -> None:
    """Complete the accesses whose data `strict` holds back under a lock, and deliver it.

    Each target is flushed by itself. Open MPI 5's Flush_all leaves out a target that Lock, and not
    Lock_all, has locked.
    """
    undelivered = [pending for pending in pendings if pending.is_undelivered]
    for rank in {pending.context.peers.index(pending.posts[0].peer) for pending in undelivered}:
        Unwrapped.Flush(win, rank)
    for pending in undelivered:
        pending.deliver()


def _unfinished_accesses(window: Window, rank: int | None = None) -> list[Pending]:
    """The accesses to this rank of the window's group, or to all."""
    if rank is None:
        return [pending for each in list(window.accesses.values()) for pending in each]
    peers = window.context.peers
    return list(window.accesses.get(peers[int(rank)], ())) if 0 <= rank < len(peers) else []


def _finish_accesses(recorder: Recorder, window: Window, ranks: Iterable[int]) -> list[Done]:
    """Note that the accesses to these world ranks are complete."""
    pendings = [each for rank in list(ranks) for each in window.accesses.pop(rank, [])]
    if holds := [hold for each in pendings if each.request is None for hold in each.holds]:
        recorder.memory.check_kept(holds)
    return [done for pending in pendings for done in requests.finish(recorder, pending)]


def _targets(window: Window, arguments: Arguments) -> tuple[int, ...]:
    """The world rank that the call names, or all of the window's if it names none."""
    context = window.context
    if "rank" in arguments:
        return (context.world_rank(arguments["rank"], "rank"),)
    return context.ranks


def _signals(
    window: Window,
    kind: OperationKind,
    ranks: tuple[int, ...],
    tag: int,
    promises: tuple[str, ...] = (),
) -> tuple[Post, ...]:
    number = window.context.number
    return tuple(Post(kind, number, rank, tag, mode="signal", promises=promises) for rank in ranks)
