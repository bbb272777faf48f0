"""The steps of "Step through" on each clock, and what is in the ranks' queues at each step."""

import numpy as np
from msgspec import Struct

from mpikit.trace import queues
from mpikit.trace.arrays import Times
from mpikit.trace.arrivals import Moments, StepOrder, unsure_ranks
from mpikit.trace.clocks import Points, Walk
from mpikit.trace.model import Call, Trace
from mpikit.views import labels
from mpikit.views.sentences import key_of

_FIRST_STEPS = 8_000  # the entries and returns of the calls whose variables a run keeps


class QueueItem(Struct, array_like=True):
    """A `Stay` in words. Its moments are indices into the `positions` of a `StepOrder`."""

    rank: int
    queue: str
    text: str
    start: int
    end: int | None
    matched: int | None
    send: str = ""  # for a message, the key to its start in the private part of the scene


def steps_and_queues(
    trace: Trace, order: Walk, clocks: dict[str, list[float]]
) -> tuple[dict[str, StepOrder], list[queues.Stay]]:
    """Return the steps on each clock, and the stays in queues that some step shows.

    Stays that begin in one step are in the order in which they do.
    """
    for unsure in unsure_ranks(trace):
        moments = Moments(trace, order, unsure)
        happened = {clock: moments.in_order(times) for clock, times in clocks.items()}
        if None not in happened.values():
            break
    steps = {clock: moments.as_steps(each or []) for clock, each in happened.items()}
    places = {moment: place for place, moment in enumerate(happened["logical"] or [])}
    stays = [
        stay
        for stay in queues.stays(trace, moments)
        if any(_is_shown(stay, each) for each in steps.values())
    ]
    return steps, sorted(stays, key=lambda stay: places.get(stay.start, 0))


def first_steps(trace: Trace, clocks: dict[str, Times]) -> dict[str, StepOrder]:
    """Return only the first steps of a long run, on each clock. They have no `positions`.

    They end before the first call that the trace has not kept.
    """
    points = Points(trace)
    of_lanes = []
    last_kept = []
    for lane in trace.lanes:
        first, stop = points.first[lane.rank : lane.rank + 2]
        stop -= bool(lane.current)
        if lane.gaps:
            stop = first + 2 * lane.gaps[0].before
            last_kept.append(stop - 1 if stop > first else points.begin(lane.rank))
        of_lanes.append(np.arange(first, min(stop, first + _FIRST_STEPS)))
    early = np.concatenate(of_lanes)
    steps = {}
    for clock, times in clocks.items():
        ordered = early[np.lexsort((clocks["logical"][early], times[early]))][:_FIRST_STEPS]
        in_time = times[ordered] <= times[last_kept].min(initial=np.inf)
        steps[clock] = StepOrder(ordered[in_time].tolist(), [])
    return steps


def calls_in(trace: Trace, steps: dict[str, StepOrder]) -> dict[int, Call]:
    """Return the calls that have a step on some clock, by their indices in `Trace.calls`."""
    indices = {point // 2 for each in steps.values() for point in each.points}
    return {index: trace.calls[index] for index in sorted(indices)}


def _is_shown(stay: queues.Stay, steps: StepOrder) -> bool:
    end = len(steps.points) + 1 if stay.end is None else steps.positions[stay.end]
    return steps.positions[stay.start] < end


def queue_item(stay: queues.Stay) -> QueueItem:
    """Put a stay into words."""
    op = stay.operation
    if op is None:
        return QueueItem(stay.rank, stay.queue, "not known", stay.start, None, None)
    if stay.queue in ("sent", "unexpected"):
        text = f"from {labels.rank_in(op.comm, op.rank)}, tag {op.tag}"
    elif stay.queue == "pending" and op.kind != "collective":
        text = f"{op.start.name} {labels.envelope(op)}"
    else:
        text = labels.envelope(op)
    if not op.comm.is_file:  # the envelope names a file
        text += f", on {op.comm.name}"
    return QueueItem(stay.rank, stay.queue, text, stay.start, stay.end, stay.matched, key_of(op))
