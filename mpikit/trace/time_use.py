"""Why ranks waited: where each one's time went, and the chain of work that set the run's length."""

from array import array

import numpy as np

from mpikit.trace import arrays, clocks
from mpikit.trace.arrays import NONE, Ints, Times
from mpikit.trace.clocks import Points
from mpikit.trace.lateness import WAYS_TO_WAIT, Lateness, lateness_of
from mpikit.trace.model import Trace
from mpikit.trace.walk import Walk, is_ended

USES = (
    "computing",
    "late sender",
    "late receiver",
    "waiting in a collective",
    "polling",
    "waiting for a window",
    "other time in MPI",
    "not kept",
    "never returned",
)


def time_spent(
    trace: Trace, wall: Times, lateness: Lateness | None = None
) -> list[dict[str, float]]:
    """For each rank, the measured seconds that went to each of `USES`.

    Give `lateness` if it is known already.
    """
    points = Points(trace)
    entered = wall[points.entries]
    lengths = wall[points.exits] - entered
    is_poll = trace.calls.table.by_row(lambda call: call.kind == "poll") > 0
    polling = np.maximum(0.0, lengths - clocks.between_polls(trace))
    late, ways = lateness or lateness_of(trace, wall)
    delays = np.where(late == NONE, 0.0, np.maximum(0.0, entered[late] - entered))
    spent = [dict.fromkeys(USES, 0.0) for _ in trace.lanes]
    for lane, uses in zip(trace.lanes, spent, strict=True):
        returned = lane.calls.rows
        if current := lane.current:
            returned = returned[:-1]
            uses["never returned"] = lengths.item(current.row)
        uses["polling"] = float(polling[returned[is_poll[returned]]].sum())
        others = returned[~is_poll[returned]]
        by_way = np.bincount(ways[others] + 1, delays[others], len(WAYS_TO_WAIT) + 1)
        uses.update(zip(WAYS_TO_WAIT, by_way[1:].tolist(), strict=True))
        uses["other time in MPI"] = float((lengths[others] - delays[others]).sum())
        uses["not kept"] = sum(gap.end - gap.start for gap in lane.gaps)
        end = points.exit(lane.calls[-1]) if lane.cut and lane.calls else points.end(lane.rank)
        lasted = wall.item(end) - wall.item(points.begin(lane.rank))
        uses["computing"] = max(0.0, lasted - sum(uses.values()))
    return spent


def critical_path(
    trace: Trace, order: Walk, clock: str, times: Times, lateness: Lateness | None = None
) -> Ints:
    """The chain of work that set the run's length on the logical or the wall clock, in order.

    It has a row for each *leg*, which stays on one rank: that rank, its first point and its last.
    It is found backwards from the rank that ended last, crossing to each rank that was waited for.
    """
    points = Points(trace)
    if clock == "wall":
        late = _by_time(trace, times, lateness or lateness_of(trace, times))
    else:
        late = _by_steps(trace, order, times)
    late_calls = late.data
    late_ranks = trace.columns.ranks_of(late).data
    firsts = trace.columns.first_calls
    rank = max(range(trace.size), key=lambda rank: times[points.end(rank)])
    end = points.end(rank)
    left = firsts[1:]  # by rank, the row before which its calls are still before the path
    legs = array("i")
    while left[rank] > firsts[rank]:
        row = left[rank] = left[rank] - 1
        other = late_ranks[row]
        if late_calls[row] != NONE and other != rank and late_calls[row] <= left[other]:
            legs.extend((rank, 2 * row + 1, end))
            rank = other
            left[rank] = late_calls[row]
            end = 2 * late_calls[row]
    legs.extend((rank, points.begin(rank), end))
    return np.array(legs, np.int32).reshape(-1, 3)[::-1]


def _by_time(trace: Trace, wall: Times, lateness: Lateness) -> Ints:
    """By call, the call for which it waited on the wall clock, or NONE."""
    in_vain = clocks.all_in_vain(trace)
    follows_failure = np.append(False, in_vain)
    follows_failure[trace.columns.first_calls] = False
    rows = trace.calls.rows
    loop_starts = np.maximum.accumulate(rows * ~follows_failure[:-1])
    # A poll that succeeds has waited since its loop began.
    is_poll = trace.calls.table.by_row(lambda call: call.kind == "poll") > 0
    firsts = np.where(is_poll & ~in_vain, loop_starts, rows)
    late = np.where(wall[2 * lateness.late] > wall[2 * firsts], lateness.late, NONE)
    late[[lane.current.row for lane in trace.lanes if lane.current]] = NONE  # nothing let it return
    return late


def _by_steps(trace: Trace, order: Walk, steps: Times) -> Ints:
    """The same for the logical clock."""
    entered = steps[Points(trace).entries]
    last = order.last_awaited(entered)
    late = arrays.filled(len(last))
    # A send often starts in the same step as its receive: then follow the message.
    columns = trace.columns
    takers = trace.all_operations.where(
        lambda op: op.message and op.kind != "send" and op.completed and is_ended(op)
    ).rows[::-1]
    calls = columns.operations.finish[takers]
    senders = columns.operations.start[columns.matching.partner[takers]]
    is_level = entered[senders] == entered[calls]
    late[calls[is_level]] = senders[is_level]
    return np.where((last != NONE) & (entered[last] > entered), last, late)
