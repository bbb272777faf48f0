"""Turn a value into a short text, in a bounded time.

None of the program's code runs here, because a `__repr__` may call MPI, or never return. So only
exact built-in types and NumPy's are read, and a type is looked up by its `id`: a metaclass may
define `__hash__`. Any other object is named by its type. No MPI function is called either, so any
thread may use this.
"""

import array
import math
import re
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray

from mpikit.record.state import Window
from mpikit.record.touches.addresses import ArrayBytes, Bytes, items_at

LONGEST = 200  # characters of any summary, but that of an array in rows

_ROOM = 80  # characters, after which a container shows no more items
_MOST_ITEMS = 16
_ROOM_FOR_ROWS = 360
_MOST_ITEMS_IN_ROWS = 36
_LONGEST_AXIS = 9  # that is shown whole, if the array has no more items than those
_LAST_ITEMS = 2  # of a long axis: a ghost cell, and the cell beside it
_LONG_FRACTION = re.compile(r"(\.0*+\d{3})\d{2,}")
_LONGEST_NAME = 40
_MOST_BITS = 256  # of an integer that is written out
_MORE = "…"
_UNDEFINED = "?"

_BRACKETS = {
    id(list): ("[", "]"),
    id(tuple): ("(", ")"),
    id(dict): ("{", "}"),
    id(set): ("{", "}"),
    id(frozenset): ("frozenset({", "})"),
    id(deque): ("deque([", "])"),
    id(array.array): ("array([", "])"),
}
_VIEWS = {id(np.ndarray): "base", id(memoryview): "obj"}  # each with the way to what it shows
_OWNERS_OF_MEMORY = frozenset(map(id, (bytes, bytearray, array.array)))
_name_of_type = vars(type)["__name__"].__get__


class _Memory(NamedTuple):
    """What is known of the rank's memory: see `summarise`."""

    windows: Iterable[Window] = ()
    is_arriving: Callable[[Bytes], bool] | None = None


def summarise(
    value: Any, windows: Iterable[Window] = (), is_arriving: Callable[[Bytes], bool] | None = None
) -> str:
    """A short text for any value, such as "78" or "[0.0, 1.5] float64, shape (2,)".

    An array in memory that is not Python's shows its values only if one of these `windows` holds
    it. Other such memory may have been freed, and reading it would end the rank. An item is
    shown as "?" if `is_arriving` says that a pending receive may write it.
    """
    memory = _Memory(windows, is_arriving)
    if type(value) is np.ndarray:
        if rows := _array_in_rows(value, memory):
            return f"{rows} {_array_kind(value)}"
        text = f"{_array_values(value, _ROOM, memory)} {_array_kind(value)}"
    else:
        text = _text(value, _ROOM, memory)
    return text if len(text) <= LONGEST else text[: LONGEST - 1] + _MORE


def _text(value: Any, room: int, memory: _Memory) -> str:
    """The text of a value, of about `room` characters at most."""
    kind = id(type(value))
    is_arriving = memory.is_arriving if kind in _OWNERS_OF_MEMORY else None
    if is_arriving and is_arriving(ArrayBytes(np.frombuffer(value, np.uint8))):
        return f"{type(value).__name__}({_UNDEFINED})"
    if write := _SIMPLE.get(kind):
        return write(value)
    if kind in _BRACKETS:
        return _container(value, room, memory)
    if type(value) is np.ndarray:
        return f"array({_array_values(value, room, memory)})"
    return _type_name(value)


def _type_name(value: Any) -> str:
    return f"<{str.__getitem__(_name_of_type(type(value)), slice(_LONGEST_NAME))}>"


def _integer(value: int) -> str:
    bits = value.bit_length()
    return repr(value) if bits <= _MOST_BITS else f"<int of {bits} bits>"


def _string(value: str | bytes | bytearray) -> str:
    start = repr(value[:_ROOM])
    if len(value) <= _ROOM:
        return start
    return f"{start}{_MORE} ({len(value)} {'characters' if isinstance(value, str) else 'bytes'})"


def _range(value: Any) -> str:
    """A range or a slice, whose parts may be any object."""
    parts = (value.start, value.stop, value.step)
    texts = [
        _type_name(part) if type(part) is slice else _text(part, 0, _Memory()) for part in parts
    ]
    if texts[-1] in ("1", "None"):
        texts.pop()
    return f"{type(value).__name__}({', '.join(texts)})"


def _status(status: MPI.Status) -> str:
    fields = status.tomemory()  # `status.source` is an MPI call
    return f"Status(source={fields[MPI.F_SOURCE]}, tag={fields[MPI.F_TAG]})"


def _handle(null: str) -> Callable[[Any], str]:
    """What writes one of mpi4py's objects, whose null handle has this name."""
    return lambda value: _type_name(value) if value else null


def _container(value: Any, room: int, memory: _Memory) -> str:
    """The first items. Those within them get less room, so a list may contain itself."""
    opening, closing = _BRACKETS[id(type(value))]
    is_dict = type(value) is dict
    length = len(value)
    if not length:
        return "set()" if type(value) is set else opening + closing
    try:
        items = list(islice(value.items() if is_dict else value, _MOST_ITEMS))
    except RuntimeError:  # another thread has changed it
        return _type_name(value)
    texts = []
    left = room
    for item in items:
        if left <= 0:
            break
        if is_dict:
            texts.append(
                f"{_text(item[0], left // 2, memory)}: {_text(item[1], left // 2, memory)}"
            )
        else:
            texts.append(_text(item, left // 2, memory))
        left -= len(texts[-1]) + len(", ")
    if len(texts) < length:
        count = f" ({length} items)" if room == _ROOM else ""
        return f"{opening}{', '.join([*texts, _MORE])}{closing}{count}"
    comma = "," if type(value) is tuple and length == 1 else ""
    return f"{opening}{', '.join(texts)}{comma}{closing}"


# Arrays. NumPy's own `repr` takes 90 µs, and obeys the program's print options.


def _array_kind(values: NDArray[Any]) -> str:
    dtype = values.dtype
    name = "structured" if dtype.names else _dtype_name(dtype.str)
    return f"{name}, shape {values.shape}"


@lru_cache(maxsize=256)
def _dtype_name(code: str) -> str:
    try:
        return str(np.dtype(code))
    except TypeError:  # a library's own type
        return code


@lru_cache(maxsize=64)
def _shown_along(shape: tuple[int, ...]) -> list[list[int]]:
    """The indices that are shown along each axis: all, or those at both ends."""
    is_small = math.prod(shape) <= _MOST_ITEMS_IN_ROWS
    most = _LONGEST_AXIS if is_small else 2 * _LAST_ITEMS + 1
    ends = range(-_LAST_ITEMS, _LAST_ITEMS)
    return [list(range(n)) if n <= most else sorted(end % n for end in ends) for n in shape]


@lru_cache(maxsize=64)
def places_in_rows(shape: tuple[int, ...]) -> list[int]:
    """The places in a flattened array of the items that it shows in rows; none if it has none."""
    axes = _shown_along(shape)
    if len(shape) < 2 or not 0 < math.prod(map(len, axes)) <= _MOST_ITEMS_IN_ROWS:
        return []
    return list(map(int, np.ravel_multi_index(np.ix_(*axes), shape).flat))


def _array_in_rows(values: NDArray[Any], memory: _Memory) -> str:
    """The rows of an array of numbers, or its corners, with long fractions cut; or else ""."""
    places = places_in_rows(values.shape)
    if not places or values.dtype.kind not in "biufc" or not is_readable(values, memory.windows):
        return ""
    texts = _items(values, places, _ROOM_FOR_ROWS * _MOST_ITEMS, memory)
    for length, shown in zip(values.shape[::-1], _shown_along(values.shape)[::-1], strict=True):
        rows = [texts[start : start + len(shown)] for start in range(0, len(texts), len(shown))]
        if len(shown) < length:
            rows = [[*row[:_LAST_ITEMS], _MORE, *row[_LAST_ITEMS:]] for row in rows]
        texts = [f"[{', '.join(row)}]" for row in rows]
    text = _LONG_FRACTION.sub(rf"\1{_MORE}", texts[0])
    return text if len(text) <= _ROOM_FOR_ROWS else ""


def _array_values(values: NDArray[Any], room: int, memory: _Memory) -> str:
    """All the values of a small array, in rows; or the first and the last ones, without rows."""
    size = values.size
    if not size:
        return "[]"
    if room <= 0 or values.itemsize > LONGEST or not is_readable(values, memory.windows):
        return f"[{_MORE}]"
    texts = _items(values, range(min(size, _MOST_ITEMS)), room, memory)
    if len(texts) == size:
        for length in reversed(values.shape):
            rows = range(0, len(texts), length)
            texts = [f"[{', '.join(texts[start : start + length])}]" for start in rows]
        return texts[0]
    first = texts[: math.ceil(len(texts) / 2)]
    last = _items(values, range(max(size - _LAST_ITEMS, len(first) + 1), size), room, memory)
    return f"[{', '.join([*first, _MORE, *last])}]"


def _items(values: NDArray[Any], indices: Sequence[int], room: int, memory: _Memory) -> list[str]:
    """The texts of the items at these places in the flattened array, as far as they have room."""
    dtype = values.dtype
    if dtype.char in "efFgG":  # as a Python float, 0.1 would be 0.10000000149011612
        texts = (str(dtype.type(values.item(index))) for index in indices)
    elif dtype.kind in "biufc":
        texts = (repr(values.item(index)) for index in indices)
    else:
        texts = (_text(values.item(index), room // 2, memory) for index in indices)
    if is_arriving := memory.is_arriving:
        pairs = zip(texts, items_at(values, indices), strict=True)
        texts = (_UNDEFINED if is_arriving(item) else text for text, item in pairs)
    shown = []
    for text in texts:
        shown.append(text)
        room -= len(text) + len(", ")
        if room <= 0 and len(indices) > _LAST_ITEMS:
            break
    return shown


def is_readable(values: NDArray[Any], windows: Iterable[Window]) -> bool:
    """Whether the array's items are plain, and its memory is certain to be still there."""
    if values.dtype.kind not in "biufcSUO" and not values.dtype.names:
        return False
    owner: Any = values
    while id(type(owner)) in _VIEWS:
        if getattr(owner, "base", values) is None:
            return bool(owner.flags.owndata) and (owner is values or _lies_in(values, owner))
        try:
            owner = getattr(owner, _VIEWS[id(type(owner))])
        except ValueError:  # a memoryview that has been released
            return False
    if id(type(owner)) in _OWNERS_OF_MEMORY:
        return _lies_in(values, np.frombuffer(owner, np.uint8))
    address = values.__array_interface__["data"][0]
    return any(address in window.addresses for window in list(windows))


def _lies_in(view: NDArray[Any], owner: NDArray[Any]) -> bool:
    """Whether a view still shows its owner's memory, which moves if that is resized in place."""
    low, high = ArrayBytes(view).bounds
    start, end = ArrayBytes(owner).bounds
    return start <= low and high <= end


_NUMPY_NUMBERS = {np.dtype(code).type for code in "?" + np.typecodes["AllInteger"] + "efgFG"}
_SIMPLE: dict[int, Callable[[Any], str]] = {
    **dict.fromkeys(map(id, (bool, float, complex, type(None), type(...))), repr),
    **dict.fromkeys(map(id, (str, bytes, bytearray, np.str_, np.bytes_)), _string),
    **dict.fromkeys(map(id, _NUMPY_NUMBERS), str),
    **dict.fromkeys(map(id, (range, slice)), _range),
    **dict.fromkeys(map(id, (MPI.Comm, MPI.Intracomm, MPI.Cartcomm)), _handle("MPI.COMM_NULL")),
    id(int): _integer,
    id(np.float64): float.__repr__,
    id(np.complex128): complex.__repr__,
    id(MPI.Request): _handle("MPI.REQUEST_NULL"),
    id(MPI.Status): _status,
}
