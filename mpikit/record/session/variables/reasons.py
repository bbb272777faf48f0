"""Why a variable is not back. A reason is shown in brackets, after the variable's name."""

import errno
from typing import Any

_GB = 10**9
MOST_BYTES = 1 * _GB  # for one rank's variables together

TOO_LARGE = f"larger than the limit of {MOST_BYTES // _GB} GB"
NO_ROOM = f"over the limit of {MOST_BYTES // _GB} GB for all variables together"
NOT_REACHED = "not copied before the rank ended"
TOO_SLOW_TO_COPY = "too slow to copy"
TOO_SLOW_TO_LOAD = "too slow to load"
CALLS_MPI = "needs an MPI call to be made again"


class Lost(BaseException):
    """A variable cannot be kept. This passes the `except Exception` in a learner's code."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


FAILURES = (Exception, SystemExit, Lost)  # all that an import or a load may raise


class Uncopyable(Exception):
    """An object cannot be copied. The argument says what it is, such as "a window"."""


def for_pickling(error: BaseException, value: Any, culprit: Any) -> str:
    """The reason for an error in pickling `value`, which came at the object `culprit`."""
    if isinstance(error, Lost):
        return error.reason
    if isinstance(error.__cause__, RecursionError):
        return "nested too deeply"
    if isinstance(error, Uncopyable):
        what = str(error)
    else:
        what = f"an object of type {type(culprit).__name__}"
    return what if culprit is value else f"holds {what}"


def for_writing(error: OSError) -> str:
    """The reason for an error in writing the file."""
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "the disk is full"
    return f"could not be written: {error.strerror}"


def for_loading(error: BaseException) -> str:
    """The reason for an error in loading a variable."""
    if isinstance(error, Lost):
        return error.reason
    if isinstance(error, ModuleNotFoundError):
        return f"needs the module {error.name}, which was not found"
    return f"loading it raised {type(error).__name__}"
