"""The time stamps that a rank puts into its output, and that the kernel takes out again.

By them the kernel shows the output of all ranks, and their displays, in the order in which it was
made. They are in the stream itself, so that they keep their place among what C code and child
processes write. A stamp has the form of a terminal command that terminals ignore.
"""

import re
from typing import NamedTuple

_START = b"\x1b]mpikit;"
_END = b"\x07"
_STAMP = re.compile(re.escape(_START) + rb"(\d{1,20});(\d{1,20})" + _END)
_LONGEST = 51  # bytes


class Stamp(NamedTuple):
    """When the output that follows was written.

    Attributes:
        time: In nanoseconds, on the wall clock, which is the one that hosts have in common.
        displays: How many of the rank's `Display` events come before that output.
    """

    time: int = 0
    displays: int = 0

    def encode(self) -> bytes:
        """Return the bytes that stand for it in a stream."""
        return b"%b%d;%d%b" % (_START, self.time, self.displays, _END)


def without_stamps(data: bytes) -> bytes:
    """Return only what the program wrote."""
    return _STAMP.sub(b"", data)


class StampReader:
    """Splits one stream at its stamps, however it is cut into chunks."""

    def __init__(self) -> None:
        self.latest = Stamp()
        self.held = b""  # the end of the last chunk, if it may be the start of a stamp

    def split(self, chunk: bytes) -> list[tuple[Stamp, bytes]]:
        """Return the parts of the next chunk, each with the last stamp before it."""
        data = self.held + chunk
        whole = _length_before_cut_stamp(data)
        self.held = data[whole:]
        first, *rest = _STAMP.split(data[:whole])
        parts = [(self.latest, first)] if first else []
        for time, displays, part in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
            # A forked child stamps too, and its stamp may be written after a later one.
            self.latest = max(self.latest, Stamp(int(time), int(displays)))
            parts.append((self.latest, part))
        return parts


def _length_before_cut_stamp(data: bytes) -> int:
    start = data.rfind(_START[:1], -_LONGEST)
    tail = data[start:]
    is_cut = start >= 0 and _START.startswith(tail[: len(_START)]) and _END not in tail
    return start if is_cut else len(data)
