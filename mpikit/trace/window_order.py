"""The order that ranks make through windows: with locks, and with flags that others read.

The logs hold no values. So a read counts as having seen every write to its bytes that had begun
when it ended. That may order too much, which hides a race, but never too little.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cached_property
from operator import attrgetter

from mpikit.trace import byte_sets, order, window_accesses
from mpikit.trace.model import Call, Communicator, Operation, Trace
from mpikit.trace.order import CLOCK_ERROR, VectorClock, VectorClocks
from mpikit.trace.overlaps import CellTable
from mpikit.trace.replay import Causes
from mpikit.trace.waiting_loops import Line, WaitingLoops
from mpikit.trace.window_accesses import WindowAccess

_FLAG_BYTES = 8  # a poll reads at most so much for each rank
_KEEPS_OUT = {"exclusive": ("exclusive", "shared"), "shared": ("exclusive",)}
_START = attrgetter("start")


def clocks_with_signals(trace: Trace) -> VectorClocks:
    """As `vector_clocks`, with what ranks may have learnt through locks and flags."""
    return WindowOrder(trace, as_timed=True).clocks if trace.windows else order.vector_clocks(trace)


class WindowOrder:
    """The causal order of a trace's calls, and of the accesses to its windows.

    Attributes:
        memories: the accesses, as from `window_accesses.by_memory`.
        on_flags: those that poll, and the small ones to bytes that are polled.
    """

    def __init__(self, trace: Trace, as_timed: bool = False) -> None:
        """`as_timed`: messages and collectives give `causes`, and not `possible_causes`."""
        self._trace = trace
        self._other_causes = order.causes if as_timed else order.possible_causes
        self._all_other_causes = order.all_causes if as_timed else order.all_possible_causes
        self._loops = WaitingLoops(trace)
        self._slack = CLOCK_ERROR if len({lane.host for lane in trace.lanes}) > 1 else 0.0
        # For each call, the latest call of each rank that its own rank may know of afterwards.
        self._signals: dict[Call, dict[int, Call]] = defaultdict(dict)
        # For what a read has shown to be over, the call after which each rank knows so.
        self._seen_by: dict[Hashable, dict[int, int]] = defaultdict(dict)
        self._unplaced: set[int] = set()  # ranks that may have learnt something before any call
        self.memories = window_accesses.by_memory(trace)
        self.on_flags: set[WindowAccess] = set()
        self._add_locks()
        if self._loops:
            self._add_local_polls()
        for accesses in self.memories:
            polls = self._polls(accesses) if self._loops else set()
            self._add_flags(accesses, polls)
            self._add_reads(accesses, polls)

    def causes(self, call: Call) -> Iterator[Call]:
        """The calls that were entered before this one returned, as far as its rank can know."""
        yield from self._other_causes(call)
        if call in self._signals:
            yield from self._signals[call].values()

    def clock(self, rank: int, entered: int, returned: bool = False) -> VectorClock:
        """What the rank knows as it enters this call or after it, with its own entry filled in."""
        known = self.clocks.at(rank, entered + returned)
        return (*known[:rank], entered, *known[rank + 1 :])

    def start_of(self, access: WindowAccess) -> VectorClock:
        """The clock at which an access begins."""
        return self.clock(access.rank, access.entered, access.returned)

    def is_placed(self, access: WindowAccess) -> bool:
        """Whether it is known what its rank may have learnt before it."""
        return access.entered >= 0 or access.rank not in self._unplaced

    def ends_before(self, earlier: WindowAccess, later: WindowAccess) -> bool:
        """Whether one access is over before the other begins."""
        clock = self.start_of(later)
        if clock[earlier.end_rank] >= earlier.end:
            return True
        key = earlier if earlier.op else (earlier.rank, earlier.end)
        return any(clock[rank] >= index for rank, index in self._seen_by.get(key, {}).items())

    @cached_property
    def clocks(self) -> VectorClocks:
        """The vector clocks that follow from `causes`."""
        signals = ((call, cause) for call, its in self._signals.items() for cause in its.values())
        causes = self._all_other_causes(self._trace).and_also(Causes.listed(signals))
        return VectorClocks(self._trace, causes)

    def _signal(self, cause: Call, call: Call) -> None:
        if cause.rank != call.rank:
            latest = self._signals[call].setdefault(cause.rank, cause)
            if latest.index < cause.index:
                self._signals[call][cause.rank] = cause

    def _call_at(self, rank: int, time: float) -> Call | None:
        """The last call that the rank had entered by then."""
        first, stop = self._trace.columns.first_calls[rank : rank + 2]
        entered = bisect_right(self._trace.columns.calls.start.data, time, first, stop)
        return self._trace.calls[entered - 1] if entered > first else None

    # Locks

    def _add_locks(self) -> None:
        """Whoever gets a lock follows those who held it before, and kept it out."""
        # By window, target and the mode that they keep out: each rank's calls of Unlock.
        unlocks: dict[tuple[Communicator, int, str], dict[int, list[Call]]] = {}
        for lock in self._trace.operations("lock"):
            if lock.finish and "NOCHECK" not in lock.promises:
                for mode in _KEEPS_OUT[lock.mode]:
                    by_rank = unlocks.setdefault((lock.comm, lock.peer, mode), {})
                    by_rank.setdefault(lock.rank, []).append(lock.finish)
        blind = self._locks_for_writing()
        for call in self._trace.calls if unlocks else ():
            for lock in call.waits:  # MPI may get the lock only in a Flush or in Unlock
                if lock.kind != "lock" or lock in blind or "NOCHECK" in lock.promises:
                    continue
                for calls in unlocks.get((lock.comm, lock.peer, lock.mode), {}).values():
                    if before := bisect_right(calls, call.end + self._slack, key=_START):
                        self._signal(calls[before - 1], call)

    def _locks_for_writing(self) -> set[Operation]:
        """The locks under which a rank only writes, so that it cannot tell who came before."""
        used: set[Operation] = set()
        read: set[Operation] = set()
        for accesses in self.memories:
            for access in accesses:
                for lock in access.locks:
                    if lock.comm is access.window and lock.peer == access.owner:
                        (read if access.reads else used).add(lock)
        return used - read

    # Flags

    def _add_local_polls(self) -> None:
        """An owner may notice any write as soon as it begins. Not all of its polls are logged."""
        for accesses in self.memories:
            for write in accesses:
                if write.writes and write.epoch == "lock" and write.call:
                    if call := self._call_at(write.owner, write.call.start - self._slack):
                        self._signal(write.call, call)
                    else:
                        self._unplaced.add(write.owner)

    def _polls(self, accesses: list[WindowAccess]) -> set[WindowAccess]:
        """The accesses by which a rank may be waiting for a flag to change."""
        # A loop that gets some bytes and puts them back is updating them, and waits for nothing.
        updating: dict[Hashable, set[Line]] = defaultdict(set)
        for access in accesses:
            if access.op and access.writes:
                loops = self._loops.around(access.line, access.frames)
                updating[access.rank, access.bytes] |= loops
        return {each for each in accesses if self._is_poll(each, updating[each.rank, each.bytes])}

    def _is_poll(self, access: WindowAccess, updating: set[Line]) -> bool:
        if not access.call and self._loops.names_a_flag(access.line, access.frames):
            return True
        if not access.reads or (access.call and access.epoch != "lock"):
            return False
        loops = self._loops.around(access.line, access.frames)
        return bool(loops if access.atomic else loops - updating) and self._is_small(access)

    def _is_small(self, access: WindowAccess) -> bool:
        return byte_sets.size(access.bytes) <= _FLAG_BYTES * self._trace.size

    def _add_flags(self, accesses: list[WindowAccess], polls: set[WindowAccess]) -> None:
        if not polls:
            return
        polled = CellTable((access.bytes for access in accesses), columns=1)
        for where in {poll.bytes for poll in polls}:
            polled.raise_to(where, 0, 1)
        self.on_flags |= polls
        self.on_flags.update(
            each for each in accesses if self._is_small(each) and any(polled.highest(each.bytes))
        )

    def _add_reads(self, accesses: list[WindowAccess], polls: set[WindowAccess]) -> None:
        """Let each one-sided read under a lock follow the writes that it may have seen."""
        locked = [(each, each.op) for each in accesses if each.op and each.epoch == "lock"]
        reads = [(each, op.finish) for each, op in locked if each.reads and op.finish]
        writes = [(each, op.start) for each, op in locked if each.writes]
        if not reads or not (writes or polls):
            return
        reads.sort(key=lambda read: read[1].end)
        writes.sort(key=lambda write: write[1].start)
        latest = CellTable((access.bytes for access, _ in locked), self._trace.size)
        begun = 0
        for read, finish in reads:
            while begun < len(writes) and writes[begun][1].start <= finish.end + self._slack:
                write, _ = writes[begun]
                begun += 1
                latest.raise_to(write.bytes, write.rank, begun)
            by_rank = latest.highest(read.bytes)
            for write, start in (writes[number - 1] for number in by_rank if number):
                self._signal(start, finish)
                if write.atomic and read.atomic:
                    self._seen_by[write].setdefault(read.rank, finish.index)
            if read in polls and read.owner != read.rank and not by_rank[read.owner]:
                self._add_owners_store(read.owner, finish)

    def _add_owners_store(self, owner: int, finish: Call) -> None:
        """A poll that ended in `finish` may have seen any store that the owner had made by then."""
        time = finish.end + self._slack
        call = self._call_at(owner, time)
        self._seen_by[owner, call.index + 1 if call else 0].setdefault(finish.rank, finish.index)
        if call:
            for cause in (call, *self.causes(call)):
                if cause.start <= time:
                    self._signal(cause, finish)
