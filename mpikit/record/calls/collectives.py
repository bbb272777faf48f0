"""Collectives that move data, and Barrier."""

import pickle
from typing import Any

from mpi4py import MPI
from msgspec.structs import replace

from mpikit.record import buffers, strict, values
from mpikit.record.buffers import Buffer
from mpikit.record.calls.requests import launch
from mpikit.record.failures import Invalid, tell
from mpikit.record.recorder import Recorder
from mpikit.record.state import Context, Pending
from mpikit.record.table import Row, Shape
from mpikit.trace.events import NOBODY, PICKLE, UNLIMITED, Data, Done, Part, Post

_NAMES = "SUM PROD MAX MIN LAND BAND LOR BOR LXOR BXOR MAXLOC MINLOC REPLACE NO_OP"
_REDUCTIONS = {getattr(MPI, name).handle: f"MPI.{name}" for name in _NAMES.split()}
_pickled: list[int] = []  # the sizes of the pickles made since it was cleared


def measure_pickles(on: bool) -> None:
    """A lowercase collective pickles inside mpi4py; this is how we learn how much it sent."""

    def dumps(*args: Any) -> bytes:
        blob = pickle.dumps(*args)
        if len(_pickled) < 4096:
            _pickled.append(len(blob))
        return blob

    MPI.pickle.__init__(dumps if on else None)  # type: ignore[misc]


def _roles(rec: Recorder, row: Row, context: Context, a: dict[str, Any]) -> tuple[int, bool, bool]:
    """The root's world rank, and whether this rank gives and takes."""
    if "root" not in a:
        return NOBODY, row.flow != "none", row.flow != "none"
    if context.inter and a["root"] == MPI.PROC_NULL:
        return NOBODY, False, False
    is_root = a["root"] == (MPI.ROOT if context.inter else context.me)
    if not is_root and not 0 <= a["root"] < len(context.peers):
        raise context.no_such(a["root"], "root")
    root = rec.rank if is_root else context.peers[int(a["root"])]
    is_leaf = not (is_root and (context.inter or "buf" in a))
    return (root, is_root, is_leaf) if row.flow == "from-root" else (root, is_leaf, is_root)


def _parse(spec: Any, shape: Shape, blocks: int) -> Buffer:
    if shape in ("one", "each"):
        return buffers.simple(spec, blocks if shape == "each" else 1)
    return (buffers.vector if shape == "v" else buffers.typed_vector)(spec, blocks)


def _is_in_place(spec: Any) -> bool:
    return spec is None or spec is MPI.IN_PLACE


def _block(data: Data, index: int) -> Data:
    if not data.blocks:
        return data
    count = data.count * data.blocks[index] // (data.nbytes or 1)
    return replace(data, nbytes=data.blocks[index], count=count, blocks=())


Buffers = tuple[Buffer | None, Buffer | None, Data | None, Data | None]  # read, written, and theirs


def _buffers(row: Row, context: Context, a: dict[str, Any], gives: bool, takes: bool) -> Buffers:
    if "reduce_scatter" in row.name.lower():
        return _scattered_reduction(row, context, a)
    if row.flow == "neighbours":
        return _neighbours_buffers(row, context, a)
    peers = len(context.peers)
    source, target = (a["buf"],) * 2 if "buf" in a else (a.get("sendbuf"), a.get("recvbuf"))
    both = gives and takes
    if both and row.flow == "from-root" and _is_in_place(target):
        takes = False
    written = _parse(target, row.receives, peers) if takes else None
    if both and written and _is_in_place(source) and row.flow != "from-root":
        own = _block(written.data, context.me) if row.sends == "one" else written.data
        return None, written, own, written.data
    if gives and source is MPI.IN_PLACE:
        raise Invalid("only the root may pass MPI.IN_PLACE")
    read = _parse(source, row.sends, peers) if gives else None
    return read, written, read.data if read else None, written.data if written else None


def _neighbours_buffers(row: Row, context: Context, a: dict[str, Any]) -> Buffers:
    if a["sendbuf"] is MPI.IN_PLACE:
        raise Invalid("a neighbourhood collective does not take MPI.IN_PLACE")
    read = _parse(a["sendbuf"], row.sends, len(context.destinations))
    if row.sends != "one":
        read = read.without_absent(context.destinations)
    written = _parse(a["recvbuf"], row.receives, len(context.sources))
    return read, written.without_absent(context.sources), read.data, written.data


def _scattered_reduction(row: Row, context: Context, a: dict[str, Any]) -> Buffers:
    size, in_place = len(context.ranks), _is_in_place(a["sendbuf"])
    blocks = size if row.sends == "each" else 1
    read = None if in_place else buffers.simple(a["sendbuf"], blocks)
    written = buffers.simple(a["recvbuf"], blocks if in_place else 1)
    sends = (read or written).data
    if context.inter or (row.sends == "v" and a["recvcounts"] is None):
        return read, written, None, None  # each group, or each rank, divides it in its own way
    if row.sends == "v":
        element = written.pieces[0][2].size
        sends = replace(sends, blocks=tuple(int(count) * element for count in a["recvcounts"]))
    return read, written, sends, _block(sends, context.me)


def _reduction(row: Row, op: Any) -> str:
    if isinstance(op, MPI.Op) and op.handle in _REDUCTIONS:
        return _REDUCTIONS[op.handle]
    return "" if op is None or row.pickled else "a user's op"


def call(rec: Recorder, row: Row, comm: MPI.Comm, a: dict[str, Any]) -> Any:
    context = rec.context(comm)
    root, gives, takes = _roles(rec, row, context, a)
    show = rec.count("collectives") < values.MOST_COLLECTIVES and row.style != "persistent"
    if row.pickled:
        read = written = None
        sends = Data(0, PICKLE) if gives else None
        receives = Data(UNLIMITED, PICKLE) if takes else None
        payload = next(iter(a.values()), None)
        before = values.of_object(payload, row.sends == "each") if show and gives else None
    else:
        read, written, sends, receives = _buffers(row, context, a, gives, takes)
        before = values.of_buffer(read or written) if show and gives else None
    part = Part(
        row.name,
        row.flow,
        receives,
        _reduction(row, a.get("op")) if gives or takes else "",
        gives and takes and not row.pickled and not (read and written),
        scope=f"init {rec.count(('init', context.number))}" if row.style == "persistent" else "",
        values=before,
    )
    post = Post("collective", context.number, root, 0, sends, "", part)
    if row.style != "blocking":
        pending = Pending(context, (post,), rec.holds(read, written), written if show else None)
        if written:
            a["buf" if "buf" in a else "recvbuf"] = pending.holds[-1].spec
        return launch(rec, row, pending, lambda: row.real(comm, *a.values()))
    first = rec.enter(row.name, "all", (post,))
    rec.check(read, written)
    strict.synchronise(rec, row, comm, a)
    _pickled.clear()
    try:
        result = row.real(comm, *a.values())
    except Exception as error:
        if row.pickled or isinstance(error, MPI.Exception):  # others may have seen it take part
            rec.reusable = False
            rec.leave((), tell(error))
        raise
    if row.pickled:
        after = values.of_object(result, row.receives == "each") if show and takes else None
        rec.leave((Done(first, data=_sent(row) if gives else None, values=after),))
    else:
        rec.leave((Done(first, values=values.of_buffer(written) if show else None),))
    return result


def _sent(row: Row) -> Data:
    if row.sends == "each":
        return Data(sum(_pickled), PICKLE, blocks=tuple(_pickled))
    return Data(_pickled[0] if _pickled else 0, PICKLE)
