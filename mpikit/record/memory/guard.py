"""Log a fault when a program uses memory that MPI owns, or names memory that it does not have."""

from collections import Counter
from collections.abc import Sequence

from mpi4py import MPI

from mpikit.record.calllog import CallLog
from mpikit.record.memory import datatype_checks, temporaries
from mpikit.record.memory.buffers import Buffer
from mpikit.record.memory.holds import Hold, HoldIndex
from mpikit.record.memory.window_memory import WindowMemory
from mpikit.record.methods import Method
from mpikit.record.sites import Position
from mpikit.record.touches.addresses import Bytes
from mpikit.record.touches.watcher import LineAccess, LineWatcher
from mpikit.trace.families import Family

_MOST_COUNTINGS = 20  # of references, for the calls at one position
_MOST_TEMPORARIES = 4  # that are logged for those calls


class MemoryGuard:
    """The buffers that MPI owns on one rank. While there are any, it is a `Watch` on the lines.

    Attributes:
        holding: How many there are.
        windows: The memory of the rank's windows, in which a call's buffer may lie.
    """

    def __init__(self, log: CallLog, lines: LineWatcher) -> None:
        self.holding = 0
        self.windows: list[WindowMemory] = []
        self._log = log
        self._lines = lines
        self._read = HoldIndex()
        self._written = HoldIndex()
        self._freed: HoldIndex | None = None  # their requests are gone, and no news has come since
        self._calls_at_news = 0
        self._countings: Counter[Position] = Counter()

    def check(self, read: Buffer | None = None, written: Buffer | None = None) -> None:
        """Compare the current call's buffers with each other and with those that MPI owns."""
        for window in self.windows:
            window.note_buffers(read, written)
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
        datatype_checks.check(self._log, buffer, is_written)
        if overrun := buffer.overrun():
            self._log.fault("overrun", detail=overrun)
            raise MPI.Exception(MPI.ERR_BUFFER)  # rather than let MPI damage the heap
        if is_written and buffer.overlaps_itself():
            self._log.fault("overlapping-blocks")

    def take(self, holds: tuple[Hold, ...]) -> None:
        """Check the buffers that the current call gives to MPI, and watch them from now on."""
        read = written = None
        for hold in holds:
            if hold.written:
                written = hold.buffer
            else:
                read = hold.buffer
        self.check(read, written)
        if holds and not self.holding:
            self._lines.watch(self)
        self.holding += len(holds)
        for hold in holds:
            hold.begin(self._log.latest_call)
            self._index_of(hold).add(hold)

    def release(self, holds: tuple[Hold, ...], report_changes: bool) -> None:
        """Stop watching the buffers."""
        self.holding -= len(holds)
        for hold in holds:
            self._index_of(hold).remove(hold)
            if hold.inspect() and report_changes:
                self._log.fault("receive-changed" if hold.written else "send-changed", hold.call)
        self._unwatch_if_idle()

    def check_kept(self, holds: Sequence[Hold], in_a_request: bool = False) -> None:
        """Check that the program still has these buffers, which the current call gives back.

        With `in_a_request`, the reference that mpi4py's request has to each one does not count.
        """
        position = self._log.position()
        self._countings[position] += 1
        if self._countings[position] <= _MOST_COUNTINGS:
            for hold in temporaries.kept_only_by(holds, in_a_request)[:_MOST_TEMPORARIES]:
                self._log.fault("temporary", hold.call)
                self._countings[position] = _MOST_COUNTINGS

    def check_kept_after_free(self, holds: tuple[Hold, ...]) -> None:
        """Check that the program has the buffers of a freed request, which MPI may still read."""
        sent = [hold for hold in holds if not hold.written and hold.call >= self._calls_at_news]
        self.check_kept(sent, in_a_request=True)

    def watch_until_news(self, holds: tuple[Hold, ...]) -> None:
        """Go on watching released buffers, whose request was freed, for the learner's lines only.

        The learner may know from another message that the operation is over, but not sooner.
        """
        for hold in holds:
            if hold.call >= self._calls_at_news:
                self._freed = self._freed or HoldIndex()
                self._freed.add(hold)
                self._lines.watch(self)

    def note_call(self, method: Method) -> None:
        """Note a call that is about to be made, from which the learner may get news."""
        only_starts = method.style in ("nonblocking", "persistent") or method.family is Family.START
        if not only_starts and method.family is not Family.FREE_REQUEST:
            self._calls_at_news = self._log.calls
            if self._freed:
                self._freed = None
                self._unwatch_if_idle()

    def holds_on(self, region: Bytes) -> list[Hold]:
        """The pending operations' holds that share a byte with the region."""
        return [*self._written.all_sharing(region), *self._read.all_sharing(region)]

    def is_arriving(self, region: Bytes) -> bool:
        """Whether a pending operation may write some of these bytes, so that they are undefined."""
        holds = self._written.all_sharing(region)
        return any(hold.forbids(region, written=False) for hold in holds)

    def concerns(self, region: Bytes, written: bool) -> bool:
        """Whether a line must not read, or write, these bytes now."""
        return self._violated(region, written) is not None

    def touched(self, access: LineAccess) -> None:
        """Log that a line has done so."""
        hold = self._violated(access.region, access.written)
        if hold is None:
            return
        if not hold.written:
            problem = "send-written"
        else:
            problem = "receive-written" if access.written else "receive-read"
        self._log.fault_at(access.position, problem, hold.call)

    def _violated(self, region: Bytes, written: bool) -> Hold | None:
        indices = [self._written, self._read] if written else [self._written]
        if self._freed:
            indices.append(self._freed)
        holds = (hold for index in indices for hold in index.all_sharing(region))
        return next((hold for hold in holds if hold.forbids(region, written)), None)

    def _unwatch_if_idle(self) -> None:
        if not self.holding and not self._freed:
            self._lines.unwatch(self)

    def _index_of(self, hold: Hold) -> HoldIndex:
        return self._written if hold.written else self._read
