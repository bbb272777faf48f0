"""Ranks that wait, because the call that was meant to be their partner is not one."""

import ast
import re
from collections.abc import Iterator

from mpikit.diagnose import advice
from mpikit.diagnose.assemble import Remark
from mpikit.diagnose.causes.cause import Cause, calls_of, merged
from mpikit.diagnose.causes.program import Written, delivery, written
from mpikit.diagnose.finding import Finding
from mpikit.diagnose.syntax import Function
from mpikit.trace.events import ANY, NOBODY
from mpikit.trace.families import Family
from mpikit.trace.model import Call, Collective, Lane, Operation, PersistentRequest, Trace
from mpikit.trace.table import family_of

_SENDS = re.compile(r"send\w*\(", re.IGNORECASE)
_TESTS_THE_CANCEL = re.compile(r"\bif\b.*\.Is_cancelled|=.*\.Is_cancelled")


def _lacking(trace: Trace, finding: Finding) -> list[Operation]:
    """The operations of the finding's calls that have no partner."""
    calls = calls_of(trace, finding)
    operations = dict.fromkeys(op for call in calls for op in (*call.posts, *call.waits))
    return [op for op in operations if _lacks_partner(op)]


def _lacks_partner(op: Operation) -> bool:
    if op.collective:
        return bool(op.collective.missing)
    if op.withdrawn or op.peer == NOBODY or op.mode == "signal":
        return False
    if op.kind == "send":
        return op.message is not None and op.message.receive is None
    return op.kind in ("receive", "probe") and not op.message and not op.completed


def _texts(trace: Trace) -> tuple[str, ...]:
    return trace.source, *trace.files.values()


# A persistent request that was not started


def never_started(trace: Trace, finding: Finding) -> Cause | None:
    """A persistent request that a waiting operation needs, and that its rank has not started."""
    lacking = _lacking(trace, finding)
    has_no_start = not any("Start" in text for text in _texts(trace))
    causes = []
    for lane in trace.lanes:
        for request in lane.persistent:
            waiting = [op for op in lacking if any(_fit(each, op) for each in request.planned)]
            if not waiting or (request.made and request.made.error):
                continue
            # A rank that is held up by some other mistake may just not have come to its Start.
            is_expected = any(op.start.family is Family.START for op in waiting)
            is_due = has_no_start or is_expected or lane.made_last_call
            if cause := _not_started(request, is_due):
                causes.append(cause)
    return merged(causes)


def _fit(planned: Operation, op: Operation) -> bool:
    """Whether a persistent request's operation would be the partner of this one."""
    if planned.part and op.part and op.collective:
        is_same = planned.comm is op.comm and planned.part.scope == op.part.scope
        return is_same and planned.rank in op.collective.missing
    if planned.kind == "send":
        return op.kind in ("receive", "probe") and op.accepts(planned)
    return planned.kind == "receive" and op.kind == "send" and planned.accepts(op)


def _not_started(request: PersistentRequest, is_due: bool) -> Cause | None:
    last_start = request.starts[-1].index if request.starts else -1
    idle_waits = [call for call in request.idle_waits if call.index > last_start]
    waits = [Remark(call, "does not wait for it: it is not active") for call in idle_waits[:1]]
    what = request.planned[0].kind
    if request.starts:
        start = Remark(request.starts[-1], f"starts a persistent {what} for the last time")
        return Cause(advice.deadlock.NOT_STARTED_AGAIN, [start, *waits]) if waits else None
    if not request.made:  # an earlier %%px cell may have started it
        return Cause(advice.deadlock.NOT_STARTED_AGAIN, waits) if waits else None
    if not waits and not is_due:
        return None
    made = Remark(request.made, f"prepares a {what} that it has not started")
    return Cause(advice.deadlock.NEVER_STARTED, [made, *waits])


# A Cancel that failed


def cancelled_too_late(trace: Trace, finding: Finding) -> Cause | None:
    """A receive that was to be cancelled, and took the message for which its rank now waits."""
    if any(_TESTS_THE_CANCEL.search(text) for text in _texts(trace)):
        return None  # the program knows that this can happen
    waiting = [op for op in _lacking(trace, finding) if op.kind in ("receive", "probe")]
    causes = []
    for lane in trace.lanes:
        taker = _cancelled_taker(lane, waiting)
        if taker and taker.message:
            remarks = [Remark(taker.start, f"took the message from rank {taker.message.source}")]
            cancels = lane.calls.where(lambda call: call.family is Family.CANCEL)
            remarks += [Remark(call, "comes too late") for call in cancels if taker in call.waits]
            causes.append(Cause(advice.deadlock.CANCELLED_TOO_LATE, remarks))
    return merged(causes)


def _cancelled_taker(lane: Lane, waiting: list[Operation]) -> Operation | None:
    for op in reversed(lane.operations.where(lambda op: op.cancelling)):
        failed_to_cancel = op.kind == "receive" and op.cancelling and not op.withdrawn
        message = op.message if failed_to_cancel else None
        if message and any(each.accepts(message.send) for each in waiting):
            return op
    return None


# A matched probe whose message is not received


def claimed_by_probe(trace: Trace, finding: Finding) -> Cause | None:
    """A matched probe that holds the message for which its rank now waits."""
    waiting = [op for op in _lacking(trace, finding) if op.kind in ("receive", "probe")]
    remarks = [
        Remark(probe.start, f"claims the message from rank {message.source}")
        for message in trace.messages.where(lambda message: not message.receive)
        for probe in message.probes
        if probe.mode == "matched"
        if any(op.accepts(message.send) for op in waiting)
    ]
    return Cause(advice.deadlock.CLAIMED_BY_PROBE, remarks) if remarks else None


# A collective on some ranks, and a send or a receive on the others


def other_sort_of_call(trace: Trace, finding: Finding) -> Cause | None:
    """Sends or receives that stand where their ranks should call a collective."""
    for collective in _first_incomplete(trace):
        for caller in _one_for_each_call(collective):
            stand_ins = _stand_ins(trace, collective, caller)
            calls = [caller.start, *(op.start for op in stand_ins)]
            if stand_ins and any((call.rank, call.index) in finding.calls for call in calls):
                return _stand_in_cause(finding, collective, caller, stand_ins)
    return None


def received_already(trace: Trace, finding: Finding) -> Cause | None:
    """A collective that has delivered what a rank goes on to receive, in a text with no send."""
    remarks = []
    for op in _lacking(trace, finding):
        if op.kind != "receive" or not op.start.index:
            continue
        before = trace.lanes[op.rank].calls[op.start.index - 1]
        part = delivery(before)
        is_from_root = part and part.part and part.part.flow == "from-root"
        if part and is_from_root and op.comm is part.comm and op.peer in (part.peer, ANY):
            remarks.append(Remark(before, f"has received the data from rank {part.peer}"))
    if not remarks or any(_SENDS.search(text) for text in _texts(trace)):
        return None
    return Cause(advice.deadlock.RECEIVED_ALREADY.fill(collective=remarks[0].call.name), remarks)


def _first_incomplete(trace: Trace) -> Iterator[Collective]:
    """On each communicator, the first collective that not all members have joined."""
    seen = set()
    for collective in trace.collectives.one_of_each_sort():
        families = {op.family for op in collective.operations.values()}
        if collective.comm not in seen and (collective.missing or len(families) > 1):
            seen.add(collective.comm)
            yield collective


def _one_for_each_call(collective: Collective) -> list[Operation]:
    """A member's part for each of the calls with a root that the members have made."""
    operations = collective.operations.values()
    rooted = [op for op in operations if op.part and op.part.flow in ("from-root", "to-root")]
    return list({op.family: op for op in rooted if op.peer != NOBODY}.values())


def _stand_ins(trace: Trace, collective: Collective, caller: Operation) -> list[Operation]:
    """For each rank that is not in the caller's collective, what it does in place of that."""
    assert caller.part
    root = caller.peer
    present = {rank for rank, op in collective.operations.items() if op.family is caller.family}
    found = []
    for rank in sorted(set(collective.ranks) - present):
        gives = (rank == root) == (caller.part.flow == "from-root")
        peers = {*present, ANY} if rank == root else {root, ANY}
        candidates = (
            op
            for op in trace.lanes[rank].operations.where(_lacks_partner)
            if op.kind == ("send" if gives else "receive")
            and op.comm is caller.comm
            and op.peer in peers
        )
        op = next(candidates, None)
        if op and _stands_in_for(trace, op, caller.start):
            found.append(op)
    return found


def _stands_in_for(trace: Trace, op: Operation, collective_call: Call) -> bool:
    """Whether the text has these two calls as each other's partners, and not in a crossed order."""
    transfer = written(trace, op.start)
    collective = written(trace, collective_call)
    if not transfer or not collective:
        return False
    is_beside_it = transfer.syntax.scope(transfer.node) is collective.syntax.scope(collective.node)
    if not is_beside_it and not _is_in_a_branch(collective):
        return False
    true_partner = Family.RECEIVE if op.kind == "send" else Family.SEND
    return not (
        _is_followed_by(transfer, collective_call.family)
        or (op.kind == "receive" and _is_followed_by(collective, true_partner))
    )


def _is_in_a_branch(call: Written) -> bool:
    """Whether only some ranks come to a call: it, or each call of its function, is in an `if`."""
    syntax, node = call
    scope = syntax.scope(node)
    callers = syntax.calls.get(scope.name, []) if isinstance(scope, Function) else []
    return bool(syntax.branches(node) or (callers and all(map(syntax.branches, callers))))


def _is_followed_by(call: Written, family: Family) -> bool:
    """Whether the text goes on from this call to one of a family."""
    syntax, node = call
    later: Iterator[ast.Call] = (
        each for name, calls in syntax.calls.items() if family_of(name) is family for each in calls
    )
    return any(syntax.may_follow(node, each) for each in later)


def _stand_in_cause(
    finding: Finding, collective: Collective, caller: Operation, stand_ins: list[Operation]
) -> Cause:
    name = caller.start.name
    members = [op.start for op in collective.operations.values() if op.family is caller.family]
    remarks = [Remark(call, f"calls {name}, which all ranks must call") for call in members]
    remarks += [Remark(op.start, f"calls {op.start.name} in place of {name}") for op in stand_ins]
    # The finding has its own row for each of its calls.
    new = [each for each in remarks if (each.call.rank, each.call.index) not in finding.calls]
    chosen = advice.deadlock.COLLECTIVE_MEETS_MESSAGE
    return Cause(chosen.fill(collective=name, other=stand_ins[0].start.name), new)
