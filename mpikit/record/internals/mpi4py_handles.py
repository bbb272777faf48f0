"""Change which MPI object one of mpi4py's Python objects stands for."""

import ctypes
from typing import TypeVar

from mpi4py import MPI

from mpikit import libraries

libraries.require("mpi4py", MPI, "_addressof _sizeof")

Handle = TypeVar("Handle", MPI.Comm, MPI.Request)


def point(wrapper: Handle, at: Handle) -> None:
    """Change the handle inside the object, so that every reference and default argument follows."""
    ctypes.memmove(MPI._addressof(wrapper), MPI._addressof(at), MPI._sizeof(at))
