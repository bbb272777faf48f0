"""The grader's side of examiner.py: start that process, hold it to the limits, and end it."""

import os
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from pathlib import Path

import psutil

from mpikit.cluster import mpi, processes
from mpikit.errors import MpikitError
from mpikit.grading import examiner
from mpikit.grading.examiner import Check, Done, Explain, Request, Terms, Trouble
from mpikit.grading.sandbox import Sandbox
from mpikit.settings import settings
from mpikit.stopwatch import Stopwatch


class NotChecked(MpikitError):
    """The exercise, the machine or mpikit is at fault, so the answer gets no mark."""


class CannotStart(NotChecked):
    """Not even an empty program ran."""


class _OverLimit(NotChecked):
    """It is the answer's fault only while the answer runs."""


@dataclass(frozen=True)
class CaseResult:
    reason: str  # why the answer failed; empty if it passed
    message: str = ""  # the same at more length
    seconds: float = 0
    limit: str = ""  # "time" or "memory", if it broke that limit of the grading
    out_of_reach: str = ""  # as in Done


class Supervisor:
    """Has a scratch folder and an examiner, which starts when needed, and again after it ended."""

    def __init__(self, terms: Terms, sandbox: Sandbox | None, stop: threading.Event) -> None:
        self._terms, self._sandbox, self._stop = terms, sandbox, stop
        self._scratch = tempfile.TemporaryDirectory("", "mpikit-grade-", ignore_cleanup_errors=True)
        self._work = Path(self._scratch.name, "work")  # the only part that ranks can change
        self._work.mkdir()
        self._process: psutil.Popen | None = None
        self._family: set[psutil.Process] = set()  # orphans too, once they have been seen
        self._patience = 2 * settings().start_seconds  # for all that is not the answer's

    def new_folder(self) -> Path:
        """An empty folder for an answer to run in."""
        return Path(tempfile.mkdtemp(prefix="answer-", dir=self._work))

    def check(self, request: Check, seconds: float) -> CaseResult:
        """Run one case, for which the answer has `seconds` left. Raises NotChecked."""
        if not self._process:
            self._start()
        self._ask(request)
        stopwatch = Stopwatch()
        try:
            done = self._receive(seconds)
        except _OverLimit as error:
            if stopwatch.elapsed() > seconds:
                return CaseResult(f"it took more than {self._terms.seconds:g} s", limit="time")
            return CaseResult(str(error), limit="memory")
        return CaseResult(
            done.reason, done.text, stopwatch.elapsed(), out_of_reach=done.out_of_reach
        )

    def explain(self) -> str:
        """The case that has just failed, as HTML. The mark stands even if there is none."""
        try:
            return self._ask(Explain()).text
        except NotChecked:
            return ""

    def close(self) -> None:
        self._end()
        self._scratch.cleanup()

    def _start(self) -> None:
        scratch = self._scratch.name
        command = [sys.executable, "-P", "-m", examiner.__name__]
        # The limits hold only on this machine.
        own = {"TMPDIR": scratch, "MPIKIT_FOLDER": scratch, "MPIKIT_CLUSTER": "local"}
        if self._sandbox:
            command = [*self._sandbox.prefix, *command]
            own |= self._sandbox.environment(Path(scratch), self._work)
        self._connection, theirs = Pipe()
        with theirs:
            self._process = psutil.Popen(
                [*command, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env={**mpi.ONE_THREAD, **os.environ, **own},
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        try:
            self._ask(self._terms)
        except NotChecked as error:
            self._end()
            limit = f"The memory limit is {self._terms.megabytes} MB."
            raise CannotStart(f"The ranks did not start. {error}\n{limit}") from None

    def _ask(self, request: Request) -> Done:
        with suppress(OSError):  # it has died, as the next step finds
            self._connection.send(request)
        try:
            return self._receive(self._patience)
        except _OverLimit as error:
            raise NotChecked(f"Before the answer ran, {error}.") from None

    def _receive(self, seconds: float) -> Done:
        stopwatch = Stopwatch()
        too_much_memory = _OverLimit(f"it used more than {self._terms.megabytes} MB of memory")
        try:
            while not self._connection.poll(0.2):
                if self._stop.is_set():
                    raise CancelledError
                if stopwatch.elapsed() > seconds:
                    raise _OverLimit(f"it took more than {seconds:g} s")
                if self._memory() > self._terms.megabytes << 20:
                    raise too_much_memory
            reply: Done | Trouble = self._connection.recv()
            if isinstance(reply, Trouble) and reply.out_of_memory:
                raise too_much_memory
        except _OverLimit:
            self._end()
            raise
        except (EOFError, OSError):
            self._end()
            raise NotChecked("The checking process died.") from None
        if isinstance(reply, Trouble):
            raise NotChecked(reply.text)
        return reply

    def _members(self) -> set[psutil.Process]:
        assert self._process
        self._family = set(
            filter(processes.alive, {*self._family, *processes.family(self._process)})
        )
        return self._family

    def _memory(self) -> int:
        """Only each process's own pages: forked ranks share most of theirs."""
        total = 0
        for process in self._members():
            with suppress(psutil.Error):
                total += process.memory_full_info().uss
        return total

    def _end(self) -> None:
        if self._process:
            # It may be starting ranks: stop everyone, until no new process turns up.
            stopped: set[psutil.Process] = set()
            while running := self._members() - stopped:
                stopped |= running
                for process in running:
                    with suppress(psutil.Error):
                        process.suspend()
            processes.kill(stopped)
            self._process.wait()
            self._connection.close()
            self._process = None
