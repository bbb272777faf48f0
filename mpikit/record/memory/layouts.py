"""What an MPI datatype holds (its signature) and which bytes it touches (its runs)."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import itemgetter

import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray

from mpikit.record.methods import Unwrapped
from mpikit.record.touches.addresses import Runs
from mpikit.trace import byte_sets
from mpikit.trace.events import ByteSet, Data

Signature = tuple[tuple[str, int], ...]  # as in `Data`

FIRST_BYTES = 96  # of an element, whose order is worked out

_LONGEST_SIGNATURE = 10_000  # entries; a longer one is left unknown, and matches anything
_WIDEST_SPAN = 1 << 28  # bytes; absolute addresses can make a datatype span the whole memory
_WIDEST_ORDERED_SPAN = 1 << 23
_NOT_IN_NUMPY = {"MPI_BYTE": "byte", "MPI_CHAR": "char", "MPI_PACKED": "packed"}
# The types for MINLOC and MAXLOC, each of which is this type followed by an int.
PAIRS = {
    "MPI_2INT": MPI.INT,
    "MPI_SHORT_INT": MPI.SHORT,
    "MPI_LONG_INT": MPI.LONG,
    "MPI_FLOAT_INT": MPI.FLOAT,
    "MPI_DOUBLE_INT": MPI.DOUBLE,
    "MPI_LONG_DOUBLE_INT": MPI.LONG_DOUBLE,
}


NO_RUNS = Runs(np.empty(0, np.int64), np.empty(0, np.int64))


@dataclass(eq=False)
class Layout:
    """One element of a datatype. Its sizes are in bytes."""

    datatype: MPI.Datatype  # good only until the learner frees it
    label: str  # "float64", "vector of float64"
    combiner: str  # how it was made: "named" for a predefined one, "vector", "resized"
    signature: Signature
    size: int  # of its data
    extent: int  # from one element to the next
    low: int  # its first byte, from the start of the buffer
    span: int  # from its first byte to its last
    dense: bool  # any number of elements make one run

    def reach(self, count: int) -> tuple[int, int]:
        """The offsets of the first byte of `count` elements, and of the one past their last."""
        last = (count - 1) * self.extent
        return self.low + min(last, 0), self.low + max(last, 0) + self.span

    def describe(self, count: int, reach: tuple[int, int] | None = None) -> Data:
        """What the log says of `count` elements."""
        return Data(count * self.size, self.label, count, self.signature, (), reach)

    @cached_property
    def byte_set(self) -> ByteSet:
        """The offsets of its bytes, as the log describes them."""
        if self.size == self.span:
            return byte_sets.of_range(self.low, self.low + self.span)
        return byte_sets.of_runs(*self.runs)

    @cached_property
    def runs(self) -> Runs:
        """The offsets of its bytes."""
        if not self.size or self.span > _WIDEST_SPAN:
            return NO_RUNS
        mask = self._unpack(np.ones(self.size, np.int8))
        edges = np.flatnonzero(mask[1:] != mask[:-1]).astype(np.int64) + self.low
        return Runs(edges[::2], edges[1::2])

    @cached_property
    def first_offsets(self) -> list[int]:
        """The offsets of its first bytes, in the order of a message. Empty if they are unknown."""
        is_freed = _layouts.get(self.datatype.handle) is not self
        is_committed = self.combiner == "named" or commit_of(self) is not None
        if is_freed or not is_committed or not self.size or self.span > _WIDEST_ORDERED_SPAN:
            return []
        count = min(self.size, FIRST_BYTES)
        places = np.zeros(self.size, np.int8)
        places[:count] = np.arange(1, count + 1)
        mask = self._unpack(places)
        marked = np.flatnonzero(mask)
        if len(marked) < count:  # it names a byte twice
            return []
        offsets: list[int] = (marked[np.argsort(mask[marked])] - 1 + self.low).tolist()
        return offsets

    def _unpack(self, message: NDArray[np.int8]) -> NDArray[np.int8]:
        """Have MPI unpack one element into zeros, which works for every kind of datatype."""
        mask = np.zeros(self.span + 2, np.int8)  # with a zero at each end
        origin = MPI.buffer.fromaddress(MPI.Get_address(mask) + 1 - self.low, 1)
        element = Unwrapped.Commit(self.datatype.Create_resized(0, 1))
        element.Unpack(message, 0, origin, MPI.COMM_SELF)
        Unwrapped.Free_datatype(element)
        return mask

    @cached_property
    def overlaps_itself(self) -> bool:
        """Whether one element names a byte twice."""
        starts, stops = self.runs
        return len(starts) > 0 and int((stops - starts).sum()) < self.size


_layouts: dict[int, Layout] = {}  # by handle
_commits: dict[int, int] = {}  # by handle, the index of the call that committed it


def layout_of(datatype: MPI.Datatype) -> Layout:
    """The datatype's layout, which is worked out once."""
    if layout := _layouts.get(datatype.handle):
        return layout
    signature = _signature(datatype)
    label = ", ".join(dict.fromkeys(name for name, _ in signature))
    combiner = "named"
    if not datatype.is_predefined:
        combiner = datatype.decode()[1].lower()
        label = f"{combiner} of {label or 'nothing'}"
    low, span = datatype.Get_true_extent()
    dense = datatype.is_predefined and datatype.size == datatype.extent
    layout = Layout(
        MPI.Datatype(datatype),
        label,
        combiner,
        signature,
        datatype.size,
        datatype.extent,
        low,
        span,
        dense,
    )
    _layouts[datatype.handle] = layout
    return layout


def note_commit(datatype: MPI.Datatype, call: int) -> None:
    """Remember which call committed a datatype."""
    _commits[datatype.handle] = call


def commit_of(layout: Layout) -> int | None:
    """The index of the call that committed its datatype, if that is known."""
    return _commits.get(layout.datatype.handle)


def forget(datatype: MPI.Datatype) -> None:
    """Forget a datatype's layout, because MPI reuses the handle of a freed one."""
    _layouts.pop(datatype.handle, None)
    _commits.pop(datatype.handle, None)


def forget_all() -> None:
    """Forget every layout, at the end of a run."""
    _layouts.clear()
    _commits.clear()


def _signature(datatype: MPI.Datatype) -> Signature:
    """A pattern whose repetition gives the type signature; empty if that is too long to keep."""
    if datatype.is_predefined:
        if first := PAIRS.get(datatype.name):
            return _merge_neighbours([*_signature(first), *_signature(MPI.INT)])
        return ((_basic_name(datatype), datatype.size),)
    integers, _, large_counts, parts = datatype.Get_contents()
    try:
        if datatype.combiner != MPI.COMBINER_STRUCT:
            return _signature(parts[0])
        _, *lengths = large_counts or integers
        return _struct_signature(lengths, parts)
    finally:
        for part in parts:
            if not part.is_predefined:
                Unwrapped.Free_datatype(part)


def _struct_signature(lengths: list[int], parts: list[MPI.Datatype]) -> Signature:
    entries: list[tuple[str, int]] = []
    for length, part in zip(lengths, parts, strict=False):
        nbytes = length * part.size
        if not nbytes:
            continue
        pattern = _signature(part)
        if not pattern:
            return ()
        if len(pattern) == 1:
            ((name, _),) = pattern
            entries.append((name, nbytes))
            continue
        repeats = nbytes // sum(size for _, size in pattern)
        if len(entries) + repeats >= _LONGEST_SIGNATURE:
            return ()
        entries += pattern * repeats
    return _merge_neighbours(entries)


def _basic_name(datatype: MPI.Datatype) -> str:
    """NumPy's name, so that MPI.LONG and MPI.INT64_T, which no program can tell apart, agree."""
    if datatype.name in _NOT_IN_NUMPY:
        return _NOT_IN_NUMPY[datatype.name]
    return np.dtype(datatype.typestr).name if datatype.typestr else datatype.name


def _merge_neighbours(entries: list[tuple[str, int]]) -> Signature:
    """Make one entry of each series that has the same basic type."""
    series = groupby(entries, key=itemgetter(0))
    return tuple((name, sum(nbytes for _, nbytes in alike)) for name, alike in series)
