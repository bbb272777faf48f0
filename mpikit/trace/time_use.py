"""Why ranks waited: where each one's time went, and the chain of work that set the run's length."""

from collections.abc import Callable
from dataclasses import dataclass

from mpikit.trace.clocks import Points, Walk, in_vain
from mpikit.trace.lateness import Lateness
from mpikit.trace.model import Call, Trace

USES = (
    "computing",
    "late sender",
    "late receiver",
    "waiting in a collective",
    "polling",
    "waiting for a window",
    "other time in MPI",
    "never returned",
)


def time_spent(trace: Trace, wall: list[float]) -> list[dict[str, float]]:
    """For each rank, the measured seconds that went to each of `USES`."""
    points = Points(trace)
    lateness = Lateness(trace, wall)
    spent = [dict.fromkeys(USES, 0.0) for _ in trace.lanes]
    for lane, uses in zip(trace.lanes, spent, strict=True):
        for call in lane.calls:
            entry = points.entry(call)
            length = wall[entry + 1] - wall[entry]
            if not call.returned:
                uses["never returned"] += length
            elif call.kind == "poll":
                uses["polling"] += max(0.0, length - call.between)
            else:
                if wait := lateness.wait_of(call, wall[entry]):
                    delay = lateness.entered(wait.late) - wall[entry]
                    uses[wait.use] += delay
                    length -= delay
                uses["other time in MPI"] += length
        end = points.exit(lane.calls[-1]) if lane.cut and lane.calls else points.end(lane.rank)
        uses["computing"] = max(0.0, wall[end] - wall[points.begin(lane.rank)] - sum(uses.values()))
    return spent


@dataclass(frozen=True, slots=True)
class Leg:
    """A part of the critical path that stays on one rank, from one point to another."""

    rank: int
    start: int
    end: int


def critical_path(trace: Trace, order: Walk, clock: str, times: list[float]) -> list[Leg]:
    """The chain of work that set the run's length on the logical or the wall clock, in order.

    It is found backwards from the rank that ended last, crossing to each rank that was waited for.
    """
    points = Points(trace)
    late_for = _by_time(trace, times) if clock == "wall" else _by_steps(trace, order, times)
    rank = max(range(trace.size), key=lambda rank: times[points.end(rank)])
    end = points.end(rank)
    left = [len(lane.calls) for lane in trace.lanes]  # how many calls are still before the path
    legs = []
    while left[rank]:
        left[rank] -= 1
        call = trace.lanes[rank].calls[left[rank]]
        late = late_for(call) if call.returned else None
        if late and late.rank != rank and late.index <= left[late.rank]:
            legs.append(Leg(rank, points.exit(call), end))
            rank = late.rank
            left[rank] = late.index
            end = points.entry(late)
    legs.append(Leg(rank, points.begin(rank), end))
    return legs[::-1]


def _by_time(trace: Trace, wall: list[float]) -> Callable[[Call], Call | None]:
    """Make the function that gives the call for which another waited, on the wall clock."""
    lateness = Lateness(trace, wall)

    def late_for(call: Call) -> Call | None:
        calls = trace.lanes[call.rank].calls
        first = call.index
        if call.kind == "poll" and not in_vain(call):  # it has waited since its loop began
            while first and in_vain(calls[first - 1]):
                first -= 1
        wait = lateness.wait_of(call, lateness.entered(calls[first]))
        return wait.late if wait else None

    return late_for


def _by_steps(trace: Trace, order: Walk, steps: list[float]) -> Callable[[Call], Call | None]:
    """Make the same function for the logical clock."""
    points = Points(trace)
    awaited = {call: others for call, others in order if others}

    def late_for(call: Call) -> Call | None:
        latest = steps[points.entry(call)]
        late = None
        for other in awaited.get(call, ()):
            step = steps[points.entry(other)]
            # A send often starts in the same step as its receive: then follow the message.
            if step > latest or (step == latest and not late and _has_sent_to(other, call)):
                late = other
                latest = step
        return late

    return late_for


def _has_sent_to(sender: Call, call: Call) -> bool:
    received = (op.message for op in call.completes if op.kind != "send")
    return any(message and message.send.start is sender for message in received)
