"""Read one stream of one rank, which record/streams.py sends to a path in the run's folder."""

import codecs
import os
from collections.abc import Iterator
from pathlib import Path

from mpikit.job import MAX_OUTPUT

_CHUNK = 1 << 20  # bytes read at a time: all that a pipe can hold
_CUT = f"\n[mpikit keeps {MAX_OUTPUT:,} bytes of a rank's output: the rest is cut]\n"
_Decoder = codecs.getincrementaldecoder("utf-8")


class Output:
    """Passes on, and keeps, the first MAX_OUTPUT bytes. Make it before the rank starts to write."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._count = 0  # of the bytes read
        self._kept = bytearray()
        self._decoder = _Decoder("replace")
        path.touch()  # NFS would remember for a minute that it was missing

    @property
    def text(self) -> str:
        """What is kept for the Run."""
        cut = _CUT if self._count > MAX_OUTPUT else ""
        return self._kept.decode("utf-8", "replace") + cut

    def read(self) -> str:
        """The next piece, or "" if there is none yet."""
        if self._count > MAX_OUTPUT:
            os.truncate(self._path, 0)  # C code and child processes write on, and would fill a disk
            return ""
        data = self._take(min(_CHUNK, MAX_OUTPUT + 1 - self._count))
        return self._decoder.decode(data) + (_CUT if self._count > MAX_OUTPUT else "")

    def remainder(self) -> Iterator[str]:
        """What is still unread at the end. A child process that goes on writing is left behind."""
        for _ in range(self._unread() // _CHUNK + 1):
            if text := self.read():
                yield text
        if text := self._decoder.decode(b"", final=True):  # half a character
            yield text

    def close(self) -> None:
        """Release what was needed for reading."""

    def _take(self, most: int) -> bytes:
        data = self._fetch(most)
        self._count += len(data)
        self._kept += data[: MAX_OUTPUT - len(self._kept)]
        return data

    def _unread(self) -> int:
        with self._path.open("rb", buffering=0) as file:
            return max(0, file.seek(0, os.SEEK_END) - self._count)

    def _fetch(self, most: int) -> bytes:
        with self._path.open("rb", buffering=0) as file:  # on NFS, only `open` asks the server
            file.seek(self._count)
            return file.read(most)


class WholeOutput(Output):
    """Passes on every byte; one that is not UTF-8 becomes a surrogate, as in file names."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._decoder = _Decoder("surrogateescape")

    def read(self) -> str:
        return self._decoder.decode(self._take(_CHUNK))


class PipedOutput(WholeOutput):
    """For a rank on this machine: nothing is stored on disk, and a slow reader slows the rank."""

    def __init__(self, path: Path) -> None:
        os.mkfifo(path, 0o600)
        super().__init__(path)
        self._pipe = open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb", 0)  # noqa: SIM115

    def close(self) -> None:
        self._pipe.close()

    def _unread(self) -> int:
        return 0  # one read empties a pipe

    def _fetch(self, most: int) -> bytes:
        return self._pipe.read(most) or b""
