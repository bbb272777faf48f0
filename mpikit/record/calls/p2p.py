"""Sends, receives and probes."""

from collections.abc import Callable
from functools import partial
from operator import index
from typing import Any

import mpi4py
from mpi4py import MPI

from mpikit.record import failing_polls
from mpikit.record.calllog import Invocation
from mpikit.record.calls import requests
from mpikit.record.failures import InvalidArgument, UnknownHandle, took_effect
from mpikit.record.history import previews
from mpikit.record.memory import specs
from mpikit.record.memory.buffers import Buffer
from mpikit.record.memory.holds import Hold, holds_for
from mpikit.record.methods import METHODS, Method, Unwrapped, Values
from mpikit.record.polls import Poll
from mpikit.record.recorder import Recorder
from mpikit.record.spots import NOT_KNOWN, Entry
from mpikit.record.state import Context, Pending, ProbedMessage
from mpikit.trace.events import ANY, NOBODY, PICKLE, UNLIMITED, Data, Done, Mode, Post
from mpikit.trace.families import Family

_LARGEST_TAG: int = MPI.COMM_WORLD.Get_attr(MPI.TAG_UB)  # type: ignore[assignment]
_ANY_OBJECT = Data(UNLIMITED, PICKLE)
# An object is pickled here, once, and one of these sends its bytes as mpi4py would send them.
_BUFFER_SENDS = {
    (method.mode, method.style): method.real
    for method in METHODS.values()
    if method.family is Family.SEND and not method.pickled
}
_MATCHED_PROBES = {
    (method.style, method.pickled): method
    for method in METHODS.values()
    if method.family is Family.MATCHED_PROBE and method.holder is MPI.Comm
}


def send(recorder: Recorder, call: Invocation) -> Any:
    """Record a send of any mode. Under `strict`, a standard send is made synchronous."""
    comm = call.target
    payload, dest, tag = call.values
    context = recorder.handles.comms.get(comm.handle) or recorder.handles.context(comm)
    data, buffer, spec = _outgoing(call, payload, dest)
    key = (context, dest, tag, data)
    try:
        entry, make = call.spot.known[key]
    except NOT_KNOWN:
        entry, make = call.spot.remember(key, _describe_send(recorder, call, *key))

    if entry.kind == "local":
        pending = Pending(context, entry.posts, (Hold(buffer, False),) if buffer else ())
        return requests.begin(recorder, call, pending, make, (comm, spec, dest, tag), entry)
    first = call.log.enter(entry, call.previews)
    if buffer:
        recorder.memory.check_one(buffer, False)
    make(comm, spec, dest, tag)
    if call.method.mode == "buffered":
        recorder.requests.buffered_sends.append(first)
    call.log.leave(None)
    return None


def _describe_send(
    recorder: Recorder, call: Invocation, context: Context, dest: int, tag: int, data: Data | None
) -> tuple[Entry, Callable[..., Any]]:
    """A send's entry, and the function that makes it."""
    method = call.method
    mode = "synchronous" if recorder.strict and method.mode == "standard" else method.mode
    post = _send_post(context, dest, tag, data, method.mode)
    return _entry(call, post), _BUFFER_SENDS[mode, method.style]


def receive(recorder: Recorder, call: Invocation) -> Any:
    """Record a receive."""
    method = call.method
    comm = call.target
    values = call.values
    spec = values[0]
    source = values[1]
    tag = values[2]
    context = recorder.handles.comms.get(comm.handle) or recorder.handles.context(comm)
    if spec is None and method.pickled and method.style == "nonblocking":
        spec = mpi4py.rc.irecv_bufsz  # mpi4py read it before the program could set it
    data, buffer = (None, None) if source == MPI.PROC_NULL else _room(method, spec)
    forced = _forced_sender(recorder, call, context, source) if recorder.job.forced else ANY
    key = (context, source, tag, data, forced)
    try:
        entry = call.spot.known[key]
    except NOT_KNOWN:
        entry = call.spot.remember(key, _entry(call, _receive_post(*key)))
    if source == MPI.ANY_SOURCE or recorder.polls_may_fail:
        _note_receive(recorder, call, entry.posts[0])
        source = source if forced == ANY else context.peers.index(forced)
    return _make_receive(recorder, call, context, entry, buffer, (comm, spec, source, tag))


def matched_receive(recorder: Recorder, call: Invocation) -> Any:
    """Record the receive of a message that a matched probe has taken."""
    message = call.target
    handles = recorder.handles
    given = (message, call.arguments["buf"]) if "buf" in call.arguments else (message,)
    if message == MPI.MESSAGE_NO_PROC:
        nothing = Post("receive", handles.world.number)
        return _make_receive(recorder, call, handles.world, _entry(call, nothing), None, given)
    if not message:
        raise InvalidArgument("the message is MESSAGE_NULL: it has been received already")
    if message.handle not in handles.messages:
        raise UnknownHandle
    data, buffer = _room(call.method, call.arguments.get("buf"))
    context, probe = handles.messages.pop(message.handle)
    post = Post(
        "receive", context.number, probe.source, probe.tag, data, "matched", claim=probe.operation
    )
    return _make_receive(recorder, call, context, _entry(call, post), buffer, given)


def _make_receive(
    recorder: Recorder,
    call: Invocation,
    context: Context,
    entry: Entry,
    buffer: Buffer | None,
    given: Values,
) -> Any:
    """Enter, make and leave a receive. `given` has its target and arguments, except a status."""
    method = call.method
    if entry.kind == "all":
        first = call.log.enter(entry)
        if buffer:
            recorder.memory.check_one(buffer, True)
        return _wait_for_message(call, context, first, entry.posts[0], method.real, given)
    pending = Pending(context, entry.posts, (Hold(buffer, True),) if buffer else ())
    if recorder.strict and buffer and not method.pickled:
        pending.holds[0].use_copy()
        given = (call.target, pending.holds[0].spec(), *given[2:])
    if recorder.job.forced and method.style == "persistent" and entry.posts[0].peer == ANY:
        comm, spec, _, tag = given
        pending.make_again = partial(method.real, comm, spec, tag=tag)
    return requests.begin(recorder, call, pending, method.real, given, entry)


def _wait_for_message(
    call: Invocation,
    context: Context,
    operation: int,
    post: Post,
    make: Callable[..., Any],
    given: Values,
    sent: tuple[Done, ...] = (),
) -> Any:
    """Make and leave a blocking call that completes this receive, and perhaps a send.

    `make` gets `given`, and then a status.
    """
    status = call.values[-1] or MPI.Status()
    try:
        result = make(*given, status)
    except Exception as error:
        if took_effect(call.method, error) and isinstance(status, MPI.Status):
            call.log.leave((*sent, requests.received(context, operation, post, status)), error)
        raise
    call.log.leave((*sent, requests.received(context, operation, post, status)))
    return result


def sendrecv(recorder: Recorder, call: Invocation) -> Any:
    """Record Sendrecv, Sendrecv_replace, or a relative of theirs."""
    arguments = call.arguments
    context = recorder.handles.context(call.target)
    replaces = "buf" in arguments
    into = "buf" if replaces else "recvbuf"
    payload = next(iter(arguments.values()))
    dest = arguments["dest"]
    source = arguments["source"]
    data, read, spec = _outgoing(call, payload, dest)
    send_post = _send_post(context, dest, arguments["sendtag"], data, "standard")
    room, written = (None, None) if source == MPI.PROC_NULL else _room(call.method, arguments[into])
    forced = _forced_sender(recorder, call, context, source)
    if forced != ANY:
        arguments["source"] = context.peers.index(forced)
    receive_post = _receive_post(context, source, arguments["recvtag"], room, forced)
    _note_receive(recorder, call, receive_post)
    posts = (send_post, receive_post)
    if replaces and written:  # it is one buffer, which does not clash with itself
        read = None

    if call.method.style == "nonblocking":
        holds = holds_for(read, written, recorder.strict)
        if written:
            arguments[into] = holds[-1].spec()
        return requests.begin(recorder, call, Pending(context, posts, holds))

    make = call.method.real
    *given, _ = call.target, *arguments.values()
    if call.method.pickled or recorder.strict:
        if replaces and written:  # send a copy, since the receive overwrites the buffer meanwhile
            (copy,) = holds_for(None, written, use_copy=True)
            copy.begin()
            spec = copy.spec()
        make = _send_then_receive
        given = [recorder, call, context, spec, arguments[into]]
    send_operation = call.enter("all", posts)
    receive_operation = send_operation + 1
    recorder.memory.check(read, written)
    return _wait_for_message(
        call, context, receive_operation, receive_post, make, tuple(given), (Done(send_operation),)
    )


def _send_then_receive(
    recorder: Recorder,
    call: Invocation,
    context: Context,
    outgoing: Any,
    incoming: Any,
    status: MPI.Status,
) -> Any:
    """Make a Sendrecv as a send and a receive: to send our pickle, or to send synchronously."""
    comm = call.target
    arguments = call.arguments
    start_send = Unwrapped.Issend if recorder.strict else Unwrapped.Isend
    take = Unwrapped.recv if call.method.pickled else Unwrapped.Recv
    request = start_send(comm, outgoing, arguments["dest"], arguments["sendtag"])
    try:
        result = take(comm, incoming, arguments["source"], arguments["recvtag"], status)
    except BaseException:
        # MPI may still read the send's buffer, which the request keeps alive.
        recorder.requests.abandoned.append(Pending(context, (), request=request))
        raise
    Unwrapped.Wait(request)
    return result


def probe(recorder: Recorder, call: Invocation) -> Any:
    """Record a probe on a communicator: blocking or not, matched or not."""
    log = call.log
    spot = call.spot
    comm = call.target
    source, tag, status = call.values
    context = recorder.handles.comms.get(comm.handle) or recorder.handles.context(comm)
    forced = _forced_sender(recorder, call, context, source) if recorder.job.forced else ANY
    key = (context, source, tag, forced)
    try:
        entry, in_vain, own_status = spot.known[key]
    except NOT_KNOWN:
        entry, in_vain, own_status = spot.remember(key, _describe_probe(call, *key))
    if forced != ANY:
        source = context.peers.index(forced)
    status = status or own_status

    if entry.kind == "all":
        operation = log.enter(entry)
        result = call.method.real(comm, source, tag, status)
        return _leave_probe(recorder, call, context, operation, status, result)
    fails = recorder.polls_may_fail and recorder.failing_polls.probe_fails(
        call, entry.posts[0], recorder.strict
    )
    log.begin_poll()
    result = (
        failing_polls.failure(call.method) if fails else call.method.real(comm, source, tag, status)
    )
    if not result:
        if not log.polls.count(in_vain):
            call.leave(Done(log.enter_poll(entry, in_vain, (), fails), how="void"))
        return result
    is_matched = entry.posts[0].mode == "matched"
    poll = None if is_matched else in_vain._replace(saw=(status.source, status.tag))
    if log.polls.count(poll):
        return result
    return _leave_probe(recorder, call, context, log.enter_poll(entry, poll), status, result)


def _leave_probe(
    recorder: Recorder,
    call: Invocation,
    context: Context,
    operation: int,
    status: MPI.Status,
    result: Any,
) -> Any:
    """Leave a probe that has found a message, and return its result."""
    (post,) = call.log.posts
    done = requests.received(context, operation, post, status)
    if recorder.polls_may_fail:
        recorder.failing_polls.note_found(post, done)
    if post.peer == ANY:
        recorder.wildcards += 1
    if post.mode == "matched" and post.peer != NOBODY:
        recorder.handles.messages[result.handle] = ProbedMessage(context, done)
    call.leave(done)
    return result


def _describe_probe(
    call: Invocation, context: Context, source: int, tag: int, forced: int
) -> tuple[Entry, Poll, MPI.Status]:
    """A probe's entry, its key as a failed poll, and a status in case the learner gives none."""
    tag = _tag(tag, may_be_any=True)
    peer = context.world_rank(source, "source")
    mode: Mode = "matched" if call.method.family is Family.MATCHED_PROBE else ""
    post = Post("probe", context.number, peer, tag, mode=mode, forced=forced)
    entry = Entry(call.spot, "all" if call.method.style == "blocking" else "poll", (post,))
    return entry, Poll(call.spot, (context.number, peer, tag), None), MPI.Status()


def matched_probe(recorder: Recorder, call: Invocation) -> Any:
    """Record `comm.Mprobe(...)`, or `Message.Probe(comm, ...)`, which is the same call."""
    if call.method.holder is MPI.Comm:
        return probe(recorder, call)
    message_class = call.target
    method = _MATCHED_PROBES[call.method.style, call.method.pickled]
    spot = call.log.spots.at(method, call.spot.position)
    comm, *others = call.values
    message = probe(recorder, Invocation(call.log, method, comm, None, spot, tuple(others)))
    if message is None or message_class is MPI.Message:
        return message
    return message_class.__new__(message_class, message)


def attach_buffer(recorder: Recorder, call: Invocation) -> None:
    """Note that a buffer for Bsend is attached. The call is not logged."""
    call.make()
    memory = call.arguments["buf"]
    is_automatic = memory is None or memory is MPI.BUFFER_AUTOMATIC
    recorder.handles.attached_bytes = 0 if is_automatic else MPI.buffer(memory).nbytes


def drain_buffer(recorder: Recorder, call: Invocation) -> Any:
    """Record Detach_buffer or Flush_buffer, which wait until the buffered sends have left."""
    call.enter("drain", waits=tuple(recorder.requests.buffered_sends))
    result = call.make()
    recorder.requests.buffered_sends.clear()
    if call.method.family is Family.DETACH_BUFFER:
        recorder.handles.attached_bytes = None
    call.leave()
    return result


def _entry(call: Invocation, post: Post) -> Entry:
    return Entry(call.spot, "all" if call.method.style == "blocking" else "local", (post,))


def _outgoing(call: Invocation, payload: Any, dest: int) -> tuple[Data | None, Buffer | None, Any]:
    """What the log says of a message, the learner's buffer if it has one, and what to give MPI."""
    if dest == MPI.PROC_NULL:
        return None, None, None
    is_shown = call.log.history and previews.are_wanted(call.log)
    if call.method.pickled:
        blob = MPI.pickle.dumps(payload)
        if is_shown:
            call.previews = (previews.of_object(payload, len(blob)),)
        return Data(len(blob), PICKLE), None, [blob, MPI.BYTE]
    buffer = specs.simple(payload)
    if is_shown:
        call.previews = (previews.of_buffer(buffer),)
    return buffer.form.data, buffer, payload


def _send_post(context: Context, dest: int, tag: int, data: Data | None, mode: Mode) -> Post:
    peer = context.world_rank(dest, "dest")
    return Post("send", context.number, peer, _tag(tag, may_be_any=False), data, mode)


def _receive_post(context: Context, source: int, tag: int, room: Data | None, forced: int) -> Post:
    tag = _tag(tag, may_be_any=True)
    peer = context.world_rank(source, "source")
    return Post("receive", context.number, peer, tag, room, forced=forced)


def _note_receive(recorder: Recorder, call: Invocation, post: Post) -> None:
    """Note a receive that has been described, for `explore` and for the polls that are to fail."""
    if post.peer == ANY and call.method.style != "persistent":  # Start counts those
        recorder.wildcards += 1
    recorder.failing_polls.note_receive(post)


def _room(method: Method, spec: Any) -> tuple[Data, Buffer | None]:
    """How much a receive can take, and its buffer. A lowercase call may give a size, or nothing."""
    if not method.pickled:
        buffer = specs.simple(spec)
        return buffer.form.data, buffer
    if spec is None:
        return _ANY_OBJECT, None
    if hasattr(spec, "__index__") and not getattr(spec, "ndim", 0):
        return Data(index(spec), PICKLE), None
    buffer = specs.simple([spec, MPI.BYTE])
    return Data(buffer.data.nbytes, PICKLE), buffer


def _forced_sender(recorder: Recorder, call: Invocation, context: Context, source: int) -> int:
    """The world rank that `explore` puts in place of a wildcard, or ANY."""
    if source != MPI.ANY_SOURCE or call.method.style == "persistent":
        return ANY
    forced = recorder.job.forced.get(recorder.rank, {}).get(recorder.wildcards, ANY)
    return forced if forced in context.peers else ANY


def _tag(tag: int, may_be_any: bool) -> int:
    """The tag as the log writes it."""
    if 0 <= tag <= _LARGEST_TAG:
        return int(tag)
    if may_be_any and tag == MPI.ANY_TAG:
        return ANY
    raise InvalidArgument(f"the tag is {tag}, but tags go from 0 to {_LARGEST_TAG:,} here")
