"""Take from a graded rank the system calls that Landlock does not govern, through libseccomp."""

import ctypes
import errno
import os

LIBRARY = "libseccomp.so.2"

# From seccomp.h.
_ALLOW = 0x7FFF0000  # SCMP_ACT_ALLOW
_RETURN_ERRNO = 0x00050000  # SCMP_ACT_ERRNO
_ALL_THREADS = 4  # SCMP_FLTATR_CTL_TSYNC
_NOT_EQUAL = 1  # SCMP_CMP_NE
_UNKNOWN = -1  # __NR_SCMP_ERROR

_REFUSED = (
    *("socket", "connect", "bind", "listen", "io_uring_setup"),  # the network, and local services
    *("add_key", "request_key", "keyctl", "msgget", "semget", "mq_open"),  # these outlast a process
)
# They change a file or another process. They report success, so that `shutil.copy` still works.
_IGNORED = (
    *("chmod", "fchmod", "fchmodat", "chown", "fchown", "lchown", "fchownat"),
    *("utime", "utimes", "futimesat", "utimensat", "setpriority", "ioprio_set"),
    *("setxattr", "lsetxattr", "fsetxattr", "removexattr", "lremovexattr", "fremovexattr"),
)
# fchmodat2, setxattrat, removexattrat and file_setattr, which an older libseccomp cannot name.
_IGNORED_NUMBERS = (452, 463, 466, 469)
# Their first argument is a process, where 0 is the caller.
_REFUSED_FOR_OTHERS = ("prlimit64", "sched_setaffinity", "sched_setscheduler", "sched_setattr")


class _Condition(ctypes.Structure):
    """A test of one argument of a system call: `struct scmp_arg_cmp`."""

    _fields_ = (
        ("argument", ctypes.c_uint),
        ("comparison", ctypes.c_int),
        ("value", ctypes.c_uint64),
        ("mask", ctypes.c_uint64),
    )


def restrict() -> None:
    """Give up these system calls, in every thread. Open connections go on working."""
    library = ctypes.CDLL(LIBRARY)
    library.seccomp_init.restype = ctypes.c_void_p
    context = ctypes.c_void_p(library.seccomp_init(_ALLOW))

    def add(call: str | int, error: int, *conditions: _Condition) -> None:
        """Have the call return this errno, in place of its work, if the conditions hold."""
        number = call
        if isinstance(call, str):
            number = library.seccomp_syscall_resolve_name(call.encode())
        if number != _UNKNOWN:
            array = (_Condition * len(conditions))(*conditions)
            action = _RETURN_ERRNO | error
            _check(library.seccomp_rule_add_array(context, action, number, len(array), array))

    for name in _REFUSED:
        add(name, errno.EACCES)
    for name in _REFUSED_FOR_OTHERS:
        add(name, errno.EPERM, _Condition(argument=0, comparison=_NOT_EQUAL, value=0))
    for call in (*_IGNORED, *_IGNORED_NUMBERS):
        add(call, error=0)
    _check(library.seccomp_attr_set(context, _ALL_THREADS, 1))
    _check(library.seccomp_load(context))
    library.seccomp_release(context)


def _check(status: int) -> None:
    if status:
        raise OSError(-status, f"seccomp: {os.strerror(-status)}")
