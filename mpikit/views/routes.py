"""The way of each rank through the program's text, for "Step through". It holds no values."""

from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import Struct

from mpikit.diagnose.finding import Finding, FindingRow
from mpikit.trace.events import Frame
from mpikit.trace.model import Call, Lane, Trace
from mpikit.trace.places import callers, place_name
from mpikit.trace.variables import Snapshot
from mpikit.views.sole_callers import SoleCallers

StopKind = Literal["breakpoint", "finished", "failed", "waiting", "stopped"]


class Place(Struct, frozen=True):
    """A line of the learner's code, and the way to it."""

    name: str  # "halo.py, line 2"; empty if the code is not the learner's
    way: str  # "called from line 4: halo.swap(comm)"; empty at the top level, or if not known
    lines: tuple[tuple[str, int], ...]  # files and lines, outermost first; "" is the main text


class Stop(Struct):
    """A step that is no call's entry or return: a `breakpoint()`, or the rank's end."""

    kind: StopKind
    state: str  # "failed"
    action: str  # what follows the rank's name in a sentence: "fails: KeyError: 3"
    after: int  # the moment of the rank's latest entry or return; -1 if there was none
    place: int  # an index into `Routes.places`


class Routes(Struct):
    """Where every step of a run is."""

    places: list[Place]
    calls: dict[int, tuple[str, int, int]]  # by index in `Trace.calls`: name, place and count
    stops: list[list[Stop]]  # by rank: its breakpoints, and then its end if it has come


def routes_of(
    trace: Trace, stepped: Mapping[int, Call], findings: Sequence[Finding], live: bool
) -> Routes:
    """Find the place of each call that has steps, breakpoint and end. `live`: the run goes on."""
    places = _Places(trace)
    # A log does not say where its rank died. The finding does.
    rows = [row for finding in findings if finding.kind == "crash" for row in finding.rows]
    crashes = {rank: row for row in rows for rank in row.ranks}
    calls = {i: (call.name, places.index(call), call.count) for i, call in stepped.items()}
    stops = []
    for lane in trace.lanes:
        stops.append([_breakpoint(lane, snapshot, places) for snapshot in lane.breakpoints])
        if lane.ending or not live:
            stops[-1].append(_end(lane, places, crashes.get(lane.rank)))
    return Routes(places.all, calls, stops)


class _Places:
    """Numbers the places, each once."""

    def __init__(self, trace: Trace) -> None:
        self.all: list[Place] = []
        self._main = trace.main
        self._sole_callers = SoleCallers(trace.source)
        self._indices: dict[tuple[int, tuple[Frame, ...]], int] = {}

    def index(self, where: Call | Lane | Snapshot | FindingRow) -> int:
        key = (where.line, where.frames)
        if key not in self._indices:
            self._indices[key] = len(self.all)
            self.all.append(self._place(*key))
        return self._indices[key]

    def _place(self, line: int, frames: tuple[Frame, ...]) -> Place:
        name = place_name(line, frames)
        frames = frames or self._sole_callers.way_to(line)
        way = "; ".join(f"{caller}: {code}" for caller, code in callers(frames, self._main))
        in_main_text = (("", line),) if line else ()
        lines = tuple((frame.file, frame.line) for frame in frames) or in_main_text
        return Place(name, way, lines)


def _moment_after(lane: Lane, calls: int) -> int:
    """Return the last moment of a rank's first so many calls."""
    last_moment = 2 * len(lane.calls) - (2 if lane.current else 1)
    return min(2 * calls - 1, last_moment)


def _breakpoint(lane: Lane, snapshot: Snapshot, places: _Places) -> Stop:
    after = _moment_after(lane, snapshot.calls)
    place = places.index(snapshot)
    return Stop("breakpoint", "at a breakpoint", "reaches breakpoint()", after, place)


def _end(lane: Lane, places: _Places, crash: FindingRow | None) -> Stop:
    kind, state, action = _ending(lane, crash is not None)
    if lane.cut:
        action += ", after more calls than were recorded"
    place = places.index(crash or lane.waiting_in or lane.variables or lane)
    return Stop(kind, state, action, _moment_after(lane, len(lane.calls)), place)


def _ending(lane: Lane, crashed: bool) -> tuple[StopKind, str, str]:
    """Say how a rank ended, or what it was doing when the run was stopped."""
    if lane.state == "finished":
        return "finished", "finished", "finishes"
    if lane.state == "aborted":
        return "failed", "aborted", "aborts the run"
    if lane.ending:
        return "failed", "failed", f"fails with {lane.ending.error}"
    if crashed:
        return "failed", "crashed", "crashes"
    if call := lane.waiting_in:
        state = f"still {'polling with' if lane.endless_loop else 'in'} {call.name}"
        return "waiting", state, f"is {state} when the run is stopped"
    return "stopped", "stopped", "has not finished when the run is stopped"
