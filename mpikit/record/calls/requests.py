"""The life of a request, and the calls that start, cancel and free one.

completions.py has the calls that complete requests.
"""

from collections.abc import Callable, Sequence
from typing import Any

from mpi4py import MPI

from mpikit.record import steering, strict
from mpikit.record.calllog import Invocation
from mpikit.record.failures import UnknownHandle
from mpikit.record.history import previews
from mpikit.record.memory import values
from mpikit.record.recorder import Recorder
from mpikit.record.spots import Entry
from mpikit.record.state import Context, Pending
from mpikit.trace.events import ANY, NOBODY, Done, Persistent, Post
from mpikit.trace.families import Family

_RECEIVE = Family.RECEIVE  # Python looks a member of an enumeration up slowly

# The life of a pending operation


def begin(
    recorder: Recorder,
    call: Invocation,
    pending: Pending,
    make: Callable[..., Any] | None = None,
    arguments: tuple[Any, ...] = (),
    entry: Entry | None = None,
) -> Any:
    """Enter, make and leave a call that returns a request, and return that.

    The request is active at once, unless it is persistent.

    Args:
        recorder: The rank's.
        call: The call.
        pending: What the request stands for.
        make: Stands in for `call.make`.
        arguments: Those of `make`.
        entry: With the posts of `pending`, if the handler remembers one.
    """
    log = call.log
    if call.method.style == "persistent":
        pending.made_by = log.calls
        for hold in pending.holds:
            hold.buffer.form.find_runs()
        log.enter(Entry(call.spot, "local", (), (Persistent(pending.made_by, pending.posts),)))
    else:
        first = log.enter(entry or call.entry("local", pending.posts), call.previews)
        if recorder.dropped.is_endless:
            recorder.dropped.stop_the_loop()
        activate(recorder, pending, first)
    try:
        request = pending.request = make(*arguments) if make else call.make()
    except BaseException:
        deactivate(recorder, pending, report_changes=False)
        raise
    recorder.requests.live[id(request)] = pending
    if recorder.originals.is_on:
        recorder.originals.add(pending)
    if call.method.mode == "buffered":
        recorder.requests.buffered_sends += pending.operations
    elif call.method.family is _RECEIVE and pending.operations:
        recorder.dropped.follow(recorder.job, pending)
    log.leave()
    return request


def activate(recorder: Recorder, pending: Pending, first: int) -> None:
    """Note that the current call is about to start these operations, numbered from `first`."""
    if pending.holds:
        recorder.memory.take(pending.holds)
    pending.first = first
    if len(pending.posts) == 1:
        pending.operations = (first,)
    else:
        pending.operations = tuple(range(first, first + len(pending.posts)))
    pending.cancelling = False


def deactivate(recorder: Recorder, pending: Pending, report_changes: bool) -> None:
    """Give the buffers of these operations back to the learner, if they are active."""
    if pending.first is not None:
        pending.first = None
        pending.operations = ()
        if pending in recorder.dropped.followed:
            del recorder.dropped.followed[pending]
        if pending.holds:
            recorder.memory.release(pending.holds, report_changes)


def finish(
    recorder: Recorder, pending: Pending, done: list[Done], status: MPI.Status | None = None
) -> None:
    """Deliver and deactivate operations that are complete, and add to `done` how each one ended."""
    if pending.holds and pending.holds[-1].is_undelivered:
        pending.deliver()
    operation = pending.first
    if operation is None:
        return
    cancelled = pending.cancelling and status is not None and status.Is_cancelled()
    for post in pending.posts:
        if cancelled and post.kind in ("send", "receive"):
            done.append(Done(operation, how="cancelled"))
        elif post.kind == "receive":
            if status is None or len(pending.posts) > 1:  # MPICH leaves old values for Isendrecv
                status = MPI.Status()
            done.append(received(pending.context, operation, post, status))
        elif pending.shown:
            done.append(Done(operation, values=values.of_buffer(pending.shown)))
        else:
            done.append(Done(operation))
        operation += 1
    deactivate(recorder, pending, True)


def received(context: Context, operation: int, post: Post, status: MPI.Status) -> Done:
    """Describe what a receive or probe found. An empty status leaves a wildcard undecided."""
    source = post.peer
    if source == NOBODY:
        return Done(operation)
    if source == ANY and 0 <= status.source < len(context.peers):
        source = context.peers[status.source]
    tag = status.tag if post.tag == ANY and status.tag >= 0 else post.tag
    return Done(operation, source, tag, status.count)


def forget(recorder: Recorder, pending: Pending) -> None:
    """Forget a request that is null now. Any thread may call this."""
    recorder.requests.live.pop(id(pending.request), None)
    if recorder.originals.is_on:
        recorder.originals.remove(pending)


def _let_go(recorder: Recorder, pending: Pending) -> None:
    """Let no long list keep an inactive request alive, and with it the learner's buffers."""
    for long_list in recorder.wait_lists.values():
        long_list.let_go(pending.request)


def pendings_of(recorder: Recorder, requests: Sequence[Any]) -> list[Pending | None]:
    """What each of these requests stands for. That is None for one that is unknown or null."""
    live = recorder.requests.live
    pendings = []
    for request in requests:
        pending = live.get(id(request))
        if pending is None and request:
            return recorder.originals.resolve(requests)
        pendings.append(pending)
    return pendings


def pending_of(recorder: Recorder, request: MPI.Request) -> Pending | None:
    """The same for one request."""
    return pendings_of(recorder, (request,))[0]


# The handlers


def start(recorder: Recorder, call: Invocation) -> None:
    """Record Start or Startall."""
    log = call.log
    spot = call.spot
    requests = call.values[0] if call.values else (call.target,)
    pendings = list(filter(None, pendings_of(recorder, requests)))
    if not pendings and all(requests):
        raise UnknownHandle
    if recorder.strict and len(pendings) == len(requests) > 1:
        pendings = strict.starting_order(recorder, pendings)
        call.arguments["requests"] = [pending.request for pending in pendings]
    idle = []
    makers = []
    for pending in pendings:
        if pending.first is None:
            idle.append(pending)
            makers.append(pending.made_by)
    if recorder.job.forced:
        steering.force_senders(recorder, idle)
        spot.known.clear()
    key = tuple(makers)
    entry, wildcards, buffered = spot.known.get(key) or spot.remember(key, _starting(call, idle))

    shown = tuple(map(_preview, idle)) if log.history and previews.are_wanted(log) else ()
    first = operation = log.enter(entry, shown)
    if len(idle) < len(pendings):
        log.fault("started-twice")
        raise MPI.Exception(MPI.ERR_REQUEST)
    for pending in idle:
        activate(recorder, pending, operation)
        operation += len(pending.posts)
    recorder.wildcards += wildcards
    call.make()
    for place in buffered:
        recorder.requests.buffered_sends.append(first + place)
    log.leave()


def _starting(call: Invocation, idle: list[Pending]) -> tuple[Entry, int, list[int]]:
    """The entry for starting these, how many posts are wildcards, and which are buffered sends."""
    posts = tuple(post for pending in idle for post in pending.posts)
    started = tuple(Persistent(each.made_by) for each in idle if each.made_by is not None)
    wildcards = sum(post.peer == ANY for post in posts)
    buffered = [place for place, post in enumerate(posts) if post.mode == "buffered"]
    return Entry(call.spot, "local", posts, started), wildcards, buffered


def _preview(pending: Pending) -> str:
    """The start of the message that a persistent request is about to send, if it sends one."""
    sends = pending.posts[0].kind == "send" and pending.holds
    return previews.of_buffer(pending.holds[0].buffer) if sends else ""


def cancel(recorder: Recorder, call: Invocation) -> None:
    """Record Cancel. Only the call that completes the request learns whether it succeeded."""
    pending = pending_of(recorder, call.target)
    call.enter("local", waits=pending.operations if pending else ())
    if pending:
        pending.cancelling = True
    call.make()
    call.leave()


def free(recorder: Recorder, call: Invocation) -> None:
    """Record the freeing of a request, whose operation may still be going on."""
    pending = pending_of(recorder, call.target)
    call.enter("local")
    _free(recorder, call, pending)
    if not pending or not pending.is_active:
        if pending:
            _let_go(recorder, pending)
        call.leave()
        return
    freed = [Done(operation, how="freed") for operation in pending.operations]
    deactivate(recorder, pending, report_changes=False)
    if not pending.cancelling:  # or else it may well have been cancelled
        recorder.memory.watch_until_news(pending.holds)
        recorder.memory.check_kept_after_free(call.spot, pending.holds)
    recorder.requests.abandoned.append(pending)
    call.leave(*freed)


def _free(recorder: Recorder, call: Invocation, pending: Pending | None) -> None:
    if pending and pending.is_undelivered:
        strict.free_later(recorder, call.target, pending)
    else:
        call.make()
    if pending:
        forget(recorder, pending)


# The same calls from other threads. They log nothing, and change only what any thread may change.


def start_aside(recorder: Recorder, call: Invocation) -> None:
    """Renew the copies that `strict` gave to these persistent requests, and start them."""
    requests = call.arguments.get("requests", (call.target,))
    for pending in filter(None, pendings_of(recorder, requests)):
        for hold in pending.holds:
            hold.begin()
    call.make()


def free_aside(recorder: Recorder, call: Invocation) -> None:
    """Free a request, whose buffer MPI may still use."""
    pending = pending_of(recorder, call.target)
    _free(recorder, call, pending)
    if pending:
        recorder.requests.abandoned.append(pending)
        recorder.requests.completed_aside.append(pending)


def release_completed_aside(recorder: Recorder) -> None:
    """In the main thread, stop watching the buffers of requests that others have completed."""
    while recorder.requests.completed_aside:
        pending = recorder.requests.completed_aside.popleft()
        deactivate(recorder, pending, report_changes=False)
        _let_go(recorder, pending)
