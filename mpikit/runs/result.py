"""What a run gives back."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from mpikit.diagnose.finding import Finding
from mpikit.prose import plural
from mpikit.runs import storage
from mpikit.trace.events import Display, Recording
from mpikit.trace.model import Trace

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from mpikit.runs.program import Program


@dataclass(eq=False, repr=False)
class Run:
    """One run of one program. Lists go by rank."""

    recording: Recording
    trace: Trace
    findings: list[Finding]  # cause first
    stdout: list[str]
    stderr: list[str]
    results: list[Any]  # what the function returned
    values: dict[str, list[Any]] = field(default_factory=dict)  # the `outputs`; None where unset
    library: str = ""
    strict: bool = False
    program: Program | None = None  # with `options`, what runs it again; None once saved and loaded
    options: dict[str, Any] = field(default_factory=dict)
    reruns: list[Run] = field(default_factory=list)  # the other orders that `explore` tried

    @property
    def n(self) -> int:
        return self.trace.size

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def ok(self) -> bool:
        return not self.errors

    @property
    def displays(self) -> list[tuple[int, dict[str, str]]]:
        """Trailing expressions and figures, as (rank, MIME bundle)."""
        logs = enumerate(self.recording.logs)
        return [(rank, e.bundle) for rank, log in logs for e in log if type(e) is Display]

    def show(self, clock: str = "logical", **options: Any) -> Any:
        """The interactive timeline, on the "logical", "wall" or "model" clock."""
        from mpikit.views.widget import show

        return show(self, clock=clock, **options)

    def plot(self, clock: str = "logical", **options: Any) -> Figure:
        """The same picture as a matplotlib Figure."""
        from mpikit.views.figure import plot

        return plot(self, clock=clock, **options)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the run as JSON, for `mpikit.load`."""
        storage.save(self, path)

    def __repr__(self) -> str:
        verdict = "ok" if self.ok else f"{self.errors[0].kind}: {self.errors[0].title}"
        return (
            f"<Run on {plural(self.n, 'rank')}, {plural(len(self.trace.calls), 'call')}, {verdict}>"
        )

    def _ipython_display_(self) -> None:
        from mpikit.views.report import display_run

        display_run(self)


class Interrupted(KeyboardInterrupt):
    """The learner interrupted a run. It goes on up, so that a loop of runs stops too."""

    def __init__(self, run: Run) -> None:
        super().__init__("\n\n".join(finding.message for finding in run.errors))
        self.run = run

    def _render_traceback_(self) -> list[str]:
        return [str(self)]
