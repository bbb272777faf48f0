"""Compare a buffer's datatype with its array. mpi4py passes both to MPI without doing so."""

from array import array as TypedArray  # noqa: N812
from functools import lru_cache
from typing import Any

import numpy as np
from mpi4py import MPI

from mpikit.record.calllog import CallLog
from mpikit.record.failures import problem
from mpikit.record.memory.buffers import Buffer
from mpikit.record.memory.layouts import PAIRS, Layout, Signature, commit_of
from mpikit.trace.events import Problem

_NUMBERS = "biufc"  # NumPy's kinds
# The basic types that say what their bytes mean, by the names that a signature gives them.
_NUMBER_TYPES = {
    dtype.name: np.dtype(dtype.name)
    for dtype in map(np.dtype, np.typecodes["AllInteger"] + np.typecodes["AllFloat"])
    if dtype.itemsize > 1
}
_WITH_GAPS = {"vector", "hvector", "subarray", "indexed", "hindexed", "indexed_block"}


def check(log: CallLog, buffer: Buffer, is_written: bool) -> bool:
    """Log a problem with a datatype that the current call names for this buffer, if it has one.

    Returns whether it has none.
    """
    is_sound = True
    in_use = {id(layout): layout for _, elements, layout in buffer.pieces if elements}
    for layout in in_use.values():
        found = _wrong_type(buffer, layout)
        if not layout.dense:
            found = found or _wrong_extent(buffer, layout)
            if is_written and not found:
                found = _written_twice(buffer, layout)
        elif buffer.dense:
            found = found or _counts_all_blocks(buffer)
        if found:
            log.misuse(found, commit_of(layout))
            is_sound = False
    return is_sound


def _counts_all_blocks(buffer: Buffer) -> Problem | None:
    """Look for the length of the whole array, in place of that of one rank's block."""
    data = buffer.data
    blocks = buffer.pieces[0].elements // data.count
    if blocks > 1 and data.nbytes == buffer.memory.nbytes and buffer.overrun():
        return problem("count-of-all-blocks", count=data.count, blocks=blocks)
    return None


def _written_twice(buffer: Buffer, layout: Layout) -> Problem | None:
    """Look for an element that overlaps itself, or the next one."""
    if layout.overlaps_itself:
        return problem("type-overlaps-itself")
    is_repeated = any(piece.elements > 1 and piece.layout is layout for piece in buffer.pieces)
    step = _first_block(layout)
    if is_repeated and abs(layout.extent) < step:
        return problem("elements-overlap", extent=layout.extent, step=step)
    return None


def _wrong_type(buffer: Buffer, layout: Layout) -> Problem | None:
    array = buffer.array
    if isinstance(array, TypedArray):
        array = np.asarray(array)
    if not isinstance(array, np.ndarray):
        return None
    dtype = array.dtype
    if dtype.names:
        named = _type_without_a_field(dtype, layout.signature)
        return problem("wrong-field-type", named=named, dtype=dtype) if named else None
    misfits = _misfits(dtype, layout.signature)
    if not misfits:
        return None
    is_predefined = layout.combiner == "named"
    is_pair = is_predefined and layout.datatype.name in PAIRS
    if misfits < len(layout.signature) and not is_pair:
        return None  # a struct may only begin in this array, and go on in other variables
    return problem(
        "wrong-pair-type" if is_pair else "wrong-type",
        dtype=dtype.name,
        named=mpi_name(layout.datatype) if is_predefined else f"a {layout.label}",
        named_dtype=layout.signature[0][0],
        fitting=mpi_name(MPI.Datatype.fromcode(f"{dtype.kind}{dtype.itemsize}")),
    )


def mpi_name(datatype: MPI.Datatype) -> str:
    """A predefined datatype as a program writes it: "MPI.INT"."""
    return datatype.name.replace("MPI_", "MPI.").replace("2INT", "TWOINT")


@lru_cache(maxsize=256)
def _misfits(dtype: np.dtype[Any], signature: Signature) -> int:
    """How many entries of a signature do not fit a plain array."""
    is_raw_bytes = dtype.kind in "iu" and dtype.itemsize == 1
    if dtype.kind not in _NUMBERS or is_raw_bytes:
        return 0
    return sum(not _fits(name, dtype) for name, _ in signature)


@lru_cache(maxsize=256)
def _type_without_a_field(dtype: np.dtype[Any], signature: Signature) -> str:
    """A basic type of a struct that fits no field of a structured array; or nothing."""
    fields = _fields(dtype)
    if len(signature) == 1:  # records may be moved as words of any type
        return ""
    unfit = (name for name, _ in signature if not any(_fits(name, field) for field in fields))
    return next(unfit, "")


def _fields(dtype: np.dtype[Any]) -> list[np.dtype[Any]]:
    """The types of all fields, however deep they lie."""
    if not dtype.base.names:
        return [dtype.base]
    return [field for name in dtype.base.names for field in _fields(dtype.base[name])]


def _fits(name: str, dtype: np.dtype[Any]) -> bool:
    """Whether the basic type with this name may stand for items of this dtype."""
    named = _NUMBER_TYPES.get(name)
    if named is None or dtype.kind in "VUMm":  # bytes, or items that MPI has no type for
        return True
    if dtype == np.float16:  # which few MPIs have
        return named.itemsize == dtype.itemsize
    return _component(named) == _component(dtype)


def _component(dtype: np.dtype[Any]) -> tuple[str, int]:
    """The kind and size of a number. A complex one is a pair of floats."""
    if dtype.kind == "c":
        return "f", dtype.itemsize // 2
    return dtype.kind, dtype.itemsize


def _wrong_extent(buffer: Buffer, layout: Layout) -> Problem | None:
    """Look for a missing Create_resized, which puts all elements but the first in wrong places."""
    array = buffer.array
    if not _steps_by_extent(buffer, layout):
        return None
    step = needed_extent(array, layout)
    if not step:
        return None
    facts = {"extent": layout.extent, "step": step}
    elements = sum(piece.elements for piece in buffer.pieces)
    if not buffer.overrun():
        return problem("misplaced-elements", **facts) if _is_askew(array, layout) else None
    if elements * layout.size > buffer.memory.nbytes:  # no extent would help
        return None
    is_one_block = len(buffer.pieces) == 1 and elements == buffer.data.count
    if is_one_block and layout.combiner != "struct":
        return problem("count-of-whole-types", count=elements, **facts)
    return problem("not-resized", **facts)


def _steps_by_extent(buffer: Buffer, layout: Layout) -> bool:
    """Whether MPI uses this datatype's extent to find some element."""
    has_byte_offsets = isinstance(buffer.spec[-1], list | tuple)  # as in Alltoallw
    return any(
        elements > 1 or (elements and offset and not has_byte_offsets)
        for offset, elements, of_piece in buffer.pieces
        if of_piece is layout
    )


def needed_extent(array: Any, layout: Layout) -> int:
    """The extent that would put a datatype's elements side by side; 0 if it needs no other."""
    if layout.combiner == "struct" and isinstance(array, np.ndarray) and array.dtype.names:
        is_one_record = layout.low + layout.span <= array.itemsize
        return array.itemsize if is_one_record and layout.extent != array.itemsize else 0
    if layout.combiner not in _WITH_GAPS or layout.size >= layout.extent:
        return 0
    return _first_block(layout)


def _first_block(layout: Layout) -> int:
    """How many bytes an element has before its first gap."""
    starts, stops = layout.runs
    return int(stops[0] - starts[0]) if len(starts) else 0


def _is_askew(array: Any, layout: Layout) -> bool:
    """Whether the elements, though within the array, are out of line with its records or rows."""
    if layout.combiner == "struct":
        return bool(layout.extent % array.itemsize and array.itemsize % layout.extent)
    if not isinstance(array, np.ndarray) or array.ndim <= 1:
        return False
    row = max(array.strides)
    steps = np.diff(layout.runs.starts)
    return len(steps) > 0 and bool((steps == row).all()) and layout.extent % row != 0
