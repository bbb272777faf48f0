"""What "Step through" says about a call's entry and its return, after the call's name."""

from collections.abc import Mapping

from mpikit.prose import plural
from mpikit.trace.clocks import Points
from mpikit.trace.events import NOBODY
from mpikit.trace.model import Call, Message, Operation, Trace
from mpikit.views import labels

Previews = Mapping[str, str]  # by `key_of` a send, the start of its message

_MOST_CLAUSES = 2  # of one sentence
_VERBS = {"send": "sends", "receive": "asks for", "probe": "looks for"}


def key_of(op: Operation) -> str:
    """Name an operation, so that the private part of a scene can refer to it."""
    return f"{op.rank}.{op.index}"


def details(trace: Trace, previews: Previews) -> dict[int, str]:
    """Return, by point, how each sentence goes on: ": it got 42 from rank 0"."""
    points = Points(trace)
    # A rank that misused a buffer may have changed a message after its start was noted.
    at_fault = any(lane.faults for lane in trace.lanes)
    received = {} if at_fault or trace.blind else previews
    words = {}
    for call in trace.calls:
        if call.earlier:
            words[points.entry(call)] = words[points.exit(call)] = " (in an earlier cell)"
            continue
        if purpose := _purpose_of_call(call, previews):
            words[points.entry(call)] = purpose
        if call.returned and (outcome := _outcome(call, received)):
            words[points.exit(call)] = f": {outcome}"
    return words


def _purpose_of_call(call: Call, previews: Previews) -> str:
    first = call.posts[0] if call.posts else None
    if first and (first.kind in ("collective", "lock") or first.mode == "signal"):
        has_root = first.part and first.peer >= 0 and first.comm.is_world
        root = f", with root {first.peer}" if has_root else ""
        return f" on {labels.comm_name(first.comm)}{root}"
    if first:
        clauses = [_purpose(op, previews) for op in call.posts[:_MOST_CLAUSES]]
        return f": it {_joined(clauses, len(call.posts))}"
    if call.waits and (call.blocking or call.kind == "poll"):
        verb = "waits for" if call.blocking else "checks on"
        return f": it {verb} {plural(len(call.waits), 'operation')}"
    return ""


def _purpose(op: Operation, previews: Previews) -> str:
    preview = previews.get(key_of(op))
    if op.kind not in _VERBS:
        return f"{op.kind}s {preview or 'data'} {labels.envelope(op)}"
    if op.peer == NOBODY:
        return f"{_VERBS[op.kind]} nothing (PROC_NULL)"
    return f"{_VERBS[op.kind]} {preview or 'a message'} {labels.envelope(op)}"


def _outcome(call: Call, previews: Previews) -> str:
    if call.error:
        return f"it raised {call.error}"
    if call.kind == "poll" and not call.completes:
        again = f", {call.count:,} times. The variables are as after the first time"
        return f"it found nothing{again if call.count > 1 else ''}"
    completed = [op for op in call.completes if op.completed and op.mode != "signal"]
    if found := [(op, op.message) for op in completed if op.message and op.kind != "send"]:
        clauses = [_found(op, message, previews) for op, message in found[:_MOST_CLAUSES]]
        return f"it {_joined(clauses, len(found))}"
    if count := sum(op.start is not call for op in completed):
        return f"it completed {plural(count, 'operation')}"
    if any(op.kind in _VERBS and op.peer != NOBODY and op.finish is not call for op in call.posts):
        return "it has started the operation, and has not waited for it"
    return ""


def _found(op: Operation, message: Message, previews: Previews) -> str:
    if op.kind == "probe":
        return f"saw a message from rank {message.source}, tag {message.tag}"
    return f"got {previews.get(key_of(message.send), 'a message')} from rank {message.source}"


def _joined(clauses: list[str], count: int) -> str:
    """Join the first clauses of so many."""
    rest = count - len(clauses)
    return ", and ".join([*clauses, f"{rest:,} more"] if rest else clauses)
