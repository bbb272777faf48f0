"""Where each rank is, in words."""

from mpikit.diagnose import words
from mpikit.diagnose.deadlock import awaits
from mpikit.diagnose.finding import Row
from mpikit.diagnose.stuck_calls import Moment
from mpikit.trace.match import wanted
from mpikit.trace.model import Lane, Trace

_ENDED = {"starting": "starting", "finished": "finished", "aborted": "called Abort"}


def whereabouts(trace: Trace) -> tuple[Row, ...]:
    moment = Moment(lambda op: True, wanted, (), ())
    return words.rows(trace, ((lane.rank, *_place(lane, moment)) for lane in trace.lanes))


def _place(lane: Lane, moment: Moment) -> tuple[int, str]:
    if lane.state in _ENDED:
        return lane.line, _ENDED[lane.state]
    if lane.ending:
        return lane.line, f"raised {lane.ending.error}"
    if lane.cut:
        return lane.line, "is here, and no longer recorded"
    call = lane.current or (lane.calls[-1] if lane.polling else None)
    if call is None:
        return lane.line, "computing" if lane.calls else "running"
    need = next(filter(None, (moment.need(op, call) for op in call.waits)), None)
    if lane.current:
        return call.line, f"waits {awaits(need)}" if need else f"in {call.name}"
    return call.line, f"polls {awaits(need)}" if need else f"polls with {call.name}"
