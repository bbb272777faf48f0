"""Put a finding together from the calls that it is about. Most rules end in `about_calls`."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from mpikit.diagnose.advice import Advice
from mpikit.diagnose.finding import Finding, FindingRow
from mpikit.trace.model import Call, Trace

MOST_ROWS = 16  # in one finding
_MOST_GROUPS = 5  # so one rule gives at most so many findings

T = TypeVar("T")


class Remark(NamedTuple):
    """What a finding says about one call."""

    call: Call
    note: str


class Place(NamedTuple):
    """What a finding says about one rank at one line, where there may be no call."""

    rank: int
    line: int
    note: str


def about_calls(
    trace: Trace,
    kind: str,
    title: str,
    remarks: Sequence[Remark],
    advice: Advice,
    other_ranks: Iterable[int] = (),
) -> Finding:
    """A finding that quotes the lines of these calls, and marks them in the timeline.

    Args:
        trace: the run's trace.
        kind: a key of `finding.KINDS`.
        title: what happened, in one line.
        remarks: the calls, each with a few words on what it does.
        advice: one from advice.py.
        other_ranks: the ranks that it concerns besides those of the calls.
    """
    calls = list(dict.fromkeys(remark.call for remark in remarks))
    finding = Finding(
        kind,
        title,
        ranks=tuple(sorted({call.rank for call in calls}.union(other_ranks))),
        lines=distinct_lines(call.line for call in calls),
        rows=rows(trace, (Place(call.rank, call.line, note) for call, note in remarks)),
        calls=references(calls),
    )
    return with_advice(finding, advice)


def with_advice(finding: Finding, advice: Advice) -> Finding:
    """The finding, with this explanation, cure and lesson."""
    return replace(finding, why=advice.why, advice=advice.cure, lesson=str(advice.lesson or ""))


def rows(trace: Trace, places: Iterable[Place]) -> tuple[FindingRow, ...]:
    """The rows of a finding. Ranks with the same line and note share one."""
    ranks_at: dict[tuple[int, str], dict[int, None]] = {}  # each a set that keeps its order
    for rank, line, note in places:
        ranks_at.setdefault((line, note), {})[rank] = None
    all_rows = [
        FindingRow(tuple(ranks), line, trace.code(line), note)
        for (line, note), ranks in ranks_at.items()
    ]
    if len(all_rows) <= MOST_ROWS:
        return tuple(all_rows)
    shown = all_rows[: MOST_ROWS - 1]
    other_ranks = {rank for row in all_rows[len(shown) :] for rank in row.ranks}
    return (*shown, FindingRow(tuple(sorted(other_ranks)), 0, "", "and so on"))


def distinct_lines(lines: Iterable[int]) -> tuple[int, ...]:
    """These lines in their order, each once, and without the 0 that stands for no line."""
    return tuple(dict.fromkeys(line for line in lines if line))


def references(calls: Iterable[Call | None]) -> tuple[tuple[int, int], ...]:
    """These calls as `Finding.calls` holds them. None is left out."""
    return tuple((call.rank, call.index) for call in calls if call)


def group_repeats(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """Group the repeats of each mistake, as in a loop or on every rank, and keep the first few."""
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())[:_MOST_GROUPS]
