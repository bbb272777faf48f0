"""Find the pending requests that nothing can complete any more, since no variable holds them."""

import linecache
import re
import sys

from mpi4py import MPI

from mpikit.job import Job
from mpikit.record.calllog import CallLog
from mpikit.record.state import Pending

# With these, a program may keep a copy of a request, or its handle, and not the object itself.
_COPIES_A_REQUEST = re.compile(
    r"[Rr]equest\(|\bcopy\.(deep)?copy\(|py2f|toint|\.handle\b|_handleof"
)
_MOST_FOLLOWED = 4  # of the latest receives
_ENDLESS = 10  # receives that were tested in vain, and then dropped
_ONLY_OURS = 2  # references to a request: the Pending's, and the argument of getrefcount


class DroppedReceives:
    """Follows the latest receives. One that is dropped still takes a message, and may cause a hang.

    Attributes:
        followed: Each with the index of the call that started it. Take out one that ends.
        is_endless: Whether the program polls with a new receive each time, and so misses its
            message.
    """

    def __init__(self, log: CallLog, live: dict[int, Pending]) -> None:
        self.followed: dict[Pending, int] = {}
        self.is_endless = False
        self._log = log
        self._live = live
        self._dropped_after_a_poll = 0
        self._is_off = False

    def follow(self, job: Job, pending: Pending) -> None:
        """Take in a receive that the current call has started."""
        if not self._is_off:
            if len(self.followed) == _MOST_FOLLOWED:
                self._let_oldest_go(job)
            self.followed[pending] = self._log.calls - 1

    def _let_oldest_go(self, job: Job) -> None:
        oldest = next(iter(self.followed))
        if _is_held(oldest):
            del self.followed[oldest]
        else:
            self._report(job, oldest)

    def look(self, job: Job) -> None:
        """Log those that have been dropped. Call this before an MPI call that may wait."""
        for pending in self.followed:
            if sys.getrefcount(pending.request) <= _ONLY_OURS:
                self._report(job, pending)
                self.look(job)
                return

    def _report(self, job: Job, pending: Pending) -> None:
        call = self.followed.pop(pending)
        if id(pending.request) not in self._live:  # another thread has just completed it
            return
        if self._is_off or _may_copy_requests(job):
            self._is_off = True
        else:
            self._log.fault_at((0, 0), "dropped", call)
            self._dropped_after_a_poll += bool(self._log.polls.series)
            self.is_endless = self._dropped_after_a_poll >= _ENDLESS

    def stop_the_loop(self) -> None:
        """Refuse the current call, rather than let the loop run until the time limit."""
        self._dropped_after_a_poll = 0
        self.is_endless = False
        self._log.fault("keeps-dropping")
        raise MPI.Exception(MPI.ERR_REQUEST)


def newly_dropped(job: Job, live: list[Pending]) -> list[Pending]:
    """Those of these requests that have been let go while active, and were not so before."""
    dropped = [
        pending
        for pending in live
        if pending.is_active and not pending.is_dropped and not _is_held(pending)
    ]
    return [] if dropped and _may_copy_requests(job) else dropped


def _is_held(pending: Pending) -> bool:
    return sys.getrefcount(pending.request) > _ONLY_OURS


def _may_copy_requests(job: Job) -> bool:
    """Whether a cell, or a file of the learner's in which a call was made, has such words."""
    names = [name for name in list(linecache.cache) if job.files.name(name)]
    texts = ("".join(linecache.getlines(name)) for name in [job.filename, *names])
    return any(map(_COPIES_A_REQUEST.search, texts))
