"""What only Linux has. Elsewhere each of these does nothing.

The forking of ranks and the counting of cores, both in cluster/, ask `PRESENT` for themselves.
"""

import contextlib
import ctypes
import os
import re
import shutil
import signal
import sys
from collections.abc import Iterable
from math import inf
from pathlib import Path

PRESENT = sys.platform == "linux"
SHARED_MEMORY = Path("/dev/shm")

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
# MPI's files, of which a rank that is killed while it starts would leave megabytes.
_MPI_FILES = re.compile(rb"/dev/shm/(?:mpich_|ucx_|sm_segment|vader_segment)\S+")


def die_with_parent() -> None:
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def adopt_orphans() -> None:
    """A descendant whose parent dies becomes our child, and not init's."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def _prctl(option: int, value: int) -> None:
    if PRESENT:
        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value))


def free_shared_memory() -> float:
    return shutil.disk_usage(SHARED_MEMORY).free if PRESENT and SHARED_MEMORY.is_dir() else inf


def unlink_own_shared_memory() -> None:
    """The memory stays mapped, and goes with the last process that maps it."""
    if PRESENT:
        _unlink(re.findall(rb" (/dev/shm/\S+)$", Path("/proc/self/maps").read_bytes(), re.M))


def remove_shared_memory(pid: int) -> None:
    """Remove the files that a process would have removed, had it ended well."""
    if not PRESENT:
        return
    remove_openmp_marker(pid)
    with contextlib.suppress(OSError):
        _unlink(_MPI_FILES.findall(Path(f"/proc/{pid}/maps").read_bytes()))
        for descriptor in Path(f"/proc/{pid}/fd").iterdir():
            _unlink(_MPI_FILES.findall(os.readlink(bytes(descriptor))))


def remove_openmp_marker(pid: int) -> None:
    """LLVM's OpenMP, which conda's NumPy loads, keeps a file for each process. It may be dead."""
    if PRESENT:
        _unlink(SHARED_MEMORY.glob(f"__KMP_REGISTERED_LIB_{pid}_*"))


def _unlink(paths: Iterable[bytes | Path]) -> None:
    for path in paths:
        with contextlib.suppress(OSError):
            os.unlink(path)
