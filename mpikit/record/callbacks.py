"""Report exceptions that never reach the main thread: in other threads, and in MPI's callbacks."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, wraps
from typing import Any

from mpi4py import MPI
from msgspec.structs import replace

from mpikit.record import tracebacks
from mpikit.record.patch import patched
from mpikit.record.recorder import Recorder, innermost_line

_watched: list[tuple[Recorder, int]] = []  # the run under way, and its rank's process id
_lock = threading.Lock()
_create_op = vars(MPI.Op)["Create"].__func__


@contextmanager
def reporting(rec: Recorder) -> Iterator[None]:
    """Log such an exception as the rank's end, at once: the main thread may wait for ever."""
    thread_hook, unraisable_hook = threading.excepthook, sys.unraisablehook

    def in_thread(failure: threading.ExceptHookArgs) -> None:
        if not _report(failure.exc_value, "In a thread"):
            thread_hook(failure)

    def unraisable(failure: Any) -> None:
        of_raw_thread = "in thread started by" in (failure.err_msg or "")
        if not (of_raw_thread and _report(failure.exc_value, "In a thread")):
            unraisable_hook(failure)

    @wraps(_create_op)
    def create_op(cls: type[MPI.Op], function: Callable[..., Any], commute: bool = False) -> Any:
        return _create_op(cls, partial(_reduce, function), commute)

    replacements: dict[tuple[Any, str], Any] = {
        (threading, "excepthook"): in_thread,
        (sys, "unraisablehook"): unraisable,
        (MPI.Op, "Create"): classmethod(create_op),
    }
    _watched.append((rec, os.getpid()))
    try:
        with patched(replacements):
            yield
    finally:
        _watched.clear()


def _reduce(function: Callable[..., Any], one: Any, other: Any, datatype: Any) -> Any:
    """Call the learner's reduction. A lowercase call gives no datatype, and raises as usual."""
    try:
        return function(one, other, datatype)
    except BaseException as error:
        if datatype is not None and _report(error, "In a reduction's function"):
            threading.Event().wait()  # to be killed: mpi4py would call Abort, which may return
        tracebacks.hide_own_frames(error)
        raise


def _report(error: BaseException | None, place: str) -> bool:
    """Log the exception if it is the first. Return whether the kernel will now end the run."""
    if not _watched or error is None or isinstance(error, SystemExit):
        return False
    rec, rank_process = _watched[0]
    if os.getpid() != rank_process:
        return False
    end = tracebacks.ending(error, rec.filename)
    if not end.line:  # in a library, for which the program may be waiting
        main = sys._current_frames().get(rec.thread)
        end = replace(end, line=innermost_line(main, rec.filename))
    with _lock:
        if not rec.early_end:
            rec.stop_logging()
            rec.early_end = replace(end, traceback=f"{place}:\n{end.traceback}")
            rec.log.write(rec.early_end)
    return rec.notebook  # a job without one prints as it always does, and goes on
