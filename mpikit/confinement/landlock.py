"""Landlock, with which a Linux process gives up files for itself and all that it starts.

The numbers are those of linux/landlock.h. The C library has no wrappers for these calls.
"""

import contextlib
import ctypes
import os
import stat
import struct
from collections.abc import Iterable

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # alike on x86, Arm and POWER
_ASK_VERSION = _PATH_BENEATH = 1
_PR_SET_NO_NEW_PRIVS = 38

OLDEST_VERSION = 3  # Linux 6.2. Before it, a process could still empty any file.
_SCOPES_VERSION, _SCOPE_SIGNAL = 6, 1 << 1

_EXECUTE, _WRITE_FILE, _READ_FILE, LIST, _REMOVE_DIR, _REMOVE_FILE = (1 << bit for bit in range(6))
_MAKE_DIR, _MAKE_FILE, _MAKE_SOCKET, _MOVE, _TRUNCATE = (1 << bit for bit in (7, 8, 9, 13, 14))
_EVERY_RIGHT = (1 << 15) - 1
_OF_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE

READ = _EXECUTE | _READ_FILE | LIST
# No symbolic links: a process that is not confined reads and writes in these folders too.
WRITE = READ | _WRITE_FILE | _TRUNCATE | _MOVE
WRITE |= _MAKE_DIR | _MAKE_FILE | _MAKE_SOCKET | _REMOVE_DIR | _REMOVE_FILE

_LIBC = ctypes.CDLL(None, use_errno=True)


def version() -> int:
    """The version of Landlock's interface, or 0 if Linux does not offer it to this process."""
    try:
        return _call(_CREATE_RULESET, None, 0, _ASK_VERSION)
    except OSError:
        return 0


def restrict(grants: Iterable[tuple[str, int]]) -> None:
    """Keep only these rights beneath these paths. It holds for this thread and for later ones."""
    scopes = _SCOPE_SIGNAL if version() >= _SCOPES_VERSION else 0
    handled = struct.pack("=QQQ", _EVERY_RIGHT, 0, scopes)
    ruleset = _call(_CREATE_RULESET, handled, len(handled), 0)
    try:
        for path, rights in grants:
            with contextlib.suppress(FileNotFoundError, PermissionError):
                _grant(ruleset, path, rights)
        _LIBC.prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))
        _call(_RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)


def _grant(ruleset: int, path: str, rights: int) -> None:
    descriptor = os.open(path, os.O_PATH)
    try:
        if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
            rights &= _OF_FILES
        _call(_ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0)
    finally:
        os.close(descriptor)


def _call(*arguments: int | bytes | None) -> int:
    words = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    result: int = _LIBC.syscall(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"Landlock: {os.strerror(ctypes.get_errno())}")
    return result
