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
    """For each rank, the measured seconds that went to each of `USES`.

    A call waited for as long as the last call that it needed had not been entered.
    """
    points = Points(trace)
    spent = [dict.fromkeys(USES, 0.0) for _ in trace.lanes]
    for call, awaited in order:
        uses = spent[call.rank]
        length = call.end - call.start
        if awaited is None:
            if not call.returned:
                uses["never returned"] += length
        elif call.kind == "poll":
            uses["polling"] += length
        else:
            late, delay = _last_to_come(call, awaited, points, wall)
            delay = min(delay, length)
            if late:
                uses[_kind_of_wait(call, late)] += delay
            uses["other time in MPI"] += length - delay
    for lane, uses in zip(trace.lanes, spent, strict=True):
        if lane.start is not None:
            end = lane.calls[-1].end if lane.cut and lane.calls else lane.end
            uses["computing"] = max(0.0, end - lane.start - sum(uses.values()))
    return spent


def _last_to_come(
    call: Call, awaited: list[Call], points: Points, times: list[float]
) -> tuple[Call | None, float]:
    """The awaited call that was entered last, and how long after this one; None if before it."""
    late = None
    longest = 0.0
    start = times[points.entry(call)]
    for other in awaited:
        delay = times[points.entry(other)] - start
        # On the logical clock a send often starts with its receive: then follow the message.
        is_tied_send = delay == 0 and not late and _kind_of_wait(call, other) == "late sender"
        if delay > longest or is_tied_send:
            late = other
            longest = delay
    return late, longest


def _kind_of_wait(call: Call, late: Call) -> str:
    """Which of `USES` it is when `call` waits for `late`."""
    use = "waiting in a collective"
    for op in call.completes:
        if op.message and op.kind != "send" and op.message.send.start is late:
            return "late sender"
        if op.message and op.message.receive and op.message.receive.start is late:
            use = "late receiver"
    return use


@dataclass(frozen=True, slots=True)
class Leg:
    """A part of the critical path that stays on one rank, from one point to another."""

    rank: int
    start: int
    end: int


def critical_path(trace: Trace, order: Walk, times: list[float]) -> list[Leg]:
    """The chain of work that set the run's length on this clock, from first to last.

    It is found backwards from the rank that ended last, crossing to each rank that was waited for.
    """
    points = Points(trace)
    rank = max(range(trace.size), key=lambda rank: times[points.end(rank)])
    end = points.end(rank)
    bound = points.first[rank + 1]  # on this rank, only the calls before this point count
    legs = []
    for call, awaited in reversed(order):
        if awaited and call.rank == rank and points.entry(call) < bound:
            late, _ = _last_to_come(call, awaited, points, times)
            if late and late.rank != rank:
                legs.append(Leg(rank, points.exit(call), end))
                rank = late.rank
                end = bound = points.entry(late)
    legs.append(Leg(rank, points.begin(rank), end))
    return legs[::-1]
