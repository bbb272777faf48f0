"""The bytes that one argument of a call names."""

from typing import Any

import numpy as np
from mpi4py import MPI
from msgspec import Struct
from numpy.typing import NDArray

from mpikit.prose import plural
from mpikit.record.memory.forms import Form, Piece
from mpikit.record.touches.addresses import Runs, Spacing
from mpikit.trace.events import NOBODY, Data


class Buffer(Struct, eq=False, gc=False):
    """The memory that one argument of a call names, and what it says that the memory holds.

    Attributes:
        spec: The argument, such as `a` or `[a, count, datatype]`.
        memory: The array's bytes. This keeps them alive.
        form: All that does not depend on where those are.
        bounds: The addresses of its first byte and of the one past its last.
    """

    spec: Any
    memory: MPI.buffer
    form: Form
    bounds: tuple[int, int]

    @property
    def is_listed(self) -> bool:
        """Whether `spec` has counts or a datatype beside the array."""
        return isinstance(self.spec, (list, tuple))

    @property
    def array(self) -> Any:
        """The object that holds the memory."""
        return self.spec[0] if self.is_listed else self.spec

    @property
    def pieces(self) -> list[Piece]:
        """One, or one for each peer."""
        return self.form.pieces

    @property
    def data(self) -> Data:
        """What the log says of it."""
        return self.form.data

    @property
    def dense(self) -> bool:
        """Whether its bytes make one run."""
        return self.form.dense

    @property
    def spacing(self) -> Spacing:
        """The pattern that its runs keep to."""
        return self.form.spacing

    @property
    def runs(self) -> Runs:
        """The addresses of exactly the bytes that MPI may touch, sorted."""
        starts, stops = self.form.runs
        address = self.memory.address
        return Runs(starts + address, stops + address)

    def view(self) -> NDArray[np.uint8]:
        """The bytes within `bounds`, as an array that shares them."""
        low, high = self.bounds
        return np.asarray(MPI.buffer.fromaddress(low, high - low), np.uint8)

    def overrun(self) -> str:
        """Say how the counts reach outside the array, if they do. mpi4py does not check that."""
        memory = self.memory
        low, high = self.bounds
        if self.form.fits or not memory.address or low == high:
            return ""
        # `[grid[0, 1:], 1, column]` rightly names more of `grid` than the slice holds.
        whole = _underlying_array(self.array)
        if whole is None or self._lies_in(MPI.buffer(whole)):
            return ""
        named = high - min(low, memory.address)
        return f"names {plural(named, 'byte')}, but the buffer has {memory.nbytes:,}"

    def _lies_in(self, memory: MPI.buffer) -> bool:
        low, high = self.bounds
        return memory.address <= low <= high <= memory.address + memory.nbytes

    def without_absent(self, neighbours: tuple[int, ...]) -> "Buffer":
        """The same without the blocks for neighbours that are PROC_NULL, which MPI leaves alone."""
        if NOBODY not in neighbours:
            return self
        pieces = self.pieces
        if len(pieces) < len(neighbours):  # equal blocks, as one piece
            offset, total, layout = pieces[0]
            elements = total // len(neighbours)
            step = elements * layout.extent
            pieces = [Piece(offset + i * step, elements, layout) for i in range(len(neighbours))]
        kept = [
            piece._replace(elements=0) if neighbour == NOBODY else piece
            for piece, neighbour in zip(pieces, neighbours, strict=True)
        ]
        return buffer_of(self.spec, self.memory, Form(kept, self.data, self.memory.nbytes))


def buffer_of(spec: Any, memory: MPI.buffer, form: Form) -> Buffer:
    """The buffer that has this form in this memory."""
    address = memory.address
    return Buffer(spec, memory, form, (address + form.low, address + form.high))


def _underlying_array(array: Any) -> Any:
    """The object of which `array` is a slice, or `array` itself; None if its length is unknown."""
    whole = array
    while isinstance(whole, np.ndarray | memoryview):
        base = whole.base if isinstance(whole, np.ndarray) else whole.obj
        if base is None:
            break
        whole = base
    if isinstance(whole, MPI.buffer):  # a bare address
        return None
    return whole if whole is array or isinstance(whole, np.ndarray | bytes | bytearray) else None
