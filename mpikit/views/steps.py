"""The steps of "Step through" on each clock, and what is in the ranks' queues at each step."""

from msgspec import Struct

from mpikit.trace import queues
from mpikit.trace.arrivals import Moments, StepOrder, unsure_ranks
from mpikit.trace.clocks import Walk
from mpikit.trace.model import Trace
from mpikit.views import labels
from mpikit.views.sentences import key_of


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
