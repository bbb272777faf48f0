"""Rerun a program with other outcomes of the choices that MPI made."""

from collections import deque
from collections.abc import Callable

from mpikit.diagnose.choices import (
    Alternative,
    Choices,
    Steering,
    blame,
    lucky_polls,
    selections,
    steered_polls,
)
from mpikit.runs.result import Run
from mpikit.trace.events import ANY
from mpikit.trace.model import Call, Operation, Trace

MOST_RERUNS = 12
_MOST_RACES = 4 * MOST_RERUNS  # taken from one run, since some will have been tried already


def explore_choices(first: Run, rerun: Callable[[Steering], Run]) -> Run:
    """Try other outcomes of a run's polls and races, and then of the races in those reruns.

    Returns the first rerun that fails, if one does; otherwise `first`, with the reruns attached.
    """
    tried = []
    unexplored = deque([(first, Choices(first.trace, Steering()))])
    attempts = 0
    while unexplored:
        run, choices = unexplored.popleft()
        if run.trace.blind or run.trace.cut or run.trace.has_gaps:
            continue
        polls = lucky_polls(run.trace) if run is first else []
        alternatives: list[Alternative] = [*polls, *choices.races()[:_MOST_RACES]]
        if alternatives and run is first:
            tried.append(choices.made())
        for alternative in alternatives:
            steering = choices.steering_for(alternative)
            wanted = steering.choices
            if any(wanted <= made for made in tried):
                continue
            if attempts == MOST_RERUNS:
                return first
            attempts += 1
            other = rerun(steering)
            its_choices = Choices(other.trace, steering)
            tried += [wanted, its_choices.made()]
            if _is_impossible(other, steering) or _changed_nothing(other, alternative):
                continue
            if not other.ok:
                other.findings[0] = blame(other.trace, other.findings[0], alternative)
                return other
            first.reruns.append(other)
            unexplored.append((other, its_choices))
    return first


def _changed_nothing(run: Run, alternative: Alternative) -> bool:
    """Whether a poll was to fail, but was sure to succeed."""
    return isinstance(alternative, Call) and not any(steered_polls(run.trace, alternative))


def _is_impossible(run: Run, steering: Steering) -> bool:
    """Whether the rerun did something that the program as written could not have done."""
    if any(finding.kind == "timeout" for finding in run.findings):
        return True
    for rank, requests in steering.forced_requests.items():
        if len(selections(run.trace.lanes[rank])) <= max(requests):
            return True
    forced = run.trace.operations("receive", "probe").where(lambda op: op.forced != ANY)
    return any(not op.message or _was_overtaken(run.trace, op) for op in forced)


def _was_overtaken(trace: Trace, wildcard: Operation) -> bool:
    """Whether a later receive got a message that the unmatched wildcard would have taken."""
    assert wildcard.message
    sent = wildcard.message.send.start.start
    for later in trace.lanes[wildcard.rank].operations[wildcard.index + 1 :]:
        if later.start.start > sent:
            break
        if later.kind == "send" or not later.message or not wildcard.accepts(later.message.send):
            continue
        # It had matched by the time that it finished, or that a synchronous send to it did.
        witnesses = [later.finish]
        if later.message.send.mode == "synchronous":
            witnesses.append(later.message.send.finish)
        if any(call and call.end < sent for call in witnesses):
            return True
    return False
