"""What is different to say about a %%px cell, which is one part of a long program."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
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
        return with_advice(finding, advice.NAME_WAS_LOST.fill(name=name, maker=maker))
    if name and name in notebook:
        return with_advice(finding, advice.NAME_NOT_PUSHED.fill(name=name))
    awaited = {rank for _, rank in finding.waits_for if trace.lanes[rank].state == "finished"}
    if finding.kind != "deadlock" or not awaited:
        return finding
    why = [finding.why, advice.LATER_CELL_CANNOT_HELP]
    if idle := awaited.difference(targets):
        why.append(f"{name_ranks(idle).capitalize()} {verb(idle, 'is', 'are')} not in its targets.")
    return replace(finding, why=" ".join(why))


def still_open(trace: Trace) -> str:
    """Say what a cell has started and left for a later one. "" if there is nothing, or doubt."""
    if trace.blind or trace.cut:
        return ""
    counts = Counter(_describe(op) for op in open_operations(trace) if not op.start.earlier)
    phrases = [f"{plural(count, noun)}{rest}" for (noun, rest), count in counts.items()]
    if not phrases:
        return ""
    if len(phrases) > _MOST_PHRASES:
        phrases[_MOST_PHRASES:] = ["more"]
    them = "it" if counts.total() == 1 else "them"
    return f"Still open: {listing(phrases)}. A later %%px cell may complete {them}."


def _describe(op: Operation) -> tuple[str, str]:
    """A noun for an open operation, and the words that follow it."""
    line = f" ({op.start.place})" if op.start.place else ""
    if op.collective and op.collective.missing:
        absent = op.collective.missing
        have = verb(absent, "has", "have")
        return "call", f" of {op.collective.name} that {name_ranks(absent)} {have} not made{line}"
    if op.kind == "lock":
        return "lock", line
    if op.comm.is_window:
        return "one-sided operation", line
    if op.done is None:
        return "pending request", line
    return "unreceived message" if op.kind == "send" else "freed receive", line
