"""Starting, completing and freeing requests."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from mpi4py import MPI
from msgspec import Struct

from mpikit.record import failing_polls, steering, strict
from mpikit.record.calllog import Invocation
from mpikit.record.failures import UnknownHandle
from mpikit.record.history import previews
from mpikit.record.memory import values
from mpikit.record.recorder import Recorder
from mpikit.record.state import Context, Pending
from mpikit.record.steering import Given
from mpikit.trace.events import ANY, NOBODY, Done, Persistent, Post, Steered
from mpikit.trace.families import Family

# The life of a pending operation


def begin(
    recorder: Recorder, call: Invocation, pending: Pending, make: Callable[[], Any] | None = None
) -> Any:
    """Enter, make and leave a call that returns a request, and return that.

    The request is active at once, unless it is persistent. `make` stands in for `call.make`.
    """
    if call.method.style == "persistent":
        pending.made_by = call.log.calls
        if recorder.job.forced and pending.posts[0].peer == ANY:
            pending.make_again = partial(call.method.real, call.target, **call.arguments)
        call.enter("local", persistent=(Persistent(pending.made_by, pending.posts),))
    else:
        first = call.enter("local", pending.posts)
        if recorder.dropped.is_endless:
            recorder.dropped.stop_the_loop()
        activate(recorder, pending, first)
    try:
        pending.request = make() if make else call.make()
    except BaseException:
        deactivate(recorder, pending, report_changes=False)
        raise
    recorder.requests.live[id(pending.request)] = pending
    _note_if_buffered(recorder, pending)
    if call.method.family is Family.RECEIVE:
        recorder.dropped.follow(pending)
    call.leave()
    return pending.request


def activate(recorder: Recorder, pending: Pending, first: int) -> None:
    """Note that the current call is about to start these operations, numbered from `first`."""
    recorder.memory.take(pending.holds)
    pending.first = first
    pending.cancelling = False


def _note_if_buffered(recorder: Recorder, pending: Pending) -> None:
    """Remember a buffered send that has started, for Detach_buffer to wait for."""
    if pending.posts[0].mode == "buffered":
        recorder.requests.buffered_sends += pending.operations


def deactivate(recorder: Recorder, pending: Pending, report_changes: bool) -> None:
    """Give the buffers of these operations back to the learner, if they are active."""
    if pending.is_active:
        pending.first = None
        recorder.memory.release(pending.holds, report_changes)


def finish(recorder: Recorder, pending: Pending, status: MPI.Status | None = None) -> list[Done]:
    """Deactivate operations that are complete, and describe how each of them ended."""
    cancelled = pending.cancelling and status is not None and status.Is_cancelled()
    if len(pending.posts) > 1:  # MPICH leaves old values in the status of Isendrecv
        status = None
    done = []
    for operation, post in zip(pending.operations, pending.posts, strict=False):
        if cancelled and post.kind in ("send", "receive"):
            done.append(Done(operation, how="cancelled"))
        elif post.kind == "receive":
            done.append(received(pending.context, operation, post, status or MPI.Status()))
        else:
            done.append(Done(operation, values=values.of_buffer(pending.shown)))
    deactivate(recorder, pending, report_changes=True)
    return done


def received(context: Context, operation: int, post: Post, status: MPI.Status) -> Done:
    """Describe what a receive or probe found. An empty status leaves a wildcard undecided."""
    if post.peer == NOBODY:
        return Done(operation)
    source = post.peer
    if source == ANY and 0 <= status.source < len(context.peers):
        source = context.peers[status.source]
    tag = status.tag if post.tag == ANY and status.tag >= 0 else post.tag
    return Done(operation, source, tag, status.count)


# The handlers


class _Completed(Struct):
    request: MPI.Request
    pending: Pending
    status: MPI.Status | None


def complete(recorder: Recorder, call: Invocation) -> Any:
    """Record a call of the Wait, Test and Get_status families.

    Whether it returns or raises, it may have completed some requests. Their data is delivered, if
    `strict` held it back, and their operations are logged as done.
    """
    given = _requests_of(recorder, call)
    one_is_enough = call.method.family in (Family.COMPLETE_ANY, Family.COMPLETE_SOME)
    if one_is_enough and recorder.job.forced_requests:
        given = steering.only_chosen(recorder, given)
        call.arguments["requests"] = [request for request, _ in given]
    waits = tuple([number for _, pending in given if pending for number in pending.operations])
    statuses = _ensure_statuses(call)
    is_poll = call.method.style == "poll"
    if not is_poll:
        has_unknown = one_is_enough and any(request and not known for request, known in given)
        if one_is_enough:
            call.enter("any", waits=waits, doubt=has_unknown)
        else:
            call.enter("all", waits=waits, persistent=_inactive(given))

    result = failure = None
    fails = is_poll and is_to_fail(recorder, call, (known for request, known in given if request))
    try:
        result = failing_polls.failure(call.method) if fails else call.make()
        ready = _ready(call, result, len(given))
    except Exception as error:
        failure = error
        ready = [i for i, (request, _) in enumerate(given) if not request]
    completed = _deliver(call, given, ready, statuses)

    is_logged = True
    if is_poll:
        changed = failure is not None or any(each.pending.is_active for each in completed)
        is_logged = call.enter_poll(waits=waits, changed=changed) is not None
    if is_logged:
        done = [one for each in completed for one in finish(recorder, each.pending, each.status)]
        recorder.requests.selections += one_is_enough and bool(done)
        if fails:
            call.log.write(Steered())
        call.leave(*done, error=failure)
    if failure is not None:
        raise failure
    _forget_null_requests(recorder, completed)
    return result


def start(recorder: Recorder, call: Invocation) -> None:
    """Record Start or Startall."""
    given = _requests_of(recorder, call)
    pendings = [pending for _, pending in given if pending]
    if not pendings and all(request for request, _ in given):
        raise UnknownHandle
    if recorder.strict and len(pendings) == len(given) > 1:
        pendings = strict.starting_order(recorder, pendings)
        call.arguments["requests"] = [pending.request for pending in pendings]
    idle = [pending for pending in pendings if not pending.is_active]
    if recorder.job.forced:
        steering.force_senders(recorder, idle)
    posts = tuple(post for pending in idle for post in pending.posts)
    started = tuple(Persistent(each.made_by) for each in idle if each.made_by is not None)
    if previews.are_wanted(call.log):
        call.previews = tuple(map(_preview, idle))
    first = call.enter("local", posts, persistent=started)
    if len(idle) < len(pendings):
        call.log.fault("started-twice")
        raise MPI.Exception(MPI.ERR_REQUEST)
    for pending in idle:
        activate(recorder, pending, first)
        first += len(pending.posts)
        recorder.wildcards += sum(post.peer == ANY for post in pending.posts)
    call.make()
    for pending in idle:
        _note_if_buffered(recorder, pending)
    call.leave()


def _preview(pending: Pending) -> str:
    """The start of the message that a persistent request is about to send, if it sends one."""
    sends = pending.posts[0].kind == "send" and pending.holds
    return previews.of_buffer(pending.holds[0].buffer) if sends else ""


def cancel(recorder: Recorder, call: Invocation) -> None:
    """Record Cancel. Only the call that completes the request learns whether it succeeded."""
    ((_, pending),) = _requests_of(recorder, call)
    call.enter("local", waits=tuple(pending.operations) if pending else ())
    if pending:
        pending.cancelling = True
    call.make()
    call.leave()


def free(recorder: Recorder, call: Invocation) -> None:
    """Record the freeing of a request, whose operation may still be going on."""
    ((_, pending),) = _requests_of(recorder, call)
    call.enter("local")
    _free(recorder, call, pending)
    if not pending or not pending.is_active:
        call.leave()
        return
    freed = [Done(operation, how="freed") for operation in pending.operations]
    deactivate(recorder, pending, report_changes=False)
    if not pending.cancelling:  # or else it may well have been cancelled
        recorder.memory.watch_until_news(pending.holds)
        recorder.memory.check_kept_after_free(pending.holds)
    recorder.requests.abandoned.append(pending)
    call.leave(*freed)


# The same calls from other threads. They log nothing, and change only what any thread may change.


def complete_aside(recorder: Recorder, call: Invocation) -> Any:
    """Deliver what the call completes, and leave the rest to `release_completed_aside`."""
    given = _requests_of(recorder, call)
    result = call.make()
    completed = _deliver(call, given, _ready(call, result, len(given)), statuses=())
    recorder.requests.completed_aside.extend(each.pending for each in completed)
    _forget_null_requests(recorder, completed)
    return result


def start_aside(recorder: Recorder, call: Invocation) -> None:
    """Renew the copies that `strict` gave to these persistent requests, and start them."""
    for _, pending in _requests_of(recorder, call):
        if pending:
            for hold in pending.holds:
                hold.begin(hold.call)
    call.make()


def free_aside(recorder: Recorder, call: Invocation) -> None:
    """Free a request, whose buffer MPI may still use."""
    ((_, pending),) = _requests_of(recorder, call)
    _free(recorder, call, pending)
    if pending:
        recorder.requests.abandoned.append(pending)
        recorder.requests.completed_aside.append(pending)


def release_completed_aside(recorder: Recorder) -> None:
    """In the main thread, stop watching the buffers of requests that others have completed."""
    while recorder.requests.completed_aside:
        deactivate(recorder, recorder.requests.completed_aside.popleft(), report_changes=False)


# Their common steps


def _requests_of(recorder: Recorder, call: Invocation) -> list[Given]:
    """The requests that the call is about."""
    live = recorder.requests.live
    requests = call.arguments.get("requests", (call.target,))
    given = [(request, live.get(id(request))) for request in requests]
    for request, pending in given:
        if request and not pending:
            _resolve_copies(recorder, given)
            break
    return given


def _inactive(given: list[Given]) -> tuple[Persistent, ...]:
    """The persistent requests among these that are not active, so that a Wait ignores them."""
    inactive = [
        Persistent(pending.made_by, pending.posts)
        for _, pending in given
        if pending and pending.made_by is not None and not pending.is_active
    ]
    return tuple(inactive)


def _resolve_copies(recorder: Recorder, given: list[Given]) -> None:
    """Fill in what each `MPI.Request(original)` stands for, which is found by its handle.

    All sends that completed at once have one handle. Any of them will do, but it is then unknown
    whose buffer the learner may use again.
    """
    copies: dict[int, list[int]] = {}  # their places in `given`, by handle
    for i, (request, pending) in enumerate(given):
        if not pending and isinstance(request, MPI.Request) and request:
            copies.setdefault(request.handle, []).append(i)
    originals: dict[int, list[Pending]] = {}
    for pending in list(recorder.requests.live.values()):
        originals.setdefault(pending.request.handle, []).append(pending)
    passed_itself = {id(pending) for _, pending in given}
    for handle, places in copies.items():
        alike = originals.get(handle, [])
        if len(alike) > 1:
            for hold in (hold for pending in alike for hold in pending.holds):
                hold.stop_watching()
        unclaimed = (pending for pending in alike if id(pending) not in passed_itself)
        for i, pending in zip(places, unclaimed, strict=False):
            request, _ = given[i]
            given[i] = (request, pending)


def is_to_fail(recorder: Recorder, call: Invocation, pendings: Iterable[Pending | None]) -> bool:
    """Whether this test is to fail without being made. None stands for an unknown request."""
    if not (recorder.strict or recorder.failing_polls.is_chosen(call)):
        return False
    pendings = list(pendings)
    active = [pending for pending in pendings if pending and pending.is_active]
    return all(pendings) and recorder.failing_polls.test_fails(call, active)


def _ensure_statuses(call: Invocation) -> list[MPI.Status]:
    """The list in which the call's statuses will be. If the learner gave none, give it one."""
    arguments = call.arguments
    if "status" in arguments:
        arguments["status"] = arguments["status"] or MPI.Status()
        return [arguments["status"]]
    if not isinstance(arguments["statuses"], list):
        arguments["statuses"] = list(arguments["statuses"] or ())
    statuses: list[MPI.Status] = arguments["statuses"]  # mpi4py extends it as needed
    return statuses


def _ready(call: Invocation, result: Any, count: int) -> Sequence[int]:
    """The indices of the requests that a call with this result found complete."""
    answer = result[0] if isinstance(result, tuple) else result  # an object or a flag may follow
    if call.method.family is Family.COMPLETE_SOME:
        return answer or ()
    if call.method.family is Family.COMPLETE_ANY:
        return () if answer == MPI.UNDEFINED else (answer,)
    return range(count) if call.method.style == "blocking" or answer else ()


def _deliver(
    call: Invocation, given: list[Given], ready: Sequence[int], statuses: Sequence[MPI.Status]
) -> list[_Completed]:
    """Deliver the data of the known requests that are ready, and return those."""
    completed = []
    for order, i in enumerate(ready):
        request, pending = given[i]
        if pending:
            pending.deliver()
            place = i if call.method.family is Family.COMPLETE_ALL else order
            status = statuses[place] if place < len(statuses) else None
            completed.append(_Completed(request, pending, status))
    return completed


def _forget_null_requests(recorder: Recorder, completed: list[_Completed]) -> None:
    """Forget the requests that are null now. Get_status and persistent requests leave them live."""
    for each in completed:
        if not each.request:
            recorder.requests.live.pop(id(each.pending.request), None)


def _free(recorder: Recorder, call: Invocation, pending: Pending | None) -> None:
    if pending and pending.is_undelivered:
        strict.free_later(recorder, call.target, pending)
    else:
        call.make()
    if pending:
        del recorder.requests.live[id(pending.request)]
