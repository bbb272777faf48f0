"""Calls that only Linux has. Elsewhere each of these does nothing.

Other modules that need Linux, such as those that fork ranks or count cores, test `PRESENT` first.
"""

import contextlib
import ctypes
import os
import re
import shutil
import signal
import sys
import time
from collections.abc import Iterable
from math import inf
from pathlib import Path

PRESENT = sys.platform == "linux"
SHARED_MEMORY = Path("/dev/shm")

# Options of prctl(2).
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_CPUCLOCK_SCHED = 2
_HIGHEST_OOM_SCORE = 1000
# MPI's files, of which a rank that is killed while it starts would leave megabytes.
_MPI_FILES = re.compile(rb"/dev/shm/(?:mpich_|ucx_|sm_segment|vader_segment)\S+")


def die_with_parent() -> None:
    """Have this process killed when its parent dies."""
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def adopt_orphans() -> None:
    """Have a descendant whose parent dies become our child, and not init's."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def _prctl(option: int, value: int) -> None:
    if PRESENT:
        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value))


def offer_to_oom_killer(pid: int) -> None:
    """Make the process the first that Linux kills if memory runs out."""
    if PRESENT:
        with contextlib.suppress(OSError):
            Path(f"/proc/{pid}/oom_score_adj").write_text(str(_HIGHEST_OOM_SCORE))


def cpu_seconds(pid: int) -> float:
    """Return a process's exact processor time, where /proc has only ticks of 10 ms.

    Test `PRESENT` first. Raises OSError if the process is gone.
    """
    return time.clock_gettime(~pid << 3 | _CPUCLOCK_SCHED)  # as clock_getcpuclockid(3) makes it


def free_shared_memory() -> float:
    """Return the free bytes in /dev/shm, or infinity where there is none."""
    return shutil.disk_usage(SHARED_MEMORY).free if PRESENT and SHARED_MEMORY.is_dir() else inf


def unlink_own_shared_memory() -> None:
    """Remove the files in /dev/shm that this process maps.

    The memory stays mapped, and is freed with the last process that maps it.
    """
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
    """Remove the file that LLVM's OpenMP keeps for a process. conda's NumPy loads that library."""
    if PRESENT:
        prefix = f"__KMP_REGISTERED_LIB_{pid}_"
        with contextlib.suppress(OSError):  # not `glob`, which compiles each new pattern
            names = os.listdir(SHARED_MEMORY)
            _unlink(SHARED_MEMORY / name for name in names if name.startswith(prefix))


def _unlink(paths: Iterable[bytes | Path]) -> None:
    for path in paths:
        with contextlib.suppress(OSError):
            os.unlink(path)
