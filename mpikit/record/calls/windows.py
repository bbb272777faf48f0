"""One-sided communication: windows, their epochs, and the accesses within them.

Post, Start, Complete and Wait are logged as empty messages between origins and targets. So the
rules for messages find a deadlock among them.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from mpi4py import MPI
from msgspec.structs import replace

from mpikit.record import strict
from mpikit.record.calllog import Invocation
from mpikit.record.calls import epochs, requests, targets
from mpikit.record.calls.communicators import membership
from mpikit.record.failures import InvalidArgument
from mpikit.record.history import previews
from mpikit.record.memory import specs
from mpikit.record.memory.holds import Hold, holds_for
from mpikit.record.memory.window_memory import WindowMemory, region_of
from mpikit.record.methods import Unwrapped
from mpikit.record.recorder import Recorder
from mpikit.record.spots import NOT_KNOWN, Entry, Spot
from mpikit.record.state import HeldLock, Pending, Window
from mpikit.trace.events import (
    DYNAMIC,
    NOBODY,
    Attached,
    Done,
    Epoch,
    Mode,
    NewComm,
    OperationKind,
    Post,
    Region,
)
from mpikit.trace.families import Family

# The tags of those empty messages
_POSTED = 0
_COMPLETED = 1

# Python looks a member of an enumeration up slowly.
_GET = Family.GET
_UNLOCK = Family.UNLOCK
_FENCE = Family.FENCE
_FLUSHES = (Family.FLUSH, Family.FLUSH_LOCAL)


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
    call.leave(Done(first), *_finish_accesses(recorder, call.spot, window, list(window.accesses)))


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
    call.leave(Done(first), *_finish_accesses(recorder, call.spot, window, list(window.accesses)))


def lock(recorder: Recorder, call: Invocation) -> None:
    """Record Lock or Lock_all. Each lock is an operation, which Unlock completes."""
    log = call.log
    window = recorder.handles.window(call.target)
    key = (window.context, call.values)
    try:
        entry, ranks = call.spot.known[key]
    except NOT_KNOWN:
        entry, ranks = call.spot.remember(key, _describe_lock(call, window))
    operation = log.enter(entry)
    epochs.check_lock(call, window, ranks)
    call.make()
    for rank in ranks:
        window.locks[rank] = HeldLock(operation, log.calls - 1, call.method.name == "Lock_all")
        operation += 1
    if ranks != (NOBODY,):
        _leave_fences(window)
    log.leave()


def _describe_lock(call: Invocation, window: Window) -> tuple[Entry, tuple[int, ...]]:
    """The entry of a call that locks, and its targets."""
    ranks = _targets(window, call)
    is_exclusive = call.arguments.get("lock_type") == MPI.LOCK_EXCLUSIVE
    mode: Mode = "exclusive" if is_exclusive else "shared"
    promises = epochs.promises(call)
    number = window.context.number
    posts = tuple(Post("lock", number, rank, mode=mode, promises=promises) for rank in ranks)
    return Entry(call.spot, "opaque", posts), ranks


def unlock_or_flush(recorder: Recorder, call: Invocation) -> None:
    """Record a call of the Unlock and Flush families, in which MPI may first wait for the lock."""
    window = recorder.handles.window(call.target)
    ranks = _targets(window, call)
    locks = []
    waits = []
    for rank in ranks:
        if held := window.locks.get(rank):
            locks.append(held)
            waits.append(held.operation)
    call.log.enter(Entry(call.spot, "opaque"), (), tuple(waits))
    if ranks != (NOBODY,):
        epochs.check_unlock_or_flush(call, window, locks)
    _make_completing(recorder, call, _unfinished_accesses(window, ranks))
    done = _finish_accesses(recorder, call.spot, window, ranks)
    if call.method.family is _UNLOCK:
        for rank in ranks:
            if held := window.locks.pop(rank, None):
                done.append(Done(held.operation))
    call.log.leave(tuple(done))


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
    requests.activate(recorder, exposure, first + len(origins))
    window.exposure = exposure
    call.leave(*map(Done, range(first, first + len(origins))))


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
    call.leave(
        *call.log.all_done(), *_finish_accesses(recorder, call.spot, window, list(window.accesses))
    )


def wait(recorder: Recorder, call: Invocation) -> Any:
    """Record Wait or Test, which ask whether each origin has completed."""
    window = recorder.handles.window(call.target)
    exposure = window.exposure
    waits = exposure.operations if exposure else ()
    if call.method.style == "blocking" or window.posted_by is None:  # that Test is no poll
        call.enter("all", waits=waits)
        epochs.check_closing(call, window, window.posted_by, "Post")
        is_over = call.make()
    else:
        fails = recorder.polls_may_fail
        fails = fails and recorder.failing_polls.test_fails(call, [exposure], recorder.strict)
        call.log.begin_poll()
        is_over = False if fails else call.make()
        poll = None if is_over else (call.spot, waits, None)
        if call.log.polls.count(poll):
            return is_over
        call.log.enter_poll(call.entry("poll"), poll, waits, fails)
    done: list[Done] = []
    if is_over:
        window.posted_by = None
        if exposure:
            requests.finish(recorder, exposure, done)
    call.leave(*done)
    return is_over


def access(recorder: Recorder, call: Invocation) -> Any:
    """Record Put, Get or an accumulating call."""
    log = call.log
    arguments = call.arguments
    window = recorder.handles.window(call.target)
    peer = window.context.world_rank(arguments["target_rank"], "target_rank")
    if peer == NOBODY:
        return call.make()
    is_get = call.method.family is _GET
    into = "origin" if is_get else "result"
    written = specs.simple(arguments[into]) if into in arguments else None
    only_reads_target = is_get or ("op" in arguments and arguments["op"] == MPI.NO_OP)
    read = None if only_reads_target else specs.simple(arguments["origin"])
    epoch = epochs.towards(window, peer)
    target = targets.describe(call, window.context, peer, epoch, read, written)
    pending = Pending(window.context, target.entry.posts, holds_for(read, written, recorder.strict))
    if written:
        arguments[into] = pending.holds[-1].spec()
    if read and log.history and previews.are_wanted(log):
        call.previews = (previews.of_buffer(read),)

    if call.method.style == "nonblocking":
        checked = (call, window, epoch, target)
        result = requests.begin(recorder, call, pending, _make_access, checked, target.entry)
    else:
        requests.activate(recorder, pending, log.enter(target.entry, call.previews))
        result = _make_access(call, window, epoch, target)
        log.leave()
    if epoch == "fence" and window.first_fenced is None:
        window.first_fenced = log.latest_call
    window.accesses.setdefault(peer, []).append(pending)
    return result


def _make_access(call: Invocation, window: Window, epoch: Epoch, target: targets.Target) -> Any:
    if not epoch:
        epochs.report_access_without_epoch(call, window)
    if target.is_wrong:
        targets.report(call, target)
    return call.make()


def complete_accesses(recorder: Recorder, call: Invocation) -> None:
    """Make a call that completes accesses. It logs nothing, so any thread may use it."""
    pendings = []
    if window := recorder.handles.windows.get(call.target.handle):
        with suppress(InvalidArgument):  # MPI refuses that rank
            rank = call.arguments.get("rank")
            ranks = (
                window.context.ranks if rank is None else (window.context.world_rank(rank, "rank"),)
            )
            pendings = _unfinished_accesses(window, ranks)
    _make_completing(recorder, call, pendings)


def _make_completing(recorder: Recorder, call: Invocation, pendings: list[Pending]) -> None:
    """Make a call that completes these accesses.

    A buffer may lie in a window, which other ranks may use as soon as they have left a Fence or
    got a lock. So buffers are inspected before the call, and `strict` delivers its copies before
    it lets the others in.
    """
    undelivered = []
    for pending in pendings:
        for hold in pending.holds:
            hold.inspect()
            if hold.is_undelivered:
                undelivered.append(pending)

    win = call.target
    family = call.method.family
    if undelivered and family is _UNLOCK:
        _flush_and_deliver(win, undelivered)
    call.make()
    if undelivered and family in _FLUSHES:
        _flush_and_deliver(win, undelivered)
    for pending in undelivered:
        pending.deliver()
    if family is _FENCE and strict.applies_to(recorder, win):
        call.method.real(win, call.arguments["assertion"] & MPI.MODE_NOSUCCEED)


def _flush_and_deliver(win: MPI.Win, undelivered: list[Pending]) -> None:
    """Complete the accesses whose data `strict` holds back under a lock, and deliver it.

    Each target is flushed by itself. Open MPI 5's Flush_all leaves out a target that Lock, and not
    Lock_all, has locked.
    """
    for rank in {pending.context.peers.index(pending.posts[0].peer) for pending in undelivered}:
        Unwrapped.Flush(win, rank)
    for pending in undelivered:
        pending.deliver()


def _unfinished_accesses(window: Window, ranks: Iterable[int]) -> list[Pending]:
    """The accesses to these world ranks."""
    pendings: list[Pending] = []
    for rank in ranks:
        pendings += window.accesses.get(rank, ())
    return pendings


def _finish_accesses(
    recorder: Recorder, spot: Spot, window: Window, ranks: Iterable[int]
) -> list[Done]:
    """Note that a call at this spot has completed the accesses to these world ranks."""
    pendings: list[Pending] = []
    for rank in ranks:
        pendings += window.accesses.pop(rank, ())
    if spot.countings and (holds := _holds_without_request(pendings)):
        recorder.memory.check_kept(spot, holds)
    done: list[Done] = []
    for pending in pendings:
        requests.finish(recorder, pending, done)
    return done


def _holds_without_request(pendings: list[Pending]) -> list[Hold]:
    return [hold for pending in pendings if pending.request is None for hold in pending.holds]


def _targets(window: Window, call: Invocation) -> tuple[int, ...]:
    """The world rank that the call names, or all of the window's if it names none."""
    if "rank" in call.method.parameters.names:
        return (window.context.world_rank(call.values[0], "rank"),)
    return window.context.ranks


def _signals(
    window: Window,
    kind: OperationKind,
    ranks: tuple[int, ...],
    tag: int,
    promises: tuple[str, ...] = (),
) -> tuple[Post, ...]:
    number = window.context.number
    return tuple(Post(kind, number, rank, tag, mode="signal", promises=promises) for rank in ranks)
