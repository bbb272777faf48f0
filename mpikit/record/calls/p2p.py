"""Sends, receives and probes."""

from collections.abc import Callable
from operator import index
from time import monotonic
from typing import Any

import mpi4py
from mpi4py import MPI

from mpikit.record import buffers
from mpikit.record.buffers import Buffer
from mpikit.record.calls.requests import consumed, launch, received
from mpikit.record.failures import Invalid, Unknown, tell
from mpikit.record.guard import Hold
from mpikit.record.recorder import Recorder
from mpikit.record.state import Context, Pending
from mpikit.record.table import REAL, ROWS, Row
from mpikit.trace.events import ANY, NOBODY, PICKLE, UNLIMITED, Data, Done, Mode, Post

_TAG_LIMIT: int = MPI.COMM_WORLD.Get_attr(MPI.TAG_UB)  # type: ignore[assignment]
# An object is pickled here, once, and its bytes sent as mpi4py would send them.
_SENDS = {(r.mode, r.style): r.real for r in ROWS if r.handler == "p2p.send" and not r.pickled}
_COMM_PROBES = {r.name: r for r in ROWS if r.handler == "p2p.probe"}


def _tag(tag: int, wildcard: bool) -> int:
    if 0 <= tag <= _TAG_LIMIT:
        return int(tag)
    if wildcard and tag == MPI.ANY_TAG:
        return ANY
    raise Invalid(f"the tag is {tag}, but tags go from 0 to {_TAG_LIMIT:,} here")


def _outgoing(
    context: Context, pickled: bool, payload: Any, dest: int, tag: int, mode: Mode
) -> tuple[Post, Buffer | None, Any]:
    """The operation, the learner's buffer if it has one, and what to hand to MPI."""
    peer, tag = context.world_rank(dest, "dest"), _tag(tag, wildcard=False)
    if peer == NOBODY:
        return Post("send", context.number, peer, tag, None, mode), None, None
    if pickled:
        blob = MPI.pickle.dumps(payload)
        data = Data(len(blob), PICKLE)
        return Post("send", context.number, peer, tag, data, mode), None, [blob, MPI.BYTE]
    buffer = buffers.simple(payload)
    return Post("send", context.number, peer, tag, buffer.data, mode), buffer, payload


def _room(row: Row, spec: Any) -> tuple[Data, Buffer | None]:
    if not row.pickled:
        buffer = buffers.simple(spec)
        return buffer.data, buffer
    if spec is None:
        return Data(UNLIMITED, PICKLE), None
    if hasattr(spec, "__index__") and not getattr(spec, "ndim", 0):
        return Data(index(spec), PICKLE), None
    buffer = buffers.simple([spec, MPI.BYTE])
    return Data(buffer.data.nbytes, PICKLE), buffer


def _source(rec: Recorder, row: Row, context: Context, a: dict[str, Any]) -> tuple[int, int]:
    """The source as written, and the one that `explore` puts in its place."""
    peer = context.world_rank(a["source"], "source")
    forced = rec.forced() if peer == ANY and row.style != "persistent" else ANY
    if forced not in context.peers:
        return peer, ANY
    a["source"] = context.peers.index(forced)
    return peer, forced


def _incoming(
    rec: Recorder, row: Row, context: Context, spec: Any, tag: int, a: dict[str, Any]
) -> tuple[Post, Buffer | None]:
    tag = _tag(tag, wildcard=True)
    peer, forced = _source(rec, row, context, a)
    data, buffer = (None, None) if peer == NOBODY else _room(row, spec)
    rec.wildcards += peer == ANY and row.style != "persistent"
    return Post("receive", context.number, peer, tag, data, "", None, forced), buffer


def _await(
    rec: Recorder,
    row: Row,
    context: Context,
    first: int,
    post: Post,
    a: dict[str, Any],
    real: Callable[[], Any],
) -> Any:
    """Make a blocking call whose last operation is a receive."""
    status = a["status"] = a["status"] or MPI.Status()
    last = rec.operations - 1
    sends = (Done(first),) if first < last else ()
    try:
        result = real()
    except Exception as error:
        if consumed(error, row.pickled) and isinstance(status, MPI.Status):
            rec.reusable = False
            rec.leave((*sends, received(context, last, post, status)), tell(error))
        raise
    rec.leave((*sends, received(context, last, post, status)))
    return result


def send(rec: Recorder, row: Row, comm: MPI.Comm, a: dict[str, Any]) -> Any:
    context = rec.context(comm)
    payload, dest, tag = a.values()
    post, buffer, spec = _outgoing(context, row.pickled, payload, dest, tag, row.mode)
    mode = "synchronous" if rec.strict and row.mode == "standard" else row.mode
    real = _SENDS[mode, row.style]
    if row.style != "blocking":
        pending = Pending(context, (post,), rec.holds(buffer))
        return launch(rec, row, pending, lambda: real(comm, spec, dest, tag))
    first = rec.enter(row.name, "all", (post,))
    rec.check(buffer)
    real(comm, spec, dest, tag)
    if mode == "buffered":
        rec.buffered.append(first)
    rec.leave((Done(first),))
    return None


def receive(rec: Recorder, row: Row, comm: MPI.Comm, a: dict[str, Any]) -> Any:
    context = rec.context(comm)
    if row.name == "irecv" and a["buf"] is None:
        a["buf"] = mpi4py.rc.irecv_bufsz  # mpi4py read it long before the program could set it
    post, buffer = _incoming(rec, row, context, a["buf"], a["tag"], a)
    return _receive(rec, row, comm, a, context, post, buffer)


def _receive(
    rec: Recorder,
    row: Row,
    target: Any,
    a: dict[str, Any],
    context: Context,
    post: Post,
    buffer: Buffer | None,
) -> Any:
    if row.style == "blocking":
        first = rec.enter(row.name, "all", (post,))
        rec.check(None, buffer)
        return _await(rec, row, context, first, post, a, lambda: row.real(target, *a.values()))
    holds = (Hold(buffer, True, rec.strict and not row.pickled),) if buffer else ()
    if holds and not row.pickled:
        a["buf"] = holds[0].spec
    return launch(rec, row, Pending(context, (post,), holds), lambda: row.real(target, *a.values()))


def exchange(rec: Recorder, row: Row, comm: MPI.Comm, a: dict[str, Any]) -> Any:
    """Sendrecv and its relatives."""
    context, replace = rec.context(comm), "buf" in a
    payload, dest, tag = next(iter(a.values())), a["dest"], a["sendtag"]
    out, read, spec = _outgoing(context, row.pickled, payload, dest, tag, "standard")
    room = "buf" if replace else "recvbuf"
    post, written = _incoming(rec, row, context, a[room], a["recvtag"], a)
    if replace and written:
        read = None
    if row.style == "nonblocking":
        pending = Pending(context, (out, post), rec.holds(read, written))
        if written:
            a[room] = pending.holds[-1].spec
        return launch(rec, row, pending, lambda: row.real(comm, *a.values()))
    if rec.strict and replace and written:
        copy = Hold(written, written=True, shadow=True)
        copy.begin(-1)
        spec = copy.spec

    def real() -> Any:
        if not (row.pickled or rec.strict):
            return row.real(comm, *a.values())
        request = REAL["Comm.Issend" if rec.strict else "Comm.Isend"](comm, spec, dest, tag)
        rec.abandoned.append(Pending(context, (), request=request))  # in case the receive raises
        take = REAL["Comm.recv" if row.pickled else "Comm.Recv"]
        result = take(comm, a[room], a["source"], a["recvtag"], a["status"])
        REAL["Request.Wait"](rec.abandoned.pop().request)
        return result

    first = rec.enter(row.name, "all", (out, post))
    rec.check(read, written)
    return _await(rec, row, context, first, post, a, real)


def probe(rec: Recorder, row: Row, comm: MPI.Comm, a: dict[str, Any]) -> Any:
    context, tag = rec.context(comm), _tag(a["tag"], wildcard=True)
    peer, forced = _source(rec, row, context, a)
    mode: Mode = "matched" if "mprobe" in row.name.lower() else ""
    post = Post("probe", context.number, peer, tag, None, mode, None, forced)
    status = a["status"] = a["status"] or MPI.Status()
    polls, began = row.style == "poll", monotonic()
    if not polls:
        first = rec.enter(row.name, "all", (post,))
    rec.inside = True
    result = row.real(comm, *a.values())
    found = result is not None and result is not False
    if polls:
        seen = (status.source, status.tag) if found else None
        if found and mode:
            rec.log_polls()
        elif rec.repeats((row.name, post, seen)):
            return result
        first = rec.enter(row.name, "poll", (post,), time=began)
    done = received(context, first, post, status) if found else Done(first, how="void")
    rec.wildcards += found and peer == ANY
    if found and mode and peer != NOBODY:
        rec.messages[result.handle] = (context, first, done)
    rec.leave((done,))
    return result


def probe_by_class(rec: Recorder, row: Row, cls: type[MPI.Message], a: dict[str, Any]) -> Any:
    """Message.Probe(comm, ...) is comm.Mprobe(...), giving an instance of the class."""
    name = "improbe" if row.style == "poll" else "mprobe"
    comm = a.pop("comm")
    message = probe(rec, _COMM_PROBES[name if row.pickled else name.capitalize()], comm, a)
    return message if message is None or cls is MPI.Message else cls.__new__(cls, message)


def receive_matched(rec: Recorder, row: Row, message: MPI.Message, a: dict[str, Any]) -> Any:
    if message == MPI.MESSAGE_NO_PROC:
        return _receive(rec, row, message, a, rec.world, Post("receive", rec.world.number), None)
    if not message:
        raise Invalid("the message is MESSAGE_NULL: it has been received already")
    if message.handle not in rec.messages:
        raise Unknown
    context, claim, seen = rec.messages[message.handle]
    data, buffer = (Data(UNLIMITED, PICKLE), None) if row.pickled else _room(row, a["buf"])
    del rec.messages[message.handle]
    post = Post("receive", context.number, seen.source, seen.tag, data, "matched", claim=claim)
    return _receive(rec, row, message, a, context, post, buffer)


def attach(rec: Recorder, row: Row, module: Any, a: dict[str, Any]) -> None:
    rec.inside = True
    row.real(module, *a.values())
    rec.attached = True


def drain(rec: Recorder, row: Row, module: Any, a: dict[str, Any]) -> Any:
    rec.enter(row.name, "drain", (), tuple(rec.buffered))
    result = row.real(module)
    rec.buffered.clear()
    rec.attached = rec.attached and row.name != "Detach_buffer"
    rec.leave()
    return result
