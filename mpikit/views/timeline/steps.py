"""Change the logical clock for drawing."""

from itertools import pairwise

from mpikit.trace.clocks import Points, in_vain
from mpikit.trace.model import Lane, Trace

_STEP_INSET = 0.09  # the share of a logical step that is left free on each side of a call
_POLLS_SHARE = 0.4  # of a step, that polls which found nothing take from the next call


def space_out_steps(trace: Trace, times: list[float]) -> None:
    """Make gaps between calls, and room for polls that found nothing and for calls that hang."""
    points = Points(trace)
    for lane in trace.lanes:
        _widen_polls(lane, points, times)
    for entry in range(0, 2 * len(trace.calls), 2):
        length = times[entry + 1] - times[entry]
        inset = _STEP_INSET if length >= 1 else _STEP_INSET * length
        times[entry] += inset
        times[entry + 1] -= inset
    # The clock gives a call that hangs two steps. After a long run, give it a sixth of the length.
    length = max(times)
    hangs_until = length + max(0, length / 6 - 2)
    for lane in trace.lanes:
        if lane.current:
            times[points.exit(lane.current)] = hangs_until
            times[points.end(lane.rank)] = hangs_until


def _widen_polls(lane: Lane, points: Points, times: list[float]) -> None:
    """Give the polls that found nothing the start of the next call's time, as they have none.

    If that call is a poll too, they get all the time for which it seems to wait.
    """
    failed = []
    for call in lane.calls:
        if in_vain(call):
            failed.append(points.entry(call))
            continue
        if failed:
            entry = points.entry(call)
            length = times[entry + 1] - times[entry]
            waited = max(length - 1, length / 2) if call.kind == "poll" else _POLLS_SHARE
            shares = [times[entry] + waited * i / len(failed) for i in range(len(failed) + 1)]
            for poll, (start, end) in zip(failed, pairwise(shares), strict=True):
                times[poll : poll + 2] = start, end
            times[entry] = shares[-1]
        failed.clear()
