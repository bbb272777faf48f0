"""The basic types in the data of windows and files, as far as they must agree."""

from functools import cache

import numpy as np

from mpikit.trace.events import Data

ANY_BYTES = frozenset({"byte", "packed", "char", "int8", "uint8"})  # these fit any type
_PARTS = {"complex64": "float32", "complex128": "float64"}


def real(basic_type: str) -> str:
    """The type itself; for a complex one, that of its two parts."""
    return _PARTS.get(basic_type, basic_type)


def in_data(data: Data) -> set[str]:
    """The real types in this data."""
    return {real(name) for name, _ in data.signature}


def are_bytes(data: Data) -> bool:
    """Whether the data fits any type."""
    return bool(data.signature) and in_data(data) <= ANY_BYTES


def item_size(data: Data) -> int:
    """The size of the one basic type in this data; 1 if there is none, or several."""
    return size_of(data.signature[0][0]) if len(data.signature) == 1 else 1


@cache
def size_of(basic_type: str) -> int:
    """Its size in bytes; 1 if NumPy does not know it."""
    return np.dtype(basic_type).itemsize if basic_type in np.sctypeDict else 1
