"""What "Step through" says about a call's entry and its return, after the call's name."""

from collections.abc import Iterable, Mapping

from mpikit.prose import plural
from mpikit.trace.clocks import Points
from mpikit.trace.events import NOBODY
from mpikit.trace.families import Family
from mpikit.trace.model import Call, Message, Operation, Trace
from mpikit.views import labels

Previews = Mapping[str, str]  # by `key_of`, the start of a message or of a collective's result

_MOST_CLAUSES = 2  # of one sentence
_VERBS = {"send": "sends", "receive": "asks for", "probe": "looks for"}
_NEED_ONLY_ONE = (Family.COMPLETE_ANY, Family.COMPLETE_SOME)


def key_of(op: Operation) -> str:
    """Name an operation, so that the private part of a scene can refer to it."""
    return f"{op.rank}.{op.index}"


def details(trace: Trace, calls: Iterable[Call], previews: Previews) -> dict[int, str]:
    """Return, by point, how each sentence goes on: ": it got 42 from rank 0"."""
    points = Points(trace)
    # A rank that misused a buffer may have changed a message after its start was noted.
    at_fault = any(lane.faults for lane in trace.lanes)
    received = {} if at_fault or trace.blind else previews
    words = {}
    for call in calls:
        if call.earlier:
            words[points.entry(call)] = words[points.exit(call)] = " (in an earlier cell)"
            continue
        if purpose := _purpose_of_call(call, previews):
            words[points.entry(call)] = purpose
        if call.returned and (outcome := _outcome(call, received)):
            words[points.exit(call)] = f": {outcome}"
    return words


def _purpose_of_call(call: Call, previews: Previews) -> str:
    for op in call.posts:
        if op.kind == "collective":
            has_root = op.part and op.peer >= 0 and op.comm.is_world
            root = f", with root {op.peer}" if has_root else ""
            return f" on {labels.comm_name(op.comm)}{root}"
    first = next(iter(call.posts or call.waits), None)
    if first is None:
        return ""
    if first.kind == "lock" and len(call.posts) == 1:
        return f": it asks for the {labels.envelope(first)}"
    if _only_synchronises(first):
        return f" on {first.comm.name}"
    if call.posts:
        clauses = [_purpose(op, previews) for op in call.posts[:_MOST_CLAUSES]]
        return f": it {_joined(clauses, len(call.posts))}"
    operations = plural(len(call.waits), "operation")
    if call.kind == "poll":
        return f": it checks on {operations}"
    if call.family in _NEED_ONLY_ONE and len(call.waits) > 1:
        return f": it waits for any of {operations}"
    return f": it waits for {operations}" if call.blocking else ""


def _only_synchronises(op: Operation) -> bool:
    """Whether it stands for a window's lock or signal, which a learner knows as no operation."""
    return op.kind == "lock" or op.mode == "signal"


def _purpose(op: Operation, previews: Previews) -> str:
    preview = previews.get(key_of(op))
    if op.kind not in _VERBS:
        is_combined = op.kind == "put" and op.family is Family.ACCUMULATE
        verb = "applies" if is_combined else f"{op.kind}s"
        return f"{verb} {preview or 'data'} {labels.envelope(op)}"
    if op.peer == NOBODY:
        return f"{_VERBS[op.kind]} nothing (PROC_NULL)"
    return f"{_VERBS[op.kind]} {preview or 'a message'} {labels.envelope(op)}"


def _outcome(call: Call, previews: Previews) -> str:
    if call.error:
        return f"it raised {call.error}"
    if call.kind == "poll" and call.waits and not call.completes:
        needs_all = call.family is Family.COMPLETE_ALL and len(call.waits) > 1
        result = "not all were complete" if needs_all else "it found nothing"
        again = f", {call.count:,} times. The variables are as after the first time"
        return result + again if call.count > 1 else result
    completed = [op for op in call.completes if op.completed and not _only_synchronises(op)]
    if found := [(op, op.message) for op in completed if op.message and op.kind != "send"]:
        clauses = [_found(op, message, previews) for op, message in found[:_MOST_CLAUSES]]
        return f"it {_joined(clauses, len(found))}"
    for op in completed:
        if op.kind == "collective" and key_of(op) in previews:
            return f"it got {previews[key_of(op)]}"
    if count := sum(op.start is not call for op in completed):
        return f"it completed {plural(count, 'operation')}"
    started = [op for op in call.posts if op.kind in _VERBS and not _only_synchronises(op)]
    if any(op.peer != NOBODY and op.finish is not call for op in started):
        return "it has started the operation, and has not waited for it"
    return ""


def _found(op: Operation, message: Message, previews: Previews) -> str:
    if op.kind == "probe":
        return f"saw a message from rank {message.source}, tag {message.tag}"
    preview = previews.get(key_of(message.send)) if message.certain else None
    return f"got {preview or 'a message'} from rank {message.source}"


def _joined(clauses: list[str], count: int) -> str:
    """Join the first clauses of so many."""
    rest = count - len(clauses)
    return ", and ".join([*clauses, f"{rest:,} more"] if rest else clauses)
