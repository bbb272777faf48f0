"""Log a rank's own loads and stores in the memory that it has put into a window."""

from array import array
from collections.abc import Hashable
from typing import Any

import numpy as np

from mpikit.record.calllog import CallLog
from mpikit.record.memory.buffers import Buffer
from mpikit.record.touches.addresses import Bytes
from mpikit.record.touches.watcher import LineAccess
from mpikit.trace import byte_sets
from mpikit.trace.events import ByteSet, Region, Touch

_NUMBERS = "iufc"  # NumPy's kinds


def region_of(memory: Any, address: int, nbytes: int) -> Region:
    """What the log says of an array, or of other memory, at this address."""
    dtype = np.asarray(memory).dtype if isinstance(memory, np.ndarray | array) else None
    name = _name(dtype)
    return Region(address, nbytes, name, dtype.itemsize if dtype and name else 1)


def _name(dtype: np.dtype[Any] | None) -> str:
    """The name of a type of numbers. Single bytes may hold anything, and get no name."""
    return dtype.name if dtype is not None and dtype.kind in _NUMBERS and dtype.itemsize > 1 else ""


class WindowMemory:
    """A `Watch` on one rank's memory in one window."""

    def __init__(self, log: CallLog, window: int) -> None:
        """`window` is the rank's number for it."""
        self._log = log
        self._window = window
        self._bounds: tuple[int, int] | None = None  # around all of it
        self._logged: set[Hashable] = set()  # since the latest call
        self._calls = log.calls

    def add(self, region: Region) -> None:
        """Watch this memory too."""
        if region.nbytes:
            low, high = self._bounds or (region.address, region.address)
            self._bounds = (min(low, region.address), max(high, region.address + region.nbytes))

    def concerns(self, region: Bytes, written: bool) -> bool:
        """Whether some of these bytes may lie in the window."""
        if self._bounds is None:
            return False
        low, high = self._bounds
        first, end = region.bounds
        return first < high and low < end and first < end

    def touched(self, access: LineAccess) -> None:
        """Log a line's load or store, unless it has made the same since the latest call."""
        if self._calls != self._log.calls:
            self._calls = self._log.calls
            self._logged.clear()
        reached = _bytes_of(access.region)
        key = (reached, access.written, access.position)
        if key not in self._logged:
            self._logged.add(key)
            line, site = access.position
            dtype = _name(getattr(access.region, "dtype", None))
            self._log.write(Touch(self._window, reached, access.written, False, line, site, dtype))

    def note_buffer(self, buffer: Buffer, is_written: bool) -> None:
        """Log a buffer of the current call, if it lies in the window."""
        if self.concerns(buffer, is_written):
            self._log.write(Touch(self._window, _bytes_of(buffer), is_written, True))


def _bytes_of(region: Bytes) -> ByteSet:
    return byte_sets.of_range(*region.bounds) if region.dense else byte_sets.of_runs(*region.runs)
