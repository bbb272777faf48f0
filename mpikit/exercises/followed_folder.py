"""A folder that may be renamed while it is in use."""

import os
import weakref
from contextlib import suppress
from pathlib import Path

from mpikit.errors import MpikitError


class FollowedFolder:
    """A folder, followed through any rename of it or of a folder above it.

    JupyterLab's file browser can rename the folder of a running notebook.
    """

    def __init__(self, path: Path) -> None:
        self._descriptor = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)
        self._last_path = ""
        with suppress(FileNotFoundError):  # a working folder may be gone already
            self._last_path = os.path.realpath(path)

    def path(self) -> Path:
        """Return its present path. If it was deleted, a new folder of its name stands for it."""
        with suppress(OSError):
            if not self._is_where_it_was():
                self._last_path = _path_of(self._descriptor)
        if not os.path.isdir(self._last_path):
            raise MpikitError(
                f"The folder {self._last_path or 'of this notebook'} has been deleted."
            )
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
