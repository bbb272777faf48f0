"""Watch the memory that pending operations own."""

import zlib
from bisect import bisect_left, insort
from collections import defaultdict
from functools import cached_property
from typing import Any

import numpy as np
from mpi4py import MPI
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from mpikit.record.buffers import Buffer, view


class Hold:
    """A buffer that MPI owns until an operation completes.

    With `shadow`, MPI receives into a copy, whose bytes reach the learner's buffer on completion.
    """

    def __init__(self, buffer: Buffer, written: bool, shadow: bool = False) -> None:
        self.buffer = buffer
        self.written = written  # by MPI
        self.spec = buffer.spec  # what to hand to MPI
        self.call = -1  # the call that started the operation
        self._checksum: int | None = None
        self._changed = False
        self._undelivered = False
        self._shadow: NDArray[np.uint8] | None = None
        low, high = buffer.bounds
        if not buffer.dense:
            _ = buffer.runs  # now: the learner may free the datatype before the end
        memory = buffer.memory
        known = memory.address and low < high and (buffer.dense or len(buffer.runs[0]))
        if written and shadow and known and not memory.readonly:
            self._shadow = np.empty(high - low, np.uint8)
            start = MPI.Get_address(self._shadow) + memory.address - low
            self.spec = buffer.moved(MPI.buffer.fromaddress(start, memory.nbytes))

    def begin(self, call: int) -> None:
        """Note what the buffer holds as the operation starts."""
        self.call = call
        self._changed = False
        if self._shadow is not None:
            self._copy(view(*self.buffer.bounds), self._shadow)
            self._undelivered = True
        if self._shadow is not None or not self.written:
            self._checksum = self._sum()

    @property
    def shadowed(self) -> bool:
        """Whether MPI has a copy, whose bytes the learner has not got yet."""
        return self._undelivered

    def inspect(self) -> bool:
        """Whether the learner has changed the buffer. The first answer stands until `begin`."""
        if self._checksum is not None:
            self._changed = self._checksum != self._sum()
            self._checksum = None
        return self._changed

    def excuse(self) -> None:
        """Stop watching, because it is not known when the operation ends."""
        self._checksum = None

    def deliver(self) -> None:
        """Give the learner what MPI wrote into the copy, once for each `begin`."""
        if self._shadow is not None and self._undelivered:
            self.inspect()
            self._undelivered = False
            self._copy(self._shadow, view(*self.buffer.bounds))

    def _sum(self) -> int:
        low, high = self.buffer.bounds
        if low == high:
            return 0
        memory, checksum = view(low, high), 0
        if self.buffer.dense:
            return zlib.crc32(memory.data)
        for length, starts in self._by_length:
            checksum = zlib.crc32(sliding_window_view(memory, length)[starts].data, checksum)
        return checksum

    def _copy(self, source: NDArray[np.uint8], target: NDArray[np.uint8]) -> None:
        if self.buffer.dense:
            target[:] = source
            return
        for length, starts in self._by_length:
            windows = sliding_window_view(target, length, writeable=True)
            windows[starts] = sliding_window_view(source, length)[starts]

    @cached_property
    def _by_length(self) -> list[tuple[int, NDArray[Any]]]:
        """The runs' offsets, grouped so that NumPy can move each group at once."""
        starts, stops = self.buffer.runs
        lengths, offsets = stops - starts, starts - self.buffer.bounds[0]
        if len(lengths) and lengths.min() == lengths.max():
            return [(int(lengths[0]), offsets)]
        return [(int(length), offsets[lengths == length]) for length in np.unique(lengths)]


class Lookout:
    """Catches the learner writing to a pending receive's buffer, without `strict`.

    A receive writes each byte once at most, so a byte that changes twice was also written by the
    learner. Looking around every call costs a copy, hence the limits.
    """

    MOST_BUFFERS, MOST_BYTES = 8, 1 << 16

    def __init__(self) -> None:
        self.watched: dict[Hold, tuple[MPI.buffer, list[bytes]]] = {}

    def watch(self, hold: Hold) -> None:
        low, high = hold.buffer.bounds
        small = 0 < high - low <= self.MOST_BYTES and len(self.watched) < self.MOST_BUFFERS
        if small and hold.buffer.dense:
            memory = MPI.buffer.fromaddress(low, high - low)
            self.watched[hold] = memory, [memory.tobytes()]

    def look(self) -> None:
        for memory, states in self.watched.values():
            if len(states) < 8 and (now := memory.tobytes()) != states[-1]:
                states.append(now)

    def written_twice(self, hold: Hold) -> bool:
        if hold not in self.watched:
            return False
        memory, states = self.watched.pop(hold)
        if (now := memory.tobytes()) != states[-1]:
            states.append(now)
        if len(states) < 3:
            return False
        table = np.array([np.frombuffer(state, np.uint8) for state in states])
        return bool(((table[1:] != table[:-1]).sum(axis=0) > 1).any())


def overlap(one: Buffer, other: Buffer) -> bool:
    """Whether the two share a byte."""
    (a, b), (c, d) = one.bounds, other.bounds
    if max(a, c) >= min(b, d):
        return False
    if one.dense and other.dense:
        return True
    (starts, stops), (other_starts, other_stops) = one.runs, other.runs
    reach = np.concatenate([[0], np.maximum.accumulate(stops)])
    return bool((reach[np.searchsorted(starts, other_stops)] > other_starts).any())


def overlaps_itself(buffer: Buffer) -> bool:
    if buffer.dense:
        return False
    starts, stops = buffer.runs
    return bool((starts[1:] < stops[:-1]).any())


class Held:
    """The holds of one direction, found by address in logarithmic time.

    Holds are shelved by the bit length of their span, so that on each shelf only those that start
    within a known distance can reach a given address.
    """

    def __init__(self) -> None:
        self.holds: dict[tuple[int, int], dict[Hold, None]] = {}
        self._shelves: dict[int, list[tuple[int, int]]] = defaultdict(list)

    def add(self, hold: Hold) -> None:
        low, high = bounds = hold.buffer.bounds
        if bounds not in self.holds:
            self.holds[bounds] = {}
            insort(self._shelves[(high - low).bit_length()], bounds)
        self.holds[bounds][hold] = None

    def remove(self, hold: Hold) -> None:
        low, high = bounds = hold.buffer.bounds
        del self.holds[bounds][hold]
        if not self.holds[bounds]:
            del self.holds[bounds]
            shelf = self._shelves[(high - low).bit_length()]
            del shelf[bisect_left(shelf, bounds)]

    def sharing(self, buffer: Buffer) -> Hold | None:
        """A hold that shares a byte with the buffer."""
        low, high = buffer.bounds
        for bits, shelf in self._shelves.items():
            for i in range(bisect_left(shelf, (low - (1 << bits),)), bisect_left(shelf, (high,))):
                if shelf[i][1] > low:
                    for hold in self.holds[shelf[i]]:
                        if overlap(hold.buffer, buffer):
                            return hold
        return None
