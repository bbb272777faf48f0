"""Starting and completing requests."""

from collections.abc import Callable, Sequence
from time import monotonic
from typing import Any

from mpi4py import MPI

from mpikit.record import strict, values
from mpikit.record.failures import Unknown, tell
from mpikit.record.recorder import Recorder
from mpikit.record.state import Context, Pending
from mpikit.record.table import Row
from mpikit.trace.events import ANY, NOBODY, Done, Post


def launch(rec: Recorder, row: Row, pending: Pending, real: Callable[[], Any]) -> Any:
    """Make a call that returns a request, which is active at once unless it is persistent."""
    pending.persistent = row.style == "persistent"
    first = rec.enter(row.name, "local", () if pending.persistent else pending.posts)
    if not pending.persistent:
        rec.activate(pending, first)
    try:
        pending.request = real()
    except BaseException:
        if pending.first is not None:
            rec.release(pending, verify=False)
        raise
    rec.requests[id(pending.request)] = pending
    _note_buffered(rec, pending)
    rec.leave()
    return pending.request


def _note_buffered(rec: Recorder, pending: Pending) -> None:
    if pending.posts[0].mode == "buffered":
        rec.buffered += pending.operations


def received(context: Context, operation: int, post: Post, status: MPI.Status) -> Done:
    """A receive or probe is done. Only wildcards rely on the status: Isendrecv's can be wrong."""
    if post.peer == NOBODY:
        return Done(operation)
    source, tag = post.peer, post.tag
    if source == ANY and 0 <= status.source < len(context.peers):
        source = context.peers[status.source]
    if tag == ANY and status.tag >= 0:
        tag = status.tag
    return Done(operation, source, tag, status.count)


def consumed(error: BaseException, pickled: bool) -> bool:
    """Whether a receive that raised this has taken its message nonetheless."""
    if isinstance(error, MPI.Exception):
        return error.Get_error_class() in (MPI.ERR_TRUNCATE, MPI.ERR_IN_STATUS)
    return pickled


def _requests(target: Any, a: dict[str, Any]) -> list[MPI.Request]:
    return list(a["requests"]) if "requests" in a else [target]


def _find_all(rec: Recorder, requests: list[MPI.Request]) -> list[Pending | None]:
    """What each request stands for, or None."""
    pendings = [rec.requests.get(id(request)) for request in requests]
    for i, request in enumerate(requests):
        if pendings[i] is None and request:
            pendings[i] = _original(rec, request, pendings)
    return pendings


def _original(rec: Recorder, copy: MPI.Request, taken: list[Pending | None]) -> Pending | None:
    """What `MPI.Request(original)` stands for, found by its handle.

    All sends that completed at once have one handle. Any of them will do, but it is then unknown
    whose buffer the learner may use again.
    """
    alike = [pending for pending in list(rec.requests.values()) if pending.request == copy]
    if len(alike) > 1:
        for hold in (hold for pending in alike for hold in pending.holds):
            hold.excuse()
    used = set(map(id, taken))
    return next((pending for pending in alike if id(pending) not in used), None)


def finish(rec: Recorder, pending: Pending, status: MPI.Status | None = None) -> list[Done]:
    """The operations are complete: stop watching their buffers, and describe how they ended."""
    cancelled = status is not None and status.Is_cancelled()
    operations = pending.operations
    if operations:
        rec.release(pending)
    done = []
    for operation, post in zip(operations, pending.posts, strict=False):
        if cancelled and post.kind in ("send", "receive") and rec.counts.get(("cancel", operation)):
            done.append(Done(operation, how="cancelled"))
        elif post.kind == "receive":
            done.append(received(pending.context, operation, post, status or MPI.Status()))
        else:
            done.append(Done(operation, values=values.of_buffer(pending.result)))
    return done


def complete(rec: Recorder, row: Row, target: Any, a: dict[str, Any]) -> Any:
    """The Wait, Test and Get_status families."""
    requests = _requests(target, a)
    pendings = _find_all(rec, requests)
    waits = tuple(i for pending in pendings if pending for i in pending.operations)
    unknown = any(r and not p for r, p in zip(requests, pendings, strict=True))
    theirs = a.get("statuses")
    if "statuses" in a:
        statuses = a["statuses"] = theirs if isinstance(theirs, list) else list(theirs or ())
    else:
        statuses = [a["status"] or MPI.Status()]
        a["status"] = statuses[0]
    polls, began = row.style == "poll", monotonic()
    if not polls:
        one = row.name.endswith(("any", "some"))
        rec.enter(row.name, "any" if one else "all", (), waits, doubt=unknown and one)
    rec.inside, failure = True, None
    try:
        result = row.real(target, *a.values())
        ready = _ready(row.name, result, len(requests))
    except Exception as error:
        failure, rec.reusable = error, False
        ready = [i for i, request in enumerate(requests) if not request]
    finished = []
    for order, i in enumerate(ready):
        if pending := pendings[i]:
            pending.deliver()
            place = i if row.name.endswith("all") else order
            status = statuses[place] if place < len(statuses) else None
            finished.append((pending, requests[i], status))
    if polls:
        news = failure or any(pending.first is not None for pending, _, _ in finished)
        if news:
            rec.log_polls()
        elif rec.repeats((row.name, waits)):
            return _forget(rec, finished, result)
        rec.enter(row.name, "poll", (), waits, time=began)
    done = [d for pending, _, status in finished for d in finish(rec, pending, status)]
    rec.leave(tuple(done), tell(failure) if failure else "")
    if failure:
        raise failure
    return _forget(rec, finished, result)


def _forget(rec: Recorder, finished: list[tuple[Pending, MPI.Request, Any]], result: Any) -> Any:
    for pending, request, _ in finished:
        if not request:  # Get_status leaves it alive, and so does a persistent request
            rec.requests.pop(id(pending.request), None)
    return result


def _ready(name: str, result: Any, count: int) -> Sequence[int]:
    """The indices of the requests that a call found complete."""
    first = result[0] if isinstance(result, tuple) else result
    if name.endswith("some"):
        return first or ()
    if name.endswith("any"):
        return () if first == MPI.UNDEFINED else (first,)
    return range(count) if name.lower().startswith("wait") or first else ()


def start(rec: Recorder, row: Row, target: Any, a: dict[str, Any]) -> None:
    requests = _requests(target, a)
    pendings = [pending for pending in _find_all(rec, requests) if pending]
    if not pendings and all(requests):
        raise Unknown
    idle = [pending for pending in pendings if pending.first is None]
    first = rec.enter(row.name, "local", tuple(post for p in idle for post in p.posts))
    if len(idle) < len(pendings):
        rec.fault("started-twice")
        raise MPI.Exception(MPI.ERR_REQUEST)
    for pending in idle:
        rec.activate(pending, first)
        _note_buffered(rec, pending)
        first += len(pending.posts)
        rec.wildcards += sum(post.peer == ANY for post in pending.posts)
    row.real(target, *a.values())
    rec.leave()


def cancel(rec: Recorder, row: Row, request: MPI.Request, a: dict[str, Any]) -> None:
    (pending,) = _find_all(rec, [request])
    operations = tuple(pending.operations) if pending else ()
    rec.enter(row.name, "local", (), operations)
    for operation in operations:
        rec.count(("cancel", operation))
    row.real(request)
    rec.leave()


def free(rec: Recorder, row: Row, request: MPI.Request, a: dict[str, Any]) -> None:
    (pending,) = _find_all(rec, [request])
    rec.enter(row.name, "local")
    _free(rec, row, request, pending)
    done: tuple[Done, ...] = ()
    if pending:
        done = tuple(Done(i, how="freed") for i in pending.operations)
    if pending and done:
        # The learner may now learn in other ways that the operation is over, and reuse its buffer.
        rec.release(pending, verify=False)
        rec.abandoned.append(pending)
        if pending.posts[0].kind != "send":
            rec.reusable = False
    rec.leave(done)


def _free(rec: Recorder, row: Row, request: MPI.Request, pending: Pending | None) -> None:
    if pending and pending.shadowed:
        strict.free_later(rec, request, pending)
    else:
        row.real(request)
    if pending:
        del rec.requests[id(pending.request)]


# The same calls from other threads. They log nothing, and change only what any thread may change.


def complete_aside(rec: Recorder, row: Row, target: Any, a: dict[str, Any]) -> Any:
    """Deliver what the call completes, and leave the rest to `catch_up`."""
    requests = _requests(target, a)
    pendings = _find_all(rec, requests)
    result = row.real(target, *a.values())
    for i in _ready(row.name, result, len(requests)):
        if pending := pendings[i]:
            pending.deliver()
            rec.completed_aside.append(pending)
            _forget(rec, [(pending, requests[i], None)], None)
    return result


def start_aside(rec: Recorder, row: Row, target: Any, a: dict[str, Any]) -> None:
    """Renew the copies that `strict` gave to these persistent requests."""
    for pending in filter(None, _find_all(rec, _requests(target, a))):
        for hold in pending.holds:
            hold.begin(hold.call)
    row.real(target, *a.values())


def free_aside(rec: Recorder, row: Row, request: MPI.Request, a: dict[str, Any]) -> None:
    """Free a request, whose buffer MPI may still use."""
    (pending,) = _find_all(rec, [request])
    _free(rec, row, request, pending)
    if pending:
        rec.abandoned.append(pending)
        rec.completed_aside.append(pending)


def catch_up(rec: Recorder) -> None:
    """Stop watching the buffers of the requests that other threads have completed."""
    while rec.completed_aside:
        pending = rec.completed_aside.popleft()
        if pending.first is not None:
            rec.release(pending, verify=False)
