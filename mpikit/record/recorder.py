"""All that a rank knows about the run that it is in."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar

from mpi4py import MPI

from mpikit.job import Job
from mpikit.record.calllog import CallLog
from mpikit.record.dropped import DroppedReceives
from mpikit.record.failing_polls import FailingPolls
from mpikit.record.handles import Handles
from mpikit.record.history.notes import History
from mpikit.record.memory.guard import MemoryGuard
from mpikit.record.originals import Originals
from mpikit.record.spots import Spot
from mpikit.record.state import Requests
from mpikit.record.touches.watcher import LineWatcher
from mpikit.record.wait_lists import WaitList
from mpikit.trace.events import End
from mpikit.trace.logfile import LogWriter


class Recorder:
    """One rank's state during one run, or all its %%px cells.

    Make it once COMM_WORLD is the program's.

    Attributes:
        current: The recorder of the program that is running, if one is.
        folder: The run's folder.
        in_notebook: Whether a kernel follows the run, and shows its output and figures.
        strict: As the job asks, unless strict.py has turned it off.
        polls_may_fail: Whether `failing_polls` must be asked before each poll.
        threads_before: The threads that are not the program's.
        wait_lists: The long list of requests that was last passed at each spot.
        wildcards: How many receives and probes from ANY_SOURCE it has made, for `explore`.
        collectives: How many collectives it has described.
        finalized: Whether the program has called Finalize.
        early_end: An exception outside the main thread, which has been logged as the end.
    """

    current: ClassVar["Recorder | None"] = None

    def __init__(self, job: Job, writer: LogWriter, folder: Path, in_notebook: bool = True) -> None:
        self.job = job
        self.folder = folder
        self.in_notebook = in_notebook
        self.strict = job.strict
        self.polls_may_fail = job.strict or job.failing_poll is not None
        self.rank = MPI.COMM_WORLD.rank
        self.process_id = os.getpid()
        self.threads_before = frozenset(threading.enumerate())
        self.log = CallLog(writer, job, folder)
        self.handles = Handles(self.log)
        self.lines = LineWatcher(self.log)
        self.memory = MemoryGuard(self.log, self.lines)
        self.requests = Requests()
        self.originals = Originals(self.requests.live)
        self.wait_lists: dict[Spot, WaitList] = {}
        self.dropped = DroppedReceives(self.log, self.requests.live)
        self.failing_polls = FailingPolls(job)
        self.wildcards = 0
        self.collectives = 0
        self.finalized = False
        self.early_end: End | None = None
        self._begin_history()

    def begin_part(self, job: Job, writer: LogWriter, folder: Path) -> None:
        """Go on with the next %%px cell. Handles, requests and their buffers stay as they are."""
        self.job = job
        self.folder = folder
        self.collectives = 0
        self.finalized = False  # or the notebook could not be run again from its top
        self.wait_lists.clear()
        self.failing_polls.begin_part()
        self.log.begin_part(writer, job, folder)
        self._begin_history()

    def _begin_history(self) -> None:
        if self.job.history:
            self.log.history = History(self.job, self.log, self.memory, self.handles)

    @contextmanager
    def as_current(self) -> Iterator[None]:
        """Be `Recorder.current` within the block."""
        Recorder.current = self
        try:
            yield
        finally:
            Recorder.current = None

    def leaks(self) -> tuple[int, ...]:
        """The calls that made the handles and the idle persistent requests that are still there."""
        idle = (pending for pending in self.requests.live.values() if not pending.is_active)
        return (*self.handles.leaks(), *(each.made_by for each in idle if each.made_by is not None))

    def program_threads(self) -> list[threading.Thread]:
        """The threads that the program has started, and that still run."""
        threads = set(threading.enumerate()) - self.threads_before
        return [thread for thread in threads if thread.is_alive()]
