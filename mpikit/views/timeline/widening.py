"""Stretch measured time where calls are too short to be seen.

All lanes are stretched alike, so what happened at once stays aligned.
"""

from collections import defaultdict
from itertools import permutations

from mpikit.trace.clocks import Points, Walk
from mpikit.trace.model import Trace

_MOST_CALLS = 400

# As shares of the picture's length
_CALL_WIDTHS = (0.06, 0.05, 0.04, 0.034, 0.028, 0.023, 0.019, 0.015, 0.011, 0.008)  # tried in turn
_LEAST_TO_SCALE = 0.5  # the rest is added by stretching
_EQUALLY_BUSY = 0.02  # ranks whose computing differs by less have no order to keep


def widened(trace: Trace, order: Walk, wall: list[float]) -> list[float] | None:
    """Return a clock of the same length as `wall`, on which the shortest calls are wider.

    There is none if no call needs it, if there is no room, or if a rank would seem to compute more
    than one that really computed more.
    """
    length = max(wall)
    if len(trace.calls) > _MOST_CALLS or not length:
        return None
    points = Points(trace)
    in_order = _in_order(trace, points, order, wall)
    really = _computing(trace, points, wall)
    ranked = [
        (more, less)
        for more, less in permutations(range(trace.size), 2)
        if really[more] > really[less] + _EQUALLY_BUSY * length
    ]
    spans = _spans(trace, points)
    for width in _CALL_WIDTHS:
        times = _stretched(wall, in_order, spans, width * length / _LEAST_TO_SCALE)
        to_scale = length / max(times)
        if to_scale == 1:
            return None
        seemingly = _computing(trace, points, times)
        if to_scale >= _LEAST_TO_SCALE and all(seemingly[i] > seemingly[j] for i, j in ranked):
            return [time * to_scale for time in times]
    return None


def _in_order(trace: Trace, points: Points, order: Walk, wall: list[float]) -> list[int]:
    """Sort the points by time. Those at the same time stay in causal order."""
    causal = [points.begin(lane.rank) for lane in trace.lanes]
    causal += [points.entry(call) + (awaited is not None) for call, awaited in order]
    return sorted(dict.fromkeys([*causal, *range(points.count)]), key=wall.__getitem__)


def _spans(trace: Trace, points: Points) -> dict[int, list[tuple[int, float]]]:
    """By a call's return, the points from which it must be apart, and by how many widths."""
    spans = defaultdict(list)
    for call in trace.calls:
        spans[points.exit(call)].append((points.entry(call), 1.0))
    for message in trace.messages:  # so that a message and its reply are two arrows
        if message.receive and message.receive.finish:
            start = points.entry(message.send.start)
            spans[points.exit(message.receive.finish)].append((start, 1 / 2))
    return spans


def _stretched(
    wall: list[float], in_order: list[int], spans: dict[int, list[tuple[int, float]]], width: float
) -> list[float]:
    """Move each point, and all that follow, as much later as its spans need."""
    times = wall.copy()
    added = 0.0
    for point in in_order:
        for start, widths in spans.get(point, ()):
            added = max(added, times[start] + widths * width - wall[point])
        times[point] += added
    return times


def _computing(trace: Trace, points: Points, times: list[float]) -> list[float]:
    """By rank, for how long its lane's line is in sight on a clock."""
    busy = [times[points.end(rank)] - times[points.begin(rank)] for rank in range(trace.size)]
    for call in trace.calls:
        if not call.between:
            busy[call.rank] -= times[points.exit(call)] - times[points.entry(call)]
    return busy
