"""The diagrams of one run: its overview, and the detail that a page asks for as it zooms in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from mpikit.diagnose.finding import Finding
from mpikit.trace.arrays import Flags
from mpikit.trace.garbage import collector_paused
from mpikit.views.palette import Badges
from mpikit.views.timeline.diagram import Diagram
from mpikit.views.timeline.layout import lay_out
from mpikit.views.timeline.overview import overview
from mpikit.views.timeline.part import Part
from mpikit.views.timeline.timings import Timings

MOST_CALLS_IN_SIGHT = 2_000  # for which a page gets detail


@dataclass(eq=False)
class Diagrams:
    """Draws any part of a run."""

    timings: Timings
    findings: Sequence[Finding]
    badges: Badges
    title: str
    live: bool
    remarks: list[str]  # for the key

    @cached_property
    def in_overview(self) -> Flags:
        """By call, whether the overview of a long run shows it."""
        return overview(self.timings, self.findings)

    def draw(self, shown: Flags | None = None) -> Diagram:
        """Make the diagram of the calls with a true flag, or else of all."""
        part = Part(self.timings.trace, shown)
        diagram = lay_out(part, self.timings, self.findings, self.badges, self.title, self.live)
        diagram.remarks = self.remarks
        return diagram

    @collector_paused()
    def detail(self, clock: str, start: float, end: float) -> Diagram | None:
        """Make the overview with all the calls of a stretch of time; None if they are too many.

        It has some calls on each side too, so that a short pan needs no more.
        """
        timings = self.timings
        in_sight = timings.rows_during(timings.drawn[clock], start, end)
        if sum(map(len, in_sight)) > MOST_CALLS_IN_SIGHT:
            return None
        shown = self.in_overview.copy()
        margin = MOST_CALLS_IN_SIGHT // 4 // len(in_sight)
        firsts = timings.trace.columns.first_calls
        for rank, rows in enumerate(in_sight):
            first = max(firsts[rank], rows.start - margin)
            shown[first : min(firsts[rank + 1], rows.stop + margin)] = True
        return self.draw(shown)
