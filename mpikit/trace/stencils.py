"""Read the repeats of an event without decoding them.

In a log file, the events of one form differ only in the bytes of their time and their numbers. A
*stencil* cuts an event into those and the pieces between them. If the pieces are those of an event
that has been decoded, it has that one's form.
"""

import struct
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import msgspec

from mpikit.trace.events import Enter
from mpikit.trace.logfile import HEADER
from mpikit.trace.packed import Form, joined

START = 12  # bytes before the time of an Enter or a Leave: its length, its array's size and its tag
_TIME = 8  # bytes
_MOST_NUMBERS = 64  # of one event. Finding their places takes time in proportion to their square.
_MOST_FORMS = 10_000  # that are known at a time
_LEAST_REPEATS = 8  # learning a form takes about as long as decoding it so often
_MOST_ALIKE = 8  # stencils for events with the same start

# By the first byte of a number in MessagePack. Any other first byte is the whole number.
_FIELDS = dict(zip(b"\xcc\xcd\xce\xcf\xd0\xd1\xd2\xd3", "BHIQbhiq", strict=True))

_encode = msgspec.msgpack.Encoder().encode


class Stencil(NamedTuple):
    """Cuts up the events of one length whose numbers stand in the same places.

    Attributes:
        cut: takes a buffer and a place in it. It gives the time, a piece, a number, a piece, ...
        size: of such an event, with its length.
        is_entry: whether they are an `Enter`.
        codes: by its pieces, the code of each form.
        format: that of `cut`, for `struct`.
    """

    cut: Callable[[Any, int], tuple[Any, ...]]
    size: int
    is_entry: bool
    codes: dict[tuple[bytes, ...], int]
    format: str


class Stencils(dict[bytes, list[Stencil]]):
    """The stencils for one log, by the start of their events, and the latest first."""

    def __init__(self) -> None:
        self._forms = 0
        self._repeats: Counter[int] = Counter()  # that were decoded, by code

    def is_worth_learning(self, code: int) -> bool:
        """Count a decoded event of this form, and return whether many more may follow."""
        self._repeats[code] += 1
        return self._repeats[code] >= _LEAST_REPEATS

    def learn(self, encoded: bytes, code: int, form: Form, time: float, numbers: list[int]) -> None:
        """Take in an event that has been decoded. `encoded` begins with its length."""
        if len(numbers) > _MOST_NUMBERS or (
            type(form.event) is Enter and form.event.waits_since >= 0
        ):
            return
        payload = encoded[HEADER:]
        if _encode(joined(form, time, numbers)) != payload:
            return  # it has a note, or an earlier mpikit wrote it
        self._forms += 1
        if not self._forms % _MOST_FORMS:
            self.clear()
        layout = struct.Struct(f">{START}xd" + "".join(_fields(payload, form, time, numbers)))
        alike = self.setdefault(encoded[:START], [])
        stencil = next((each for each in alike if each.format == layout.format), None)
        if stencil is None:
            stencil = Stencil(
                layout.unpack_from, layout.size, type(form.event) is Enter, {}, layout.format
            )
            alike[:] = [stencil, *alike[: _MOST_ALIKE - 1]]
        stencil.codes[stencil.cut(encoded, 0)[1::2]] = code


def _fields(payload: bytes, form: Form, time: float, numbers: list[int]) -> Iterator[str]:
    """The `struct` fields for all that follows the time. A number is found by changing it."""
    place = START + _TIME - HEADER
    whole = int.from_bytes(payload)
    for index, number in enumerate(numbers):
        changed = [*numbers[:index], number ^ 1, *numbers[index + 1 :]]
        difference = whole ^ int.from_bytes(_encode(joined(form, time, changed)))
        end = len(payload) - difference.bit_length() // 8
        field = _FIELDS.get(_encode(number)[0], "b")
        yield f"{end - struct.calcsize('>' + field) - place}s{field}"
        place = end
    yield f"{len(payload) - place}s"
