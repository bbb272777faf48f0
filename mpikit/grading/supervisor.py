"""The grader's side of examiner.py: start that process, hold it to the limits, and end it."""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from multiprocessing import Pipe
from pathlib import Path

import psutil

from mpikit.cluster import mpi, processes
from mpikit.errors import MpikitError
from mpikit.grading import examiner
from mpikit.grading.protocol import (
    BatchSettings,
    CaseResult,
    CheckCase,
    ExplainFailure,
    Renew,
    Reply,
    Request,
)
from mpikit.grading.sandbox import Sandbox
from mpikit.runs import memory
from mpikit.settings import settings
from mpikit.stopwatch import Stopwatch

_POLL_SECONDS = 0.2  # between two looks at the limits


class NotChecked(MpikitError):
    """The exercise, the machine or mpikit is at fault, so the answer gets no mark."""


class CannotStart(NotChecked):
    """Not even an empty program ran."""


class _OverLimit(Exception):
    """Time or memory ran out. That is the answer's fault only while the answer runs."""


class Supervisor:
    """Owns a scratch folder and an examiner, which starts when needed, and again after it ended.

    Args:
        batch: The limits, and what the examiner must know.
        sandbox: What its ranks may use. None leaves them unconfined.
        cancelled: Once this is set, waiting for the examiner raises CancelledError.
    """

    def __init__(
        self, batch: BatchSettings, sandbox: Sandbox | None, cancelled: threading.Event
    ) -> None:
        self._batch = batch
        self._sandbox = sandbox
        self._cancelled = cancelled
        self._scratch = tempfile.TemporaryDirectory(
            prefix="mpikit-grade-", ignore_cleanup_errors=True
        )
        self._work = Path(self._scratch.name, "work")  # the only part that ranks can change
        self._work.mkdir()
        self._examiner: psutil.Popen | None = None
        self._has_killed = False  # then the scratch folder has the files of a dead cluster
        self._seen_processes: set[psutil.Process] = set()
        self._setup_seconds = 2 * settings().start_seconds  # for any step that is not the answer's

    def new_folder(self) -> Path:
        """Make an empty folder for an answer to run in."""
        return Path(tempfile.mkdtemp(prefix="answer-", dir=self._work))

    def check(self, request: CheckCase, seconds: float) -> CaseResult:
        """Run one case, for which the answer has `seconds` left. Raises NotChecked."""
        if not self._examiner:
            self._start_examiner()
        self._ask(request)
        stopwatch = Stopwatch()
        try:
            result = self._receive(seconds)
        except _OverLimit as error:
            if stopwatch.elapsed() > seconds:
                reason = f"it took more than {self._batch.seconds:g} s"
                return CaseResult(reason, broken_limit="time")
            return CaseResult(str(error), broken_limit="memory")
        assert isinstance(result, CaseResult)
        return replace(result, seconds=stopwatch.elapsed())

    def explain(self) -> str:
        """Show the case that has just failed, as HTML. Return "" if that fails: the mark stands."""
        try:
            return str(self._ask(ExplainFailure()))
        except NotChecked:
            return ""

    def renew(self) -> bool:
        """Get ready for another submission. If something may be left of this one, return False."""
        if self._has_killed:
            return False
        if self._examiner:
            try:
                self._ask(Renew(bool(self._sandbox and self._sandbox.unshare)))
            except NotChecked:
                return False
        try:
            shutil.rmtree(self._work)
            self._work.mkdir()
        except (OSError, RecursionError):
            return False
        return True

    def close(self) -> None:
        """End every process, and remove the scratch folder."""
        self._kill_examiner()
        self._scratch.cleanup()

    def _start_examiner(self) -> None:
        scratch = self._scratch.name
        command = [sys.executable, "-P", "-m", examiner.__name__]
        variables = {
            "TMPDIR": scratch,
            "MPIKIT_FOLDER": scratch,
            "MPIKIT_CLUSTER": "local",  # the limits hold only on this machine
            "MPIKIT_DEBUG": "0",  # or ranks could read the folders of earlier runs
        }
        if self._sandbox:
            command = [*self._sandbox.unshare, *command]
            variables |= self._sandbox.environment(Path(scratch), self._work)
        self._connection, its_end = Pipe()
        with its_end:
            self._examiner = psutil.Popen(
                [*command, str(its_end.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env={**mpi.ONE_THREAD, **os.environ, **variables},
                pass_fds=[its_end.fileno()],
                start_new_session=True,
            )
        try:
            self._ask(self._batch)
        except NotChecked as error:
            self._kill_examiner()
            limit = f"The memory limit is {self._batch.megabytes} MB."
            raise CannotStart(f"The ranks did not start. {error}\n{limit}") from None

    def _ask(self, request: Request) -> Reply:
        """Send a request, and return its first reply. No answer runs meanwhile."""
        with suppress(OSError):  # it has died, as the next step finds
            self._connection.send(request)
        try:
            return self._receive(self._setup_seconds)
        except _OverLimit as error:
            raise NotChecked(f"Before the answer ran, {error}.") from None

    def _receive(self, seconds: float) -> Reply:
        """Wait for a reply. If a limit is broken first, kill the examiner and raise _OverLimit."""
        stopwatch = Stopwatch()
        too_much_memory = _OverLimit(f"it used more than {self._batch.megabytes} MB of memory")
        try:
            while not self._connection.poll(_POLL_SECONDS):
                if self._cancelled.is_set():
                    raise CancelledError
                if stopwatch.elapsed() > seconds:
                    raise _OverLimit(f"it took more than {seconds:g} s")
                if self._uses_more_than(self._batch.memory_bytes):
                    raise too_much_memory
            reply: Reply = self._connection.recv()
            if isinstance(reply, MemoryError):
                raise too_much_memory
        except _OverLimit:
            self._kill_examiner()
            raise
        except (EOFError, OSError):
            self._kill_examiner()
            raise NotChecked("The checking process died.") from None
        if isinstance(reply, MpikitError):
            raise NotChecked(str(reply))
        return reply

    def _living_processes(self) -> set[psutil.Process]:
        """Find the examiner and its descendants, with those seen earlier that are orphans now."""
        assert self._examiner
        candidates = {*self._seen_processes, *processes.with_descendants(self._examiner)}
        self._seen_processes = set(filter(processes.alive, candidates))
        return self._seen_processes

    def _uses_more_than(self, limit: int) -> bool:
        """Add up the bytes of each process's own pages: forked ranks share most of theirs."""
        living = self._living_processes()
        if memory.resident(living) <= limit:  # with the shared pages, but far quicker to count
            return False
        total = 0
        for process in living:
            with suppress(psutil.Error):
                total += process.memory_full_info().uss
        return total > limit

    def _kill_examiner(self) -> None:
        """Kill it and all that it has started, if it runs."""
        if not self._examiner:
            return
        self._has_killed = True
        # It may be starting ranks: suspend every process, until no new one turns up.
        suspended: set[psutil.Process] = set()
        while running := self._living_processes() - suspended:
            suspended |= running
            for process in running:
                with suppress(psutil.Error):
                    process.suspend()
        processes.kill(suspended)
        self._examiner.wait()
        self._connection.close()
        self._examiner = None
