"""How graded ranks and their launcher confine themselves. Outside grading, this does nothing.

    python -m mpikit.confinement MPIEXEC [ARGUMENTS]

grading/sandbox.py decides what they may use, and names its list in `VARIABLE`. Files are given
up first, while the process has one thread. The network is given up once the rank has its
connections, which is before any answer runs.
"""

import ctypes
import functools
import json
import os
import resource
import struct

from mpikit.confinement import landlock, seccomp

VARIABLE = "MPIKIT_CONFINEMENT"  # the path of a JSON list of [path, rights]
LAUNCHER = "MPIKIT_CONFINED_LAUNCHER"  # its process id
_CAPABILITIES_VERSION, _IGNORE_FILE_MODES = 0x20080522, 1 << 1  # from linux/capability.h


def is_wanted() -> bool:
    return VARIABLE in os.environ


@functools.cache
def give_up_files() -> None:
    """The working folder is the launch's own, and its parent says how to reach the controller."""
    if is_wanted():
        with open(os.environ[VARIABLE], "rb") as file:
            grants = json.load(file)
        landlock.restrict([*grants, (".", landlock.WRITE), ("..", landlock.READ)])
        _give_up_roots_powers()


@functools.cache
def give_up_the_rest(rank: int) -> None:
    if is_wanted():
        if rank == 0:
            _forbid_spawning()
        seccomp.restrict()


def _give_up_roots_powers() -> None:
    """All but the one that it may need to read a Python environment of another user's."""
    libc = ctypes.CDLL(None, use_errno=True)
    header = ctypes.create_string_buffer(struct.pack("=Ii", _CAPABILITIES_VERSION, 0))
    sets = (ctypes.c_uint32 * 6)()
    failed = libc.capget(header, sets)
    kept = (ctypes.c_uint32 * 6)(sets[0] & _IGNORE_FILE_MODES, sets[1] & _IGNORE_FILE_MODES)
    if failed or libc.capset(header, kept):
        raise OSError(ctypes.get_errno(), "cannot give up root's capabilities")


def _forbid_spawning() -> None:
    """A process that the launcher started for `Spawn` would have the network.

    With no room for a stack, the launcher goes on, but no new program of its can begin. Root
    would ignore a limit on the number of processes.
    """
    import psutil

    launcher = psutil.Process(int(os.environ[LAUNCHER]))
    for parent in {child.ppid() for child in launcher.children(recursive=True)}:
        resource.prlimit(parent, resource.RLIMIT_STACK, (0, 0))
