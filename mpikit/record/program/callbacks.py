"""Report exceptions that never reach the main thread: in other threads, and in MPI's callbacks."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial, wraps
from typing import Any

from mpi4py import MPI
from msgspec.structs import replace

from mpikit.record import snapshots, tracebacks
from mpikit.record.internals.cpython import frame_of_thread, patched
from mpikit.record.recorder import Recorder

_reporting = threading.Lock()
_create_op = vars(MPI.Op)["Create"].__func__
_operations: list[MPI.Op] = []  # those that programs have made; a freed one is false


def reporting_exceptions() -> AbstractContextManager[None]:
    """Log such an exception as the rank's end, at once, since the main thread may wait for ever."""
    thread_hook = threading.excepthook
    unraisable_hook = sys.unraisablehook

    def in_thread(failure: threading.ExceptHookArgs) -> None:
        if not _report(failure.exc_value, "In a thread"):
            thread_hook(failure)

    def unraisable(failure: Any) -> None:
        in_raw_thread = "in thread started by" in (failure.err_msg or "")
        if not (in_raw_thread and _report(failure.exc_value, "In a thread")):
            unraisable_hook(failure)

    @wraps(_create_op)
    def create_op(cls: type[MPI.Op], function: Callable[..., Any], commute: bool = False) -> Any:
        operation = _create_op(cls, partial(_reduce, function), commute)
        _operations[:] = [*filter(None, _operations), operation]
        return operation

    return patched(
        {
            (threading, "excepthook"): in_thread,
            (sys, "unraisablehook"): unraisable,
            (MPI.Op, "Create"): classmethod(create_op),
        }
    )


def obstacle() -> str | None:
    """Say if an operation from `Op.Create` may still be there. mpi4py has room for only 32."""
    return "an operation was not freed" if any(_operations) else None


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
    recorder = Recorder.current
    if recorder is None or error is None or isinstance(error, SystemExit):
        return False
    if os.getpid() != recorder.process_id:  # a forked child
        return False
    log = recorder.log
    end = tracebacks.ending(error)
    if not end.line:  # it is not in the main text, where the program may be waiting for it
        line, site = log.sites.of_thread(frame_of_thread(log.thread))
        end = replace(end, line=line, site=end.site or site)
    with _reporting:
        if not recorder.early_end:
            log.stop()
            snapshots.log_exception(recorder, error)
            recorder.early_end = replace(end, traceback=f"{place}:\n{end.traceback}")
            log.writer.write(recorder.early_end)
    return recorder.in_notebook  # a job without one prints as it always does, and goes on
