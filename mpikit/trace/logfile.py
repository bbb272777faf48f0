"""A rank's log on disk: MessagePack events, each behind its length.

The rank writes through `mmap`, so what it has logged survives a hang or a crash. It writes the
length last: a reader that finds a length finds the whole event, and a zero means "no more yet".
The exception is a network file system, on which an event's end may arrive later than its start.
"""

import mmap
import os
import struct
import threading
from bisect import bisect
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from math import inf
from pathlib import Path
from time import monotonic

import msgspec
from msgspec.structs import replace

from mpikit.trace.events import Begin, Enter, Event, Leave, Post

_LENGTH = struct.Struct("<I")
_HEADER = _LENGTH.size
_FLOAT_MARKER = b"\xcb"  # in MessagePack, before the 8 bytes of a float
_ZERO = bytes(8)

# These sizes are in bytes.
_FIRST_CHUNK = 1 << 16  # by which a file grows
_LARGEST_CHUNK = 1 << 22
_SMALL_LOG = 1 << 14
_FEW_CALLS = 1 << 9
_LONGEST_BLANK = 64  # this many zeros in a row are taken for the end of the log

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Event).decode

# The function that writes an event, the bytes before its time and after it, its header, and its
# whole size. It is a plain tuple because Python unpacks that faster than a NamedTuple.
EncodedEvent = tuple[Callable[..., None], bytes, bytes, bytes, int]


def encode_once(event: Enter | Leave) -> EncodedEvent:
    """Encode an event whose time is 0.0, so that `LogWriter.stamp` can repeat it cheaply."""
    payload = _encode(event)
    head, _, tail = payload.partition(_FLOAT_MARKER + _ZERO)
    head += _FLOAT_MARKER
    pack_into = struct.Struct(f">{len(head)}sd{len(tail)}s").pack_into
    return pack_into, head, tail, _LENGTH.pack(len(payload)), _HEADER + len(payload)


class LogWriter:
    """Writes one rank's log. Any thread may use it, and can hold its `lock` to stop the others."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("w+b")
        self.lock = threading.RLock()
        self._used = 0
        self._size = 0
        self._grow(_FIRST_CHUNK)

    def _grow(self, least: int) -> None:
        more = max(least, min(self._size, _LARGEST_CHUNK))
        # Real zeros, not a hole: on a full disk this raises, where a hole would give SIGBUS later.
        self._file.write(bytes(more))
        self._file.flush()
        self._size += more
        self._map = mmap.mmap(self._file.fileno(), self._size)

    def write(self, event: Event) -> None:
        """Append an event."""
        payload = _encode(event)
        size = _HEADER + len(payload)
        with self.lock:
            start = self._used
            if start + size > self._size:
                self._grow(size)
            self._used = start + size
            self._map[start + _HEADER : start + size] = payload
            self._map[start : start + _HEADER] = _LENGTH.pack(len(payload))

    def stamp(self, event: EncodedEvent) -> None:
        """Append an event that is encoded already, with the time now."""
        pack_into, head, tail, header, size = event
        with self.lock:
            start = self._used
            if start + size > self._size:
                self._grow(size)
            self._used = start + size
            pack_into(self._map, start + _HEADER, head, monotonic(), tail)
            self._map[start : start + _HEADER] = header

    def close(self) -> None:
        """Release the file."""
        self._map.close()
        self._file.close()


class LogReader:
    """Follows a log that may still be growing, or may not exist yet.

    Attributes:
        events: Those that have been read.
        decoded: The bytes that those took.
        opened: When this reader was made, on the monotonic clock.
        first_read: When it first found an event.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.events: list[Event] = []
        self.decoded = 0
        self.opened = monotonic()
        self.first_read = inf
        self._known_size = 0
        self._last_payload = b""

    @property
    def written(self) -> int:
        """The bytes that the rank is known to have written."""
        return max(self.decoded, self._known_size)

    def replace_from(self, start: int, events: Sequence[Event]) -> None:
        """Put these in the place of the events from index `start` on."""
        self.events[start:] = events
        self._last_payload = b""  # only the event that was read last may be taken back

    def racing(self) -> bool:
        """Whether it is long, and has grown by some calls since it was last read or asked."""
        before = self.written
        if before > _SMALL_LOG:
            with self.path.open("rb", buffering=0) as file:
                # What is written ends where the zeros begin.
                places = range(before, file.seek(0, os.SEEK_END), _LONGEST_BLANK)
                filled = bisect(places, False, key=partial(_is_blank, file.fileno()))
            self._known_size = before + filled * _LONGEST_BLANK
        return self.written > before + _FEW_CALLS

    def read(self, most: int | None = None) -> list[Event]:
        """Take in and return the new events. Raises msgspec.DecodeError for a damaged log."""
        try:
            file = self.path.open("rb", buffering=0)
        except FileNotFoundError:
            return []
        with file:
            if not file.seek(0, os.SEEK_END):  # on NFS, only an open file's size is up to date
                return []
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                self._take_back_if_changed(data)
                known = len(self.events)
                self._parse(data, most)
        if self.events:
            self.first_read = min(self.first_read, monotonic())
        return self.events[known:]

    def _take_back_if_changed(self, data: mmap.mmap) -> None:
        """Forget the last event if its end had not arrived, and zeros were read in its place."""
        start = self.decoded - len(self._last_payload)
        if data[start : self.decoded] != self._last_payload:
            self.events.pop()
            self.decoded = start - _HEADER
            self._last_payload = b""

    def _parse(self, data: mmap.mmap, most: int | None) -> None:
        size = len(data)
        for _ in range(size if most is None else most):
            start = self.decoded + _HEADER
            if start > size:
                break
            (length,) = _LENGTH.unpack_from(data, self.decoded)
            if not length or start + length > size:
                break
            payload = data[start : start + length]
            try:
                event = _decode(payload)
            except (msgspec.DecodeError, UnicodeDecodeError):
                if payload[-1]:
                    raise
                break  # its end has not arrived
            if type(event) is Enter:
                name, posts = _shared(event.name, event.posts)
                event = replace(event, name=name, posts=posts)
            self.events.append(event)
            self.decoded = start + length
            self._last_payload = payload


def time_now(readers: Sequence[LogReader]) -> float:
    """The present on the clock from which `build` counts, for readers made before the job began.

    Each host's clock counts from its own boot. The job began after the readers were made and before
    they first read anything, so a start outside that span is on another clock than ours.
    """
    firsts = [reader.events[0] for reader in readers if reader.events]
    starts = [event.time for event in firsts if type(event) is Begin]
    if not starts:
        return 0.0
    origin = min(starts)
    earliest = min(reader.opened for reader in readers)
    latest = min(reader.first_read for reader in readers)
    offset = 0.0 if earliest <= origin <= latest else origin - latest
    return monotonic() + offset


def _is_blank(descriptor: int, place: int) -> bool:
    return not any(os.pread(descriptor, _LONGEST_BLANK, place))


@lru_cache(maxsize=4096)
def _shared(name: str, posts: tuple[Post, ...]) -> tuple[str, tuple[Post, ...]]:
    """One copy of these for all the rounds of a loop, where each would take half a kilobyte."""
    return name, posts
