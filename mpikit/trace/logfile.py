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
_pack = _LENGTH.pack
_NO_TIME = b"\xcb" + bytes(8)  # 0.0 in MessagePack
_SMALL_LOG, _FEW_CALLS, _GLANCE = 1 << 14, 1 << 9, 64  # bytes
_FIRST_CHUNK = 1 << 16
_LARGEST_CHUNK = 1 << 22
_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Event).decode


Form = tuple[Callable[..., None], bytes, bytes, bytes, int]


def form_of(event: Enter | Leave) -> Form:
    """An event whose time is 0.0, encoded once so that `LogWriter.stamp` can repeat it cheaply."""
    payload = _encode(event)
    at = payload.index(_NO_TIME) + 1
    head, tail = payload[:at], payload[at + 8 :]
    fill = struct.Struct(f">{len(head)}sd{len(tail)}s").pack_into
    return fill, head, tail, _pack(len(payload)), 4 + len(payload)


class LogWriter:
    def __init__(self, path: Path) -> None:
        self._file = path.open("w+b")
        self._lock = threading.RLock()  # the learner's threads log that they are unchecked
        self._used = self._size = 0
        self._grow(_FIRST_CHUNK)

    def _grow(self, least: int) -> None:
        more = max(least, min(self._size, _LARGEST_CHUNK))
        # Real zeros, not a hole: on a full disk this raises, where a hole would give SIGBUS later.
        self._file.write(bytes(more))
        self._file.flush()
        self._size += more
        self._map = mmap.mmap(self._file.fileno(), self._size)

    def write(self, event: Event) -> None:
        payload = _encode(event)
        length = len(payload)
        with self._lock:
            at = self._used
            end = at + 4 + length
            if end > self._size:
                self._grow(4 + length)
            self._used = end
            self._map[at + 4 : end] = payload
            self._map[at : at + 4] = _pack(length)

    def stamp(self, form: Form) -> None:
        """Write the form's event, with the time now."""
        fill, head, tail, length, size = form
        with self._lock:
            at = self._used
            if at + size > self._size:
                self._grow(size)
            self._used = at + size
            fill(self._map, at + 4, head, monotonic(), tail)
            self._map[at : at + 4] = length

    def close(self) -> None:
        self._map.close()
        self._file.close()


class LogReader:
    """Follows a log that may still be growing, or may not exist yet."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.events: list[Event] = []
        self._at = self._seen = 0
        self._latest = b""  # the last event taken in, as it was read
        self.opened = monotonic()
        self.first_read = inf  # when the first event was taken in

    @property
    def decoded(self) -> int:
        """The bytes that have been read."""
        return self._at

    @property
    def written(self) -> int:
        """The bytes that the rank is known to have written."""
        return max(self._at, self._seen)

    def replace_from(self, start: int, events: Sequence[Event]) -> None:
        """Put these in the place of the events from index `start` on."""
        self.events[start:] = events
        self._latest = b""  # only the event that was read last may be taken back

    def racing(self) -> bool:
        """Whether it is long, and has grown by some calls since the last read or question."""
        before = self._seen = max(self._seen, self._at)
        if before > _SMALL_LOG:
            with self.path.open("rb", buffering=0) as file:
                # What is written ends where the zeros begin.
                spots = range(before, file.seek(0, os.SEEK_END), _GLANCE)
                blank = partial(_is_blank, file.fileno())
                self._seen += _GLANCE * bisect(spots, False, key=blank)
        return self._seen > before + _FEW_CALLS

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
        start = self._at - len(self._latest)
        if data[start : self._at] != self._latest:
            self.events.pop()
            self._at, self._latest = start - 4, b""

    def _parse(self, data: mmap.mmap, most: int | None) -> None:
        at, size = self._at, len(data)
        for _ in range(size if most is None else most):
            length = _LENGTH.unpack_from(data, at)[0] if at + 4 <= size else 0
            if not length or at + 4 + length > size:
                break
            payload = data[at + 4 : at + 4 + length]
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
            self._at = at = at + 4 + length
            self._latest = payload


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
    return monotonic() + (0.0 if earliest <= origin <= latest else origin - latest)


def _is_blank(descriptor: int, at: int) -> bool:
    return not any(os.pread(descriptor, _GLANCE, at))


@lru_cache(maxsize=4096)
def _shared(name: str, posts: tuple[Post, ...]) -> tuple[str, tuple[Post, ...]]:
    """One copy for all the rounds of a loop, where each would take half a kilobyte."""
    return name, posts
