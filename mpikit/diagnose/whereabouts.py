"""Where each rank is, in words: for a time-out, and for a run that is still going."""

from mpikit.diagnose.assemble import Place, rows
from mpikit.diagnose.deadlock import waits_for
from mpikit.diagnose.finding import FindingRow
from mpikit.diagnose.stuck_calls import Moment
from mpikit.diagnose.unchecked import timeit_lines
from mpikit.trace.model import Call, Lane, Trace

_OUTSIDE_THE_PROGRAM = {"starting": "starting", "finished": "finished", "aborted": "called Abort"}


def whereabouts(trace: Trace) -> tuple[FindingRow, ...]:
    """Each rank's line, and what it is doing there."""
    return rows(trace, map(place_of, trace.lanes))


def place_of(lane: Lane) -> Place:
    """One rank's line, and what it is doing there."""
    if lane.state in _OUTSIDE_THE_PROGRAM:
        note = _OUTSIDE_THE_PROGRAM[lane.state]
    elif lane.ending:
        note = f"raised {lane.ending.error}"
    elif lane.cut:
        note = "is here, and no longer recorded"
    elif call := lane.current:
        awaited = _awaited(call)
        note = f"waits {awaited}" if awaited else f"in {call.name}"
        return Place(lane.rank, call.line, note, call.frames)
    elif lane.polling:
        call = lane.calls[-1]
        awaited = _awaited(call) or f"with {call.name}"
        return Place(lane.rank, call.line, f"polls {awaited}", call.frames)
    elif lane.line in timeit_lines(lane):
        note = "in a loop of %timeit that is not recorded"
    else:
        note = "computing" if lane.calls else "running"
    return Place(lane.rank, lane.line, note, lane.frames)


def _awaited(call: Call) -> str:
    """The first thing that a call still lacks, such as "for rank 1 to send"; or nothing."""
    moment = Moment()
    for op in call.waits:
        if need := moment.need(op, call):
            return waits_for(need)
    return ""
