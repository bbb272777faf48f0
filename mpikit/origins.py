"""Whose code a file holds: the learner's, a library's, mpi4py's or mpikit's own."""

import os
import re
import site
import sysconfig
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import mpi4py

_OWN = str(Path(__file__).parent) + os.sep
# Cython gives mpi4py's compiled functions the relative names of their sources.
_MPI4PY = (str(Path(mpi4py.__file__).parent) + os.sep, "src/mpi4py/", "mpi4py/")
_INSTALLED = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
_LIBRARIES = (*(folder + os.sep for folder in _INSTALLED), "<frozen", _OWN, *_MPI4PY)
# Such as a library that a cluster's `module load` puts on PYTHONPATH.
_INSTALLED_ELSEWHERE = re.compile(r"/(site-packages|dist-packages|lib/python3\.\d+)/")
_CELL = re.compile(r"<((cell|set-up) .+)>")


def is_library(filename: str) -> bool:
    """Whether a file is Python's, an installed package's or mpikit's, and so not the learner's."""
    return filename.startswith(_LIBRARIES) or bool(_INSTALLED_ELSEWHERE.search(filename))


def is_mpi4py(filename: str) -> bool:
    """Whether a file is part of mpi4py."""
    return filename.startswith(_MPI4PY)


def is_own(filename: str) -> bool:
    """Whether a file is part of mpikit."""
    return filename.startswith(_OWN)


@dataclass(frozen=True)
class ProgramFiles:
    """Which files and cells of a program are the learner's, and the names that they are shown by.

    Attributes:
        main: The file name of the main text.
        root: The folder from which the others are named.
        package: The folder of a package that is run with -m. It is the learner's wherever it is.
        cells: The names of a notebook's cells, by the file names that their code has.
        main_only: No other text is shown, because it may be an exercise's.
    """

    main: str
    root: str
    package: str = ""
    cells: Mapping[str, str] = field(default_factory=dict)
    main_only: bool = False

    def is_learners(self, filename: str) -> bool:
        """Whether the code with this file name is not a library's."""
        return filename == self.main or self._is_in_package(filename) or not is_library(filename)

    def name(self, filename: str) -> str:
        """The name to show, such as "solver/halo.py" or "cell [3]". Empty if it is not shown."""
        if self.main_only or not self.is_learners(filename):
            return ""
        if filename in self.cells:
            return self.cells[filename]
        if cell := _CELL.fullmatch(filename):
            return cell[1]
        if not os.path.isabs(filename):  # such as "<string>", from `exec`
            return ""
        path = Path(os.path.realpath(os.path.dirname(filename)), os.path.basename(filename))
        root = os.path.realpath(self.root)
        if self._is_in_package(filename):
            return os.path.relpath(filename, os.path.dirname(self.package))
        folder = _import_folder(path)
        if filename != self.main and os.fspath(folder) != root and any(folder.glob("*.dist-info")):
            return ""  # a library from `pip install --target`
        if folder != path.parent and not path.is_relative_to(root):
            return os.path.relpath(path, folder)
        return min(os.path.relpath(path, root), filename, key=len)

    def main_name(self) -> str:
        """The name of the main text. Empty if that is the cell under which the run is shown."""
        return "" if _CELL.fullmatch(self.main) else self.name(self.main)

    def _is_in_package(self, filename: str) -> bool:
        is_inside = bool(self.package) and filename.startswith(self.package + os.sep)
        return is_inside and not is_own(filename)


def _import_folder(module: Path) -> Path:
    """The folder that holds a module, or the outermost package around it."""
    outside = (folder for folder in module.parents if not os.path.exists(folder / "__init__.py"))
    return next(outside, module.parent)
