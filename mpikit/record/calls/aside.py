"""Calls that are made but not logged: from another thread, or from within another call.

They still do their share of what the recorder began, or a program would get other results.
"""

from collections.abc import Callable
from threading import get_ident
from typing import Any

from mpikit.record import datatypes, spawning, strict
from mpikit.record.calls import requests, windows
from mpikit.record.recorder import Recorder
from mpikit.record.table import Row

_SHARES: dict[str, Callable[[Recorder, Row, Any, dict[str, Any]], Any]] = {
    "requests.complete": requests.complete_aside,
    "requests.start": requests.start_aside,
    "requests.free": requests.free_aside,
    "windows.fence": windows.end_accesses,
    "windows.flush": windows.end_accesses,
    "windows.complete": windows.end_accesses,
}


def call(rec: Recorder, row: Row, target: Any, a: dict[str, Any]) -> Any:
    """Note that calls are missing from the log, and make this one."""
    if get_ident() != rec.thread:
        rec.unchecked("MPI calls from other threads", blind=True)
    elif not row.handler.startswith("handles"):
        rec.unchecked("MPI calls from a callback", blind=True)
    if row.handler == "unmodelled.spawn":
        spawning.prepare(rec, row.name, a)
    _forget_freed(rec, row, target)
    return unlogged(rec, row, target, a)


def unlogged(rec: Recorder, row: Row, target: Any, a: dict[str, Any]) -> Any:
    """Make a call, with whatever `strict` adds to it on the other ranks."""
    strict.synchronise(rec, row, target, a)
    if share := _SHARES.get(row.handler):
        return share(rec, row, target, a)
    return row.real(target, *a.values())


def _forget_freed(rec: Recorder, row: Row, target: Any) -> None:
    """Forget an object that this call frees, because MPI uses its handle again."""
    if row.handler == "handles.free":
        rec.forget(target.handle)
    elif row.handler == "handles.free_datatype":
        datatypes.forget(target)
    elif (row.owner, row.name) == ("Win", "Free"):
        rec.windows.pop(target.handle, None)
