"""Rerun a program with other senders that its wildcards could have matched."""

from collections import Counter
from collections.abc import Callable, Iterator

from mpikit.diagnose.races import Race, Races, blame, wildcards
from mpikit.runs.result import Run
from mpikit.trace.events import ANY
from mpikit.trace.model import Operation, Trace

MOST_RERUNS = 12
Script = dict[int, dict[int, int]]  # rank: n-th wildcard: sender


def explore_wildcards(first: Run, rerun: Callable[[Script], Run]) -> Run:
    """The first rerun that fails, if one does; otherwise `first`, with the reruns attached."""
    tried = [_choices(first.trace)]
    queue, attempts = [first], 0
    while queue:
        for script, race in _scripts(queue.pop(0).trace):
            wanted = {(r, n, source) for r, nth in script.items() for n, source in nth.items()}
            if any(wanted <= choices for choices in tried):
                continue
            if attempts == MOST_RERUNS:
                return first
            attempts += 1
            other = rerun(script)
            tried += [wanted, _choices(other.trace)]
            if _diverged(other):
                continue
            if not other.ok:
                other.findings[0] = blame(other.findings[0], race)
                return other
            first.reruns.append(other)
            queue.append(other)
    return first


def _choices(trace: Trace) -> set[tuple[int, int, int]]:
    """Which sender each wildcard matched."""
    return {
        (rank, n, op.message.source)
        for rank in range(trace.size)
        for n, op in enumerate(wildcards(trace, rank))
        if op.message
    }


def _scripts(trace: Trace) -> Iterator[tuple[Script, Race]]:
    """Each pair of lines once, before any of them again: a loop must not use up the reruns."""
    if trace.blind or any(lane.cut for lane in trace.lanes):
        return
    races, seen, ranked = Races(trace), Counter[tuple[int, int]](), []
    for race in races:
        if not race.wildcard.start.name.startswith("Start"):  # its source was fixed beforehand
            lines = race.wildcard.start.line, race.rival.send.start.line
            ranked.append((seen[lines], race))
            seen[lines] += 1
    for _, race in sorted(ranked, key=lambda item: item[0])[: 4 * MOST_RERUNS]:
        yield races.script(race), race


def _diverged(run: Run) -> bool:
    """Whether the rerun did something that the program as written could not have done."""
    if any(finding.kind == "timeout" for finding in run.findings):
        return True
    forced = [op for op in run.trace.operations("receive", "probe") if op.forced != ANY]
    return any(not op.message or _overtaken(run.trace, op) for op in forced)


def _overtaken(trace: Trace, wildcard: Operation) -> bool:
    """A later receive got a message that the wildcard, still unmatched, would have taken first."""
    assert wildcard.message
    sent = wildcard.message.send.start.start
    for later in trace.lanes[wildcard.rank].operations[wildcard.index + 1 :]:
        if later.start.start > sent:
            break
        if later.kind != "send" and later.message and wildcard.accepts(later.message.send):
            ends = (op.finish for op in (later, later.message.send) if op is later or _sync(op))
            if any(end and end.end < sent for end in ends):
                return True
    return False


def _sync(send: Operation) -> bool:
    return send.mode == "synchronous"
