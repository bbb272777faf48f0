"""Explain a deadlock in which a rank waits for a lock on a window."""

from mpikit.diagnose import advice
from mpikit.diagnose.advice import Advice
from mpikit.diagnose.assemble import Remark
from mpikit.diagnose.stuck_calls import Need
from mpikit.trace.model import Operation, Trace


def remarks(trace: Trace, needs: list[Need]) -> list[Remark]:
    """Where the locks were taken that keep these ranks out."""
    return [
        Remark(lock.start, f"took the lock on rank {lock.peer}'s window, and still holds it")
        for lock in _in_the_way(trace, needs)
    ]


def reason(trace: Trace, needs: list[Need]) -> Advice:
    """The advice, by what the holders of those locks do."""
    holders = {lock.rank for lock in _in_the_way(trace, needs)}
    if any(trace.lanes[rank].ending for rank in holders):
        return advice.windows.NEVER_UNLOCKED
    if all(need.op.kind == "lock" for need in needs):
        return advice.windows.LOCKS_IN_ONE_ORDER
    return advice.windows.UNLOCK_BEFORE_WAITING


def _in_the_way(trace: Trace, needs: list[Need]) -> list[Operation]:
    awaited = {
        (need.op.comm, need.op.peer, holder)
        for need in needs
        if need.op.kind == "lock"
        for holder in need.ranks
    }
    locks = trace.operations("lock").where(lambda op: not op.finish) if awaited else ()
    return [op for op in locks if (op.comm, op.peer, op.rank) in awaited]
