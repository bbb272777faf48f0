"""A rank's log on disk: MessagePack events, each behind its length.

The rank writes through `mmap`, so what it has logged survives a hang or a crash. It writes the
length last: a reader that finds a length finds the whole event, and a zero means "no more yet".
The exception is a network file system, on which an event's end may arrive later than its start.

The log of a run that a kernel follows takes turns between two files, so that it can be of any
length. The rank ends a full file with a mark, and goes on in the other. The kernel empties a file
when it has read up to the mark. While the other file is not empty yet, the rank slows down.
"""

import mmap
import os
import struct
import threading
from collections.abc import Callable
from math import inf
from pathlib import Path
from time import monotonic, sleep

import msgspec

from mpikit.trace.events import Enter, Event, Leave

LENGTH = struct.Struct("<I")
HEADER = LENGTH.size
_FLOAT_MARKER = b"\xcb"  # in MessagePack, before the 8 bytes of a float
_ZERO = bytes(8)
END_OF_FILE = 0xFFFFFFFF  # in place of a length

# These sizes are in bytes.
_FIRST_CHUNK = 1 << 16  # by which a file grows
_LARGEST_CHUNK = 1 << 22
_CHUNK_WHILE_SLOWED = 1 << 14

_PAUSE_WHILE_SLOWED = 0.05  # seconds, for each such chunk

_encode = msgspec.msgpack.Encoder().encode

# The function that writes an event, the bytes before its time and after it, its header, and its
# whole size. It is a plain tuple because Python unpacks that faster than a NamedTuple.
EncodedEvent = tuple[Callable[..., None], bytes, bytes, bytes, int]


def encode_once(event: Enter | Leave) -> EncodedEvent:
    """Encode an event whose time is 0.0, so that `LogWriter.stamp` can repeat it cheaply."""
    payload = _encode(event)
    head, _, tail = payload.partition(_FLOAT_MARKER + _ZERO)
    head += _FLOAT_MARKER
    pack_into = struct.Struct(f">{len(head)}sd{len(tail)}s").pack_into
    return pack_into, head, tail, LENGTH.pack(len(payload)), HEADER + len(payload)


def both_files(path: Path) -> list[Path]:
    """The two files of the log that begins in this one."""
    return [path, path.with_name(f"{path.name}2")]


class LogWriter:
    """Writes one rank's log. Any thread may use it, and can hold its `lock` to stop the others."""

    def __init__(self, path: Path, full_size: float = inf) -> None:
        """With a `full_size` in bytes, it takes turns between two files."""
        self.lock = threading.RLock()
        self._paths = both_files(path)
        self._full_size = full_size
        self._begin_file()

    def _begin_file(self) -> None:
        self._file = self._paths[0].open("w+b")
        self._used = 0
        self._size = 0
        self._grow(_FIRST_CHUNK)

    def _make_room(self, least: int) -> int:
        """Return the place for an event of this size, which does not fit in the file."""
        if self._size < self._full_size:
            self._grow(max(least, min(self._size, _LARGEST_CHUNK)))
        elif size_of(self._paths[1]):
            sleep(_PAUSE_WHILE_SLOWED)
            self._grow(max(least, _CHUNK_WHILE_SLOWED))
        else:
            os.pwrite(self._file.fileno(), LENGTH.pack(END_OF_FILE), self._used)
            self.close()
            self._paths.reverse()
            self._begin_file()
            self._grow(least)
        return self._used

    def _grow(self, more: int) -> None:
        # Real zeros, not a hole: on a full disk this raises, where a hole would give SIGBUS later.
        self._file.write(bytes(more))
        self._file.flush()
        self._size += more
        self._map = mmap.mmap(self._file.fileno(), self._size)

    def write(self, event: Event) -> None:
        """Append an event."""
        payload = _encode(event)
        size = HEADER + len(payload)
        with self.lock:
            start = self._used
            if start + size > self._size:
                start = self._make_room(size)
            self._used = start + size
            self._map[start + HEADER : start + size] = payload
            self._map[start : start + HEADER] = LENGTH.pack(len(payload))

    def stamp(self, event: EncodedEvent) -> None:
        """Append an event that is encoded already, with the time now."""
        pack_into, head, tail, header, size = event
        with self.lock:
            start = self._used
            if start + size > self._size:
                start = self._make_room(size)
            self._used = start + size
            pack_into(self._map, start + HEADER, head, monotonic(), tail)
            self._map[start : start + HEADER] = header

    def close(self) -> None:
        """Release the file."""
        self._map.close()
        self._file.close()


def size_of(path: Path) -> int:
    """The size of a file; 0 if it is not there. On NFS, only an open file's size is up to date."""
    try:
        with path.open("rb", buffering=0) as file:
            return file.seek(0, os.SEEK_END)
    except FileNotFoundError:
        return 0
