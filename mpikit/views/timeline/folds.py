"""The bars that stand for calls which are not drawn, so that these never look like computing."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mpikit.prose import plural
from mpikit.trace import arrays
from mpikit.trace.model import Lane
from mpikit.views.labels import duration
from mpikit.views.palette import GREY
from mpikit.views.timeline.diagram import LABEL_BREAK, Shape
from mpikit.views.timeline.overview import period_of
from mpikit.views.timeline.part import series
from mpikit.views.timeline.sheet import Sheet
from mpikit.views.timeline.timings import Timings

_MOST_LINES = 6  # of the program, that a tip names


class _Fold(NamedTuple):
    """Calls of one lane, from an index to a stop, and the points between which they lie."""

    first: int
    stop: int
    start: int
    end: int
    lost: int  # how many more calls it has, which the trace has not kept


def add_folds(sheet: Sheet, timings: Timings) -> None:
    """Add a bar for each series of calls that is left out."""
    for lane in () if sheet.part.is_whole else sheet.trace.lanes:
        y = sheet.lanes.ys[lane.rank]
        half = sheet.lanes.half
        for fold in _folds(sheet, lane):
            look = "not kept" if fold.lost else "folded"
            amounts, lines = _words(timings, lane, fold)
            label = f"{look}{LABEL_BREAK} {amounts[0]}"
            tip = sheet.words.tip("\n".join(lines))
            shape = Shape(
                fold.start, y - half, fold.end, y + half, GREY, label, tip, (), amounts[1:]
            )
            sheet.layers[look].append(shape)


def _folds(sheet: Sheet, lane: Lane) -> Iterator[_Fold]:
    """Yield a lane's folds. Gaps get one of their own, since zooming cannot open them."""
    points = sheet.points
    first_point, stop_point = points.first[lane.rank : lane.rank + 2]
    # The calls have the odd places here, and the pauses between them the even ones.
    is_left_out = np.zeros(2 * len(lane.calls) + 1, np.bool_)
    is_left_out[1::2] = ~sheet.part.shown[first_point // 2 : stop_point // 2]
    is_left_out[2:-1:2] = is_left_out[1:-2:2] & is_left_out[3::2]
    is_left_out[[2 * gap.before for gap in lane.gaps]] = True

    def fold(first: int, stop: int, lost: int = 0) -> _Fold:
        start = first_point + first - 1 if first else points.begin(lane.rank)
        end = first_point + stop - 1 if stop < len(is_left_out) else points.end(lane.rank)
        return _Fold(first // 2, stop // 2, start, end, lost)

    for first, stop in series(is_left_out):
        gaps = [gap for gap in lane.gaps if first <= 2 * gap.before < stop]
        if gaps:
            if first < 2 * gaps[0].before:
                yield fold(first, 2 * gaps[0].before)
            first = 2 * gaps[-1].before + 1
            yield fold(2 * gaps[0].before, first, sum(gap.calls for gap in gaps))
        if first < stop:
            yield fold(first, stop)


def _words(timings: Timings, lane: Lane, fold: _Fold) -> tuple[tuple[str, ...], list[str]]:
    """Return how much a fold holds, in ever shorter forms, and the lines of its tip."""
    calls = lane.calls[fold.first : fold.stop]
    count = len(calls) + fold.lost
    amounts = (plural(count, "more call"), plural(count, "call"))
    wall = timings.exact["wall"]
    took = duration(wall.item(fold.end) - wall.item(fold.start))
    lines = [f"{amounts[0]} on rank {lane.rank}"]
    if fold.lost:
        which = f"{fold.lost:,} of them" if calls else "They"
        lines.append(f"{which} were not kept, because the run was too long")
        return (plural(fold.lost, "call"),), [*lines, f"{took} measured"]
    sites = timings.sites[calls.rows]
    period = period_of(sites)
    if period and period > 1 and count % period == 0:
        amounts = (plural(count // period, "more round"), plural(count // period, "round"))
        lines = [f"{amounts[0]} on rank {lane.rank}, each of {period:,} calls"]
    counts = np.bincount(sites, timings.counts[calls.rows])
    firsts = np.sort(arrays.first_rows(sites)[counts > 0])
    for call, site in zip(calls.only(firsts[:_MOST_LINES]), sites[firsts], strict=False):
        name = ", ".join(filter(None, (call.name, call.place)))
        lines.append(f"{name}: {plural(int(counts[site]), 'time')}")
    if len(firsts) > _MOST_LINES:
        lines.append(f"and {plural(len(firsts) - _MOST_LINES, 'more line')}")
    in_calls = float(timings.in_mpi[calls.rows].sum())
    return amounts, [*lines, f"{took} measured, {duration(in_calls)} of it in MPI calls"]
