"""Squeeze the axis where calls are folded, so that the calls which are drawn have room.

All lanes of all diagrams are squeezed alike, so what happened at once stays aligned.
static/axis.js does the same in the browser, with the same names: change both files together.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from mpikit.views.timeline.diagram import Diagram
from mpikit.views.timeline.looks import LOOKS, SIZES


class Piece(NamedTuple):
    """A stretch of time on which the axis is even."""

    start: float
    end: float
    place: float  # where it starts, in the units of time that is not squeezed
    scale: float  # below 1 if it is squeezed


class Axis:
    """Gives each time on one clock its place.

    Attributes:
        pieces: in order. Without folds there is one, and each time is its own place.
        length: the place of the last time.
    """

    def __init__(self, diagrams: Sequence[Diagram], clock: str) -> None:
        last = max(max(diagram.clocks[clock]) for diagram in diagrams) or 1.0
        stretches, width = _squeezed(_foldable(diagrams, clock), last)
        self.pieces = []
        time = 0.0
        place = 0.0
        for start, end in stretches:
            self.pieces.append(Piece(time, start, place, 1))
            place += start - time
            self.pieces.append(Piece(start, end, place, width / (end - start)))
            place += width
            time = end
        self.pieces.append(Piece(time, last, place, 1))
        self.length = place + last - time
        self._starts = [piece.start for piece in self.pieces[1:]]

    def place(self, time: float) -> float:
        """Return where a time lies."""
        piece = self.pieces[bisect_right(self._starts, time)]
        return piece.place + (time - piece.start) * piece.scale


def _foldable(diagrams: Sequence[Diagram], clock: str) -> list[tuple[float, float]]:
    """List the stretches within some fold, in which no bar of a call begins or ends."""
    folds: list[tuple[float, float]] = []
    edges: set[float] = set()
    has_folds = any(diagram.points for diagram in diagrams)
    for diagram in diagrams if has_folds else ():
        times = diagram.times(clock)
        for name, shapes in diagram.layers.items():
            if LOOKS[name].is_call or LOOKS[name].is_fold:
                spans = [(times[shape.start], times[shape.end]) for shape in shapes]
                edges.update(time for span in spans for time in span)
                folds += spans if LOOKS[name].is_fold else ()
    longest = sorted(pairwise(sorted(edges)), key=lambda span: span[0] - span[1])
    foldable = (
        (start, end)
        for start, end in longest
        if any(first <= start and end <= last for first, last in folds)
    )
    return list(islice(foldable, SIZES.most_squeezed))


def _squeezed(
    stretches: list[tuple[float, float]], length: float
) -> tuple[list[tuple[float, float]], float]:
    """Choose as many of the longest stretches as get shorter, and the width that each gets."""
    for count in range(len(stretches), 0, -1):
        rest = length - sum(end - start for start, end in stretches[:count])
        width = rest * min(SIZES.squeezed_share, SIZES.all_squeezed_share / count)
        start, end = stretches[count - 1]
        if 0 < SIZES.least_squeeze * width < end - start:
            return sorted(stretches[:count]), width
    return [], 0
