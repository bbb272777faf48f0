"""How graded ranks and their launcher confine themselves. Outside grading, this does nothing.

    python -m mpikit.confinement MPIEXEC [ARGUMENTS]

grading/sandbox.py decides what they may use, and names its list in `GRANTS_VARIABLE`. Files are
given up first, while the process has one thread. The network is given up once the rank has its
connections, which is before any answer runs.
"""

import ctypes
import functools
import json
import os
import resource
import struct

from mpikit.confinement import landlock, seccomp
from mpikit.confinement.landlock import Grant

GRANTS_VARIABLE = "MPIKIT_CONFINEMENT"  # the path of a JSON list of [path, rights]
LAUNCHER_VARIABLE = "MPIKIT_CONFINED_LAUNCHER"  # the launcher's process id

# From linux/capability.h.
_CAPABILITIES_VERSION = 0x20080522
_IGNORE_FILE_MODES = 1 << 1  # CAP_DAC_OVERRIDE
# The effective, permitted and inheritable sets: first their lower halves, then their upper ones.
_CapabilitySets = ctypes.c_uint32 * 6


def is_wanted() -> bool:
    """Whether this process was started for grading, and is to confine itself."""
    return GRANTS_VARIABLE in os.environ


@functools.cache
def give_up_files() -> None:
    """Keep only the files that grading grants. Call it before any thread starts."""
    if is_wanted():
        with open(os.environ[GRANTS_VARIABLE], "rb") as file:
            grants = [Grant(*pair) for pair in json.load(file)]
        # The working folder is the launch's own, and its parent says how to reach the controller.
        landlock.restrict([*grants, Grant(".", landlock.WRITE), Grant("..", landlock.READ)])
        _give_up_capabilities()


@functools.cache
def give_up_the_rest(rank: int) -> None:
    """Give up the network, `Spawn` and changes to other processes. Every rank must call it."""
    if is_wanted():
        if rank == 0:
            _forbid_spawning()
        seccomp.restrict()


def _give_up_capabilities() -> None:
    """Give up root's capabilities, but for the one that reads another user's Python environment."""
    libc = ctypes.CDLL(None, use_errno=True)
    header = ctypes.create_string_buffer(struct.pack("=Ii", _CAPABILITIES_VERSION, 0))
    held = _CapabilitySets()
    failed = libc.capget(header, held)
    effective, permitted, *_ = held
    kept = _CapabilitySets(effective & _IGNORE_FILE_MODES, permitted & _IGNORE_FILE_MODES)
    if failed or libc.capset(header, kept):
        raise OSError(ctypes.get_errno(), "cannot give up root's capabilities")


def _forbid_spawning() -> None:
    """Keep the launcher from starting programs: one that `Spawn` asked for would have the network.

    With no room for a stack, the launcher goes on, but no new program of its can begin. Root
    would ignore a limit on the number of processes.
    """
    import psutil  # slow to import, and most ranks are not graded

    launcher = psutil.Process(int(os.environ[LAUNCHER_VARIABLE]))
    for parent in {child.ppid() for child in launcher.children(recursive=True)}:
        resource.prlimit(parent, resource.RLIMIT_STACK, (0, 0))
