"""`Run`, which is what `mpikit.run` and `mpikit.load` return.

The views are imported only when a run is shown, because they are slow to import.
"""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from mpikit.diagnose.finding import Finding
from mpikit.prose import plural
from mpikit.runs import storage
from mpikit.trace.build import trace_of
from mpikit.trace.clocks import BANDWIDTH, LATENCY
from mpikit.trace.events import Display
from mpikit.trace.model import Trace
from mpikit.trace.packed import Recording

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from mpikit.runs.program import Program
    from mpikit.views.widget import Board


@dataclass(eq=False, repr=False)
class Run:
    """One run of one program. `stdout`, `stderr`, `results` and each of `values` go by rank."""

    recording: Recording  # the ranks' logs, from which the trace is built
    trace: Trace
    findings: list[Finding]  # causes first
    stdout: list[str]
    stderr: list[str]
    results: list[Any]  # what the function returned
    values: dict[str, list[Any]] = field(default_factory=dict)  # the `outputs`; None where unset
    library: str = ""  # the MPI library's name and version
    strict: bool = False
    program: Program | None = None  # with `options`, what runs it again; None once saved and loaded
    options: dict[str, Any] = field(default_factory=dict)
    reruns: list[Run] = field(default_factory=list)  # the other orders that `explore` tried

    @property
    def n(self) -> int:
        """The number of ranks."""
        return self.trace.size

    @property
    def errors(self) -> list[Finding]:
        """The findings that are errors, and not notes."""
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def ok(self) -> bool:
        """Whether the run has no errors."""
        return not self.errors

    @property
    def variables(self) -> list[dict[str, str]]:
        """By rank, a short text for each variable, where the rank stopped or ended."""
        return [dict(lane.variables.values) if lane.variables else {} for lane in self.trace.lanes]

    @property
    def displays(self) -> list[tuple[int, dict[str, Any]]]:
        """What the ranks displayed, with their results and figures, each as (rank, MIME bundle)."""
        return [
            (rank, event.bundle)
            for rank, log in enumerate(self.recording.logs)
            for event in log.other_events()
            if type(event) is Display and event.bundle
        ]

    def show(
        self,
        clock: str = "auto",
        *,
        view: str = "timeline",
        latency: float = LATENCY,
        bandwidth: float = BANDWIDTH,
    ) -> Board:
        """Return the interactive timeline, with the other views as tabs. End a cell with this call.

        Args:
            clock: "logical", "wall" or "model". "auto" is "wall" if ranks waited while others
                computed, and otherwise "logical".
            view: the one shown first: "timeline", "steps", "path", "data", "groups", "grid",
                "bytes", "time" or "variables".
            latency: for the model clock, in seconds.
            bandwidth: for the model clock, in bytes a second.
        """
        from mpikit.views.scene import ViewSettings, scene_of
        from mpikit.views.widget import Board

        settings = ViewSettings(clock, view, latency, bandwidth)
        return Board([scene_of(self, settings)], settings)

    def plot(
        self,
        clock: str = "auto",
        *,
        view: str = "timeline",
        latency: float = LATENCY,
        bandwidth: float = BANDWIDTH,
    ) -> Figure:
        """Return the timeline as a matplotlib Figure. The arguments are those of `show`."""
        from mpikit.views.exports.figure import plot
        from mpikit.views.scene import ViewSettings

        return plot(self, ViewSettings(clock, view, latency, bandwidth))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the run as JSON, for `mpikit.load`."""
        saved = storage.SavedRun(
            library=self.library,
            strict=self.strict,
            findings=self.findings,
            stdout=self.stdout,
            stderr=self.stderr,
            results=self.results,
            values=self.values,
        )
        storage.save(saved, self.recording, path)

    def __getstate__(self) -> dict[str, Any]:
        """Leave the trace out of a pickle or a copy. It is built again from the recording."""
        return {name: value for name, value in vars(self).items() if name != "trace"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, trace=trace_of(state["recording"]))

    def __repr__(self) -> str:
        calls = plural(sum(lane.calls_made for lane in self.trace.lanes), "call")
        if any(lane.raw for lane in self.trace.lanes):
            calls = "raw, so no calls were recorded"
        verdict = "ok" if self.ok else f"{self.errors[0].label}: {self.errors[0].title}"
        return f"<Run on {plural(self.n, 'rank')}, {calls}, {verdict}>"

    def _ipython_display_(self) -> None:
        """Show the findings and the timeline. IPython calls this when a cell ends with a run."""
        from mpikit.views.report import display_run

        display_run(self)


class Interrupted(KeyboardInterrupt):
    """The learner interrupted a run, and `run` has what happened until then.

    It is a KeyboardInterrupt, so that a loop of runs stops too.
    """

    def __init__(self, run: Run) -> None:
        super().__init__("\n\n".join(finding.message for finding in run.errors))
        self.run = run

    def _render_traceback_(self) -> list[str]:
        """Give IPython the findings to show, in place of a traceback through mpikit."""
        return [str(self)]
