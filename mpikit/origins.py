"""Whose code a file holds: the learner's, a library's, mpi4py's or mpikit's own."""

import os
import site
import sysconfig
from pathlib import Path

import mpi4py

_OWN = str(Path(__file__).parent) + os.sep
# Cython gives mpi4py's compiled functions the relative names of their sources.
_MPI4PY = (str(Path(mpi4py.__file__).parent) + os.sep, "src/mpi4py/", "mpi4py/")
_INSTALLED = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
_LIBRARIES = (*(folder + os.sep for folder in _INSTALLED), "<frozen", _OWN, *_MPI4PY)


def is_library(filename: str) -> bool:
    """Whether a file is Python's, an installed package's or mpikit's, and so not the learner's."""
    return filename.startswith(_LIBRARIES)


def is_mpi4py(filename: str) -> bool:
    """Whether a file is part of mpi4py."""
    return filename.startswith(_MPI4PY)


def is_own(filename: str) -> bool:
    """Whether a file is part of mpikit."""
    return filename.startswith(_OWN)
