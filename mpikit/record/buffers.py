"""Read mpi4py's buffer specifications: `a`, `[a, type]`, `[a, count]`, `[a, counts, displs, type]`.

A specification that mpi4py would refuse raises here too, and the call is then made undescribed.
"""

from functools import cached_property, lru_cache
from itertools import accumulate
from numbers import Integral
from operator import index
from typing import Any

import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray

from mpikit.record.datatypes import Layout, Runs, layout_of
from mpikit.record.failures import OnDevice
from mpikit.trace.events import NOBODY, Data

_CPU = 1  # in DLPack
Piece = tuple[int, int, Layout]  # offset in bytes, count, datatype


class Buffer:
    """The memory that one argument of a call names, and what it says that the memory holds."""

    def __init__(self, spec: Any, memory: MPI.buffer, pieces: list[Piece], data: Data) -> None:
        self.spec = spec
        self.memory = memory  # keeps it alive
        self.pieces = pieces
        self.data = data
        self.dense = len(pieces) == 1 and pieces[0][2].dense
        self.bounds = self._bounds()

    @property
    def owner(self) -> Any:
        return self.spec[0] if isinstance(self.spec, list | tuple) else self.spec

    def _bounds(self) -> tuple[int, int]:
        """The addresses of its first byte and of the one past its last."""
        if self.dense:
            offset, count, layout = self.pieces[0]
            first = self.memory.address + offset
            return first, first + count * layout.size
        edges = [
            self.memory.address + offset + edge
            for offset, count, layout in self.pieces
            if count and layout.size
            for edge in layout.reach(count)
        ]
        return (min(edges), max(edges)) if edges else (0, 0)

    @cached_property
    def runs(self) -> Runs:
        """The addresses of exactly the bytes that MPI may touch, sorted."""
        starts, stops = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
        for offset, count, layout in self.pieces:
            first = self.memory.address + offset
            if count and layout.dense:
                starts.append(np.array([first]))
                stops.append(np.array([first + count * layout.size]))
            elif count:
                elements = first + layout.extent * np.arange(count)[:, None]
                starts.append((elements + layout.runs[0]).ravel())
                stops.append((elements + layout.runs[1]).ravel())
        low, high = np.concatenate(starts), np.concatenate(stops)
        if (low[1:] >= low[:-1]).all():
            return low, high
        order = np.argsort(low, kind="stable")
        return low[order], high[order]

    def overrun(self) -> str:
        """Say how the counts reach outside the array, if they do: mpi4py does not check."""
        if not isinstance(self.spec, list | tuple) or not self.memory.address:
            return ""
        low, high = self.bounds
        start, size = self.memory.address, self.memory.nbytes
        if low == high or start <= low <= high <= start + size:
            return ""
        # `[grid[0, 1:], 1, column]` rightly names more of `grid` than the slice holds.
        whole = self.owner
        while isinstance(whole, np.ndarray | memoryview):
            base = whole.base if isinstance(whole, np.ndarray) else whole.obj
            if base is None:
                break
            whole = base
        if not isinstance(whole, np.ndarray | bytes | bytearray) and whole is not self.owner:
            return ""
        if isinstance(whole, MPI.buffer):  # a bare address, whose true length nobody knows
            return ""
        around = MPI.buffer(whole)
        if around.address <= low and high <= around.address + around.nbytes:
            return ""
        return f"names {high - min(low, start):,} bytes, but the buffer has {size:,}"

    def without_absent(self, neighbours: tuple[int, ...]) -> "Buffer":
        """Leave out the blocks for neighbours that are PROC_NULL, which MPI never touches."""
        if NOBODY not in neighbours:
            return self
        pieces = self.pieces
        if len(pieces) < len(neighbours):  # equal blocks, as one piece
            offset, total, layout = pieces[0]
            count = total // len(neighbours)
            step = count * layout.extent
            pieces = [(offset + i * step, count, layout) for i in range(len(neighbours))]
        kept = [
            (offset, 0 if neighbour == NOBODY else count, layout)
            for (offset, count, layout), neighbour in zip(pieces, neighbours, strict=True)
        ]
        return Buffer(self.spec, self.memory, kept, self.data)

    def moved(self, memory: MPI.buffer) -> list[Any]:
        """The same specification, on other memory."""
        rest = list(self.spec[1:]) if isinstance(self.spec, list | tuple) else []
        if not rest or not (_is_datatype(rest[-1]) or _lists_datatypes(rest[-1])):
            rest.append(self.pieces[0][2].datatype)
        return [memory, *rest]


def view(low: int, high: int) -> NDArray[np.uint8]:
    """The bytes between two addresses."""
    return np.asarray(MPI.buffer.fromaddress(low, high - low), np.uint8)


def simple(spec: Any, blocks: int = 1) -> Buffer:
    """A buffer of `blocks` equal parts; its `data` describes one of them."""
    if type(spec) is np.ndarray and blocks == 1:
        pieces, data = _plain(spec.dtype, spec.size)
        return Buffer(spec, MPI.buffer(spec), pieces, data)
    memory, count, displacement, layout = _unpack(spec, tuple | list)
    offset = index(displacement or 0) * layout.extent
    if count is None:
        length = memory.nbytes - offset
        count, rest = divmod(length, layout.extent * max(blocks, 1)) if length else (0, 0)
        if rest:
            raise ValueError(f"{length:,} bytes do not divide into {blocks} equal blocks")
    count = index(count)
    if count < 0 or offset < 0:
        raise ValueError("a count or displacement is negative")
    return Buffer(spec, memory, [(offset, count * blocks, layout)], _data(layout, count))


def vector(spec: Any, blocks: int) -> Buffer:
    """A buffer with a count and a displacement for each peer."""
    memory, counts, displacements, layout = _unpack(spec, tuple)
    if counts is None:
        each, extra = divmod(memory.nbytes // layout.extent if memory.nbytes else 0, blocks or 1)
        counts = [each + (i < extra) for i in range(blocks)]
    counts = [int(counts)] * blocks if isinstance(counts, Integral) else list(map(index, counts))
    if displacements is None:
        displacements = [0, *accumulate(counts)][:-1]
    elif isinstance(displacements, Integral):
        displacements = [int(displacements) * i for i in range(blocks)]
    offsets = [index(d) * layout.extent for d in displacements]
    return _by_peer(spec, memory, offsets, counts, [layout] * blocks)


def typed_vector(spec: Any, blocks: int) -> Buffer:
    """A buffer of the w forms, with a datatype for each peer and displacements in bytes."""
    owner, *middle, datatypes = spec
    counts, offsets = middle[0] if len(middle) == 1 else middle or ([1] * blocks, [0] * blocks)
    layouts = [layout_of(datatype) for datatype in datatypes]
    return _by_peer(spec, _memory(owner), [*map(index, offsets)], [*map(index, counts)], layouts)


def _by_peer(
    spec: Any, memory: MPI.buffer, offsets: list[int], counts: list[int], layouts: list[Layout]
) -> Buffer:
    if min(counts, default=0) < 0:
        raise ValueError("a count is negative")
    if not len(counts) == len(offsets) == len(layouts):
        raise ValueError(f"counts and displacements need {len(layouts)} entries each")
    pieces = list(zip(offsets, counts, layouts, strict=True))
    sizes = tuple(count * layout.size for _, count, layout in pieces)
    used = [layout for _, count, layout in pieces if count] or layouts
    alike = len({layout.signature for layout in used}) == 1
    label, signature = (used[0].label, used[0].signature) if alike else ("mixed", ())
    return Buffer(spec, memory, pieces, Data(sum(sizes), label, sum(counts), signature, sizes))


def _data(layout: Layout, count: int) -> Data:
    return Data(count * layout.size, layout.label, count, layout.signature)


@lru_cache(maxsize=1024)
def _plain(dtype: np.dtype[Any], count: int) -> tuple[list[Piece], Data]:
    layout = layout_of(MPI.Datatype.fromcode(memoryview(np.empty(1, dtype).data).format))
    return [(0, count, layout)], _data(layout, count)


def _unpack(spec: Any, pair: Any) -> tuple[MPI.buffer, Any, Any, Layout]:
    """Split a specification; `pair` is the type that holds count and displacement together."""
    owner, *rest = spec if isinstance(spec, list | tuple) else (spec, None)
    datatype = rest.pop() if len(rest) > 1 or _is_datatype(rest[0]) else None
    if len(rest) == 1 and isinstance(rest[0], pair):
        rest = list(rest[0])
    count, displacement = rest + [None] * (2 - len(rest))
    if datatype is None:
        array = np.asarray(owner).data if hasattr(owner, "__array__") else owner
        datatype = MPI.Datatype.fromcode(memoryview(array).format)
    elif isinstance(datatype, str):
        datatype = MPI.Datatype.fromcode(datatype)
    return _memory(owner), count, displacement, layout_of(datatype)


def _memory(owner: Any) -> MPI.buffer:
    if owner is None or owner is MPI.BOTTOM:
        return MPI.buffer.fromaddress(0, 0)
    if hasattr(owner, "__cuda_array_interface__") or _dlpack_device(owner) not in (None, _CPU):
        raise OnDevice
    return MPI.buffer(owner)


def _dlpack_device(owner: Any) -> int | None:
    return int(owner.__dlpack_device__()[0]) if hasattr(owner, "__dlpack_device__") else None


def _is_datatype(item: Any) -> bool:
    return isinstance(item, MPI.Datatype | str)


def _lists_datatypes(item: Any) -> bool:
    return isinstance(item, list | tuple) and bool(item) and isinstance(item[0], MPI.Datatype)
