"""The calls that wait for requests or test them: the Wait, Test and Get_status families."""

from collections.abc import Sequence
from typing import Any

from mpi4py import MPI

from mpikit.record import failing_polls, steering
from mpikit.record.calllog import Invocation
from mpikit.record.calls.requests import finish, forget, pending_of, pendings_of
from mpikit.record.methods import Method, Values
from mpikit.record.recorder import Recorder
from mpikit.record.spots import Entry
from mpikit.record.state import Pending
from mpikit.record.wait_lists import LONG, LookUp, WaitList
from mpikit.trace.events import Done, Persistent
from mpikit.trace.families import Family

_COMPLETE_ANY = Family.COMPLETE_ANY  # Python looks a member of an enumeration up slowly

# What each of a call's requests stands for, if that is known.
_Pendings = Sequence[Pending | None] | LookUp


def complete(recorder: Recorder, call: Invocation) -> Any:
    """Record such a call.

    Whether it returns or raises, it may have completed some requests. Their data is delivered, if
    `strict` held it back, and their operations are logged as done.
    """
    log = call.log
    method = call.method
    values = call.values
    is_poll = method.style == "poll"
    long_list = None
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
        requests = values[0]
        if len(requests) >= LONG and (long_list := _follow(recorder, call, requests)):
            pendings = LookUp(requests, long_list.pendings)
            waits = ()
            is_regular = True
        else:
            requests, pendings, waits, is_regular = _look_up(recorder, method, requests)
        statuses, wanted = _statuses(recorder, method, values[1])
        given = (call.target, requests, wanted)

    fails = False
    if is_poll:
        fails = recorder.polls_may_fail and _is_to_fail(recorder, call, requests, pendings)
        log.begin_poll()
    elif not method.one_is_enough:
        inactive = () if is_regular else _inactive(requests, pendings)
        log.enter(Entry(call.spot, "all", (), inactive), (), waits)
    else:
        doubt = not is_regular and _has_unknown(requests, pendings)
        waits, since = long_list.to_log(log.calls) if long_list else (waits, -1)
        log.enter(Entry(call.spot, "any", waits_since=since), (), waits, doubt)

    result = failure = None
    try:
        result = failing_polls.failure(method) if fails else method.real(*given)
        ready = _ready(method, result, len(requests)) if not is_poll or result else ()
    except Exception as error:
        failure = error
        ready = _made_null(requests, pendings)

    is_logged = True
    if is_poll:
        key = None
        if failure is None and not (ready and _has_active(pendings, ready)):
            key = (call.spot, long_list.operations(log.polls.loop) if long_list else waits, None)
        if not log.polls.count(key):
            waits, since = long_list.to_log(log.calls) if long_list else (waits, -1)
            log.enter_poll(Entry(call.spot, "poll", waits_since=since), key, waits, fails)
        elif ready:
            is_logged = False
        else:
            return result

    done: list[Done] = []
    for order, i in enumerate(ready):
        if pending := pendings[i]:
            place = order if method.one_is_enough else i
            finish(recorder, pending, done, statuses[place] if place < len(statuses) else None)
            if not requests[i]:  # Get_status and persistent requests leave it live
                forget(recorder, pending)
                pending.holds = ()  # a `WaitList` may keep it, and must not keep its buffers
                pending.shown = None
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


def _follow(recorder: Recorder, call: Invocation, requests: Sequence[Any]) -> WaitList | None:
    """Follow a long list from call to call, unless a loop would not pass it again or it is odd."""
    method = call.method
    if not (method.one_is_enough or method.style == "poll") or recorder.job.forced_requests:
        return None
    long_list = recorder.wait_lists.get(call.spot)
    if long_list is None:
        long_list = recorder.wait_lists[call.spot] = WaitList(recorder.requests.live)
    return long_list if long_list.update(requests) else None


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
    if method.one_is_enough and len(requests) >= LONG:
        waits.sort()
    return requests, pendings, tuple(waits), is_regular


def _not_null(requests: Sequence[Any], pendings: _Pendings) -> list[Pending | None]:
    return [pendings[i] for i, request in enumerate(requests) if request]


def _has_unknown(requests: Sequence[Any], pendings: _Pendings) -> bool:
    return not all(_not_null(requests, pendings))


def _is_to_fail(
    recorder: Recorder, call: Invocation, requests: Sequence[Any], pendings: _Pendings
) -> bool:
    given = _not_null(requests, pendings)
    return recorder.failing_polls.test_fails(call, given, recorder.strict)


def _inactive(requests: Sequence[Any], pendings: _Pendings) -> tuple[Persistent, ...]:
    """The persistent requests among these that are not active, so that a Wait ignores them."""
    inactive = [
        Persistent(pending.made_by, pending.posts)
        for pending in _not_null(requests, pendings)
        if pending and pending.made_by is not None and not pending.is_active
    ]
    return tuple(inactive)


def _made_null(requests: Sequence[Any], pendings: _Pendings) -> list[int]:
    """The indices of the requests that a call has completed before it raised.

    One that was null already is left out, since Waitany and Waitsome give it no status.
    """
    return [i for i, each in enumerate(requests) if _has_active(pendings, (i,)) and not each]


def _has_active(pendings: _Pendings, ready: Sequence[int]) -> bool:
    return any((pending := pendings[i]) and pending.is_active for i in ready)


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
    if method.style == "blocking" and not method.one_is_enough:
        return range(count)  # the result of `wait` is the learner's object, and may be anything
    answer = result[0] if type(result) is tuple else result  # an object or a flag may follow
    if not method.one_is_enough:
        return range(count) if answer else ()
    if method.family is _COMPLETE_ANY:
        return () if answer == MPI.UNDEFINED else (answer,)
    return answer or ()
