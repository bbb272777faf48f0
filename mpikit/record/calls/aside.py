"""Calls that are made but not logged: from another thread, or from within another call.

They still finish what the recorder began, or a program would get other results.
"""

from collections.abc import Callable
from threading import get_ident
from typing import Any

from mpi4py import MPI

from mpikit.record import strict
from mpikit.record.calllog import NO_THREAD, Invocation
from mpikit.record.calls import (
    communicators,
    completions,
    datatypes,
    files,
    requests,
    spawning,
    windows,
)
from mpikit.record.methods import Method
from mpikit.record.recorder import Recorder
from mpikit.trace.families import COLLECTIVES, COMPLETIONS, CONSTRUCTORS, FILE_CALLS, Family

# The families for which there is more to do than to make the call. These functions log nothing.
_UNLOGGED_HANDLERS: dict[Family, Callable[[Recorder, Invocation], Any]] = {
    **dict.fromkeys(COMPLETIONS, completions.complete_aside),
    Family.START: requests.start_aside,
    Family.FREE_REQUEST: requests.free_aside,
    Family.FREE_DATATYPE: datatypes.free,
    Family.FREE_WINDOW: windows.complete_accesses,
    Family.FENCE: windows.complete_accesses,
    Family.UNLOCK: windows.complete_accesses,
    Family.FLUSH: windows.complete_accesses,
    Family.FLUSH_LOCAL: windows.complete_accesses,
    Family.WINDOW_COMPLETE: windows.complete_accesses,
    **dict.fromkeys(FILE_CALLS, files.make),
    Family.SPAWN: spawning.spawn_or_connect,
    Family.CONNECT: spawning.spawn_or_connect,
}
_FREES_A_COMM = frozenset({Family.FREE_COMM, Family.DISCONNECT})
# A callback, such as an attribute's, may make these without a note, since they move no data.
_ON_HANDLES = CONSTRUCTORS | _FREES_A_COMM | {Family.COMMIT, Family.FREE_DATATYPE}
_TRANSFERS = COLLECTIVES | {Family.SEND, Family.RECEIVE, Family.SENDRECV}


def needs_nothing(recorder: Recorder, method: Method) -> bool:
    """Whether it is a further transfer between two %%px cells, which may be being timed."""
    log = recorder.log
    return log.thread == NO_THREAD and bool(log.unchecked_notes) and method.family in _TRANSFERS


def make(recorder: Recorder, call: Invocation) -> Any:
    """Note that calls are missing from the log, and make this one."""
    family = call.method.family
    if recorder.log.thread == NO_THREAD:
        if family not in _ON_HANDLES:
            recorder.log.unchecked("MPI calls between two %%px cells", blind=True)
    elif get_ident() != recorder.log.thread:
        recorder.log.unchecked("MPI calls from other threads", blind=True)
    elif family not in _ON_HANDLES:
        recorder.log.unchecked("MPI calls from a callback", blind=True)
    if family in _FREES_A_COMM:
        communicators.refuse_if_predefined(recorder, call.target)
        recorder.handles.forget_comm(call.target.handle)
    elif family is Family.FREE_WINDOW or _is_on_window_between_cells(recorder, call):
        windows.forget(recorder, call.target.handle)
    return make_unlogged(recorder, call)


def _is_on_window_between_cells(recorder: Recorder, call: Invocation) -> bool:
    """Whether the call may change a window's epochs unseen, so that they can be checked no more."""
    return recorder.log.thread == NO_THREAD and isinstance(call.target, MPI.Win)


def make_unlogged(recorder: Recorder, call: Invocation) -> Any:
    """Make a call, with whatever `strict` adds to it on the other ranks."""
    strict.synchronise(recorder, call)
    if handler := _UNLOGGED_HANDLERS.get(call.method.family):
        return handler(recorder, call)
    result = call.make()
    is_new_comm = call.method.family in CONSTRUCTORS and call.method.style == "blocking"
    if is_new_comm and recorder.job.kind == "part":
        communicators.prepare_for_objects(result)  # as the members do whose calls are logged
    return result
