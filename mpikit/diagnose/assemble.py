"""Put a finding together. Most rules end in `about_calls`, and the others in `about_places`."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from mpikit.diagnose.advice import Advice
from mpikit.diagnose.finding import Finding, FindingRow
from mpikit.trace.events import Frame
from mpikit.trace.model import Call, Trace

MOST_ROWS = 16  # in one finding
MOST_GROUPS = 5  # so one rule gives at most so many findings

T = TypeVar("T")


class Remark(NamedTuple):
    """What a finding says about one call."""

    call: Call
    note: str


class Place(NamedTuple):
    """What a finding says about one rank at one line, where there may be no call."""

    rank: int
    line: int  # in the main text
    note: str
    frames: tuple[Frame, ...] = ()  # the way into another file, as for a call


def about_calls(
    trace: Trace, kind: str, title: str, remarks: Sequence[Remark], advice: Advice
) -> Finding:
    """A finding that quotes the lines of these calls, and marks them in the timeline."""
    places = [Place(call.rank, call.line, note, call.frames) for call, note in remarks]
    return about_places(trace, kind, title, places, advice, [call for call, _ in remarks])


def about_places(
    trace: Trace,
    kind: str,
    title: str,
    places: Sequence[Place],
    advice: Advice,
    calls: Iterable[Call | None] = (),
) -> Finding:
    """A finding that concerns the ranks of these places, and quotes their lines.

    Args:
        trace: the run's trace.
        kind: a key of `finding.KINDS`.
        title: what happened, in one line.
        places: where it happened, each with a few words on what the rank does there.
        advice: one from advice/.
        calls: those to mark in the timeline. None is left out.
    """
    finding = Finding(
        kind,
        title,
        ranks=tuple(sorted({place.rank for place in places})),
        lines=tuple(dict.fromkeys(place.line for place in places if place.line)),
        rows=rows(trace, places),
        calls=tuple(dict.fromkeys((call.rank, call.index) for call in calls if call)),
        places=tuple(dict.fromkeys(place.frames[-1] for place in places if place.frames)),
    )
    return with_advice(finding, advice)


def with_advice(finding: Finding, advice: Advice) -> Finding:
    """The finding, with this explanation, cure and lesson."""
    lesson, heading = advice.section.value if advice.section else ("", "")
    return replace(finding, why=advice.why, advice=advice.cure, lesson=lesson, section=heading)


def rows(trace: Trace, places: Iterable[Place]) -> tuple[FindingRow, ...]:
    """The rows of a finding. Ranks with the same line, way and note share one."""
    # Each value is a set that keeps its order.
    ranks_at: dict[tuple[int, str, tuple[Frame, ...]], dict[int, None]] = {}
    for rank, line, note, frames in places:
        ranks_at.setdefault((line, note, frames), {})[rank] = None
    main = trace.main if any(frames for _, _, frames in ranks_at) else ""
    all_rows = [
        FindingRow(tuple(ranks), line, trace.quote(line), note, frames, main)
        for (line, note, frames), ranks in ranks_at.items()
    ]
    if len(all_rows) <= MOST_ROWS:
        return tuple(all_rows)
    shown = all_rows[: MOST_ROWS - 1]
    other_ranks = {rank for row in all_rows[len(shown) :] for rank in row.ranks}
    return (*shown, FindingRow(tuple(sorted(other_ranks)), 0, "", "and so on"))


def group_repeats(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """Group the repeats of each mistake, as in a loop or on every rank, and keep the first few."""
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())[:MOST_GROUPS]
