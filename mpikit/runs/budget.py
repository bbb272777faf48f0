"""Keep a run within the memory that there is, so that the system never kills the kernel.

Two things grow: the ranks, which a thread watches, since the kernel may be busy for seconds; and
their logs, which are on disk until the kernel analyses them.
"""

import contextlib
import gc
import os
import threading
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from math import inf
from pathlib import Path

import psutil

from mpikit import linux
from mpikit.cluster import interrupts, processes
from mpikit.diagnose.endings import Shortage
from mpikit.runs import memory

_MB = 1_000_000
_SMALL = 16 * _MB  # a run that takes less is never blamed: stopping it would free nothing
_RESERVE, _RESERVE_FOR_A_CORE = 96 * _MB, 16 * _MB  # for what ranks take between two readings
_FASTEST = 8_000 * _MB  # bytes that one core can fill in a second
_SHORTEST_WAIT, _LONGEST_WAIT = 0.005, 0.5  # seconds between two readings
_FIRST_WAIT = 0.04  # most cells are over by then

# The kernel's bytes for each byte of log, measured on ten kinds of loop: 6 to 18 in all, of which
# 4 to 13 come after decoding. A run is stopped by the usual figure, and decoded by the largest.
_USUAL_COST, _LARGEST_COST_AFTER_DECODING = 10, 13


class Budget:
    """The memory of one run.

    Attributes:
        shortage: Why the run must stop, once it must. Local ranks may be dead by then.
    """

    def __init__(self, ranks: Sequence[psutil.Process]) -> None:
        """`ranks` is empty if they are on other machines."""
        self.shortage: Shortage | None = None
        self._ranks = ranks
        self._cores = max(1, min(len(ranks), os.cpu_count() or 1))
        self._reserve = _RESERVE + _RESERVE_FOR_A_CORE * self._cores
        self._ranks_at_first = memory.resident(ranks)
        self._pausing = threading.Lock()

    @contextlib.contextmanager
    def guarding(self) -> Iterator[None]:
        """Within, ranks that take nearly all that is left are killed."""
        over = threading.Event()
        thread = threading.Thread(target=self._guard, args=(over,), name="mpikit", daemon=True)
        try:
            with interrupts.put_off():
                thread.start()
            yield
        finally:
            with interrupts.put_off():
                over.set()
                if thread.is_alive():
                    thread.join()

    def check_logs(self, size: int) -> None:
        """Set `shortage` if logs of this many bytes could not be analysed after the run."""
        cost = _USUAL_COST * size
        # The second figure pauses the ranks, which would spoil the timing of a run that is small.
        if cost > _SMALL and cost > self._spare_at_first / 8 and cost > self._for_analysis:
            room = memory.room()
            self.shortage = self.shortage or Shortage("logs", cost, room.limit, room.name)

    @cached_property
    def _spare_at_first(self) -> int:
        return memory.room().free - self._reserve

    @cached_property
    def _for_analysis(self) -> int:
        """What the analysis may take. It is measured while the kernel has decoded little."""
        return self._spare(inf) + self._ranks_growth()

    def can_analyse(self, decoded: int) -> bool:
        """Whether there is room for the trace of events decoded from this many bytes."""
        return self.can_hold(_LARGEST_COST_AFTER_DECODING * decoded)

    def can_hold(self, size: int) -> bool:
        """Whether the kernel can take this many more bytes."""
        return size < _SMALL or size <= self._spare(size)

    def _spare(self, wanted: float) -> int:
        """The bytes that may still be taken; if too few, after collecting the kernel's garbage."""
        if (spare := memory.room().free - self._reserve) >= wanted:
            return spare
        with self._paused():
            gc.collect()  # a trace is full of cycles, so that of an earlier run may still be there
            return memory.room().free - self._reserve

    @contextlib.contextmanager
    def _paused(self) -> Iterator[None]:
        """A collection holds the GIL, and nothing would watch the ranks meanwhile."""
        with interrupts.put_off(), self._pausing, contextlib.ExitStack() as stack:
            for process in self._ranks_and_children():
                with contextlib.suppress(psutil.Error):
                    process.suspend()
                    stack.callback(_resume, process)
            yield

    def _guard(self, over: threading.Event) -> None:
        if not self._ranks or over.wait(_FIRST_WAIT):
            return
        _offer_to_the_oom_killer(self._ranks)
        while True:
            room = memory.room(rough=True)
            spare = room.free - self._reserve
            if spare < 0 and self._ranks_are_to_blame():
                with self._paused():
                    gc.collect()
                    if memory.room().free - self._reserve < _SMALL:
                        taken = self._ranks_growth()
                        self.shortage = Shortage("ranks", taken, room.limit, room.name)
                        processes.kill(self._ranks_and_children())
                        return
            wait = spare / (_FASTEST * self._cores)
            if over.wait(min(max(wait, _SHORTEST_WAIT), _LONGEST_WAIT)):
                return

    def _ranks_and_children(self) -> Iterator[psutil.Process]:
        """The ranks come first, since looking for children takes milliseconds."""
        yield from self._ranks
        for rank in self._ranks:
            yield from processes.family(rank)[1:]

    def _ranks_growth(self) -> int:
        return max(0, memory.resident(self._ranks_and_children()) - self._ranks_at_first)

    def _ranks_are_to_blame(self) -> bool:
        sums = accumulate(memory.resident([process]) for process in self._ranks_and_children())
        return any(total > self._ranks_at_first + _SMALL for total in sums)


def _resume(process: psutil.Process) -> None:
    with contextlib.suppress(psutil.Error):
        process.resume()


def _offer_to_the_oom_killer(ranks: Sequence[psutil.Process]) -> None:
    """If memory does run out between two readings, Linux then kills a rank, and not the kernel."""
    for rank in ranks if linux.PRESENT else ():
        with contextlib.suppress(OSError):
            Path(f"/proc/{rank.pid}/oom_score_adj").write_text("1000")
