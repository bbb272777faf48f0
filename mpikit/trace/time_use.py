"""Why ranks waited: where each one's time went, and the chain of work that set the run's length."""

from dataclasses import dataclass

from mpikit.trace.clocks import Points, Walk
from mpikit.trace.model import Call, Trace

USES = (
    "computing",
    "late sender",
    "late receiver",
    "waiting in a collective",
    "polling",
    "other time in MPI",
    "never returned",
)


def time_spent(trace: Trace, order: Walk, wall: list[float]) -> list[dict[str, float]]:
    """Measured seconds by use, for each rank.

    A call waited for as long as the last call that it needed had not been entered.
    """
    points = Points(trace)
    spent = [dict.fromkeys(USES, 0.0) for _ in trace.lanes]
    for call, needs in order:
        uses, length = spent[call.rank], call.end - call.start
        if needs is None:
            if not call.returned:
                uses["never returned"] += length
        elif call.kind == "poll":
            uses["polling"] += length
        else:
            late, delay = _latest(call, needs, points, wall)
            delay = min(delay, length)
            if late:
                uses[_reason(call, late)] += delay
            uses["other time in MPI"] += length - delay
    for lane, uses in zip(trace.lanes, spent, strict=True):
        if lane.start is not None:
            end = lane.calls[-1].end if lane.cut and lane.calls else lane.end
            uses["computing"] = max(0.0, end - lane.start - sum(uses.values()))
    return spent


def _latest(
    call: Call, needs: list[Call], points: Points, times: list[float]
) -> tuple[Call | None, float]:
    """The awaited call that was entered last, and how long after this one; None if before it."""
    late, delay, start = None, 0.0, times[points.entry(call)]
    for other in needs:
        after = times[points.entry(other)] - start
        # On the logical clock a send often starts with its receive: then follow the message.
        if after > delay or (after == 0 and not late and _reason(call, other) == "late sender"):
            late, delay = other, after
    return late, delay


def _reason(call: Call, late: Call) -> str:
    reason = "waiting in a collective"
    for op in call.completes:
        if op.message and op.kind != "send" and op.message.send.start is late:
            return "late sender"
        if op.message and op.message.receive and op.message.receive.start is late:
            reason = "late receiver"
    return reason


@dataclass(frozen=True, slots=True)
class Leg:
    """The critical path stays on one rank from one point to another."""

    rank: int
    start: int
    end: int


def critical_path(trace: Trace, order: Walk, times: list[float]) -> list[Leg]:
    """From the start to the rank that ended last, crossing to whichever rank was waited for."""
    points = Points(trace)
    rank = max(range(trace.size), key=lambda rank: times[points.end(rank)])
    end, legs = points.end(rank), []
    horizon = points.first[rank + 1]  # the path lies before this point of the rank
    for call, needs in reversed(order):
        if needs and call.rank == rank and points.entry(call) < horizon:
            late, _ = _latest(call, needs, points, times)
            if late and late.rank != rank:
                legs.append(Leg(rank, points.entry(call) + 1, end))
                rank = late.rank
                end = horizon = points.entry(late)
    legs.append(Leg(rank, points.begin(rank), end))
    return legs[::-1]
