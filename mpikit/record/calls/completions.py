"""The calls that wait for requests or test them: the Wait, Test and Get_status families."""

from collections.abc import Iterable, Sequence
from typing import Any

from mpi4py import MPI

from mpikit.record import failing_polls, steering
from mpikit.record.calllog import Invocation
from mpikit.record.calls.requests import finish, forget, pending_of, pendings_of
from mpikit.record.methods import Method, Values
from mpikit.record.recorder import Recorder
from mpikit.record.spots import Entry
from mpikit.record.state import Pending
from mpikit.trace.events import Done, Persistent
from mpikit.trace.families import Family

_COMPLETE_ANY = Family.COMPLETE_ANY  # Python looks a member of an enumeration up slowly

_Pendings = Sequence[Pending | None]  # what each of a call's requests stands for, if that is known


def complete(recorder: Recorder, call: Invocation) -> Any:
    """Record such a call.

    Whether it returns or raises, it may have completed some requests. Their data is delivered, if
    `strict` held it back, and their operations are logged as done.
    """
    log = call.log
    method = call.method
    values = call.values
    if len(values) == 1:
        request = call.target
        requests: Sequence[Any] = (request,)
        pending = recorder.requests.live.get(id(request)) or pending_of(recorder, request)
        pendings: _Pendings = (pending,)
        waits = pending.operations if pending else ()
        is_regular = waits != ()
        statuses = [values[0]] if values[0] else recorder.requests.statuses
        given: Values = (request, statuses[0])
    else:
        requests, pendings, waits, is_regular = _look_up(recorder, method, values[0])
        statuses, wanted = _statuses(recorder, method, values[1])
        given = (call.target, requests, wanted)

    is_poll = method.style == "poll"
    fails = False
    if is_poll:
        if recorder.polls_may_fail:
            not_null = [pending for i, pending in enumerate(pendings) if requests[i]]
            fails = recorder.failing_polls.test_fails(call, not_null, recorder.strict)
        log.begin_poll()
    elif method.one_is_enough:
        doubt = not is_regular and _has_unknown(requests, pendings)
        log.enter(Entry(call.spot, "any"), (), waits, doubt)
    else:
        inactive = () if is_regular else _inactive(pendings)
        log.enter(Entry(call.spot, "all", (), inactive), (), waits)

    result = failure = None
    try:
        result = failing_polls.failure(method) if fails else method.real(*given)
        ready = _ready(method, result, len(requests)) if result or not is_poll else ()
    except Exception as error:
        failure = error
        ready = [i for i, request in enumerate(requests) if not request]

    is_logged = True
    if is_poll:
        changed = failure is not None or (ready and _has_active(pendings, ready))
        key = None if changed else (call.spot, waits, None)
        is_logged = not log.polls.count(key)
        if is_logged:
            log.enter_poll(Entry(call.spot, "poll"), key, waits, fails)
        elif not ready:
            return result

    done: list[Done] = []
    for order, i in enumerate(ready):
        if pending := pendings[i]:
            place = order if method.one_is_enough else i
            finish(recorder, pending, done, statuses[place] if place < len(statuses) else None)
            if not requests[i]:  # Get_status and persistent requests leave it live
                forget(recorder, pending)
    if done and method.one_is_enough:
        recorder.requests.selections += 1
    if is_logged:
        log.leave(tuple(done), failure)
    if failure is not None:
        raise failure
    return result


def complete_aside(recorder: Recorder, call: Invocation) -> Any:
    """Make such a call in another thread, and deliver what it completes.

    The rest is left to `requests.release_completed_aside`.
    """
    requests = call.arguments.get("requests", (call.target,))
    pendings = pendings_of(recorder, requests)
    result = call.make()
    for i in _ready(call.method, result, len(requests)):
        if pending := pendings[i]:
            pending.deliver()
            recorder.requests.completed_aside.append(pending)
            if not requests[i]:
                forget(recorder, pending)
    return result


def _look_up(
    recorder: Recorder, method: Method, requests: Sequence[Any]
) -> tuple[Sequence[Any], _Pendings, tuple[int, ...], bool]:
    """The requests to pass, what they stand for, their operations, and whether all are active."""
    pendings = pendings_of(recorder, requests)
    if recorder.job.forced_requests and method.one_is_enough:
        requests = steering.only_chosen(recorder, requests, pendings)
        pendings = pendings_of(recorder, requests)
    waits: list[int] = []
    is_regular = True
    for pending in pendings:
        if pending and pending.operations:
            waits += pending.operations
        else:
            is_regular = False
    return requests, pendings, tuple(waits), is_regular


def _has_unknown(requests: Iterable[Any], pendings: _Pendings) -> bool:
    return any(each and not pending for each, pending in zip(requests, pendings, strict=True))


def _inactive(pendings: _Pendings) -> tuple[Persistent, ...]:
    """The persistent requests among these that are not active, so that a Wait ignores them."""
    inactive = [
        Persistent(pending.made_by, pending.posts)
        for pending in pendings
        if pending and pending.made_by is not None and not pending.is_active
    ]
    return tuple(inactive)


def _has_active(pendings: _Pendings, ready: Sequence[int]) -> bool:
    return any(pending and pending.is_active for pending in map(pendings.__getitem__, ready))


def _statuses(recorder: Recorder, method: Method, given: Any) -> tuple[list[MPI.Status], Any]:
    """The list in which a call's statuses will be, and the argument that has them put there."""
    own = recorder.requests.statuses
    if method.family is _COMPLETE_ANY:
        return ([given], given) if given else (own, own[0])
    if given is None:
        return own, own
    statuses = given if isinstance(given, list) else list(given or ())
    return statuses, statuses  # mpi4py extends it as needed


def _ready(method: Method, result: Any, count: int) -> Sequence[int]:
    """The indices of the requests that a call with this result found complete."""
    answer = result[0] if type(result) is tuple else result  # an object or a flag may follow
    if not method.one_is_enough:
        return range(count) if answer or method.style == "blocking" else ()
    if method.family is _COMPLETE_ANY:
        return () if answer == MPI.UNDEFINED else (answer,)
    return answer or ()
