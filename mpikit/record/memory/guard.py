"""Log a fault when a program uses memory that MPI owns, or names memory that it does not have."""

from mpi4py import MPI

from mpikit.record.calllog import CallLog
from mpikit.record.memory.buffers import Buffer
from mpikit.record.memory.holds import Hold, HoldIndex
from mpikit.record.memory.write_detector import WriteDetector


class MemoryGuard:
    """The buffers that MPI owns on one rank.

    Attributes:
        holding: How many there are.
    """

    def __init__(self, log: CallLog) -> None:
        self.holding = 0
        self._log = log
        self._read = HoldIndex()
        self._written = HoldIndex()
        self._detector = WriteDetector()

    def check(self, read: Buffer | None = None, written: Buffer | None = None) -> None:
        """Compare the current call's buffers with each other and with those that MPI owns."""
        if read and written and read.overlaps(written):
            self._log.fault("aliased")
        for buffer in (read, written):
            if buffer and buffer.is_listed:
                self._check_counts(buffer, is_written=buffer is written)
            if buffer and self.holding and (hold := self._written.sharing(buffer)):
                self._log.fault("shared-with-receive", hold.call)
        if written and self.holding and (hold := self._read.sharing(written)):
            self._log.fault("received-into-send", hold.call)

    def _check_counts(self, buffer: Buffer, is_written: bool) -> None:
        if overrun := buffer.overrun():
            self._log.fault("overrun", detail=overrun)
            raise MPI.Exception(MPI.ERR_BUFFER)  # rather than let MPI damage the heap
        if is_written and buffer.overlaps_itself():
            self._log.fault("overlapping-blocks")

    def take(self, holds: tuple[Hold, ...], detect_writes: bool) -> None:
        """Check the buffers that the current call gives to MPI, and watch them from now on."""
        read = written = None
        for hold in holds:
            if hold.written:
                written = hold.buffer
            else:
                read = hold.buffer
        self.check(read, written)
        self.holding += len(holds)
        for hold in holds:
            hold.begin(self._log.latest_call)
            self._index_of(hold).add(hold)
            if hold.written and detect_writes:
                self._detector.watch(hold)

    def look_for_writes(self) -> None:
        """Look at the pending receives' buffers. Call this before and after each MPI call."""
        self._detector.look()

    def release(self, holds: tuple[Hold, ...], report_changes: bool) -> None:
        """Stop watching the buffers."""
        self.holding -= len(holds)
        for hold in holds:
            self._index_of(hold).remove(hold)
            checksum_differs = hold.inspect()
            written_twice = self._detector.finish(hold)
            if report_changes and (checksum_differs or written_twice):
                self._log.fault("receive-changed" if hold.written else "send-changed", hold.call)

    def _index_of(self, hold: Hold) -> HoldIndex:
        return self._written if hold.written else self._read
