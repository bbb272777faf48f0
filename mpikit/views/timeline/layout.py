"""Turn a trace into the diagram of its timeline."""

from collections.abc import Sequence
from itertools import pairwise

from mpikit.diagnose.finding import Finding
from mpikit.trace import clocks, time_use
from mpikit.trace.grids import Grid, grids
from mpikit.trace.model import Trace
from mpikit.views.palette import FOREGROUND, HIGHLIGHT, Badges
from mpikit.views.timeline.arrows import add_arrows
from mpikit.views.timeline.bars import add_bars, add_long_work
from mpikit.views.timeline.diagram import Diagram, Layers, Shape
from mpikit.views.timeline.key import key_to_communicators, key_to_looks
from mpikit.views.timeline.sheet import Sheet
from mpikit.views.timeline.steps import space_out_steps
from mpikit.views.timeline.tracks import add_tracks

_PATH_MARGIN = 4  # pixels by which the critical path shows above and below the bars
_LAST_LIFT = 6  # pixels from a bar up to the middle of the mark for the last to arrive
_MOST_NAMED_LAST = 8  # with more collectives, those marks have no label


def lay_out(
    trace: Trace,
    order: clocks.Walk,
    findings: Sequence[Finding],
    badges: Badges,
    *,
    title: str,
    live: bool,
    with_path: bool,
) -> Diagram:
    """Make the diagram of a trace, with its logical and wall clocks.

    `live` says that the run has not ended. `with_path` asks for the critical path too.
    """
    sheet = Sheet(trace, findings, badges, live)
    add_bars(sheet)
    add_tracks(sheet)
    add_arrows(sheet)
    times = {"logical": clocks.logical(trace, order), "wall": clocks.wall(trace, order)}
    add_long_work(sheet, times["wall"])
    last_arrivals = {clock: _last_arrivals(sheet, clock, times[clock]) for clock in times}
    critical_path = {}
    if with_path:
        for clock in times:
            legs = time_use.critical_path(trace, order, clock, times[clock])
            critical_path[clock] = _critical_path(sheet, legs)
    space_out_steps(trace, times["logical"])  # last, since the others need whole steps
    marks = [{"last": shapes} for shapes in last_arrivals.values()]
    all_grids = grids(trace)
    return Diagram(
        title=title,
        lane_ys=sheet.lanes.ys,
        lane_notes=_coordinates(trace, all_grids),
        height=sheet.lanes.height,
        first_points=sheet.points.first,
        clocks=times,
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


def _coordinates(trace: Trace, all_grids: list[Grid]) -> list[str]:
    """Write each rank's coordinates, if the run has just one grid of two or three directions."""
    places = [grid.coordinates for grid in all_grids if len(grid.dims) in (2, 3)]
    only = places[0] if places and all(each == places[0] for each in places) else {}
    return [str(only.get(rank, "")) for rank in range(trace.size)]


def _last_arrivals(sheet: Sheet, clock: str, times: list[float]) -> list[Shape]:
    """Mark the member that entered each collective after all the others, on this clock."""
    marks = []
    # In measured time that call is short, and its own label lies there.
    has_room = clock == "logical" and len(sheet.trace.collectives) <= _MOST_NAMED_LAST
    label = "came last" if has_room else ""
    for collective in sheet.trace.collectives:
        members = collective.operations
        if len(members) < 2 or len(members) != len(collective.ranks):
            continue
        ranks = {sheet.points.entry(op.start): rank for rank, op in members.items()}
        *_, before_last, last = sorted(ranks, key=times.__getitem__)
        if times[last] > times[before_last]:
            y = sheet.lanes.ys[ranks[last]] - sheet.lanes.half - _LAST_LIFT
            marks.append(
                Shape(last, y, last, y, FOREGROUND, label, sheet.words.tip("Arrived last"))
            )
    return marks


def _critical_path(sheet: Sheet, legs: list[time_use.Leg]) -> Layers:
    """Highlight each stretch of the critical path, and its crossings from lane to lane."""
    half = sheet.lanes.half + _PATH_MARGIN
    stretches = []
    for leg in legs:
        y = sheet.lanes.ys[leg.rank]
        stretches.append(Shape(leg.start, y - half, leg.end, y + half, HIGHLIGHT))
    crossings = []
    for leg, following in pairwise(legs):
        start_y, end_y = sheet.lanes.edges(leg.rank, following.rank)
        crossings.append(Shape(leg.end, start_y, following.start, end_y, HIGHLIGHT))
    return {"path": stretches, "crossing": crossings}
