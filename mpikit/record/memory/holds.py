"""The buffers that MPI owns while operations are pending."""

from collections.abc import Callable
from typing import Any

import numpy as np
from mpi4py import MPI
from msgspec import Struct
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from mpikit.record.memory import specs
from mpikit.record.memory.buffers import Buffer
from mpikit.record.touches.addresses import Bytes

_digest: Callable[..., int] = xxh3_64_intdigest  # ten times as fast as zlib's checksums


class Hold(Struct, eq=False, gc=False):
    """A buffer that MPI owns until an operation completes.

    Attributes:
        written: Whether MPI writes it. Otherwise MPI only reads it.
        call: The index of the call that started the operation.
        is_undelivered: Whether MPI writes to a copy, whose bytes the learner has not got yet.
        own_part: Bytes of the buffer that MPI does not write, so that the learner may read them.
        checksum: Of the buffer at the start, until it is inspected; None if that is left out.
        has_changed: What the latest inspection found.
        copy: What MPI receives into in place of the buffer.
    """

    buffer: Buffer
    written: bool
    call: int = -1
    is_undelivered: bool = False
    own_part: range = range(0)
    checksum: int | None = None
    has_changed: bool = False
    copy: NDArray[np.uint8] | None = None
    _is_watched: bool = True

    def use_copy(self) -> None:
        """Let MPI receive into a copy if it can, which `deliver` passes on."""
        form = self.buffer.form
        memory = self.buffer.memory
        has_runs = form.dense or len(form.runs.starts) > 0
        if has_runs and form.low < form.high and memory.address and not memory.readonly:
            self.copy = np.empty(form.high - form.low, np.uint8)

    def spec(self) -> Any:
        """What to give MPI in place of the learner's argument."""
        buffer = self.buffer
        if self.copy is None:
            return buffer.spec
        start = MPI.Get_address(self.copy) - buffer.form.low
        return specs.moved(buffer, MPI.buffer.fromaddress(start, buffer.memory.nbytes))

    def begin(self) -> None:
        """Note what the buffer holds as the operation starts, unless MPI is to write to it."""
        if self.copy is not None:
            self._transfer(self.buffer.view(), self.copy)
            self.is_undelivered = True
        if self.copy is not None or not self.written:
            self.checksum = self._compute_checksum()

    def inspect(self) -> None:
        """Find out whether the learner has changed the buffer, once for each `begin`."""
        if self.checksum is not None:
            self.has_changed = self.checksum != self._compute_checksum()
            self.checksum = None

    def stop_watching(self) -> None:
        """Let the buffer change, because it is not known when the operation ends."""
        self.checksum = None
        self._is_watched = False

    def forbids(self, region: Bytes, written: bool) -> bool:
        """Whether the learner must not read, or write, a region that overlaps the buffer."""
        if not self._is_watched:
            return False
        low, high = region.bounds
        is_own = low in self.own_part and high - 1 in self.own_part
        return written or (self.written and not is_own)

    def deliver(self) -> None:
        """Give the learner what MPI wrote into the copy, once for each `begin`."""
        if self.copy is not None and self.is_undelivered:
            self.inspect()
            self.is_undelivered = False
            self._transfer(self.copy, self.buffer.view())

    def _compute_checksum(self) -> int:
        buffer = self.buffer
        form = buffer.form
        if form.is_whole:
            return _digest(buffer.memory)
        if form.low == form.high:
            return 0
        memory = MPI.buffer.fromaddress(buffer.bounds[0], form.high - form.low)
        if form.dense:
            return _digest(memory)
        checksum = 0
        for length, starts in form.runs_by_length:
            checksum = _digest(_windows(memory, length)[starts].data, checksum)
        return checksum

    def _transfer(self, source: NDArray[np.uint8], target: NDArray[np.uint8]) -> None:
        """Copy the bytes that the buffer names, and none of those in its gaps."""
        form = self.buffer.form
        if form.dense:
            target[:] = source
            return
        for length, starts in form.runs_by_length:
            _windows(target, length)[starts] = _windows(source, length)[starts]


def _windows(memory: Any, length: int) -> NDArray[np.uint8]:
    """A row of this length from each byte of the memory, so that NumPy can pick many runs."""
    return np.ndarray((len(memory) - length + 1, length), np.uint8, memory, 0, (1, 1))


def holds_for(read: Buffer | None, written: Buffer | None, use_copy: bool) -> tuple[Hold, ...]:
    """A hold for each of the buffers that is given, in this order."""
    holds: tuple[Hold, ...] = ()
    if read:
        holds = (Hold(read, False),)
    if written:
        holds += (Hold(written, True),)
        if use_copy:
            holds[-1].use_copy()
    return holds
