"""Rerun a program with other senders that its wildcards could have matched."""

from collections import Counter, deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from mpikit.diagnose.races import ForcedSenders, Race, RaceFinder, blame, wildcards
from mpikit.runs.result import Run
from mpikit.trace.events import ANY
from mpikit.trace.families import Family
from mpikit.trace.model import Operation, Trace

MOST_RERUNS = 12
_MOST_RACES = 4 * MOST_RERUNS  # taken from one run, since some will have been tried already


class _Choice(NamedTuple):
    """A rank's n-th wildcard matches this sender."""

    rank: int
    number: int
    sender: int


def explore_wildcards(first: Run, rerun: Callable[[ForcedSenders], Run]) -> Run:
    """Try other outcomes of a run's races, and then of the races in those reruns.

    Returns the first rerun that fails, if one does; otherwise `first`, with the reruns attached.
    """
    tried = [_choices_made(first.trace)]
    unexplored = deque([first])
    attempts = 0
    while unexplored:
        for forced, race in _alternatives(unexplored.popleft().trace):
            wanted = _choices_forced(forced)
            if any(wanted <= choices for choices in tried):
                continue
            if attempts == MOST_RERUNS:
                return first
            attempts += 1
            other = rerun(forced)
            tried += [wanted, _choices_made(other.trace)]
            if _is_impossible(other):
                continue
            if not other.ok:
                other.findings[0] = blame(other.findings[0], race)
                return other
            first.reruns.append(other)
            unexplored.append(other)
    return first


def _choices_made(trace: Trace) -> set[_Choice]:
    return {
        _Choice(rank, number, op.message.source)
        for rank in range(trace.size)
        for number, op in enumerate(wildcards(trace, rank))
        if op.message
    }


def _choices_forced(forced: ForcedSenders) -> set[_Choice]:
    return {
        _Choice(rank, number, sender)
        for rank, senders in forced.items()
        for number, sender in senders.items()
    }


def _alternatives(trace: Trace) -> Iterator[tuple[ForcedSenders, Race]]:
    """The races to try, each with the senders that make its rival win.

    Each pair of lines comes once before any comes again, so that a loop cannot use up the reruns.
    """
    if trace.blind or trace.cut:
        return
    finder = RaceFinder(trace)
    seen: Counter[tuple[str, str]] = Counter()
    turns: dict[Race, int] = {}
    for race in finder.races():
        if race.wildcard.start.family is Family.START:
            continue  # a persistent request's source is fixed when the request is made
        lines = (race.wildcard.start.place, race.rival.send.start.place)
        turns[race] = seen[lines]
        seen[lines] += 1
    for race in sorted(turns, key=lambda race: turns[race])[:_MOST_RACES]:
        yield finder.forced_senders(race), race


def _is_impossible(run: Run) -> bool:
    """Whether the rerun did something that the program as written could not have done."""
    if any(finding.kind == "timeout" for finding in run.findings):
        return True
    forced = [op for op in run.trace.operations("receive", "probe") if op.forced != ANY]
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
