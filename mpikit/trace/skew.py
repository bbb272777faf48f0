"""Bring the clocks of several hosts onto one axis.

All ranks begin just after one barrier, which gives each host a first offset. Messages then refine
it, for none can arrive before it was sent.
"""

from math import inf

import numpy as np

from mpikit.trace.arrays import Ints
from mpikit.trace.model import Trace


def align_starts(trace: Trace) -> None:
    """Have the first rank of every host begin at 0."""
    offsets: dict[str, float] = {}
    for lane in trace.lanes:
        if lane.start is not None:
            offsets[lane.host] = max(offsets.get(lane.host, -inf), -lane.start)
    if len(offsets) > 1:
        _shift(trace, offsets)


def align_messages(trace: Trace, received: Ints) -> None:
    """Move hosts later until none of these receives has its message before that was sent."""
    offsets = {lane.host: 0.0 for lane in trace.lanes if lane.start is not None}
    if len(offsets) < 2:
        return
    shortest = _shortest_transits(trace, received)
    for _ in offsets:  # Bellman-Ford; clocks that drift apart may leave no exact solution
        for (sender, receiver), transit in shortest.items():
            offsets[receiver] = max(offsets[receiver], offsets[sender] - transit)
    least = min(offsets.values())
    _shift(trace, {host: offset - least for host, offset in offsets.items()})


def _shortest_transits(trace: Trace, received: Ints) -> dict[tuple[str, str], float]:
    """By (sending host, receiving host), the shortest time that a message seems to have taken."""
    calls = trace.columns.calls
    operations = trace.columns.operations
    hosts = [lane.host for lane in trace.lanes]
    senders = operations.start[trace.columns.matching.partner[received]]
    receivers = operations.finish[received]
    by_ranks = np.full((trace.size, trace.size), inf)
    pairs = (trace.columns.ranks_of(senders), trace.columns.ranks_of(receivers))
    np.minimum.at(by_ranks, pairs, calls.end[receivers] - calls.start[senders])
    shortest: dict[tuple[str, str], float] = {}
    for source, dest in np.argwhere(by_ranks < inf).tolist():
        if hosts[source] != hosts[dest]:
            pair = (hosts[source], hosts[dest])
            shortest[pair] = min(shortest.get(pair, inf), by_ranks.item(source, dest))
    return shortest


def _shift(trace: Trace, offsets: dict[str, float]) -> None:
    """Move every rank later by the offset of its host."""
    columns = trace.columns
    for lane in trace.lanes:
        if lane.start is None:
            continue
        seconds = offsets[lane.host]
        lane.start += seconds
        lane.end += seconds
        lane.gaps = [
            gap._replace(start=gap.start + seconds, end=gap.end + seconds) for gap in lane.gaps
        ]
        columns.lanes[lane.rank].shift += seconds
        rows = slice(*columns.first_calls[lane.rank : lane.rank + 2])
        columns.calls.start[rows] += seconds
        columns.calls.end[rows] += seconds
