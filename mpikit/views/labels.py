"""The words that all views share: sizes, times, envelopes and names."""

from collections.abc import Sequence
from pathlib import PurePath

from mpikit.diagnose.words import tag
from mpikit.prose import plural
from mpikit.trace import arrays
from mpikit.trace.events import ANY, NOBODY
from mpikit.trace.model import Call, Communicator, Operation, Trace
from mpikit.trace.rows import Rows

_ROUNDS_TO_ONE = 0.9995  # the least number that is 1 to three digits
MOST_TOLD_APART = 256  # operations of one call
PREPOSITIONS = {
    "send": "to",
    "receive": "from",
    "probe": "from",
    "put": "to",
    "get": "from",
    "lock": "on",
}


def size(nbytes: float) -> str:
    """Write a number of bytes to three digits, as "12.3 kB"."""
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if nbytes >= scale * _ROUNDS_TO_ONE:
            return f"{nbytes / scale:.3g} {unit}"
    return f"{nbytes:.0f} B"


def duration(seconds: float, digits: int = 3) -> str:
    """Write a time to three digits, as "12.3 ms". static/units.js does the same."""
    for unit, scale in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= scale * _ROUNDS_TO_ONE:
            rounded = float(f"{seconds / scale:.{digits}g}")
            return f"{rounded:.12g} {unit}"  # "1230 s", where .3g alone gives "1.23e+03 s"
    return f"{seconds * 1e9:.0f} ns" if seconds else "0"


def precise_duration(seconds: float) -> str:
    """Write a time to nine digits, which the ticks of an axis need after a fold."""
    return duration(seconds, digits=9)


def summary(trace: Trace) -> str:
    """Count what a run has: "2 ranks, 4 calls, 2 messages"."""
    if any(lane.raw for lane in trace.lanes):
        return f"{plural(trace.size, 'rank')}, not recorded"
    earlier = sum(each.earlier for own in trace.columns.lanes for each in own.details.values())
    counts = {"rank": trace.size, "call": calls_made(trace) - earlier}
    if not trace.has_gaps:
        counts |= {"message": len(trace.messages), "collective": len(trace.collectives)}
    return ", ".join(plural(count, noun) for noun, count in counts.items() if count)


def calls_made(trace: Trace) -> int:
    """Count a run's calls, with those that were not kept."""
    return sum(lane.calls_made for lane in trace.lanes)


def not_kept(trace: Trace) -> str:
    """Say what a table of a run with gaps leaves out. Return "" for any other run."""
    if not trace.has_gaps:
        return ""
    return (
        f"This run was too long to keep whole. Only {len(trace.calls):,} of its "
        f"{calls_made(trace):,} calls are counted here, mostly the first and the last."
    )


def why_no_timeline(trace: Trace) -> str:
    """Say why a run has no calls to draw. Return "" if it has some."""
    if any(lane.raw for lane in trace.lanes):
        return (
            "There is nothing to draw: this run was raw, so its MPI calls were not recorded. "
            "To see them, run it without --raw."
        )
    return "" if trace.calls else "There is nothing to draw: no MPI call was recorded in this run."


def operations_of(call: Call) -> Sequence[Operation]:
    """Return the operations that a call is about: those it starts, completes or waits for.

    Of very many, each later one is stood in for by the first of its sort, which has the same words
    except for its tag. So no objects are made for them.
    """
    operations = call.posts or call.completes or call.waits
    if len(operations) <= MOST_TOLD_APART:
        return operations
    table = operations[0]._table
    later = operations[MOST_TOLD_APART:]
    rows = later.rows if isinstance(later, Rows) else arrays.ints(op.row for op in later)
    stand_ins = list(operations[:MOST_TOLD_APART])
    for op, count in Rows(table, rows).counted():
        stand_ins += [op] * count
    return stand_ins


def found_nothing(call: Call) -> bool:
    """Tell whether a call is a poll that failed. One for a null request succeeds at once."""
    asked = bool(call.waits) or call.count > 1
    return call.kind == "poll" and asked and not call.completes and not call.error


def is_null(op: Operation) -> bool:
    """Tell whether an operation is with PROC_NULL, and so does nothing."""
    return op.peer == NOBODY and op.kind in PREPOSITIONS


def envelope(op: Operation) -> str:
    """Say what an operation asked for: "to rank 1, tag 0"."""
    if op.file and not op.part:
        return f"{'to' if op.file.writes else 'from'} {file_name(op.comm)}"
    if op.kind == "collective":
        name = op.part.name if op.part else "collective"
        return name if op.peer < 0 else f"{name}, root {rank_in(op.comm, op.peer)}"
    peer = f"{PREPOSITIONS[op.kind]} {rank_in(op.comm, op.peer)}"
    if op.kind == "lock":
        return f"{op.mode} lock {peer}"
    if op.kind in ("put", "get"):
        return f"{peer}, at {op.tag}"  # their `tag` is the displacement
    return f"{peer}, {tag(op)}"


def file_name(file: Communicator) -> str:
    """Name a file without its folder."""
    return PurePath(file.path).name


def comm_name(comm: Communicator) -> str:
    """Name a communicator, a window or a file, in words that follow "on"."""
    return f"{file_name(comm)}, from {comm.name}" if comm.is_file else comm.name


def rank_in(comm: Communicator, rank: int) -> str:
    """Name a world rank, with its number on `comm` where that differs."""
    if rank == ANY:
        return "any rank"
    if rank == NOBODY:
        return "PROC_NULL"
    group = comm.remote if rank in comm.remote else comm.ranks
    if rank in group and group.index(rank) != rank:
        return f"rank {rank} (its rank {group.index(rank)})"
    return f"rank {rank}"
