"""What `strict` adds to a program's calls, and when it must stand back to keep their meaning.

It adds a Barrier to a blocking collective, and a second Fence to a Fence. Every member must add
the same, so the choice never depends on the thread that calls or on what the recorder knows.
"""

import threading
from typing import Any

from mpi4py import MPI

from mpikit.record.failures import Unknown
from mpikit.record.pointing import point
from mpikit.record.recorder import Recorder
from mpikit.record.state import Pending
from mpikit.record.table import REAL, Row
from mpikit.trace.foreign import may_call_c

_COLLECTIVE_HANDLERS = ("collectives.call", "handles.create", "windows.create")
_delivering = threading.RLock()


def stand_back_if_unsure(rec: Recorder) -> None:
    """Turn `strict` off, with a note, for a program that may make some of its MPI calls in C.

    C code would add no Barrier, and would complete a receive without delivering the copy.
    """
    if rec.strict and any(map(may_call_c, (rec.job.source, *rec.job.setup))):
        rec.strict = False
        rec.unchecked("strict, which was turned off because the program may call MPI from C")


def applies_to(rec: Recorder, handle: MPI.Comm | MPI.Win) -> bool:
    """Whether every member of a communicator or window runs under `strict`."""
    if not rec.strict or not handle:
        return False
    if handle.handle in (rec.windows if isinstance(handle, MPI.Win) else rec.comms):
        return True
    try:
        rec.members(handle)
    except Unknown:  # some were spawned, or belong to another job
        return False
    return True


def synchronise(rec: Recorder, row: Row, target: Any, a: dict[str, Any]) -> None:
    """Let no rank through a blocking collective before all have come."""
    if rec.strict and row.handler in _COLLECTIVE_HANDLERS and row.style == "blocking":
        comm = a.get("comm", target)
        if row.name != "Create_group" and applies_to(rec, comm):
            REAL["Comm.Barrier"](comm)


def free_later(rec: Recorder, request: MPI.Request, pending: Pending) -> None:
    """Make a request look freed, but keep it, to learn when its data must be delivered."""
    rec.freed[id(pending)] = MPI.Request(request), pending
    point(request, MPI.REQUEST_NULL)


def deliver_freed(rec: Recorder) -> None:
    """Deliver the data of freed requests that has come. Any call may have told the learner so."""
    with _delivering:
        for request, pending in list(rec.freed.values()):
            if REAL["Request.Test"](request):
                pending.deliver()
                del rec.freed[id(pending)]
