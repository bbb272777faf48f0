"""Read one stream of one rank, which record/streams.py sends to a path in the run's folder."""

import codecs
import io
import os
from collections.abc import Iterator
from pathlib import Path

from mpikit.job import MAX_OUTPUT

_CHUNK_BYTES = 1 << 20  # read at a time: all that a pipe can hold
_CUT_NOTICE = f"\n[mpikit keeps {MAX_OUTPUT:,} bytes of a rank's output: the rest is cut]\n"
_Decoder = codecs.getincrementaldecoder("utf-8")


def read_text(path: Path) -> str:
    """Return all that a rank wrote to a file; "" if there is no such file."""
    return path.read_bytes().decode(errors="replace") if path.exists() else ""


class Output:
    """A stream of which the first MAX_OUTPUT bytes are passed on, and kept.

    Make it before the rank starts to write.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._bytes_read = 0
        self._kept = bytearray()
        self._decoder = _Decoder("replace")
        path.touch()  # NFS would remember for a minute that it was missing

    @property
    def text(self) -> str:
        """What is kept for the Run."""
        return self._kept.decode("utf-8", "replace") + self._notice_if_cut()

    def read(self) -> str:
        """Return the next piece, or "" if there is none yet."""
        if self._bytes_read > MAX_OUTPUT:
            os.truncate(self._path, 0)  # C code and child processes write on, and would fill a disk
            return ""
        room = MAX_OUTPUT + 1 - self._bytes_read  # one byte too many shows that there was more
        data = self._read_and_keep(min(_CHUNK_BYTES, room))
        return self._decoder.decode(data) + self._notice_if_cut()

    def remainder(self) -> Iterator[str]:
        """Yield what is unread at the end, but not all that a child process goes on writing."""
        for _ in range(self._bytes_unread() // _CHUNK_BYTES + 1):
            if text := self.read():
                yield text
        if text := self._decoder.decode(b"", final=True):  # half a character
            yield text

    def close(self) -> None:
        """Release what was needed for reading."""

    def _notice_if_cut(self) -> str:
        return _CUT_NOTICE if self._bytes_read > MAX_OUTPUT else ""

    def _read_and_keep(self, most: int) -> bytes:
        data = self._read_bytes(most)
        self._bytes_read += len(data)
        self._kept += data[: MAX_OUTPUT - len(self._kept)]
        return data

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

    def read(self) -> str:
        """Return the next piece, however much came before it."""
        return self._decoder.decode(self._read_and_keep(_CHUNK_BYTES))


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
