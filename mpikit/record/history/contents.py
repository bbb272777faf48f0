"""Tell whether a value has changed, also in place, at a small part of the cost of its text.

As in variables/summaries.py, none of the program's code runs, and types are known by their `id`.
"""

import array
import marshal
from collections import deque
from collections.abc import Collection
from functools import lru_cache
from itertools import chain, islice
from math import prod
from sys import getsizeof
from typing import Any

import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray

from mpikit.record.memory.guard import MemoryGuard
from mpikit.record.memory.holds import Hold
from mpikit.record.state import Window
from mpikit.record.touches.addresses import ArrayBytes
from mpikit.record.variables.summaries import is_readable, places_in_rows, summarise
from mpikit.trace.events import Owned

_ROOM = 1 << 17  # bytes that are compared of one variable
_ROOM_OF_AN_ITEM = 1 << 9  # in a container: as many bytes take as long as one item
_ROOM_OF_A_NUMBER = 1 << 6  # in a container of only numbers and strings
_ROOM_OF_A_SAMPLE = 1 << 14
_DEEPEST = 8  # containers within each other
_SAMPLES = 512  # of the items of an array that has no room
_ENDS = 64  # of its items at each end, which are more than its text shows

_MARSHAL_VERSION = 2  # later ones also write which items are the same object
_NUMPY_SCALARS = (np.float64, np.float32, np.int64, np.int32, np.bool_)
_SCALARS = frozenset(map(id, (int, float, complex, bool, str, bytes, type(None), *_NUMPY_SCALARS)))
_ROWS = frozenset(map(id, (list, tuple)))
_CONTAINERS = frozenset(map(id, (list, tuple, set, frozenset, deque, dict)))
_BUFFERS = frozenset(map(id, (bytearray, array.array)))
_STRINGS = frozenset(map(id, (str, bytes)))
_SET_BY_POLLS = frozenset(map(id, (MPI.Request, MPI.Status)))


class Contents:
    """A copy of what a value holds, or of enough of it. It keeps no object alive.

    Attributes:
        data: Differs from that of an earlier value if their texts or their compared bytes do.
        handles: The texts of its requests and statuses. `data` has only their ids.
        is_partial: `data` does not cover all that its text may show.
        owned: As in `Value`.
    """

    __slots__ = ("_memory", "_room", "_windows", "data", "handles", "is_partial", "owned")

    def __init__(self, value: Any, memory: MemoryGuard, windows: Collection[Window]) -> None:
        self.handles: list[str] = []
        self.is_partial = False
        self.owned: Owned = ""
        self._memory = memory
        self._windows = windows
        self._room = _ROOM
        self.data = self._of(value, 0)

    def _of(self, value: Any, depth: int) -> Any:
        if type(value) is np.ndarray:
            return self._of_array(value)
        kind = id(type(value))
        if kind in _CONTAINERS:
            return kind, len(value), self._of_items(value, depth + 1)
        if kind in _SET_BY_POLLS:
            self.handles.append(summarise(value))
            return id(value)
        if kind in _BUFFERS:
            self.is_partial = True
            return self._of_array(np.frombuffer(value, np.uint8))
        if kind in _STRINGS and len(value) <= _ROOM:
            return kind, hash(value)
        return summarise(value)

    def _of_items(self, container: Any, depth: int) -> Any:
        """Copy the items. Numbers and strings, even in rows, need no loop in Python."""
        if type(container) is dict:
            return self._of_items(container.keys(), depth), self._of_items(
                container.values(), depth
            )
        length = len(container)
        if length * _ROOM_OF_A_NUMBER <= self._room and depth <= _DEEPEST:
            items = list(container)
            kinds = list(map(id, map(type, items)))
            if _SCALARS.issuperset(kinds) and (size := sum(map(getsizeof, items))) <= self._room:
                self._room -= size
                return kinds, marshal.dumps(items, _MARSHAL_VERSION)
            if _ROWS.issuperset(kinds) and sum(map(len, items)) * _ROOM_OF_A_NUMBER <= self._room:
                self._room -= length * _ROOM_OF_A_NUMBER
                cells = list(chain.from_iterable(items))
                return kinds, list(map(len, items)), self._of_items(cells, depth + 1)
        copies = []
        for item in list(islice(container, _ROOM // _ROOM_OF_AN_ITEM)):
            if self._room < _ROOM_OF_AN_ITEM or depth > _DEEPEST:
                break
            self._room -= _ROOM_OF_AN_ITEM
            copies.append(self._of(item, depth))
        self.is_partial |= len(copies) < length
        return copies

    def _of_array(self, values: NDArray[Any]) -> Any:
        receives = self._pending_receives(values) if self._memory.holding and values.size else []
        kind = (values.dtype.str, values.shape, [hold.call for hold in receives])
        if not is_readable(values, self._windows):
            return kind
        has_room = values.nbytes <= max(self._room, _ROOM_OF_AN_ITEM)
        if values.dtype.kind not in "biufc" or (receives and not (has_room and values.flags.forc)):
            self.is_partial = True  # its bytes may be addresses, padding, or still to arrive
            return kind
        if not has_room:
            self._room -= _ROOM_OF_A_SAMPLE
            return kind, values[_sample(values.shape)].tobytes()
        self._room -= values.nbytes
        return kind, _without(receives, values) if receives else values.tobytes()

    def _pending_receives(self, values: NDArray[Any]) -> list[Hold]:
        """Those that write into the array. This also finds out whether MPI owns a part of it."""
        holds = self._memory.holds_on(ArrayBytes(values))
        receives = [hold for hold in holds if hold.written]
        if receives:
            self.owned = "receive"
        elif holds and not self.owned:
            self.owned = "send"
        return receives


def _without(receives: list[Hold], values: NDArray[Any]) -> bytes:
    """The bytes of an array without gaps, with zeros where these receives may write."""
    low, high = ArrayBytes(values).bounds
    copy = values.flatten("A").view(np.uint8)
    for hold in receives:
        if hold.buffer.dense:
            start, stop = hold.buffer.bounds
            copy[max(start - low, 0) : stop - low] = 0
        else:
            starts, stops = (np.minimum(np.maximum(edges, low), high) for edges in hold.buffer.runs)
            lengths = stops - starts
            ends = lengths.cumsum()  # of the runs, if they were packed together
            copy[np.arange(ends[-1]) + (stops - low - ends).repeat(lengths)] = 0
    return copy.tobytes()


@lru_cache(maxsize=64)
def _sample(shape: tuple[int, ...]) -> tuple[NDArray[np.intp], ...]:
    """The index of an array's ends and corners, and of a lattice that has each of its edges."""
    along_an_axis = int(_SAMPLES ** (1 / len(shape)))
    axes = [np.linspace(0, length - 1, min(length, along_an_axis), dtype=int) for length in shape]
    lattice = np.ravel_multi_index(np.ix_(*axes), shape).ravel()
    size = prod(shape)
    ends = np.r_[: min(size, _ENDS), max(0, size - _ENDS) : size]
    corners = np.array(places_in_rows(shape), int)
    return np.unravel_index(np.concatenate([ends, corners, lattice]), shape)
