"""Everything that a front end needs to show a run, as data that JSON can carry."""

from __future__ import annotations

from collections.abc import Sequence
from math import isfinite
from typing import TYPE_CHECKING

from msgspec import Struct

from mpikit.diagnose.finding import Finding
from mpikit.errors import BadInput
from mpikit.prose import name_ranks, plural
from mpikit.trace import clocks, queues, time_use
from mpikit.trace.clocks import Rule
from mpikit.trace.garbage import uncollected
from mpikit.trace.model import Trace
from mpikit.views import panels, words
from mpikit.views.layout import Layers, Layout, Shape
from mpikit.views.looks import ALARM, AXES, GREY, HIGHLIGHT, INK, LOOKS, colour

if TYPE_CHECKING:
    from mpikit.runs.result import Run

CLOCKS = tuple(AXES)
TIMELINES = ("timeline", "steps", "path")
VIEWS = (*TIMELINES, *panels.NAMES)

DETAILED = 5_000  # calls; a larger run gets steps and the model clock only when it asks for them
_INSET = 0.09  # of a logical step, left free on each side of a call


class Settings(Struct, frozen=True):
    """How a picture starts out."""

    clock: str = "logical"
    view: str = "timeline"
    latency: float = clocks.LATENCY
    bandwidth: float = clocks.BANDWIDTH

    def __post_init__(self) -> None:
        for name, value, known in (("clock", self.clock, CLOCKS), ("view", self.view, VIEWS)):
            if value not in known:
                raise BadInput(f"There is no {name} {value!r}. Choose from {', '.join(known)}.")
        for name, number in (("latency", self.latency), ("bandwidth", self.bandwidth)):
            if not (isinstance(number, int | float) and isfinite(number) and number > 0):
                raise BadInput(f"The {name} must be a number above 0, not {number!r}.")
        if (self.view, self.clock) == ("path", "model"):
            raise BadInput("The critical path is drawn on the logical and wall clocks only.")


class Scene(Struct):
    title: str
    summary: str
    source: list[str]
    ys: list[int]  # the middle of each rank's lane
    height: int
    first: list[int]  # each rank's first point
    clocks: dict[str, list[float]]
    rules: list[Rule]
    layers: Layers
    last: dict[str, list[Shape]]  # by clock
    path: dict[str, Layers]
    tips: list[tuple[str, int]]
    key: list[tuple[str, int, str]]  # look, colour, meaning
    findings: list[tuple[str, str, list[int]]]  # kind, severity, the entries of its calls
    order: list[int]  # the points to step through, causes first
    stays: list[tuple[int, str, str, int, int | None]]  # rank, queue, words, from, until
    panels: dict[str, str]  # HTML


def scene_of(run: Run, settings: Settings, title: str = "") -> Scene:
    return build(run.trace, settings, run.findings, strict=run.strict, title=title)


@uncollected()
def build(
    trace: Trace,
    settings: Settings,
    findings: Sequence[Finding] = (),
    *,
    strict: bool = False,
    live: bool = False,
    title: str = "",
) -> Scene:
    limit = clocks.NO_BUFFERING if strict else clocks.EAGER_LIMIT
    order = clocks.walk(trace, limit)
    layout = Layout(trace, findings, live)
    points, small = layout.points, len(trace.calls) <= DETAILED
    times = {"logical": clocks.logical(trace, order), "wall": clocks.wall(trace, order)}
    last = {name: layout.last_arrivals(clock) for name, clock in times.items()}
    path = {
        name: layout.path(time_use.critical_path(trace, order, clock))
        for name, clock in times.items()
        if small or settings.view == "path"
    }
    _inset(trace, times["logical"])
    rules = []
    if small or settings.clock == "model":
        model = clocks.Model(trace, order, limit, settings.latency, settings.bandwidth)
        times["model"], rules = model.times, model.rules
    stepping = small or settings.view == "steps"
    lanes = trace.lanes
    return Scene(
        title=title,
        summary=summary(trace),
        source=trace.text,
        ys=layout.ys,
        height=layout.height,
        first=points.first,
        clocks=times,
        rules=rules,
        layers=dict(layout.layers),
        last=last,
        path=path,
        tips=list(layout.tips),
        key=_key(layout),
        findings=[
            (f.kind, f.severity, [points.entry(lanes[r].calls[i]) for r, i in _calls(f, trace)])
            for f in findings
        ],
        order=[points.entry(c) + (needs is not None) for c, needs in order] if stepping else [],
        stays=[_stay(stay) for stay in queues.stays(trace)] if stepping else [],
        panels=panels.panels(
            trace, time_use.time_spent(trace, order, times["wall"]), layout.letters
        ),
    )


def summary(trace: Trace) -> str:
    parts = [(trace.size, "rank"), (len(trace.calls), "call"), (len(trace.messages), "message")]
    parts += [(len(trace.collectives), "collective")]
    return ", ".join(plural(number, noun) for number, noun in parts if number)


def _calls(finding: Finding, trace: Trace) -> list[tuple[int, int]]:
    """A finding from an explored rerun may name calls that this trace does not have."""
    return [(rank, i) for rank, i in finding.calls if i < len(trace.lanes[rank].calls)]


def _inset(trace: Trace, times: list[float]) -> None:
    """Leave a gap between the calls of successive steps."""
    for entry in range(0, 2 * len(trace.calls), 2):
        if times[entry + 1] > times[entry]:
            times[entry] += _INSET
            times[entry + 1] -= _INSET
    points, length = clocks.Points(trace), max(times)
    for lane in trace.lanes:
        if lane.current:  # it must show, even at the end of a long run
            end = points.entry(lane.current) + 1
            times[points.end(lane.rank)] = times[end] = length + max(0, length / 6 - 2)


def _stay(stay: queues.Stay) -> tuple[int, str, str, int, int | None]:
    op = stay.operation
    text = words.envelope(op)
    if stay.queue == "unexpected":
        text = f"from rank {op.rank}, tag {op.tag}"
    elif stay.queue == "pending" and op.kind != "collective":
        text = f"{op.start.name} {text}"
    return stay.rank, stay.queue, text, stay.start, stay.end


def _key(layout: Layout) -> list[tuple[str, int, str]]:
    """What the looks and colours mean. A painter leaves out the looks that it does not draw."""
    inks = {
        "computing": GREY,
        "unrecorded": GREY,
        "message": INK,
        "probe": INK,
        "last": INK,
        "path": HIGHLIGHT,
    }
    key = [
        (name, inks.get(name, _key_colour(name, layout.layers.get(name, []))), look.meaning)
        for name, look in LOOKS.items()
        if look.meaning and (layout.layers.get(name) or name in ("last", "path"))
    ]
    for index, (comm, letter) in enumerate(list(layout.letters.items())[:8]):
        kind = "window of " if comm in layout.trace.windows else ""
        key.append(("blocked", colour(index + 1), f"{letter}: {kind}{name_ranks(comm.members)}"))
    return key


def _key_colour(look: str, shapes: list[Shape]) -> int:
    if look in ("blamed", "stuck", "unreceived", "sent", "unfinished", "waits"):
        return ALARM if any(shape[4] == ALARM for shape in shapes) else GREY
    return colour(0)
