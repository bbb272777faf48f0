"""Landlock, with which a Linux process gives up files for itself and all that it starts.

The numbers are those of linux/landlock.h. The C library has no wrappers for these calls.
"""

import contextlib
import ctypes
import os
import stat
import struct
from collections.abc import Iterable
from typing import NamedTuple

# The system calls, whose numbers are alike on x86, Arm and POWER.
_CREATE_RULESET = 444
_ADD_RULE = 445
_RESTRICT_SELF = 446

_ASK_VERSION = 1  # a flag of _CREATE_RULESET
_PATH_BENEATH = 1  # a kind of rule
_PR_SET_NO_NEW_PRIVS = 38

OLDEST_VERSION = 3  # Linux 6.2. Before it, a process could still empty any file.
_SCOPES_VERSION = 6  # Linux 6.12
_SCOPE_SIGNAL = 1 << 1  # no signals to a process outside the confinement

# Rights
_EXECUTE = 1 << 0
_WRITE_FILE = 1 << 1
_READ_FILE = 1 << 2
LIST = 1 << 3
_REMOVE_DIR = 1 << 4
_REMOVE_FILE = 1 << 5
_MAKE_DIR = 1 << 7
_MAKE_FILE = 1 << 8
_MAKE_SOCKET = 1 << 9
_MOVE = 1 << 13
_TRUNCATE = 1 << 14
_EVERY_RIGHT = (1 << 15) - 1
_OF_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE  # the others are for folders only

READ = _EXECUTE | _READ_FILE | LIST
# No symbolic links: a process that is not confined reads and writes in these folders too.
WRITE = READ | _WRITE_FILE | _TRUNCATE | _MOVE
WRITE |= _MAKE_DIR | _MAKE_FILE | _MAKE_SOCKET | _REMOVE_DIR | _REMOVE_FILE

_LIBC = ctypes.CDLL(None, use_errno=True)


class Grant(NamedTuple):
    """What a process may do at a path, and below it."""

    path: str
    rights: int  # READ, WRITE or LIST


def version() -> int:
    """Return the version of Landlock's interface, or 0 if this process cannot use it."""
    try:
        return _system_call(_CREATE_RULESET, None, 0, _ASK_VERSION)
    except OSError:
        return 0


def restrict(grants: Iterable[Grant]) -> None:
    """Keep only these rights beneath these paths. It holds for this thread and for later ones."""
    scopes = _SCOPE_SIGNAL if version() >= _SCOPES_VERSION else 0
    handled = struct.pack("=QQQ", _EVERY_RIGHT, 0, scopes)  # landlock_ruleset_attr
    ruleset = _system_call(_CREATE_RULESET, handled, len(handled), 0)
    try:
        for path, rights in grants:
            with contextlib.suppress(FileNotFoundError, PermissionError):
                _add_rule(ruleset, path, rights)
        # Landlock requires this of a process without privileges.
        _LIBC.prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))
        _system_call(_RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)


def _add_rule(ruleset: int, path: str, rights: int) -> None:
    descriptor = os.open(path, os.O_PATH)
    try:
        if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
            rights &= _OF_FILES
        rule = struct.pack("=Qi", rights, descriptor)  # landlock_path_beneath_attr
        _system_call(_ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
    finally:
        os.close(descriptor)


def _system_call(*arguments: int | bytes | None) -> int:
    words = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    result: int = _LIBC.syscall(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"Landlock: {os.strerror(ctypes.get_errno())}")
    return result
