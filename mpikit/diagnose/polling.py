"""Add to an error the poll, or the Startall, on whose outcome the program relied."""

import ast
from collections import defaultdict
from dataclasses import replace

from mpikit.diagnose import advice, tuple_flags, words
from mpikit.diagnose.advice import Advice
from mpikit.diagnose.assemble import Remark, about_calls
from mpikit.diagnose.causes.program import written
from mpikit.diagnose.finding import Finding
from mpikit.trace.events import ANY
from mpikit.trace.families import Family
from mpikit.trace.model import Call, Lane, Operation, Trace

FINDS_NOTHING = "finds nothing yet"
_Loop = ast.For | ast.While

# What may follow from a poll that was given up, and from messages that have changed places.
_AFTER_A_POLL = ("unreceived-message", "lost-request", "exception", "deadlock", "buffer-in-use")
_AFTER_A_SWAP = ("exception", "truncation", "type-mismatch")


def explained(trace: Trace, findings: list[Finding], strict: bool) -> list[Finding]:
    """The findings, with such a cause added to the first error.

    A poll whose result is misread gets a note, unless it is that cause.
    """
    flags = tuple_flags.misread_polls(trace)
    errors = [finding for finding in findings if finding.severity == "error"]
    if errors and not (trace.blind or trace.cut):
        error = errors[0]
        if flag := next((each for each in flags if _leads_to(trace, each.call, error)), None):
            flags.remove(flag)
            amended = with_cause(trace, error, flag.remark, flag.advice)
        else:
            amended = _explained(trace, error, strict)
        findings = [amended if finding is error else finding for finding in findings]
    return [*findings, *(tuple_flags.note(trace, flag) for flag in flags)]


def _explained(trace: Trace, error: Finding, strict: bool) -> Finding:
    if error.kind == "deadlock":
        error = _with_loops(trace, error)
    if error.kind in _AFTER_A_POLL and (poll := _given_up_poll(trace, error)):
        chosen = advice.polling.POLL_MAY_FAIL
        if strict and poll in trace.lanes[poll.rank].steered:
            chosen = replace(chosen, why=f"{chosen.why} {advice.polling.MADE_TO_FAIL}")
        return with_cause(trace, error, Remark(poll, FINDS_NOTHING), chosen)
    if strict and error.kind in _AFTER_A_SWAP and (start := _ambiguous_start(trace, error)):
        remark = Remark(start, "starts its requests in another order")
        return with_cause(trace, error, remark, advice.polling.STARTED_IN_OTHER_ORDER)
    return error


def _leads_to(trace: Trace, misread: Call, error: Finding) -> bool:
    """Whether the error is about a request that a misread poll on this line took for complete."""
    polls = trace.calls.where(lambda call: call.kind == "poll" and call.place == misread.place)
    if error.kind == "exception":
        return any(poll.rank in error.ranks and poll.waits and not poll.completes for poll in polls)
    starts = {(op.rank, op.start.index) for poll in polls for op in poll.waits}
    return error.kind in _AFTER_A_POLL and not starts.isdisjoint(error.calls)


def with_cause(trace: Trace, finding: Finding, remark: Remark, cause: Advice) -> Finding:
    """The finding with one more row, and with this explanation before its own.

    The cause's cure, if it has one, replaces the finding's. An exception keeps its own too.
    """
    added = about_calls(trace, finding.kind, "", [remark], cause)
    keeps_own = finding.kind == "exception" or not cause.cure
    return replace(
        finding,
        lines=tuple(dict.fromkeys((*finding.lines, *added.lines))),
        rows=(*added.rows, *finding.rows),
        places=tuple(dict.fromkeys((*finding.places, *added.places))),
        why=f"{cause.why} {finding.why}".strip(),
        advice=f"{cause.cure} {finding.advice}".strip() if keeps_own else cause.cure,
        lesson=added.lesson or finding.lesson,
        section=added.section or finding.section,
    )


def describe(op: Operation) -> str:
    """An operation in words: "the receive from rank 2", "the Ibcast"."""
    if op.part:
        return f"the {op.part.name}"
    direction = "to" if op.kind == "send" else "from"
    tag = "" if op.tag in (0, ANY) else f" with {words.tag(op)}"
    return f"the {op.kind} {direction} {words.peer(op)}{tag}"


def _with_loops(trace: Trace, deadlock: Finding) -> Finding:
    """The finding, with the reason why its polling loops count as waiting."""
    loops = [loop for rank in deadlock.ranks if (loop := trace.lanes[rank].endless_loop)]
    if not loops:
        return deadlock
    line = loops[0].line
    is_one = all(loop.line == line for loop in loops)
    subject = f"The loop at line {line}" if line and is_one else "The loop around each poll"
    lines = [each for loop in loops for each in (loop.line, *(poll.line for poll in loop.polls))]
    return replace(
        deadlock,
        why=f"{advice.polling.ENDLESS_LOOP.format(loop=subject)} {deadlock.why}",
        lines=tuple(dict.fromkeys(filter(None, (*deadlock.lines, *lines)))),
    )


def _given_up_poll(trace: Trace, error: Finding) -> Call | None:
    """A poll that failed and was not repeated, for something that this error is about."""
    mentioned = {trace.lanes[rank].calls[index] for rank, index in error.calls}
    unseen: dict[int, list[Operation]] = defaultdict(list)  # sends, by their destination
    for message in trace.messages.where(lambda each: not each.receive and not each.probes):
        unseen[message.dest].append(message.send)
    for lane in trace.lanes:
        has_raised = error.kind == "exception" and lane.rank in error.ranks
        for poll in _last_failed_polls(lane):
            starts = {op.start for op in _missed_by(poll, unseen[lane.rank])}
            if not starts.isdisjoint(mentioned):
                return poll
            if starts and has_raised and _raised_after(trace, poll):
                return poll
    return None


def _raised_after(trace: Trace, poll: Call) -> bool:
    """Whether a rank raised when it had gone on from a poll that was made to fail.

    One in the poll's loop, or after a poll that is only for progress, has another cause.
    """
    lane = trace.lanes[poll.rank]
    place = written(trace, poll)
    if poll is not lane.calls[-1] or poll not in lane.steered or poll.frames or not place:
        return False
    loops = [node for node in place.syntax.ancestors(place.node) if isinstance(node, _Loop)]
    is_within = any(loop.lineno <= lane.line <= (loop.end_lineno or 0) for loop in loops)
    return not is_within and not place.syntax.is_dropped(place.node)


def _last_failed_polls(lane: Lane) -> list[Call]:
    """The last poll of each line, if it failed and its rank has left the loop."""
    polls = lane.calls.where(lambda call: call.kind == "poll")
    latest = polls[::-1].one_of_each_sort()[::-1]
    last = {(call.line, call.frames): call for call in (*polls.one_of_each_sort(), *latest)}
    still_polls = lane.state == "polling" or lane.endless_loop
    return [] if still_polls else [call for call in last.values() if not call.completes]


def _missed_by(poll: Call, unseen: list[Operation]) -> list[Operation]:
    """The operations that the poll would have found in the end, and that nothing else did."""
    if poll.posts:
        return [send for send in unseen if poll.posts[0].accepts(send)]
    return [op for op in poll.waits if not op.done and _has_partners(op)]


def _has_partners(op: Operation) -> bool:
    if op.collective:
        return not op.collective.missing
    return bool(op.message and op.message.receive)


def _ambiguous_start(trace: Trace, error: Finding) -> Call | None:
    """A Startall with two requests for the same messages, to a rank that the error concerns."""
    for call in trace.calls.where(lambda call: call.family is Family.START).one_of_each_sort():
        envelopes = set()
        for op in call.posts:
            envelope = (op.kind, op.comm, op.peer, op.tag)
            if envelope in envelopes and op.message and op.message.dest in error.ranks:
                return call
            envelopes.add(envelope)
    return None
