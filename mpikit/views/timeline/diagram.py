"""A timeline as data, which serves every clock and every zoom.

A shape's heights are pixels, but its ends are points of the trace: the entry or the return of a
call, or the beginning or the end of a rank (see `trace.clocks.Points`). A clock gives each point a
time, and only a painter turns that time into an x.

There can be a million shapes, so an `array_like` record goes to the browser as a JSON array,
without the names of its fields. static/scene.js puts them back: change both files together.
"""

from collections.abc import Mapping
from typing import TypeAlias

from msgspec import Struct

from mpikit.trace.clocks import Constraint

NO_TIP = 0
NO_QUOTE = 0
LABEL_BREAK = "|"  # stands between the name of a call and its details; it is never shown


class Shape(Struct, array_like=True, gc=False):
    """A bar, line or mark.

    A band or a link joins two whole calls, and names their entries. A track lies at `end_y`, and
    hangs from the bars at `start_y`.
    """

    start: int  # a point
    start_y: float
    end: int  # a point
    end_y: float
    ink: int
    label: str = ""
    tip: int = NO_TIP  # an index into `Diagram.tips`
    ties: tuple[int, ...] = ()  # pointing at it brings out the shapes that share one of these
    shorter: tuple[str, ...] = ()  # ever shorter forms of its label; on a bar, of the details


Layers: TypeAlias = dict[str, list[Shape]]  # by the name of their look


class Tip(Struct, array_like=True, frozen=True, gc=False):
    """What the pointer shows over a shape, and the line of the program that a click shows."""

    text: str
    line: int = 0  # in the main text; 0: none
    quote: int = NO_QUOTE  # an index into `Diagram.quotes`, if that line does not say it all


class QuotedLine(Struct, array_like=True, frozen=True, gc=False):
    """A whole call, or a line on the way to one."""

    place: str  # "solver/halo.py, line 12", "called from line 4"
    code: str


class KeyEntry(Struct, frozen=True):
    """One entry of the key under the picture."""

    look: str  # of its sample; "" for none
    ink: int
    meaning: str
    heading: bool = False  # it starts a row


class Diagram(Struct, rename="camel"):
    """The timeline of one run."""

    title: str
    lane_ys: list[int]  # the middle of each rank's lane
    lane_notes: list[str]  # under each rank's name: its place on a grid, or ""
    height: int
    first_points: list[int]  # by rank
    clocks: dict[str, list[float]]  # by the clock's name, the time of each point
    model_rules: list[Constraint]  # these give the model clock for any latency and bandwidth
    layers: Layers
    folded: Layers  # what the folds stand for, which shows only while it is brought out
    last_arrivals: dict[str, list[Shape]]  # by clock
    critical_path: dict[str, Layers]  # by clock
    tips: list[Tip]
    deadlock: str  # a sentence that says who waits for whom, or ""
    key: list[KeyEntry]  # to its looks, on any clock
    communicators: list[KeyEntry]
    quotes: list[tuple[QuotedLine, ...]]  # each from the innermost line outwards
    points: list[int] = []  # if it has folds, `clocks` has the times of only these points
    remarks: list[str] = []  # sentences above the key, on what a long run's picture lacks

    def times(self, clock: str) -> Mapping[int, float]:
        """Return the time of each point."""
        times = self.clocks[clock]
        return dict(zip(self.points or range(len(times)), times, strict=True))
