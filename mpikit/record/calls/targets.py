"""Describe what a one-sided call does at its target."""

from numbers import Integral
from operator import index
from typing import Any

from mpi4py import MPI
from msgspec import Struct

from mpikit.prose import plural
from mpikit.record.calllog import Invocation
from mpikit.record.calls.collectives import reduction
from mpikit.record.failures import problem
from mpikit.record.memory.buffers import Buffer
from mpikit.record.memory.forms import Form
from mpikit.record.memory.layouts import Layout, commit_of, layout_of
from mpikit.record.spots import Entry
from mpikit.record.state import Context
from mpikit.trace import byte_sets
from mpikit.trace.events import COMPARE_AND_SWAP, Access, Epoch, Post

_ENTRIES = 3  # of a whole `target`: a displacement, a count and a datatype

_Place = int | tuple[Any, ...] | None  # those that a call gives, with a layout for the datatype


class Target(Struct):
    """What a call expects in its target's window, and what it does there.

    Attributes:
        entry: The call's, with its post.
        layout: That of the target's datatype.
        fault: The name and the detail of one, if the call moves more than there is room for.
        is_wrong: Whether it does so, or writes a byte twice.
    """

    entry: Entry
    layout: Layout
    fault: tuple[str, str] | None
    is_wrong: bool


def describe(
    call: Invocation,
    context: Context,
    peer: int,
    epoch: Epoch,
    read: Buffer | None,
    written: Buffer | None,
) -> Target:
    """Read a call's arguments for its target.

    Args:
        call: a Put, a Get or an accumulating call.
        context: that of its window.
        peer: the target's world rank.
        epoch: the one that allows it.
        read: the buffer whose data goes to the target, if there is one.
        written: the buffer into which the target's data comes, if there is one.
    """
    arguments = call.arguments
    place = arguments["target"] if "target" in arguments else arguments["target_disp"]
    if place is not None and type(place) is not int:
        place = _place(place)
    atomic = _atomic(call) if "op" in arguments or "compare" in arguments else ""
    read_form = read.form if read else None
    written_form = written.form if written else None
    key = (context, peer, epoch, place, atomic, read_form, written_form)
    target: Target | None = call.spot.known.get(key)
    if target is None:
        target = _work_out(call, *key)
        forms = [buffer.form for buffer in (read, written) if buffer]
        if target.layout.dense and all(form.dense for form in forms):  # others have large arrays
            call.spot.remember(key, target)
    return target


def _work_out(
    call: Invocation,
    context: Context,
    peer: int,
    epoch: Epoch,
    place: _Place,
    atomic: str,
    read: Form | None,
    written: Form | None,
) -> Target:
    forms = [form for form in (read, written) if form]
    displacement, count, layout = _with_defaults(place, forms[0])
    data = layout.describe(count, layout.reach(count))
    if not written and layout.size:  # as with a message, the data may be less than the room
        count = min(count, forms[0].data.nbytes // layout.size)
    reached = byte_sets.repeated(layout.byte_set, count, layout.extent)
    unlike = tuple([form.data for form in forms if form.data.signature != data.signature])
    access = Access(reached, epoch, atomic, bool(written), unlike)
    post = Post("put" if read else "get", context.number, peer, displacement, data, access=access)
    fault = _lack_of_room(data.nbytes, read, written)
    writes_twice = read and data.nbytes and not layout.dense and layout.overlaps_itself
    return Target(Entry(call.spot, "local", (post,)), layout, fault, bool(fault or writes_twice))


def report(call: Invocation, target: Target) -> None:
    """Log what is wrong with the current call."""
    if target.fault:
        name, detail = target.fault
        call.log.fault(name, detail=detail)
    else:
        call.log.misuse(problem("type-overlaps-itself"), commit_of(target.layout))


def _lack_of_room(nbytes: int, read: Form | None, written: Form | None) -> tuple[str, str] | None:
    """The fault and its detail, if the buffers do not fit a target of so many bytes."""
    if read and read.data.nbytes > nbytes:
        return "target-too-small", _into(read.data.nbytes, nbytes)
    if written and nbytes > written.data.nbytes:
        return "origin-too-small", _into(nbytes, written.data.nbytes)
    return None


def _place(target: Any) -> tuple[Any, ...]:
    """As many of the displacement, the count and the layout as the argument gives."""
    if type(target) not in (list, tuple) and isinstance(target, Integral):
        return (index(target),)
    given = list(target or ())
    numbers = tuple(map(index, given[:2]))
    if len(given) < _ENTRIES:
        return numbers
    _, _, datatype = given
    if isinstance(datatype, str):
        datatype = MPI.Datatype.fromcode(datatype)
    return numbers if datatype is None else (*numbers, layout_of(datatype))


def _with_defaults(place: _Place, origin: Form) -> tuple[int, int, Layout]:
    """The displacement, count and layout. The origin's stand in for those that are not given."""
    given = (place,) if isinstance(place, int) else place or ()
    _, elements, layout = origin.pieces[0]
    defaults: tuple[Any, ...] = (0, elements, layout)
    displacement, count, layout = given + defaults[len(given) :]
    return displacement, count, layout


def _atomic(call: Invocation) -> str:
    return reduction(call) if "op" in call.arguments else COMPARE_AND_SWAP


def _into(nbytes: int, room: int) -> str:
    return f"{plural(nbytes, 'byte')} into {room:,}"
