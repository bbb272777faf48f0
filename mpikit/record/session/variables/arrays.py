"""Pickle NumPy's arrays so that views share memory as they did, and no large array is copied.

The array at the bottom of a chain of views is its root. A root's bytes stay out of the pickle: they
go straight from its memory to the file, and from there to the new root. A view is pickled as its
root, and its place in that root.
"""

import array as standard_array
import mmap
import sys
from collections.abc import Callable
from typing import Any, BinaryIO

import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray

from mpikit.record.session.variables.reasons import Uncopyable

Array = NDArray[Any]

FILE = object()  # it is loaded as the file from which the roots are read
_PYTHON_BUFFERS = (bytearray, standard_array.array)


class Blank:
    """It is loaded as empty memory, in the place of a root for which there is no room.

    Each view then fills its own part. The rest is never touched, and so takes no memory.
    """

    def __init__(self, size: int) -> None:
        self._size = size

    def __reduce__(self) -> Any:
        return np.zeros, (self._size, np.uint8)


BlankFor = Callable[[Any, Array], Blank | None]


def is_plain(kind: type) -> bool:
    """Whether the class's objects are arrays, with all else that they hold in their `__dict__`."""
    if kind is getattr(sys.modules.get("numpy.ma"), "MaskedArray", None):
        return True
    hooks = ("__reduce__", "__reduce_ex__", "__setstate__")
    return all(getattr(kind, hook, None) is getattr(np.ndarray, hook) for hook in hooks)


def reduce_array(array: Array, roots: list[Array], blank_for: BlankFor) -> Any:
    """Pickle an array.

    Args:
        array: Its class is plain.
        roots: The bytes that must follow the pickle in the file are added to this list.
        blank_for: Given a root and its view, says whether a `Blank` must take the root's place.
    """
    root = _root_of(array)
    layout = (type(array), array.shape, array.dtype, array.strides)
    state = (array.flags.writeable, getattr(array, "__dict__", None))
    if root is array:
        if array.dtype.hasobject or not array.nbytes or not _is_dense(array):
            return NotImplemented
        roots.append(_flat(array))
        return _read_root, (FILE, *layout), state, None, None, _finish
    if not array.nbytes or not _can_view(array, _flat(root)):
        return NotImplemented
    offset = _address(array) - _address(_flat(root))
    if not array.dtype.hasobject and (blank := blank_for(root, array)):
        return _fill_view, (np.array(array), blank, offset, *layout), state, None, None, _finish
    return _make_view, (root, offset, *layout), state, None, None, _finish


def is_table(kind: type) -> bool:
    """Whether it is a class of pandas whose objects share memory only until one is written to."""
    pandas = sys.modules.get("pandas")
    return issubclass(kind, (getattr(pandas, "DataFrame", ()), getattr(pandas, "Series", ())))


def reduce_table(table: Any) -> Any:
    """Pickle a table so that it gets memory of its own: its pickle does not say what it shares."""
    return _make_table, (type(table), table.__getstate__())


def _make_table(kind: Any, state: Any) -> Any:
    table = kind.__new__(kind)
    table.__setstate__(state)
    return table.copy()


def _root_of(array: Array) -> Any:
    """The lowest array or Python buffer under this array. Raises if the memory cannot be used."""
    root: Any = array
    below = array.base
    while below is not None:
        if isinstance(below, np.ndarray):
            if _is_dense(below):
                root = below
            below = below.base
        elif type(below) in _PYTHON_BUFFERS:
            return below
        elif isinstance(below, mmap.mmap):  # a copy would silently stop writing to the file
            raise Uncopyable("an array in a memory-mapped file")
        elif isinstance(below, MPI.Win):  # it may have been freed, or be shared with other ranks
            raise Uncopyable("an array in a window's memory")
        elif isinstance(below, MPI.buffer) and below.obj is None:
            raise Uncopyable("an array in MPI's own memory")
        elif isinstance(below, memoryview | MPI.buffer):
            below = below.obj
        else:  # as_strided puts a plain object between two arrays
            below = getattr(below, "__dict__", {}).get("base")
    return root


def _is_dense(array: Array) -> bool:
    """Whether the elements fill one piece of memory, with the axes in any order."""
    if array.flags.forc:
        return True
    axes = np.argsort(array.strides)
    return bool(np.asarray(array).transpose(axes).flags.f_contiguous)


def _flat(root: Any) -> Array:
    """A root's memory, as a plain array of one dimension."""
    if isinstance(root, np.ndarray):
        return np.asarray(root).ravel("K")
    return np.frombuffer(root, np.uint8)


def _can_view(array: Array, memory: Array) -> bool:
    """Whether the array can be made again from that memory. Strings of any length lie elsewhere."""
    return array.dtype.kind != "T" and np.may_share_memory(array, memory)


def _address(array: Array) -> int:
    address: int = array.__array_interface__["data"][0]
    return address


def _read_root(file: BinaryIO, kind: type[Array], shape: Any, dtype: Any, strides: Any) -> Array:
    root = np.ndarray.__new__(kind, shape, dtype, strides=strides)
    file.readinto(_flat(root))  # type: ignore[attr-defined]
    return root


def _make_view(
    root: Any, offset: int, kind: type[Array], shape: Any, dtype: Any, strides: Any
) -> Array:
    is_locked = isinstance(root, np.ndarray) and not root.flags.writeable
    if is_locked:  # a view that was made before then can still be written
        root.flags.writeable = True
    view = np.ndarray.__new__(kind, shape, dtype, _flat(root), offset, strides)
    if is_locked:
        root.flags.writeable = False
    return view


def _fill_view(contents: Array, *place: Any) -> Array:
    view = _make_view(*place)
    np.asarray(view)[...] = contents
    return view


def _finish(array: Array, state: tuple[bool, dict[str, Any] | None]) -> None:
    writeable, attributes = state
    if attributes:
        vars(array).update(attributes)
    if not writeable:
        array.flags.writeable = False
