"""Catch the learner writing to a pending receive's buffer, without `strict`.

A receive writes each byte once at most, so a byte that changes twice was also written by the
learner. Each look costs a copy, hence the limits.
"""

from typing import NamedTuple

import numpy as np
from mpi4py import MPI

from mpikit.record.memory.holds import Hold

_MOST_BUFFERS = 8
_MOST_BYTES = 1 << 16  # in a buffer
_MOST_STATES = 8  # kept of a buffer


class _History(NamedTuple):
    memory: MPI.buffer
    states: list[bytes]

    def update(self) -> None:
        """Add what the memory holds now, if that is new."""
        now = self.memory.tobytes()
        if now != self.states[-1]:
            self.states.append(now)


class WriteDetector:
    """Remembers what a few small receive buffers held before and after each call."""

    def __init__(self) -> None:
        self._histories: dict[Hold, _History] = {}

    def watch(self, hold: Hold) -> None:
        """Start to watch the buffer, if the limits allow that."""
        low, high = hold.buffer.bounds
        is_small = 0 < high - low <= _MOST_BYTES
        if is_small and hold.buffer.dense and len(self._histories) < _MOST_BUFFERS:
            memory = MPI.buffer.fromaddress(low, high - low)
            self._histories[hold] = _History(memory, [memory.tobytes()])

    def look(self) -> None:
        """Note which of the watched buffers have changed."""
        for history in self._histories.values():
            if len(history.states) < _MOST_STATES:
                history.update()

    def finish(self, hold: Hold) -> bool:
        """Stop watching the buffer, and return whether one of its bytes changed twice."""
        history = self._histories.pop(hold, None)
        if history is None:
            return False
        history.update()
        if len(history.states) < 3:
            return False
        states = np.array([np.frombuffer(state, np.uint8) for state in history.states])
        changes = (states[1:] != states[:-1]).sum(axis=0)
        return bool((changes > 1).any())
