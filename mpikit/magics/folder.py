"""The notebook's folder, wherever it is now."""

import os
from contextlib import suppress
from pathlib import Path

from mpikit.errors import MpikitError


class NotebookFolder:
    """The working folder of this moment. It is followed through a rename, and not through `%cd`."""

    def __init__(self) -> None:
        self._descriptor = os.open(".", os.O_RDONLY)
        self._last_path = ""
        with suppress(FileNotFoundError):
            self._last_path = os.getcwd()

    def path(self) -> Path:
        """Its present path. If it was deleted, a new folder of its name stands for it."""
        with suppress(OSError):
            if not self._is_where_it_was():
                self._last_path = _path_of(self._descriptor)
        if not os.path.isdir(self._last_path):
            raise MpikitError("The notebook's folder has been deleted.")
        return Path(self._last_path)

    def _is_where_it_was(self) -> bool:
        return os.path.isdir(self._last_path) and os.path.samestat(
            os.stat(self._last_path), os.fstat(self._descriptor)
        )


def _path_of(descriptor: int) -> str:
    """Ask for an open folder's path by entering it, which is the only way that POSIX has."""
    back = os.open(".", os.O_RDONLY)
    try:
        os.fchdir(descriptor)
        return os.getcwd()
    finally:
        os.fchdir(back)
        os.close(back)
