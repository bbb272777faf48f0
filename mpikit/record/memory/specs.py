"""Read mpi4py's buffer specifications: `a`, `[a, type]`, `[a, count]`, `[a, counts, displs, type]`.

A specification that mpi4py would refuse raises here too, and the call is then made undescribed.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from numbers import Integral
from operator import index
from typing import Any

import numpy as np
from mpi4py import MPI

from mpikit.record.failures import DeviceBuffer
from mpikit.record.memory.buffers import Buffer, Piece
from mpikit.record.memory.layouts import Layout, layout_of
from mpikit.trace.events import Data

_DLPACK_CPU = 1


def simple(spec: Any, blocks: int = 1) -> Buffer:
    """Read a buffer of `blocks` equal parts. Its `data` describes one of them."""
    if type(spec) is np.ndarray and blocks == 1:
        pieces, data = _whole_array(spec.dtype, spec.size)
        return Buffer(spec, MPI.buffer(spec), pieces, data)
    memory, count, displacement, layout = _take_apart(spec, pair_types=(tuple, list))
    offset = index(displacement or 0) * layout.extent
    if count is None:
        count = _count_that_fills(memory.nbytes - offset, layout, blocks)
    count = index(count)
    if count < 0 or offset < 0:
        raise ValueError("a count or displacement is negative")
    return Buffer(spec, memory, [Piece(offset, count * blocks, layout)], layout.describe(count))


def _count_that_fills(nbytes: int, layout: Layout, blocks: int) -> int:
    if not nbytes:
        return 0
    count, rest = divmod(nbytes, layout.extent * max(blocks, 1))
    if rest:
        raise ValueError(f"{nbytes:,} bytes do not divide into {blocks} equal blocks")
    return count


def vector(spec: Any, blocks: int) -> Buffer:
    """Read a buffer of the v forms, with a count and a displacement for each peer."""
    memory, counts, displacements, layout = _take_apart(spec, pair_types=(tuple,))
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
    return _by_peer(spec, memory, offsets, counts, [layout] * blocks)


def typed_vector(spec: Any, blocks: int) -> Buffer:
    """Read a buffer of the w forms, with a datatype for each peer and displacements in bytes."""
    array, *middle, datatypes = spec
    if not middle:
        middle = [[1] * blocks, [0] * blocks]
    counts, offsets = middle[0] if len(middle) == 1 else middle
    layouts = [layout_of(datatype) for datatype in datatypes]
    return _by_peer(spec, _memory(array), [*map(index, offsets)], [*map(index, counts)], layouts)


def moved(buffer: Buffer, memory: MPI.buffer) -> list[Any]:
    """A specification like the buffer's, for other memory."""
    rest = list(buffer.spec[1:]) if buffer.is_listed else []
    has_datatype = rest and (_is_datatype(rest[-1]) or _lists_datatypes(rest[-1]))
    if not has_datatype:
        rest.append(buffer.pieces[0].layout.datatype)
    return [memory, *rest]


def _by_peer(
    spec: Any, memory: MPI.buffer, offsets: list[int], counts: list[int], layouts: list[Layout]
) -> Buffer:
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
    return Buffer(spec, memory, pieces, data)


@lru_cache(maxsize=1024)
def _whole_array(dtype: np.dtype[Any], count: int) -> tuple[list[Piece], Data]:
    layout = layout_of(MPI.Datatype.fromcode(memoryview(np.empty(1, dtype).data).format))
    return [Piece(0, count, layout)], layout.describe(count)


def _take_apart(
    spec: Any, pair_types: tuple[type[Sequence[Any]], ...]
) -> tuple[MPI.buffer, Any, Any, Layout]:
    """The memory, counts, displacements and datatype of a specification; None for what it lacks.

    An entry of one of the `pair_types` holds the counts and the displacements together.
    """
    array, *rest = spec if isinstance(spec, list | tuple) else (spec, None)
    datatype = rest.pop() if len(rest) > 1 or _is_datatype(rest[0]) else None
    if len(rest) == 1 and isinstance(rest[0], pair_types):
        rest = list(rest[0])
    counts, displacements = rest + [None] * (2 - len(rest))
    if datatype is None:
        exporter = np.asarray(array).data if hasattr(array, "__array__") else array
        datatype = memoryview(exporter).format
    if isinstance(datatype, str):
        datatype = MPI.Datatype.fromcode(datatype)
    return _memory(array), counts, displacements, layout_of(datatype)


def _memory(array: Any) -> MPI.buffer:
    if array is None or array is MPI.BOTTOM:
        return MPI.buffer.fromaddress(0, 0)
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


def _is_datatype(item: Any) -> bool:
    return isinstance(item, MPI.Datatype | str)


def _lists_datatypes(item: Any) -> bool:
    return isinstance(item, list | tuple) and bool(item) and isinstance(item[0], MPI.Datatype)
