"""What one argument of a call says about its memory, wherever that memory lies.

A loop gives new views of the same form in each round, so all that is costly is worked out here.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mpikit.record.memory.layouts import NO_RUNS, Layout
from mpikit.record.touches.addresses import Runs, Spacing, spacing_of
from mpikit.trace.events import Data


class Piece(NamedTuple):
    """Some elements of a datatype, one after another."""

    offset: int  # in bytes, from the start of the buffer's memory
    elements: int
    layout: Layout


class Form:
    """The bytes that an argument names. Offsets count from the start of its array.

    Attributes:
        pieces: One, or one for each peer.
        data: What the log says of it.
        dense: Whether its bytes make one run.
        low: The offset of its first byte.
        high: That of the byte past its last.
        fits: Whether those lie within the array.
        is_whole: Whether it names just the bytes of the array.
        sound_uses: The values of `is_written` for which guard.py has found its counts right.
    """

    def __init__(self, pieces: list[Piece], data: Data, array_bytes: int) -> None:
        self.pieces = pieces
        self.data = data
        self.dense = len(pieces) == 1 and pieces[0].layout.dense
        self.low, self.high = self._reach()
        self.fits = self.low >= 0 and self.high <= array_bytes
        self.is_whole = self.dense and self.low == 0 and self.high == array_bytes
        self.sound_uses: set[bool] = set()

    def _reach(self) -> tuple[int, int]:
        if self.dense:
            offset, elements, layout = self.pieces[0]
            return offset, offset + elements * layout.size
        edges = [
            offset + edge
            for offset, elements, layout in self.pieces
            if elements and layout.size
            for edge in layout.reach(elements)
        ]
        return (min(edges), max(edges)) if edges else (0, 0)

    @cached_property
    def runs(self) -> Runs:
        """The offsets of exactly the bytes that MPI may touch, sorted."""
        parts = [NO_RUNS, *(_runs_of(piece) for piece in self.pieces if piece.elements)]
        starts = np.concatenate([part.starts for part in parts])
        stops = np.concatenate([part.stops for part in parts])
        if (starts[1:] >= starts[:-1]).all():
            return Runs(starts, stops)
        order = np.argsort(starts, kind="stable")
        return Runs(starts[order], stops[order])

    @cached_property
    def runs_by_length(self) -> list[tuple[int, NDArray[np.int64]]]:
        """Each length of a run, and how far after `low` those runs start."""
        starts, stops = self.runs
        lengths = stops - starts
        offsets = starts - self.low
        if len(lengths) and lengths.min() == lengths.max():
            return [(int(lengths[0]), offsets)]
        return [(int(length), offsets[lengths == length]) for length in np.unique(lengths)]

    @cached_property
    def spacing(self) -> Spacing:
        """The pattern that its runs keep to."""
        return (0, self.high - self.low) if self.dense else spacing_of(self.runs, self.low)

    def find_runs(self) -> None:
        """Work `runs` out now, since that takes the datatypes, which the learner may free."""
        if not self.dense:
            _ = self.runs

    def overlaps_itself(self) -> bool:
        """Whether it names a byte twice."""
        return not self.dense and bool((self.runs.starts[1:] < self.runs.stops[:-1]).any())


def _runs_of(piece: Piece) -> Runs:
    offset, elements, layout = piece
    if layout.dense:
        return Runs(np.array([offset]), np.array([offset + elements * layout.size]))
    origins = offset + layout.extent * np.arange(elements)[:, None]
    return Runs((origins + layout.runs.starts).ravel(), (origins + layout.runs.stops).ravel())
