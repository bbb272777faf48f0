"""Read one stream of one rank, which record/program/streams.py sends to the run's folder."""

import codecs
import io
import os
from collections.abc import Iterator
from pathlib import Path

from mpikit.job import MAX_OUTPUT
from mpikit.stamps import Stamp, StampReader, without_stamps

_CHUNK_BYTES = 1 << 20  # read at a time: all that a pipe can hold
_CUT_NOTICE = f"\n[mpikit keeps {MAX_OUTPUT:,} bytes of a rank's output: the rest is cut]\n"
_MOST_FILE_BYTES = 20 * MAX_OUTPUT  # with the stamps, which may be most of a file
_Decoder = codecs.getincrementaldecoder("utf-8")

Stamped = tuple[Stamp, str]  # text, and the last stamp before it


def read_text(path: Path) -> str:
    """Return all that a rank wrote to a file; "" if there is no such file."""
    return without_stamps(path.read_bytes()).decode(errors="replace") if path.exists() else ""


class Output:
    """A stream of which the first MAX_OUTPUT bytes are passed on, and kept.

    Make it before the rank starts to write.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._bytes_read = 0  # of the file
        self._bytes_written = 0  # by the program: those, without the stamps
        self._stamps = StampReader()
        self._kept = bytearray()
        self._decoder = _Decoder("replace")
        path.touch()  # NFS would remember for a minute that it was missing

    @property
    def text(self) -> str:
        """What is kept for the Run."""
        notice = _CUT_NOTICE if self._is_cut() or self._bytes_written > MAX_OUTPUT else ""
        return self._kept.decode("utf-8", "replace") + notice

    def read(self) -> list[Stamped]:
        """Return the next pieces, if there are any yet."""
        if self._is_cut():
            os.truncate(self._path, 0)  # C code and child processes write on, and would fill a disk
            return []
        chunk = self._read_bytes(_CHUNK_BYTES)
        if not chunk:
            return []
        pieces = []
        for stamp, data in self._stamps.split(chunk):
            pieces.append((stamp, self._take(data)))
            if self._is_cut():
                break
        self._bytes_read += len(chunk)
        if self._is_cut():
            pieces.append((self._stamps.latest, _CUT_NOTICE))
        return pieces

    def remainder(self) -> Iterator[Stamped]:
        """Yield what is unread at the end, but not all that a child process goes on writing."""
        for _ in range(self._bytes_unread() // _CHUNK_BYTES + 1):
            yield from self.read()
        held = b"" if self._is_cut() else self._stamps.held
        if text := self._take(held) + self._decoder.decode(b"", final=True):  # half a character
            yield self._stamps.latest, text

    def close(self) -> None:
        """Release what was needed for reading."""

    def _is_cut(self) -> bool:
        """Whether no more is passed on."""
        return self._bytes_written > MAX_OUTPUT or self._bytes_read > _MOST_FILE_BYTES

    def _take(self, data: bytes) -> str:
        """Keep what there is room for, and return the text to pass on."""
        kept = data[: MAX_OUTPUT - len(self._kept)]
        self._kept += kept
        self._bytes_written += len(data)
        return self._decoder.decode(kept if self._is_cut() else data)

    def _bytes_unread(self) -> int:
        with self._path.open("rb", buffering=0) as file:
            return max(0, file.seek(0, os.SEEK_END) - self._bytes_read)

    def _read_bytes(self, most: int) -> bytes:
        with self._path.open("rb", buffering=0) as file:  # on NFS, only `open` asks the server
            file.seek(self._bytes_read)
            return file.read(most)


class WholeOutput(Output):
    """A stream of which every byte is passed on.

    A byte that is not UTF-8 becomes a surrogate, as in file names, so that it can be written again.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._decoder = _Decoder("surrogateescape")

    def _is_cut(self) -> bool:
        return False


class PipedOutput(WholeOutput):
    """A whole stream that comes through a pipe, from a rank on this machine.

    Nothing is stored on disk, and a slow reader slows the rank.
    """

    def __init__(self, path: Path) -> None:
        os.mkfifo(path, 0o600)
        super().__init__(path)
        self._pipe = io.FileIO(os.open(path, os.O_RDONLY | os.O_NONBLOCK))

    def close(self) -> None:
        """Close the pipe."""
        self._pipe.close()

    def _bytes_unread(self) -> int:
        return 0  # one read empties a pipe

    def _read_bytes(self, most: int) -> bytes:
        return self._pipe.read(most) or b""
