"""Small payloads of collectives, as text, for the before-and-after picture."""

import reprlib
from typing import Any

import numpy as np

from mpikit.record.memory.buffers import Buffer

MOST_COLLECTIVES = 100  # on each rank; later ones are logged without their values
_MOST_VALUES = 64
_LONGEST_INT = 200  # bits


class _BriefRepr(reprlib.Repr):
    """Short texts that never call the learner's own __repr__, which could print, or take long."""

    def repr_instance(self, x: Any, level: int) -> str:
        """A number or a small array by its value, and anything else by its type."""
        if isinstance(x, float | np.floating):
            return f"{x:.4g}"
        if x is None or isinstance(x, bool | complex | np.number | np.bool_):
            return str(x)
        if isinstance(x, np.ndarray) and x.size <= _MOST_VALUES:
            return self.repr1(x.tolist(), level)
        return type(x).__name__

    def repr_int(self, x: int, level: int) -> str:
        """An integer by its value, unless it is huge."""
        return super().repr_int(x, level) if x.bit_length() < _LONGEST_INT else "int"


_brief = _BriefRepr().repr


def of_buffer(buffer: Buffer | None) -> tuple[str, ...] | None:
    """Every element of a small array, in memory order; None for any other buffer."""
    array = buffer.array if buffer else None
    if not isinstance(array, np.ndarray) or array.size > _MOST_VALUES:
        return None
    return tuple(map(_brief, array.ravel("K").tolist()))


def of_object(item: Any, by_peer: bool) -> tuple[str, ...] | None:
    """The object, or its entry for each peer; None if those are too many or cannot be listed."""
    if not by_peer:
        return (_brief(item),)
    is_list = isinstance(item, list | tuple | range | np.ndarray) and np.iterable(item)
    return tuple(map(_brief, item)) if is_list and len(item) <= _MOST_VALUES else None
