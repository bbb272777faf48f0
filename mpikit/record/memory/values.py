"""Small payloads of collectives, as text, for the before-and-after picture.

Values that differ get different texts. The views shorten them.
"""

import pickle
import reprlib
import sys
import zlib
from typing import Any

import numpy as np

from mpikit.record.memory.buffers import Buffer
from mpikit.record.memory.forms import Piece
from mpikit.trace.events import CHECKSUM_MARK, MOST_VALUES

_LONGEST_TEXT = 80  # characters of a string or an integer
_MOST_ITEMS = 8  # of a container
_MOST_LEVELS = 3  # of containers in containers
_LONGEST_INT = 2000  # bits
# A checksum of more than this would change the time that a call takes.
_MOST_SUMMED_BYTES = 100_000
_LEAST_BYTES = 30  # that each object counts for
_GAP = "…"


class _BriefRepr(reprlib.Repr):
    """Short texts that never call the learner's own __repr__, which could print, or take long."""

    def __init__(self) -> None:
        super().__init__()
        self.fillvalue = _GAP
        self.maxlevel = _MOST_LEVELS
        self.maxstring = self.maxlong = _LONGEST_TEXT
        self.maxlist = self.maxtuple = self.maxdict = self.maxset = _MOST_ITEMS

    def repr_instance(self, x: Any, level: int) -> str:
        """A number, bytes or an array by its value, and anything else by its type."""
        if x is None or type(x) in (bool, float, complex, range):
            return repr(x)
        if isinstance(x, np.number | np.bool_):
            return str(x)
        if isinstance(x, np.character):
            return self.repr1(x.item(), level)
        if type(x) in (bytes, bytearray):
            return repr(bytes(x[:_LONGEST_TEXT])) + _GAP * (len(x) > _LONGEST_TEXT)
        if isinstance(x, np.ndarray):
            return self.repr_list(x, level) if x.ndim else self.repr1(x[()], level)
        return f"{type(x).__name__}({_GAP})"

    def repr_list(self, x: Any, level: int) -> str:
        """A list with both of its ends."""
        if level <= 0:
            return f"[{_GAP}]"
        half = _MOST_ITEMS // 2
        parts = [x] if len(x) <= _MOST_ITEMS else [x[:half], x[-half:]]
        texts = [", ".join(self.repr1(item, level - 1) for item in part) for part in parts]
        return f"[{f', {_GAP}, '.join(texts)}]"

    def repr_int(self, x: int, level: int) -> str:
        """An integer by its value, unless it is huge."""
        return super().repr_int(x, level) if x.bit_length() < _LONGEST_INT else f"int({_GAP})"


_brief = _BriefRepr().repr


class _Checksum(pickle.Pickler):
    """Sums up all that an object holds, without running any of the learner's code."""

    def __init__(self) -> None:
        super().__init__(self)
        self.fast = True  # equal values then have equal pickles, whichever objects they share
        self.value = 0
        self._size = 0

    def write(self, data: bytes) -> None:
        """Take more of the pickle."""
        self._count(len(data))
        self.value = zlib.crc32(data, self.value)

    def persistent_id(self, item: Any) -> Any:
        """Count each object. Sort a set, whose order differs from rank to rank."""
        self._count(_LEAST_BYTES)
        if type(item) not in (set, frozenset):
            return None
        self._count(_LEAST_BYTES * len(item))
        return sorted(map(_text, item))

    def reducer_override(self, item: Any) -> Any:
        """Stand a list of its contents in for anything that is not of one of Python's own types."""
        if type(item).__module__ in sys.stdlib_module_names:
            return NotImplemented
        if isinstance(item, np.ndarray | np.generic):
            self._count(item.nbytes)
            contents = [item.shape, item.tolist() if item.dtype.hasobject else item.tobytes()]
        elif isinstance(item, dict):
            contents = list(dict.items(item))
        elif isinstance(item, tuple):
            contents = list(tuple.__iter__(item))
        else:
            contents = [object.__getstate__(item)]
        return list, (contents,)

    def _count(self, nbytes: int) -> None:
        self._size += nbytes
        if self._size > _MOST_SUMMED_BYTES:
            raise OverflowError


def _text(item: Any) -> str:
    """An object's text. If that leaves something out, a checksum of the whole follows it."""
    text = _brief(item)
    if _GAP not in text:
        return text
    checksum = _Checksum()
    try:
        checksum.dump(item)
    except Exception:  # it is too large, holds itself, or keeps its state out of reach
        return text
    return f"{text}{CHECKSUM_MARK}{checksum.value:x}"


def of_buffer(buffer: Buffer | None) -> tuple[str, ...] | None:
    """Every element of a small array, in memory order; None for any other buffer."""
    if not buffer or not _is_shown(buffer):
        return None
    elements = np.asarray(buffer.array).ravel("K")
    if elements.dtype.char in "efgFG":  # as Python's numbers, these would gain or lose digits
        return tuple(map(str, elements))
    return tuple(map(repr, elements.tolist()))


def elements_used(buffer: Buffer | None, only: range | None = None) -> tuple[int, ...] | None:
    """Which of the values of `of_buffer` MPI uses, block after block; None if all, in order.

    `only` gives the addresses of the one block that is wanted.
    """
    if not buffer or not _is_shown(buffer):
        return None
    array = buffer.array
    used = [index for piece in buffer.pieces for index in _elements(piece, array.itemsize)]
    if only is not None:
        used = [index for index in used if buffer.memory.address + index * array.itemsize in only]
    return None if used == list(range(array.size)) else tuple(used)


def _is_shown(buffer: Buffer) -> bool:
    """Whether it is a small array that holds all that the call names."""
    array = buffer.array
    if not isinstance(array, np.ndarray) or array.size > MOST_VALUES or not array.itemsize:
        return False
    low, high = buffer.bounds
    start = buffer.memory.address
    return low == high or start <= low <= high <= start + array.nbytes


def _elements(piece: Piece, itemsize: int) -> list[int]:
    """The indices of the array's elements that a piece touches."""
    offset, count, layout = piece
    if layout.dense:
        runs = [(offset, offset + count * layout.size)]
    else:
        origins = [offset + i * layout.extent for i in range(count)]
        own = list(zip(layout.runs.starts.tolist(), layout.runs.stops.tolist(), strict=True))
        runs = [(origin + start, origin + stop) for origin in origins for start, stop in own]
    touched = [range(start // itemsize, (stop - 1) // itemsize + 1) for start, stop in runs]
    return list(dict.fromkeys(index for indices in touched for index in indices))


def of_object(item: Any, by_peer: bool) -> tuple[str, ...] | None:
    """The object, or its entry for each peer; None if those are too many or cannot be listed."""
    if not by_peer:
        return (_text(item),)
    is_list = isinstance(item, list | tuple | range | np.ndarray) and np.iterable(item)
    return tuple(map(_text, item)) if is_list and len(item) <= MOST_VALUES else None
