"""Bring the clocks of several hosts onto one axis.

All ranks begin just after one barrier, which gives each host a first offset. Messages then refine
it, for none can arrive before it was sent.
"""

from math import inf

from mpikit.trace.model import Trace


def align_starts(trace: Trace) -> None:
    """Have the first rank of every host begin at 0."""
    offsets: dict[str, float] = {}
    for lane in trace.lanes:
        if lane.start is not None:
            offsets[lane.host] = max(offsets.get(lane.host, -inf), -lane.start)
    if len(offsets) > 1:
        _shift(trace, offsets)


def align_messages(trace: Trace) -> None:
    """Move hosts later until no message arrives before it was sent."""
    offsets = {lane.host: 0.0 for lane in trace.lanes if lane.start is not None}
    if len(offsets) < 2:
        return
    shortest = _shortest_transits(trace)
    for _ in offsets:  # Bellman-Ford; clocks that drift apart may leave no exact solution
        for (sender, receiver), transit in shortest.items():
            offsets[receiver] = max(offsets[receiver], offsets[sender] - transit)
    least = min(offsets.values())
    _shift(trace, {host: offset - least for host, offset in offsets.items()})


def _shortest_transits(trace: Trace) -> dict[tuple[str, str], float]:
    """By (sending host, receiving host), the shortest time that a message seems to have taken."""
    shortest: dict[tuple[str, str], float] = {}
    for message in trace.messages:
        if message.receive and message.receive.finish and message.receive.completed:
            sender = trace.lanes[message.source].host
            receiver = trace.lanes[message.dest].host
            if sender != receiver:
                transit = message.receive.finish.end - message.send.start.start
                shortest[sender, receiver] = min(shortest.get((sender, receiver), inf), transit)
    return shortest


def _shift(trace: Trace, offsets: dict[str, float]) -> None:
    """Move every rank later by the offset of its host."""
    for lane in trace.lanes:
        if lane.start is None:
            continue
        seconds = offsets[lane.host]
        lane.start += seconds
        lane.end += seconds
        for call in lane.calls:
            call.start += seconds
            call.end += seconds
