"""Turn a trace into the diagram of its timeline."""

from collections.abc import Sequence

import numpy as np

from mpikit.diagnose.finding import Finding
from mpikit.trace import arrays
from mpikit.trace.arrays import Ints, Times
from mpikit.trace.clocks import Points
from mpikit.trace.grids import Grid, grids
from mpikit.trace.model import Trace
from mpikit.views.palette import FOREGROUND, HIGHLIGHT, Badges
from mpikit.views.timeline.arrows import add_arrows
from mpikit.views.timeline.bars import add_bars, add_long_work
from mpikit.views.timeline.diagram import Diagram, Layers, Shape
from mpikit.views.timeline.folds import add_folds
from mpikit.views.timeline.key import key_to_communicators, key_to_looks
from mpikit.views.timeline.part import Part
from mpikit.views.timeline.sheet import Sheet
from mpikit.views.timeline.timings import Timings
from mpikit.views.timeline.tracks import add_tracks

_PATH_MARGIN = 4  # pixels by which the critical path shows above and below the bars
_LAST_LIFT = 6  # pixels from a bar up to the middle of the mark for the last to arrive
_MOST_NAMED_LAST = 8  # with more collectives, those marks have no label


def lay_out(
    part: Part,
    timings: Timings,
    findings: Sequence[Finding],
    badges: Badges,
    title: str,
    live: bool,
) -> Diagram:
    """Make the diagram of a part of a run, with its logical and wall clocks.

    `live` says that the run has not ended.
    """
    trace = part.trace
    sheet = Sheet(part, findings, badges, live)
    add_bars(sheet)
    add_folds(sheet, timings)
    add_tracks(sheet)
    add_arrows(sheet)
    add_long_work(sheet, timings.exact["wall"])
    last_arrivals = {
        clock: _last_arrivals(sheet, clock, times) for clock, times in timings.exact.items()
    }
    critical_path = {clock: _critical_path(sheet, legs) for clock, legs in timings.paths.items()}
    all_layers = [sheet.layers, sheet.folded, *critical_path.values()]
    points = [] if part.is_whole else _points_in(all_layers, sheet.points)
    clocks = {
        clock: (times[points] if points else times).tolist()
        for clock, times in timings.drawn.items()
    }
    marks = [{"last": shapes} for shapes in last_arrivals.values()]
    all_grids = grids(trace)
    return Diagram(
        title=title,
        lane_ys=sheet.lanes.ys,
        lane_notes=_coordinates(trace, all_grids),
        height=sheet.lanes.height,
        first_points=sheet.points.first,
        clocks=clocks,
        points=points,
        model_rules=[],
        layers=dict(sheet.layers),
        folded=dict(sheet.folded),
        last_arrivals=last_arrivals,
        critical_path=critical_path,
        tips=list(sheet.words.tips),
        quotes=sheet.words.quotes.all(),
        deadlock=sheet.deadlock.sentence,
        key=key_to_looks(sheet.layers, *marks, *critical_path.values()),
        communicators=key_to_communicators(badges, all_grids),
    )


def _points_in(all_layers: list[Layers], points: Points) -> list[int]:
    """List the points whose times these shapes need: both of each call, and each rank's own."""
    shapes = [shape for layers in all_layers for each in layers.values() for shape in each]
    pairs = {point // 2 for shape in shapes for point in (shape.start, shape.end)}
    pairs.update(range(points.begin(0) // 2, points.count // 2))
    return [point for pair in sorted(pairs) for point in (2 * pair, 2 * pair + 1)]


def _coordinates(trace: Trace, all_grids: list[Grid]) -> list[str]:
    """Write each rank's coordinates, if the run has just one grid of two or three directions."""
    places = [grid.coordinates for grid in all_grids if len(grid.dims) in (2, 3)]
    only = places[0] if places and all(each == places[0] for each in places) else {}
    return [str(only.get(rank, "")) for rank in range(trace.size)]


def _last_arrivals(sheet: Sheet, clock: str, times: Times) -> list[Shape]:
    """Mark the member that entered each collective after all the others, on this clock."""
    marks = []
    # In measured time that call is short, and its own label lies there.
    has_room = clock == "logical" and len(sheet.trace.collectives) <= _MOST_NAMED_LAST
    label = "came last" if has_room else ""
    for collective in sheet.part.collectives:
        members = collective.operations
        if len(members) < 2 or len(members) != len(collective.ranks):
            continue
        ranks = {sheet.points.entry(op.start): rank for rank, op in members.items()}
        *_, before_last, last = sorted(ranks, key=times.item)
        if times[last] > times[before_last] and sheet.part.shown[last // 2]:
            y = sheet.lanes.ys[ranks[last]] - sheet.lanes.half - _LAST_LIFT
            marks.append(
                Shape(last, y, last, y, FOREGROUND, label, sheet.words.tip("Arrived last"))
            )
    return marks


def _critical_path(sheet: Sheet, legs: Ints) -> Layers:
    """Highlight each stretch of the critical path, and its crossings from lane to lane."""
    ranks, starts, ends = legs.T
    is_drawn = np.ones(len(legs), np.bool_)  # the first and the last reach the ends of a lane
    is_drawn[1:-1] = sheet.part.shows_any(starts[1:-1] // 2, ends[1:-1] // 2)
    half = sheet.lanes.half + _PATH_MARGIN
    stretches = []
    for rank, start, end in legs[is_drawn].tolist():
        y = sheet.lanes.ys[rank]
        stretches.append(Shape(start, y - half, end, y + half, HIGHLIGHT))
    crossings = []
    shown = sheet.part.shown
    for leg in arrays.rows_with(shown[ends[:-1] // 2] | shown[starts[1:] // 2]).tolist():
        start_y, end_y = sheet.lanes.edges(ranks.item(leg), ranks.item(leg + 1))
        crossings.append(Shape(ends.item(leg), start_y, starts.item(leg + 1), end_y, HIGHLIGHT))
    return {"path": stretches, "crossing": crossings}
