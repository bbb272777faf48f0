"""Put the output of all ranks into the order in which it was written."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from mpikit.stamps import Stamp


class Piece(NamedTuple):
    """Text that a rank wrote to a stream. It is empty if only the stamp is news."""

    stamp: Stamp
    rank: int
    stream: str
    text: str


class OutputOrder:
    """Holds each piece until all that was written before it has been read.

    The streams are read one after the other. So a round of reading can find a line, and miss an
    earlier one in a stream that it has passed already. The next round is sure to find that one.
    """

    def __init__(self) -> None:
        self._held: list[Piece] = []
        self._complete_until = 0  # the latest time that earlier rounds found

    def after_round(self, new: list[Piece]) -> Iterator[Piece]:
        """Take what a round of reading found in all streams, and return what may be passed on."""
        pieces = sorted(self._held + new, key=_time)
        ready = [piece for piece in pieces if _time(piece) <= self._complete_until]
        self._held = pieces[len(ready) :]
        if self._held:
            self._complete_until = _time(self._held[-1])
        return _joined(ready)

    def at_the_end(self, remainders: Iterable[Iterable[Piece]]) -> Iterator[Piece]:
        """Take the rest of each stream, and return all that has not been passed on."""
        held = self._held
        self._held = []
        return heapq.merge(held, *remainders, key=_time)


def _time(piece: Piece) -> int:
    return piece.stamp.time


def _joined(pieces: list[Piece]) -> Iterator[Piece]:
    """Make one piece of those that follow each other in a stream, with no display in between."""
    for _, group in groupby(pieces, lambda piece: (piece.rank, piece.stream, piece.stamp.displays)):
        neighbours = list(group)
        yield neighbours[0]._replace(text="".join(piece.text for piece in neighbours))
