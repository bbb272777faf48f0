"""The private part of a scene: all that shows the values of variables and messages.

A namespace may hold secrets, so this part is never in a cell's output or in a widget's state, both
of which a notebook can save. widget.py sends it in a message, and an exported page holds it.
"""

from collections.abc import Collection

from msgspec import Struct

from mpikit.trace.clocks import Points
from mpikit.trace.families import Family
from mpikit.trace.model import Call, Lane, Trace
from mpikit.trace.null_peers import with_null_peers_named
from mpikit.trace.variables import Change
from mpikit.views import sentences
from mpikit.views.panels.variables import variables_tables


class LaneValues(Struct):
    """One rank's variables through the run. static/values.js looks them up."""

    changes: list[Change]
    until: int | None  # see `Lane.changes_until`
    stops: list[dict[str, str] | None]  # at each breakpoint, and then at the end


class Preview(Struct):
    """The start of a message."""

    text: str  # empty if it was not kept
    start: int  # the entry of the call that sent it
    dest: int


class Private(Struct, rename="camel"):
    """What static/scene.js adds to a scene, once it has come."""

    panels: dict[str, str]  # HTML, each in place of the scene's own panel of that name
    # The rest is for "Step through".
    lanes: list[LaneValues] = []
    previews: dict[str, Preview] = {}  # by `sentences.key_of` the send
    details: dict[int, str] = {}  # by point, how its sentence goes on after the name of the call
    files: dict[str, str] = {}  # as in `Trace.files`


def private_part(trace: Trace, stepped: Collection[Call]) -> Private:
    """Gather the values of a run that has ended, whose `stepped` calls have steps."""
    trace = with_null_peers_named(trace)
    private = Private(panels={"variables": variables_tables(trace)})
    if stepped:
        private.lanes = [_lane_values(lane) for lane in trace.lanes]
        private.previews = _previews(trace, stepped)
        texts = {key: preview.text for key, preview in private.previews.items()}
        texts |= {
            sentences.key_of(op): text
            for lane in trace.lanes
            for index, text in lane.previews.items()
            if (op := lane.operations[index]).collective
        }
        private.details = sentences.details(trace, stepped, texts)
        private.files = trace.files
    return private


def _lane_values(lane: Lane) -> LaneValues:
    snapshots = [*lane.breakpoints, lane.variables]
    stops = [snapshot.values if snapshot else None for snapshot in snapshots]
    return LaneValues(lane.changes, lane.changes_until, stops)


def _previews(trace: Trace, stepped: Collection[Call]) -> dict[str, Preview]:
    """Include every send of a Startall, so that no arrow gets the text of another."""
    points = Points(trace)
    return {
        sentences.key_of(op): Preview(text, points.entry(op.start), op.peer)
        for call in stepped
        for op in call.posts
        if op.kind in ("send", "put") and op.takes_effect
        if (text := trace.lanes[op.rank].previews.get(op.index, ""))
        or op.start.family is Family.START
    }
