"""What an MPI datatype holds (its signature) and which bytes it touches (its runs)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray

from mpikit.record.table import REAL

Signature = tuple[tuple[str, int], ...]
Runs = tuple[NDArray[np.int64], NDArray[np.int64]]  # starts and stops, in bytes

_LONGEST_SIGNATURE = 10_000  # runs; a longer one is left unknown, and matches anything
_WIDEST_SPAN = 1 << 28  # bytes; absolute addresses can make a datatype span the whole memory
_BY_NAME = {"MPI_BYTE": "byte", "MPI_CHAR": "char", "MPI_PACKED": "packed"}
_PAIRS = {
    "MPI_2INT": MPI.INT,
    "MPI_SHORT_INT": MPI.SHORT,
    "MPI_LONG_INT": MPI.LONG,
    "MPI_FLOAT_INT": MPI.FLOAT,
    "MPI_DOUBLE_INT": MPI.DOUBLE,
    "MPI_LONG_DOUBLE_INT": MPI.LONG_DOUBLE,
}


@dataclass
class Layout:
    """One element of a datatype."""

    datatype: MPI.Datatype  # good only until the learner frees it
    label: str
    signature: Signature
    size: int
    extent: int
    low: int  # its first byte, from the start of the buffer
    span: int
    dense: bool  # any number of elements make one run

    def reach(self, count: int) -> tuple[int, int]:
        """The offsets of the first byte of `count` elements, and of the one past their last."""
        last = (count - 1) * self.extent
        return self.low + min(last, 0), self.low + max(last, 0) + self.span

    @cached_property
    def runs(self) -> Runs:
        """Found by having MPI unpack ones into zeros, which serves for every kind of datatype."""
        if not self.size or self.span > _WIDEST_SPAN:
            return np.empty(0, np.int64), np.empty(0, np.int64)
        mask = np.zeros(self.span + 2, np.int8)
        origin = MPI.buffer.fromaddress(MPI.Get_address(mask) + 1 - self.low, 1)
        one = REAL["Datatype.Commit"](self.datatype.Create_resized(0, 1))
        one.Unpack(np.ones(self.size, np.int8), 0, origin, MPI.COMM_SELF)
        REAL["Datatype.Free"](one)
        edges = np.flatnonzero(mask[1:] != mask[:-1]).astype(np.int64) + self.low
        return edges[::2], edges[1::2]


_layouts: dict[int, Layout] = {}


def layout_of(datatype: MPI.Datatype) -> Layout:
    layout = _layouts.get(datatype.handle)
    if layout is None:
        signature = _signature(datatype)
        label = ", ".join(dict.fromkeys(name for name, _ in signature))
        if not datatype.is_predefined:
            label = f"{datatype.decode()[1].lower()} of {label or 'nothing'}"
        layout = _layouts[datatype.handle] = Layout(
            MPI.Datatype(datatype),
            label,
            signature,
            datatype.size,
            datatype.extent,
            *datatype.Get_true_extent(),
            dense=datatype.is_predefined and datatype.size == datatype.extent,
        )
    return layout


def forget(datatype: MPI.Datatype | None = None) -> None:
    """MPI reuses the handle of a freed datatype."""
    if datatype is None:
        _layouts.clear()
    else:
        _layouts.pop(datatype.handle, None)


def _signature(datatype: MPI.Datatype) -> Signature:
    """A pattern whose repetition gives the type signature; empty if that is too long to keep."""
    if datatype.is_predefined:
        if first := _PAIRS.get(datatype.name):
            return _join([*_signature(first), *_signature(MPI.INT)])
        return ((_basic_name(datatype), datatype.size),)
    integers, _, large, parts = datatype.Get_contents()
    try:
        if datatype.combiner != MPI.COMBINER_STRUCT:
            return _signature(parts[0])
        runs: list[tuple[str, int]] = []
        for length, part in zip((large or integers)[1:], parts, strict=False):
            pattern, nbytes = _signature(part), length * part.size
            if nbytes and len(pattern) == 1:
                runs.append((pattern[0][0], nbytes))
            elif nbytes:
                repeats = nbytes // sum(n for _, n in pattern) if pattern else _LONGEST_SIGNATURE
                if len(runs) + repeats >= _LONGEST_SIGNATURE:
                    return ()
                runs += pattern * repeats
        return _join(runs)
    finally:
        for part in parts:
            if not part.is_predefined:
                REAL["Datatype.Free"](part)


def _basic_name(datatype: MPI.Datatype) -> str:
    """NumPy's name, so that MPI.LONG and MPI.INT64_T, which no program can tell apart, agree."""
    if datatype.name in _BY_NAME or not datatype.typestr:
        return _BY_NAME.get(datatype.name, datatype.name)
    return np.dtype(datatype.typestr).name


def _join(runs: list[tuple[str, int]]) -> Signature:
    joined: list[tuple[str, int]] = []
    for name, nbytes in runs:
        if joined and joined[-1][0] == name:
            nbytes += joined.pop()[1]
        joined.append((name, nbytes))
    return tuple(joined)
