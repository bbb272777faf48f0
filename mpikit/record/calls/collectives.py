"""Collectives that move data, and Barrier."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mpi4py import MPI

from mpikit.record import snapshots, strict
from mpikit.record.calllog import Invocation
from mpikit.record.calls import requests
from mpikit.record.calls.collective_buffers import Buffers, Role, buffers_of, role_in
from mpikit.record.failures import took_effect
from mpikit.record.internals.cpython import caller_frame
from mpikit.record.memory import values
from mpikit.record.memory.buffers import Buffer
from mpikit.record.memory.holds import holds_for
from mpikit.record.recorder import Recorder
from mpikit.record.state import Context, Pending
from mpikit.trace.events import MOST_COLLECTIVES_WITH_VALUES, PICKLE, Data, Done, Part, Post
from mpikit.trace.families import Family

_REDUCTION_NAMES = "SUM PROD MAX MIN LAND BAND LOR BOR LXOR BXOR MAXLOC MINLOC REPLACE NO_OP"
_REDUCTIONS = {getattr(MPI, name).handle: f"MPI.{name}" for name in _REDUCTION_NAMES.split()}
# The first of these on a communicator waits for all its members, and lets no other thread run.
_HOLD_THE_GIL = frozenset({"reduce", "allreduce", "scan", "exscan"})
_MOST_PICKLES = 4096
_pickle_sizes: list[int] = []  # since the latest collective began


def collective(recorder: Recorder, call: Invocation) -> Any:
    """Record a collective, in any of its spellings."""
    method = call.method
    context = recorder.handles.context(call.target)
    role = role_in(call, context)
    show_values = (
        recorder.collectives < MOST_COLLECTIVES_WITH_VALUES and method.style != "persistent"
    )
    recorder.collectives += 1
    buffers = buffers_of(call, context, role)
    part = _part(call, context, role, buffers, show_values)
    post = Post("collective", context.number, role.root, data=buffers.sends, part=part)
    shown = buffers.written if show_values else None

    if method.style != "blocking":
        holds = holds_for(buffers.read, buffers.written, recorder.strict)
        if buffers.written:
            call.arguments["buf" if "buf" in call.arguments else "recvbuf"] = holds[-1].spec()
            if part.in_place and method.family in (Family.GATHER, Family.ALLGATHER):
                holds[-1].own_part = _own_block(buffers.written, context)
        return requests.begin(recorder, call, Pending(context, (post,), holds, shown))

    first = call.enter("all", (post,))
    recorder.memory.check(buffers.read, buffers.written)
    if method.name in _HOLD_THE_GIL and not context.has_reduced_objects:
        context.has_reduced_objects = True
        if recorder.job.kind != "part":  # there, `prepare_for_objects` has made the first
            snapshots.keep_for_this_call(recorder, caller_frame())
    strict.synchronise(recorder, call)
    _pickle_sizes.clear()
    try:
        result = call.make()
    except Exception as error:
        if took_effect(method, error):
            call.leave(error=error)
        raise
    if not method.pickled:
        call.leave(Done(first, values=values.of_buffer(shown)))
        return result
    sent = _pickled_data(by_peer=method.sends == "each") if role.gives else None
    got = None
    if show_values and role.takes:
        got = values.of_object(result, by_peer=method.receives == "each")
    call.leave(Done(first, data=sent, values=got))
    return result


def _own_block(buffer: Buffer, context: Context) -> range:
    """The addresses of this rank's block in the receive buffer of a gather."""
    if len(buffer.pieces) > 1:
        offset, elements, layout = buffer.pieces[context.own_rank]
    else:
        offset, total, layout = buffer.pieces[0]
        elements = total // len(context.ranks)
        offset += context.own_rank * elements * layout.extent
    low, high = layout.reach(elements)
    return range(buffer.memory.address + offset + low, buffer.memory.address + offset + high)


def _part(
    call: Invocation, context: Context, role: Role, buffers: Buffers, show_values: bool
) -> Part:
    """What this member says about the collective."""
    method = call.method
    scope = ""
    if method.style == "persistent":  # these match in the order in which they were made
        scope = f"init {context.persistent_collectives}"
        context.persistent_collectives += 1
    has_two_buffers = bool(buffers.read and buffers.written)
    return Part(
        name=method.name,
        family=method.family,
        flow=method.flow,
        receives=buffers.receives,
        reduction=reduction(call) if role.gives or role.takes else "",
        in_place=role.gives and role.takes and not method.pickled and not has_two_buffers,
        scope=scope,
        values=_values_sent(call, buffers) if show_values and role.gives else None,
        sent_from=_elements_sent(call, context, buffers) if show_values and role.gives else None,
        received_into=values.elements_used(buffers.written) if show_values else None,
    )


def _elements_sent(call: Invocation, context: Context, buffers: Buffers) -> tuple[int, ...] | None:
    """Which elements of its array a member sends. A gather in place sends only its own block."""
    if buffers.read or not buffers.written:
        return values.elements_used(buffers.read)
    gathers = call.method.family in (Family.GATHER, Family.ALLGATHER)
    own = _own_block(buffers.written, context) if gathers else None
    return values.elements_used(buffers.written, own)


def reduction(call: Invocation) -> str:
    """The name of the reduction; empty if there is none, or if it is a Python function."""
    op = call.arguments.get("op")
    if isinstance(op, MPI.Op) and op.handle in _REDUCTIONS:
        return _REDUCTIONS[op.handle]
    return "" if op is None or call.method.pickled else "a user's op"


def _values_sent(call: Invocation, buffers: Buffers) -> tuple[str, ...] | None:
    if not call.method.pickled:
        return values.of_buffer(buffers.read or buffers.written)
    payload = next(iter(call.arguments.values()))
    return values.of_object(payload, by_peer=call.method.sends == "each")


@contextmanager
def measuring_pickles() -> Iterator[None]:
    """Note the size of each pickle that mpi4py makes, which is what a lowercase call sends."""

    def dumps(*args: Any) -> bytes:
        blob = pickle.dumps(*args)
        if len(_pickle_sizes) < _MOST_PICKLES:
            _pickle_sizes.append(len(blob))
        return blob

    MPI.pickle.__init__(dumps)  # type: ignore[misc]
    try:
        yield
    finally:
        MPI.pickle.__init__()  # type: ignore[misc]


def _pickled_data(by_peer: bool) -> Data:
    """What the lowercase collective that has just returned sent."""
    if by_peer:
        return Data(sum(_pickle_sizes), PICKLE, blocks=tuple(_pickle_sizes))
    return Data(_pickle_sizes[0] if _pickle_sizes else 0, PICKLE)
