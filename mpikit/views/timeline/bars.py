"""The shapes on a lane: its line, a bar for each call, and its ending."""

import numpy as np

from mpikit.prose import name_ranks
from mpikit.trace.arrays import Times
from mpikit.trace.events import ANY
from mpikit.trace.families import Family
from mpikit.trace.model import Call, Lane
from mpikit.views.labels import duration, found_nothing, is_null
from mpikit.views.palette import ALARM, GREY
from mpikit.views.timeline.diagram import LABEL_BREAK, Shape
from mpikit.views.timeline.looks import SIZES
from mpikit.views.timeline.sheet import Sheet

_COMPUTING_HALF = 2  # half the thickness of the line that runs along a lane, in pixels
_MADE_HALF = 2  # the same for the stripe under a call that made a communicator

# Computing is labelled if it lasts this many seconds, and this share of the run.
_LONG_WORK = 0.001
_LONG_WORK_SHARE = 0.03


def add_bars(sheet: Sheet) -> None:
    """Add the shapes on every lane."""
    awaited = sheet.deadlock.awaited
    for lane in sheet.trace.lanes:
        _add_line(sheet, lane)
        for call in sheet.part.calls(lane):
            bar = _add_call(sheet, call)
            if lane.rank in awaited and call is lane.waiting_in:
                _say_whom(bar, call, awaited[lane.rank])
        _add_ending(sheet, lane)


def add_long_work(sheet: Sheet, wall: Times) -> None:
    """Label the long stretches of computing with their measured times, unless there are many."""
    points = sheet.points
    shortest = max(_LONG_WORK, _LONG_WORK_SHARE * wall.max())
    folds = sheet.layers.get("folded", []) + sheet.layers.get("not kept", [])
    shapes = []
    for lane in sheet.trace.lanes:
        y = sheet.lanes.ys[lane.rank]
        folded = [
            (wall[each.start], wall[each.end]) for each in folds if each.start_y < y < each.end_y
        ]
        ends = np.arange(points.first[lane.rank] - 1, points.first[lane.rank + 1] + 1)
        ends[0] = points.begin(lane.rank)
        ends[-1] = ends[-2] if lane.cut or lane.raw else points.end(lane.rank)
        pauses = ends.reshape(-1, 2)
        for start, end in pauses[np.diff(wall[pauses])[:, 0] >= shortest].tolist():
            if not any(first <= wall[start] and wall[end] <= last for first, last in folded):
                took = duration(wall.item(end) - wall.item(start))
                shapes.append(Shape(start, y, end, y, GREY, f"computing {took}", shorter=(took,)))
    if 0 < len(shapes) < SIZES.few_shapes:
        sheet.layers["long work"] = shapes


def _add_line(sheet: Sheet, lane: Lane) -> None:
    """Add the line along a lane, which is dashed from where its calls were not recorded."""
    y = sheet.lanes.ys[lane.rank]
    begin = sheet.points.begin(lane.rank)
    end = sheet.points.end(lane.rank)
    recorded_until = end
    if lane.cut or lane.raw:
        recorded_until = sheet.points.exit(lane.calls[-1]) if lane.calls else begin
        sheet.layers["unrecorded"].append(Shape(recorded_until, y, end, y, GREY))
    line = Shape(begin, y - _COMPUTING_HALF, recorded_until, y + _COMPUTING_HALF, GREY)
    sheet.layers["computing"].append(line)


def _add_call(sheet: Sheet, call: Call) -> Shape:
    ink, label, tip, shorter = sheet.words.of_call(call)
    look = _look(sheet, call)
    if look in ("stuck", "blamed", "earlier", "null"):
        # A call that is stuck and not blamed only waits for the cause.
        only_waits = look == "stuck" and call.rank in sheet.deadlock.behind
        ink = ALARM if sheet.is_blamed(call) and not only_waits else GREY
    y = sheet.lanes.ys[call.rank]
    half = sheet.lanes.half
    entry = sheet.points.entry(call)
    bar = Shape(entry, y - half, entry + 1, y + half, ink, label, tip, sheet.ties_of(call), shorter)
    sheet.layers[look].append(bar)
    if call.between:  # the lane's line shows through the bar
        line = Shape(entry, y - _COMPUTING_HALF, bar.end, y + _COMPUTING_HALF, GREY, ties=bar.ties)
        sheet.layers["between"].append(line)
    if call.made:
        made_ink = sheet.words.badge(call.made).ink
        top = bar.end_y - _MADE_HALF
        bottom = bar.end_y + _MADE_HALF
        sheet.layers["made"].append(Shape(entry, top, bar.end, bottom, made_ink, "", tip, bar.ties))
    return bar


def _look(sheet: Sheet, call: Call) -> str:
    if not call.returned and not sheet.live:
        return "stuck"
    if sheet.is_blamed(call):
        return "blamed"
    if call.earlier:
        return "earlier"
    operations = sheet.words.operations_of(call)
    if operations and all(map(is_null, operations)):
        return "null"
    if found_nothing(call):
        return "polling"
    if call.kind == "poll":
        return "found" if call.completes else "local"
    if call.kind == "local":
        return "work" if _is_helper(call) else "local"
    return "blocked"


def _is_helper(call: Call) -> bool:
    """Tell whether a local call is the start of an exercise's own function, and no MPI call.

    The logs of mpikit 0.1 have no families, so there such a name is merely not in the call table.
    """
    return call.family is Family.MARK or (call.family is Family.OTHER and not call.error)


def _say_whom(bar: Shape, call: Call, awaited: list[int]) -> None:
    """Add the ranks that a deadlocked call waits for to its label, unless that names just those."""
    named = {ANY if op.part else op.peer for op in call.waits if not is_null(op)}
    if named == set(awaited):
        return
    name, _, details = bar.label.partition(LABEL_BREAK)
    whom = f"waits for {name_ranks(awaited)}"
    bar.label = (
        f"{name}{LABEL_BREAK}{details}: {whom}" if details else f"{name}{LABEL_BREAK} {whom}"
    )
    bar.shorter = (whom, details.strip(), *bar.shorter)


def _add_ending(sheet: Sheet, lane: Lane) -> None:
    """Add a dot where a rank finished, or a cross where it failed."""
    y = sheet.lanes.ys[lane.rank]
    end = sheet.points.end(lane.rank)
    if lane.state == "finished":
        label = "" if sheet.trace.finished else "finished"
        sheet.layers["finished"].append(Shape(end, y, end, y, GREY, label))
        return
    if lane.ending:
        cause = lane.ending.error or "aborted"
    elif any(error.kind == "crash" and lane.rank in error.ranks for error in sheet.errors):
        cause = "crashed"
    else:
        return
    label, _, _ = cause.partition(":")  # an exception's class
    tip = sheet.words.tip(f"Rank {lane.rank}: {cause}", lane)
    sheet.layers["failed"].append(Shape(end, y, end, y, ALARM, label, tip))
