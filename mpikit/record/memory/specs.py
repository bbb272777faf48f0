"""Read mpi4py's buffer specifications: `a`, `[a, type]`, `[a, count]`, `[a, counts, displs, type]`.

A specification that mpi4py would refuse raises here too, and the call is then made undescribed.
"""

from collections.abc import Hashable
from itertools import accumulate
from numbers import Integral
from operator import index
from typing import Any, NamedTuple

import numpy as np
from mpi4py import MPI
from msgspec.structs import replace

from mpikit.record.failures import DeviceBuffer, MisplacedInPlace
from mpikit.record.memory.buffers import Buffer, buffer_of
from mpikit.record.memory.forms import Form, Piece
from mpikit.record.memory.layouts import Layout, layout_of
from mpikit.trace.events import Data

_DLPACK_CPU = 1
_PLAIN_ENTRIES = (int, np.integer, str)
# A form with gaps has arrays that grow with its bytes, so it weighs that much more.
_WEIGHT_OF_A_FORM = 1_000
_MOST_WEIGHT = 4_000_000


class Entries(NamedTuple):
    """The entries of a specification as they were given; None for those that it lacks."""

    array: Any
    counts: Any
    displacements: Any
    datatype: Any


class _KnownForms:
    """The forms of recent specifications, by all that they depend on."""

    def __init__(self) -> None:
        self.by_likeness: dict[Hashable, Form] = {}
        self._weight = 0

    def add(self, likeness: Hashable, form: Form) -> None:
        """Keep a form, and drop all others if they have become too large."""
        weight = _WEIGHT_OF_A_FORM + (0 if form.dense else form.data.nbytes)
        self._weight += weight
        if self._weight > _MOST_WEIGHT:
            self.by_likeness.clear()
            self._weight = weight
        self.by_likeness[likeness] = form


_known = _KnownForms()


def simple(spec: Any, blocks: int = 1) -> Buffer:
    """Read a buffer of `blocks` equal parts. Its `data` describes one of them."""
    if type(spec) is np.ndarray:
        array = spec
        extents = array.size if array.ndim == 1 else (array.shape, array.strides)
        likeness: Hashable = (array.dtype, extents, blocks)
    elif likeness := _likeness_of_list(spec, blocks):
        array = spec[0]
    if form := _known.by_likeness.get(likeness):
        memory = MPI.buffer(array)
    else:
        entries = entries_of(spec, by_peer=False)
        memory = _memory(entries.array)
        form = _simple_form(entries, memory.nbytes, blocks)
        if likeness:
            _known.add(likeness, form)
    address = memory.address
    return Buffer(spec, memory, form, (address + form.low, address + form.high))


def _likeness_of_list(spec: Any, blocks: int) -> Hashable:
    """All that the form of `[array, count, datatype]` or the like depends on; None if unsure."""
    kind = type(spec)
    if (kind is not list and kind is not tuple) or type(array := spec[0]) is not np.ndarray:
        return None
    likeness: tuple[Any, ...] = (array.dtype, array.shape, array.strides, blocks, kind)
    for entry in spec[1:]:
        if type(entry) is MPI.Datatype:  # its handle may come back for another type
            likeness += (layout_of(entry),)
        elif isinstance(entry, _PLAIN_ENTRIES):
            likeness += (entry,)
        else:
            return None
    return likeness


def _simple_form(entries: Entries, array_bytes: int, blocks: int) -> Form:
    array, count, displacement, datatype = entries
    layout = layout_for(array, datatype)
    offset = index(displacement or 0) * layout.extent
    if count is None:
        count = _count_that_fills(array_bytes - offset, layout, blocks)
    count = index(count)
    if count < 0 or offset < 0:
        raise ValueError("a count or displacement is negative")
    data = _with_shape(layout.describe(count), array, layout)
    return Form([Piece(offset, count * blocks, layout)], data, array_bytes)


def _count_that_fills(nbytes: int, layout: Layout, blocks: int) -> int:
    if not nbytes:
        return 0
    count, rest = divmod(nbytes, layout.extent * max(blocks, 1))
    if rest:
        raise ValueError(f"{nbytes:,} bytes do not divide into {blocks} equal blocks")
    return count


def vector(spec: Any, blocks: int) -> Buffer:
    """Read a buffer of the v forms, with a count and a displacement for each peer."""
    array, counts, displacements, datatype = entries_of(spec, by_peer=True)
    memory = _memory(array)
    layout = layout_for(array, datatype)
    if counts is None:
        elements = memory.nbytes // layout.extent if memory.nbytes else 0
        each, extra = divmod(elements, blocks or 1)
        counts = [each + 1 if i < extra else each for i in range(blocks)]
    elif isinstance(counts, Integral):
        counts = [int(counts)] * blocks
    counts = [index(count) for count in counts]
    if displacements is None:
        displacements = [0, *accumulate(counts)][:-1]
    elif isinstance(displacements, Integral):
        displacements = [int(displacements) * i for i in range(blocks)]
    offsets = [index(displacement) * layout.extent for displacement in displacements]
    pieces, data = _by_peer(offsets, counts, [layout] * blocks)
    return buffer_of(spec, memory, Form(pieces, _with_shape(data, array, layout), memory.nbytes))


def typed_vector(spec: Any, blocks: int) -> Buffer:
    """Read a buffer of the w forms, with a datatype for each peer and displacements in bytes."""
    array, *middle, datatypes = spec
    if not middle:
        middle = [[1] * blocks, [0] * blocks]
    counts, offsets = middle[0] if len(middle) == 1 else middle
    layouts = [layout_of(datatype) for datatype in datatypes]
    memory = _memory(array)
    pieces, data = _by_peer([*map(index, offsets)], [*map(index, counts)], layouts)
    return buffer_of(spec, memory, Form(pieces, data, memory.nbytes))


def moved(buffer: Buffer, memory: MPI.buffer) -> list[Any]:
    """A specification like the buffer's, for other memory."""
    rest = list(buffer.spec[1:]) if buffer.is_listed else []
    has_datatype = rest and (is_datatype(rest[-1]) or _lists_datatypes(rest[-1]))
    if not has_datatype:
        rest.append(buffer.pieces[0].layout.datatype)
    return [memory, *rest]


def _by_peer(
    offsets: list[int], counts: list[int], layouts: list[Layout]
) -> tuple[list[Piece], Data]:
    if min(counts, default=0) < 0:
        raise ValueError("a count is negative")
    if not len(counts) == len(offsets) == len(layouts):
        raise ValueError(f"counts and displacements need {len(layouts)} entries each")
    pieces = list(map(Piece, offsets, counts, layouts))
    sizes = tuple(piece.elements * piece.layout.size for piece in pieces)
    used = [piece.layout for piece in pieces if piece.elements] or layouts
    if len({layout.signature for layout in used}) == 1:
        data = Data(sum(sizes), used[0].label, sum(counts), used[0].signature, sizes)
    else:
        data = Data(sum(sizes), "mixed", sum(counts), (), sizes)
    return pieces, data


def _with_shape(data: Data, array: Any, layout: Layout) -> Data:
    """Add the shape and order of an array with several axes, unless a datatype picks from it."""
    if isinstance(array, np.ndarray) and array.ndim > 1 and layout.dense:
        return replace(data, shape=array.shape, fortran=array.flags.fnc)
    return data


def entries_of(spec: Any, by_peer: bool) -> Entries:
    """Take a specification apart. `by_peer` is for the v forms, in which a list holds counts."""
    array, *rest = spec if isinstance(spec, (list, tuple)) else (spec, None)
    datatype = rest.pop() if len(rest) > 1 or is_datatype(rest[0]) else None
    pair_types = tuple if by_peer else (tuple, list)  # which hold counts and displacements
    if len(rest) == 1 and isinstance(rest[0], pair_types):
        rest = list(rest[0])
    counts, displacements = rest + [None] * (2 - len(rest))
    return Entries(array, counts, displacements, datatype)


def layout_for(array: Any, datatype: Any) -> Layout:
    """The layout of a datatype or of its code. Without either, that of the array's items."""
    if datatype is None:
        exporter = np.asarray(array).data if hasattr(array, "__array__") else array
        datatype = memoryview(exporter).format
    if isinstance(datatype, str):
        datatype = MPI.Datatype.fromcode(datatype)
    return layout_of(datatype)


def _memory(array: Any) -> MPI.buffer:
    if type(array) is np.ndarray:
        return MPI.buffer(array)
    if array is None or array is MPI.BOTTOM:
        return MPI.buffer.fromaddress(0, 0)
    if array is MPI.IN_PLACE:
        raise MisplacedInPlace
    if _is_on_a_device(array):
        raise DeviceBuffer
    return MPI.buffer(array)


def _is_on_a_device(array: Any) -> bool:
    if hasattr(array, "__cuda_array_interface__"):
        return True
    if hasattr(array, "__dlpack_device__"):
        device_type, _ = array.__dlpack_device__()
        return int(device_type) != _DLPACK_CPU
    return False


def is_datatype(item: Any) -> bool:
    """Whether mpi4py takes this entry of a specification for its datatype."""
    return isinstance(item, (MPI.Datatype, str))


def _lists_datatypes(item: Any) -> bool:
    return isinstance(item, list | tuple) and bool(item) and isinstance(item[0], MPI.Datatype)
