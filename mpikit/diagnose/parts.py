"""What is different to say about a %%px cell, which is one part of a long program."""

from collections import Counter
from collections.abc import Container, Hashable, Mapping, Sequence
from dataclasses import replace

from mpikit.diagnose import advice
from mpikit.diagnose.assemble import with_advice
from mpikit.diagnose.finding import Finding
from mpikit.diagnose.missing_names import missing_name
from mpikit.prose import listing, name_ranks, plural, verb
from mpikit.trace.model import Operation, Trace
from mpikit.trace.open_work import open_operations

_MOST_PHRASES = 4


def advise_part(
    finding: Finding,
    trace: Trace,
    targets: Sequence[int],
    notebook: Container[str],
    lost: Mapping[str, str],
) -> Finding:
    """Add to a finding what follows from the way in which %%px runs a cell.

    Args:
        finding: a finding of the cell's run.
        trace: the trace of that run.
        targets: the ranks that ran the cell.
        notebook: the notebook's own variables.
        lost: the names that replaced ranks did not get back, each with the cell that made it.
    """
    name = missing_name(finding, trace)
    if name in lost:
        maker = lost[name] or "the code that made it"
        return with_advice(finding, advice.python.NAME_WAS_LOST.fill(name=name, maker=maker))
    if name and name in notebook:
        return with_advice(finding, advice.python.NAME_NOT_PUSHED.fill(name=name))
    if finding.kind == "lost-request" and _is_about_dropped_requests(finding, trace):
        return replace(finding, why=f"{finding.why} {advice.python.REQUEST_WAS_DROPPED}")
    if finding.kind == "timeout":
        return _advise_timeout(finding, trace)
    if finding.kind not in ("deadlock", "collective-mismatch"):
        return finding
    awaited = _finished_ranks_waited_for(finding, trace)
    if idle := awaited.difference(targets):
        return with_advice(
            finding, advice.python.NOT_IN_TARGETS.fill(ranks=name_ranks(idle).capitalize())
        )
    if finding.kind == "deadlock" and (first := _receive_that_came_first(trace)):
        assert first.message
        facts = {"rank": first.rank, "place": first.start.place, "source": first.message.source}
        return with_advice(finding, advice.python.TAKEN_BY_EARLIER_RECEIVE.fill(**facts))
    if awaited:
        return replace(finding, why=f"{finding.why} {advice.python.LATER_CELL_CANNOT_HELP}")
    return finding


def _is_about_dropped_requests(finding: Finding, trace: Trace) -> bool:
    """Whether the finding names operations that stay open, on ranks that live on."""
    calls = (trace.lanes[rank].calls[index] for rank, index in finding.calls)
    return trace.finished and any(op.dropped for call in calls for op in call.posts)


def _advise_timeout(finding: Finding, trace: Trace) -> Finding:
    """Name the ranks that never began. A %%px cell has no --timeout to recommend."""
    if late := [lane.rank for lane in trace.lanes if lane.state == "starting"]:
        ranks = name_ranks(late).capitalize()
        return with_advice(finding, advice.python.BUSY_WITH_EARLIER_CODE.fill(ranks=ranks))
    return replace(finding, advice=finding.advice.removesuffix(advice.endings.MORE_TIME).rstrip())


def _finished_ranks_waited_for(finding: Finding, trace: Trace) -> set[int]:
    """The ranks that have ended the cell, though a blocked call of this finding needs them."""
    awaited = {rank for _, rank in finding.waits_for}
    for rank, index in finding.calls:
        call = trace.lanes[rank].calls[index]
        collectives = (op.collective for op in call.waits if op.collective and not call.returned)
        awaited.update(rank for collective in collectives for rank in collective.missing)
    return {rank for rank in awaited if trace.lanes[rank].state == "finished"}


def _receive_that_came_first(trace: Trace) -> Operation | None:
    """A receive of an earlier cell, never waited for, with a message that a blocked rank wants."""
    for lane in trace.lanes:
        waits = lane.current.waits if lane.current else ()
        unmatched = [op for op in waits if op.kind in ("receive", "probe") and not op.message]
        for op in lane.operations.where(lambda op: op.start.earlier):
            is_open = op.kind == "receive" and not op.done
            taken = op.message if is_open and op not in waits else None
            if taken and any(each.accepts(taken.send) for each in unmatched):
                return op
    return None


def still_open(trace: Trace) -> str:
    """Say what a cell has started and left for a later one. "" if there is nothing, or doubt."""
    if trace.blind or trace.cut:
        return ""
    left = [op for op in open_operations(trace) if not (op.start.earlier or op.dropped)]
    counts = Counter(map(_describe, left))
    phrases = [f"{plural(count, noun)}{rest}" for (noun, rest), count in counts.items()]
    if not phrases:
        return ""
    if len(phrases) > _MOST_PHRASES:
        phrases[_MOST_PHRASES:] = ["more"]
    if stale := _taken_in_place_of(left, trace):
        outlook = advice.python.ONE_CELL_BEHIND.format(place=stale.start.place)
    else:
        outlook = f"A later %%px cell may complete {verb(left, 'it', 'them')}."
    return f"Still open: {listing(phrases)}. {outlook}"


def _taken_in_place_of(left: list[Operation], trace: Trace) -> Operation | None:
    """A send or a collective of an earlier cell that this one took, while one just like it is left.

    That is what a mended cell does, if the faulty one had left its message behind.
    """
    likes = {
        _likeness(op) for op in left if op.kind in ("send", "collective") and _lacks_partner(op)
    }
    for op in trace.operations("send", "collective").where(lambda op: op.start.earlier):
        if not _lacks_partner(op) and _likeness(op) in likes:
            return op
    return None


def _likeness(op: Operation) -> Hashable:
    return op.rank, op.family, op.comm, op.peer, op.tag


def _lacks_partner(op: Operation) -> bool:
    if op.collective:
        return bool(op.collective.missing)
    return op.message is not None and op.message.receive is None


def _describe(op: Operation) -> tuple[str, str]:
    """A noun for an open operation, and the words that follow it."""
    line = f" ({op.start.place})" if op.start.place else ""
    if op.collective and op.collective.missing:
        absent = op.collective.missing
        have = verb(absent, "has", "have")
        return "call", f" of {op.collective.name} that {name_ranks(absent)} {have} not made{line}"
    if op.kind == "lock":
        return "lock", line
    if op.mode == "signal":
        return "signal", f" of a window's epoch{line}"
    if op.comm.is_window:
        return "one-sided operation", line
    if op.done is None:
        return "pending request", line
    return "unreceived message" if op.kind == "send" else "freed receive", line
