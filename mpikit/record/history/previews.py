"""The start of a small message as a text, such as "42" or "[0.0, 1.0, 2.0, 3.0, …]"."""

import re
from itertools import cycle, islice
from typing import Any

import numpy as np
from mpi4py import MPI

from mpikit.record.calllog import CallLog
from mpikit.record.memory.buffers import Buffer
from mpikit.record.memory.layouts import FIRST_BYTES, Signature
from mpikit.record.variables.summaries import summarise

_LARGEST = 1 << 16  # bytes of a small message
_LONGEST = 24  # characters
_MOST_NUMBERS = 8  # no more fit into those
_MORE = "…"
_LONG_FRACTION = re.compile(r"(?<=\d\.\d{4})\d{2,}")
_KIND_OF_ARRAY = re.compile(r"(?<=\]) \S+, shape .*")
_NUMBER_TYPES = {np.dtype(code).name: np.dtype(code) for code in "?bBhHiIqQefdFD"}


def are_wanted(log: CallLog) -> bool:
    """Whether the call that is being described is to have previews."""
    return log.history is not None and log.history.shows_messages()


def of_object(payload: Any, nbytes: int) -> str:
    """The preview of an object whose pickle has this size."""
    if nbytes > _LARGEST:
        return ""
    text = summarise(payload)
    return _shortened(_KIND_OF_ARRAY.sub("", text) if type(payload) is np.ndarray else text)


def of_buffer(buffer: Buffer) -> str:
    """The preview of what a buffer sends, as its datatype reads it. Empty if that is unsure."""
    data = buffer.data
    is_bare_address = not buffer.memory.address or isinstance(buffer.array, MPI.buffer)
    if data.nbytes > _LARGEST or is_bare_address or buffer.overrun():
        return ""
    if not data.nbytes:
        return "[]"
    start = _first_bytes(buffer)
    if not start:
        return ""
    types = {name for name, _ in data.signature}
    is_text = types == {"uint8"} and isinstance(buffer.array, bytes | bytearray)
    if is_text or types in ({"byte"}, {"char"}):
        holds_numbers = isinstance(buffer.array, np.ndarray) and buffer.array.dtype.kind not in "Su"
        return "" if holds_numbers else _shortened(repr(start))
    numbers = _numbers(start, data.signature)
    if not numbers:
        return ""
    texts = [str(number) for number in numbers]
    if sum(number.itemsize for number in numbers) < data.nbytes:
        texts.append(_MORE)
    return _shortened(f"[{', '.join(texts)}]")


def _first_bytes(buffer: Buffer) -> bytes:
    """The bytes with which its message begins."""
    ((offset, elements, layout),) = buffer.pieces
    if buffer.dense:
        return buffer.view()[:FIRST_BYTES].tobytes()
    low, _ = buffer.bounds
    first = buffer.memory.address + offset - low
    origins = (first + element * layout.extent for element in range(elements))
    offsets = layout.first_offsets
    places = (origin + each for origin in origins for each in offsets)
    return buffer.view()[list(islice(places, FIRST_BYTES))].tobytes() if offsets else b""


def _numbers(start: bytes, signature: Signature) -> list[np.generic]:
    """The first numbers in a message, as far as their types are known."""
    numbers: list[np.generic] = []
    for name, nbytes in cycle(signature):
        dtype = _NUMBER_TYPES.get(name)
        if dtype is None or len(start) < dtype.itemsize or len(numbers) >= _MOST_NUMBERS:
            break
        run = start if len(signature) == 1 else start[:nbytes]
        count = min(len(run) // dtype.itemsize, _MOST_NUMBERS)
        numbers.extend(np.frombuffer(run, dtype, count))
        start = start[len(run) :]
    return numbers


def _shortened(text: str) -> str:
    """Cut long fractions, and then the text: between two items, if it has several."""
    if len(text) > _LONGEST:
        text = _LONG_FRACTION.sub(_MORE, text)
    if len(text) <= _LONGEST:
        return text
    items, comma, _ = text[: _LONGEST - len("…]")].rpartition(", ")
    if not comma:
        return text[: _LONGEST - 1] + _MORE
    is_flat_list = items.startswith("[") and not re.search(r"""[\[({'"]""", items[1:])
    return f"{items.removesuffix(', …')}, {_MORE}{']' if is_flat_list else ''}"
