"""Log a fault when a program uses memory that MPI owns, or names memory that it does not have."""

from collections.abc import Sequence

from mpi4py import MPI

from mpikit.record.calllog import CallLog
from mpikit.record.memory import datatype_checks, temporaries
from mpikit.record.memory.buffers import Buffer
from mpikit.record.memory.hold_index import HoldIndex
from mpikit.record.memory.holds import Hold
from mpikit.record.memory.window_memory import WindowMemory
from mpikit.record.spots import Spot
from mpikit.record.touches.addresses import Bytes, overlap
from mpikit.record.touches.watcher import LineAccess, LineWatcher

_MOST_UNSORTED = 16  # holds
_MOST_TEMPORARIES = 4  # that are logged for the calls at one spot


class MemoryGuard:
    """The buffers that MPI owns on one rank. While there are any, it is a `Watch` on the lines.

    Attributes:
        holding: How many there are.
        windows: The memory of the rank's windows, in which a call's buffer may lie.
        calls_at_news: How many calls came before the latest from which the learner may have learnt
            that an operation is over. Set it before each such call.
        freed: The buffers whose requests have been freed since then, if there are any.
    """

    def __init__(self, log: CallLog, lines: LineWatcher) -> None:
        self.holding = 0
        self.windows: list[WindowMemory] = []
        self.calls_at_news = 0
        self.freed: HoldIndex | None = None
        self._log = log
        self._lines = lines
        self._holds = HoldIndex()

    def check(self, read: Buffer | None, written: Buffer | None) -> None:
        """Compare the current call's buffers with each other and with those that MPI owns."""
        if read and written and overlap(read, written):
            self._log.fault("aliased")
        if read:
            self.check_one(read, False)
        if written:
            self.check_one(written, True)

    def check_one(self, buffer: Buffer, is_written: bool) -> None:
        """Do that for a call with one buffer."""
        if self.windows:
            for window in self.windows:
                window.note_buffer(buffer, is_written)
        form = buffer.form
        if is_written not in form.sound_uses or (not form.fits and buffer.overrun()):
            self._check_counts(buffer, is_written)
        if self._holds.is_sorting:
            self._check_sharing(buffer, is_written)
        elif self.holding:
            low, high = buffer.bounds
            for start, stop in self._holds.unsorted.values():
                if start < high and low < stop:
                    self._check_sharing(buffer, is_written)
                    break

    def _check_sharing(self, buffer: Buffer, is_written: bool) -> None:
        if hold := next(self._holds.sharing(buffer, written=True), None):
            self._log.fault("shared-with-receive", hold.call)
        if is_written and (hold := next(self._holds.sharing(buffer, written=False), None)):
            self._log.fault("received-into-send", hold.call)

    def _check_counts(self, buffer: Buffer, is_written: bool) -> None:
        """Check the counts and datatypes that a buffer lists, and note a form that passes."""
        is_sound = True
        if buffer.is_listed:
            is_sound = datatype_checks.check(self._log, buffer, is_written)
            if overrun := buffer.overrun():
                self._log.fault("overrun", detail=overrun)
                raise MPI.Exception(MPI.ERR_BUFFER)  # rather than let MPI damage the heap
            if is_written and buffer.form.overlaps_itself():
                self._log.fault("overlapping-blocks")
                is_sound = False
        if is_sound:
            buffer.form.sound_uses.add(is_written)

    def take(self, holds: tuple[Hold, ...]) -> None:
        """Check the one or two buffers that the current call gives to MPI, and watch them."""
        if len(holds) == 1:
            self.check_one(holds[0].buffer, holds[0].written)
        else:
            self.check(holds[0].buffer, holds[1].buffer)
        if not self.holding:
            self._lines.watch(self)
        elif self.holding >= _MOST_UNSORTED:
            self._holds.sort()
        for hold in holds:
            self.holding += 1
            self._holds.unsorted[hold] = hold.buffer.bounds
            hold.call = self._log.calls - 1
            if not hold.buffer.form.dense:
                hold.buffer.form.find_runs()
            if not hold.written or hold.copy is not None:
                hold.begin()

    def release(self, holds: tuple[Hold, ...], report_changes: bool) -> None:
        """Stop watching the buffers."""
        for hold in holds:
            self.holding -= 1
            if not self._holds.unsorted.pop(hold, None):
                self._holds.remove_sorted(hold)
            if hold.checksum is not None:
                hold.inspect()
            if hold.has_changed and report_changes:
                self._log.fault("receive-changed" if hold.written else "send-changed", hold.call)
        if not self.holding and not self.freed:
            self._lines.unwatch(self)

    def check_kept(self, spot: Spot, holds: Sequence[Hold], in_a_request: bool = False) -> None:
        """Check that the program still has these buffers, which a call at this spot gives back.

        With `in_a_request`, the reference that mpi4py's request has to each one does not count.
        """
        if spot.countings:
            spot.countings -= 1
            for hold in temporaries.kept_only_by(holds, in_a_request)[:_MOST_TEMPORARIES]:
                self._log.fault("temporary", hold.call)
                spot.countings = 0

    def check_kept_after_free(self, spot: Spot, holds: tuple[Hold, ...]) -> None:
        """Check that the program has the buffers of a freed request, which MPI may still read."""
        sent = [hold for hold in holds if not hold.written and hold.call >= self.calls_at_news]
        self.check_kept(spot, sent, in_a_request=True)

    def watch_until_news(self, holds: tuple[Hold, ...]) -> None:
        """Go on watching released buffers, whose request was freed, for the learner's lines only.

        The learner may know from another message that the operation is over, but not sooner.
        """
        for hold in holds:
            if hold.call >= self.calls_at_news:
                self.freed = self.freed or HoldIndex()
                self.freed.unsorted[hold] = hold.buffer.bounds
                self.freed.sort()
                self._lines.watch(self)

    def forget_freed(self) -> None:
        """Stop watching those, because a call is about to be made that may bring news."""
        self.freed = None
        if not self.holding:
            self._lines.unwatch(self)

    def holds_on(self, region: Bytes) -> list[Hold]:
        """The pending operations' holds that share a byte with the region."""
        holds = self._holds
        return [*holds.sharing(region, written=True), *holds.sharing(region, written=False)]

    def is_arriving(self, region: Bytes) -> bool:
        """Whether a pending operation may write some of these bytes, so that they are undefined."""
        holds = self._holds.sharing(region, written=True)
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
        kinds = (True, False) if written else (True,)
        for index in filter(None, (self._holds, self.freed)):
            holds = (hold for kind in kinds for hold in index.sharing(region, kind))
            if hold := next((hold for hold in holds if hold.forbids(region, written)), None):
                return hold
        return None
