"""Tell which deadlocked calls MPI cannot let go.

The proof in diagnose/stuck_calls.py treats every standard send and every collective as a call that
waits. MPI may still end such a call early, by buffering what it sends.
"""

from mpikit.diagnose.stuck_calls import DeadlockedCalls, one_is_enough
from mpikit.trace.events import PICKLE
from mpikit.trace.families import Family
from mpikit.trace.model import Operation

# Between the ranks of one machine, MPICH and Open MPI buffer 8 KB or less unless they are tuned.
_MOST_BUFFERED_BYTES = 256 * 1024


def firmly_held(calls: DeadlockedCalls) -> set[int]:
    """Return the ranks of those calls that wait for another rank whatever MPI buffers."""
    ranks = set()
    for call, needs in calls.items():
        has_several_ways_out = call.kind == "poll" or one_is_enough(call)
        is_firm = [_must_wait(need.op) for need in needs]
        if all(is_firm) if has_several_ways_out else any(is_firm):
            ranks.add(call.rank)
    return ranks


def _must_wait(op: Operation) -> bool:
    """Whether the operation cannot complete before its partners have started theirs."""
    if op.mode == "signal" or op.comm.is_window or op.comm.is_file:
        return False
    if op.kind == "send":
        is_large = op.data is not None and op.data.nbytes > _MOST_BUFFERED_BYTES
        return is_large or op.mode == "synchronous"
    if op.kind == "collective":
        return _needs_every_member(op)
    return op.kind in ("receive", "probe")


def _needs_every_member(op: Operation) -> bool:
    if op.comm.remote:  # a group of an intercommunicator needs only the other group
        return False
    has_data = op.data is not None and (op.data.nbytes > 0 or op.data.dtype == PICKLE)
    return op.family is Family.BARRIER or (op.family is Family.ALLREDUCE and has_data)
