"""Keep a run within the memory that there is, so that the system never kills the kernel.

Two things grow. One is the ranks: a thread watches them, since the kernel may be busy for seconds.
The other is their logs, which the kernel thins out if it has no room to analyse them (logs.py).
"""

import contextlib
import gc
import logging
import os
import threading
from collections.abc import Iterator, Sequence
from itertools import accumulate

import psutil

from mpikit import linux
from mpikit.cluster import interrupts, processes
from mpikit.diagnose.endings import Shortage
from mpikit.runs import memory

_log = logging.getLogger(__name__)

_MB = 1_000_000
_SMALL = 16 * _MB  # a run that takes less is never blamed: stopping it would free nothing

# What is kept free, for what the ranks can take between two readings.
_RESERVE = 96 * _MB
_RESERVE_FOR_A_CORE = 16 * _MB

# The wait between two readings is the time in which the ranks could fill what is spare.
_BYTES_PER_SECOND_AND_CORE = 8_000 * _MB
_SHORTEST_WAIT_SECONDS = 0.005
_LONGEST_WAIT_SECONDS = 0.5
_FIRST_WAIT_SECONDS = 0.04  # most cells are over by then


class MemoryBudget:
    """Says what one run has room for, and stops ranks that take too much.

    Attributes:
        shortage: Why the run must stop, once it must. Local ranks may be dead by then.
    """

    def __init__(self, ranks: Sequence[psutil.Process]) -> None:
        """Start counting from what the ranks have now. There are none if they are remote."""
        self.shortage: Shortage | None = None
        self._ranks = ranks
        self._cores = max(1, min(len(ranks), os.cpu_count() or 1))
        self._reserve = _RESERVE + _RESERVE_FOR_A_CORE * self._cores
        self._ranks_at_first = memory.resident(ranks)
        self._pausing = threading.Lock()

    @contextlib.contextmanager
    def guarding(self) -> Iterator[None]:
        """During the block, kill the ranks if they take nearly all the memory that is left."""
        over = threading.Event()
        thread = threading.Thread(target=self._guard, args=(over,), name="mpikit", daemon=True)
        try:
            with interrupts.deferred():
                thread.start()
            yield
        finally:
            with interrupts.deferred():
                over.set()
                if thread.is_alive():
                    thread.join()

    def can_hold(self, size: int) -> bool:
        """Whether the kernel can take this many more bytes."""
        return size < _SMALL or size <= self._spare() or size <= self._spare_after_collecting()

    def _spare(self) -> int:
        """Return the bytes that may still be taken."""
        return memory.room().free - self._reserve

    def _spare_after_collecting(self) -> int:
        with self._ranks_paused():
            gc.collect()  # a trace is full of cycles, so that of an earlier run may still be there
            return self._spare()

    @contextlib.contextmanager
    def _ranks_paused(self) -> Iterator[None]:
        """Suspend the ranks for a collection, which holds the GIL, so nothing could watch them."""
        with interrupts.deferred(), self._pausing, contextlib.ExitStack() as stack:
            for process in self._ranks_and_children():
                with contextlib.suppress(psutil.Error):
                    process.suspend()
                    stack.callback(_resume, process)
            yield

    def _guard(self, over: threading.Event) -> None:
        """Measure the free memory again and again, until the run is over or has been killed."""
        if not self._ranks or over.wait(_FIRST_WAIT_SECONDS):
            return
        for rank in self._ranks:  # in case memory does run out between two readings
            linux.offer_to_oom_killer(rank.pid)
        while True:
            room = memory.room(rough=True)
            spare = room.free - self._reserve
            if spare < 0 and self._ranks_have_grown():
                with self._ranks_paused():
                    gc.collect()
                    if self._spare() < _SMALL:
                        self._kill_ranks(room)
                        return
            seconds = spare / (_BYTES_PER_SECOND_AND_CORE * self._cores)
            if over.wait(min(max(seconds, _SHORTEST_WAIT_SECONDS), _LONGEST_WAIT_SECONDS)):
                return

    def _kill_ranks(self, room: memory.Room) -> None:
        self.shortage = Shortage(self._ranks_growth(), room.limit, room.name)
        _log.debug("killing the ranks, because %s has almost no memory left", room.name)
        processes.kill(self._ranks_and_children())

    def _ranks_and_children(self) -> Iterator[psutil.Process]:
        """Yield the ranks first, since looking for their children takes milliseconds."""
        yield from self._ranks
        for rank in self._ranks:
            yield from processes.descendants(rank)

    def _ranks_growth(self) -> int:
        return max(0, memory.resident(self._ranks_and_children()) - self._ranks_at_first)

    def _ranks_have_grown(self) -> bool:
        """Whether they have taken more than _SMALL. It stops counting as soon as it knows."""
        sums = accumulate(memory.resident([process]) for process in self._ranks_and_children())
        return any(total > self._ranks_at_first + _SMALL for total in sums)


def _resume(process: psutil.Process) -> None:
    with contextlib.suppress(psutil.Error):
        process.resume()
