"""Everything that a front end needs to show a run, as data that JSON can carry.

static/scene.js reads it in the browser.
"""

from collections.abc import Sequence
from math import isfinite

import numpy as np
from msgspec import Struct

from mpikit.diagnose.finding import Finding
from mpikit.errors import BadInput
from mpikit.trace import clocks
from mpikit.trace.arrivals import StepOrder
from mpikit.trace.clock_choice import suitable_clock
from mpikit.trace.garbage import collector_paused
from mpikit.trace.model import Trace
from mpikit.trace.queues import Stay
from mpikit.views import labels, markup
from mpikit.views.palette import assign_badges
from mpikit.views.panels import PANELS, render_panels
from mpikit.views.panels.variables import NOT_SAVED
from mpikit.views.private import Private, private_part
from mpikit.views.routes import Routes, routes_of
from mpikit.views.run_data import RunData
from mpikit.views.steps import QueueItem, calls_in, first_steps, queue_item, steps_and_queues
from mpikit.views.timeline.diagram import Diagram
from mpikit.views.timeline.overview import tidied
from mpikit.views.timeline.timings import Timings
from mpikit.views.timeline.widening import widened
from mpikit.views.zooming import Diagrams

CLOCKS = ("logical", "wall", "model")  # "auto" can also choose "widened"
CLOCK_CHOICES = ("auto", *CLOCKS)
TIMELINE_VIEWS = ("timeline", "steps", "path")
VIEWS = (*TIMELINE_VIEWS, *PANELS)

# A run of more calls is folded. It gets all its steps, the critical path and the model clock only
# if it asks.
MOST_DETAILED_CALLS = 5_000
MOST_UNFOLDED_CALLS = 100_000  # all the steps and the model clock need a shape for every call


class ViewSettings(Struct, frozen=True):
    """The clock and the view that a picture starts with, and the numbers of the model clock."""

    clock: str = "auto"  # `first_clock` says which one that is
    view: str = "timeline"
    latency: float = clocks.LATENCY  # seconds
    bandwidth: float = clocks.BANDWIDTH  # bytes a second

    def __post_init__(self) -> None:
        _check_choice("clock", self.clock, CLOCK_CHOICES)
        _check_choice("view", self.view, VIEWS)
        _check_positive("latency", self.latency)
        _check_positive("bandwidth", self.bandwidth)
        if self.with_path and self.clock == "model":
            raise BadInput("The critical path is drawn on the logical and wall clocks only.")

    @property
    def with_path(self) -> bool:
        """Whether the critical path is drawn."""
        return self.view == "path"


def _check_choice(name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise BadInput(f"There is no {name} {value!r}. Choose from {', '.join(choices)}.")


def _check_positive(name: str, value: object) -> None:
    if not (isinstance(value, int | float) and isfinite(value) and value > 0):
        raise BadInput(f"The {name} must be a number above 0, not {value!r}.")


class FindingButton(Struct):
    """A finding, for the button that brings out its calls."""

    kind: str
    severity: str
    entries: list[int]  # the points at which its calls were entered


class Scene(Struct, rename="camel"):
    """All the views of one run."""

    diagram: Diagram
    clock: str  # the one that was asked for, or else the one that suits this run
    summary: str
    notice: str  # HTML that is shown in place of a timeline without calls; otherwise empty
    source: list[str]  # the program's lines
    findings: list[FindingButton]
    steps: dict[str, StepOrder]  # by clock; empty if the run cannot be stepped through
    routes: Routes | None  # where those steps are
    queue_items: list[QueueItem]
    panels: dict[str, str]  # the HTML of those that have something to show, or were asked for
    variables_in_sight: bool  # their tab is not among the tools, after an error or a breakpoint
    private: Private | None  # None while the run goes on
    opening: Diagram | None = None  # for "Step through", if `diagram` has folds
    diagrams: Diagrams | None = None  # gives the detail of those folds; it stays in the kernel


def first_clock(scenes: Sequence[Scene]) -> str:
    """Return the clock on which these scenes are first shown. static/scene.js does the same."""
    clock = next((scene.clock for scene in scenes if scene.clock != "logical"), "logical")
    if clock == "widened" and len(scenes) > 1:  # they share one axis
        return "wall"
    return clock if all(clock in scene.diagram.clocks for scene in scenes) else "logical"


def scene_of(run: RunData, settings: ViewSettings, title: str = "", badges_taken: int = 0) -> Scene:
    """Build the scene of a run that has ended."""
    return build_scene(
        run.trace, settings, run.findings, strict=run.strict, title=title, badges_taken=badges_taken
    )


@collector_paused()
def build_scene(
    trace: Trace,
    settings: ViewSettings,
    findings: Sequence[Finding] = (),
    *,
    strict: bool = False,
    live: bool = False,
    title: str = "",
    badges_taken: int = 0,
) -> Scene:
    """Build the scene of a trace.

    `live` says that the run has not ended. `badges_taken` counts those of the scenes above it.
    """
    small = len(trace.calls) <= MOST_DETAILED_CALLS and not trace.has_gaps
    can_unfold = len(trace.calls) <= MOST_UNFOLDED_CALLS and not trace.has_gaps
    with_model = small or (can_unfold and settings.clock == "model")
    with_steps = small or (can_unfold and settings.view == "steps")
    is_folded = not (with_model or with_steps)
    with_path = small or (settings.with_path and not trace.has_gaps)
    eager_limit = clocks.NO_BUFFERING if strict else clocks.EAGER_LIMIT
    order = clocks.walk(trace, eager_limit)
    badges = assign_badges(trace, badges_taken)
    timings = Timings(trace, order, with_path, is_folded)
    remarks = _remarks(trace, settings) if is_folded else []
    diagrams = Diagrams(timings, findings, badges, title, live, remarks)
    diagram = diagrams.draw(diagrams.in_overview if is_folded else None)
    if with_model:
        model = clocks.CostModel(trace, order, eager_limit, settings.latency, settings.bandwidth)
        diagram.clocks["model"] = model.times
        diagram.model_rules = model.rules
    steps: dict[str, StepOrder] = {}
    stays: list[Stay] = []
    if trace.calls and with_steps:
        steps, stays = steps_and_queues(trace, order, diagram.clocks)
    elif trace.calls and not live:
        modelled = {"model": np.array(diagram.clocks["model"])} if with_model else {}
        steps = first_steps(trace, timings.drawn | modelled)
    stepped = calls_in(trace, steps)
    clock = settings.clock if settings.clock in diagram.clocks else suitable_clock(trace, order)
    may_widen = settings.clock == "auto" and clock == "wall" and not is_folded
    if may_widen and (times := widened(trace, order, diagram.clocks["wall"])):
        clock = "widened"
        _add_widened(diagram, steps, times)
    failed = any(finding.severity == "error" for finding in findings)
    reason = labels.why_no_timeline(trace)
    panels = render_panels(trace, badges, timings.time_spent)
    if settings.view in PANELS:
        panels.setdefault(settings.view, markup.caption(reason or PANELS[settings.view]))
    private = None if live else private_part(trace, stepped.values())
    if "data" in panels and settings.view != "data":  # it has values, and nobody asked to save them
        if private:
            private.panels["data"] = panels["data"]
            panels["data"] = markup.caption(NOT_SAVED)
        else:
            del panels["data"]
    return Scene(
        diagram=diagram,
        clock=clock,
        summary=labels.summary(trace),
        notice=markup.tag("p", reason) if reason else "",
        source=trace.text,
        findings=[_finding_button(trace, finding) for finding in findings],
        steps=steps,
        routes=routes_of(trace, stepped, findings, live) if steps else None,
        queue_items=[queue_item(stay) for stay in stays],
        panels=panels,
        variables_in_sight=failed or any(lane.breakpoints for lane in trace.lanes),
        private=private,
        opening=_opening(diagrams, list(stepped)) if is_folded and steps else None,
        diagrams=diagrams if is_folded else None,
    )


def _opening(diagrams: Diagrams, stepped: list[int]) -> Diagram:
    """Make the diagram of a long run in which the calls in these rows are shown too."""
    shown = diagrams.in_overview.copy()
    shown[stepped] = True
    return diagrams.draw(tidied(diagrams.timings, shown))


def _remarks(trace: Trace, settings: ViewSettings) -> list[str]:
    """Say what a picture with folds lacks, of all that was asked for."""
    remarks = []
    if trace.has_gaps:
        remarks.append(
            "This run was too long to keep whole. After the calls that were not kept, the "
            "numbers of the steps may be too low."
        )
    needs = "a run that was kept whole"
    if settings.with_path and trace.has_gaps:
        remarks.append(f"The critical path is not drawn: it needs {needs}.")
    if not trace.has_gaps:
        needs = f"a run of at most {MOST_UNFOLDED_CALLS:,} calls"
    if settings.clock == "model":
        remarks.append(f"The model clock is not shown: it needs {needs}.")
    if settings.view == "steps":
        remarks.append(f"Only the first calls have steps. To have all, use {needs}.")
    return remarks


def _add_widened(diagram: Diagram, steps: dict[str, StepOrder], times: list[float]) -> None:
    """Add the widened clock, on which all happens in the same order as on the wall clock."""
    diagram.clocks["widened"] = times
    diagram.last_arrivals["widened"] = diagram.last_arrivals["wall"]
    diagram.critical_path["widened"] = diagram.critical_path["wall"]
    if steps:
        steps["widened"] = steps["wall"]


def _finding_button(trace: Trace, finding: Finding) -> FindingButton:
    points = clocks.Points(trace)
    entries = [points.first[rank] + 2 * index for rank, index in finding.calls]
    return FindingButton(finding.label, finding.severity, entries)
