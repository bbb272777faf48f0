"""One set of ranks: started together, used for as long as they may be, and killed together."""

import contextlib
import logging
import os
import shlex
import sys
import tempfile
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil

from mpikit.cluster import cleanup, debug, folders, problems, processes, reuse
from mpikit.cluster.services import Services
from mpikit.errors import ClusterError
from mpikit.prose import name_ranks
from mpikit.settings import settings
from mpikit.stopwatch import Stopwatch

if TYPE_CHECKING:
    from mpikit.cluster.clients import KernelClient

_log = logging.getLogger(__name__)
# For ipyparallel's launchers. With a logger that shows anything, they print the ranks' output.
SILENT_LOGGER = logging.Logger("ipyparallel", logging.CRITICAL)

ENGINE_PROGRAM = [sys.executable, "-P", "-m", "mpikit.record.engine"]
IDENTIFY = "mpikit.record.engine.identify"  # returns a rank's process id, and its MPI's name

_CONNECT_SECONDS = 3  # for one attempt: short, to notice if the controller has died
_START_POLL_SECONDS = 0.01
_SECONDS_BETWEEN_QUESTIONS = 0.1
_BRIEF_POLL_SECONDS = 0.003
_FIRST_RESEND_SECONDS = 0.015
_LONGEST_RESEND_SECONDS = 1.0


class Cancelled(Exception):
    """The ranks that are being started are no longer wanted."""


class Launch(ABC):
    """The ranks of one MPI job. Subclasses add what depends on where they run.

    Attributes:
        names: The names of the ranks' engines, by rank.
        processes: The ranks' processes, by rank. Empty unless they run on this machine.
        library: The MPI's name and version. Empty until the ranks have started.
        last_run: The outcome of the latest run, for `reuse.why_not`.
        for_runs: False if they will only run %%px cells, which lets them start sooner.
        before_kill: Copies their variables out, if they have any to keep.
    """

    def __init__(self, services: Services, size: int, cancelled: threading.Event) -> None:
        """Prepare for `size` ranks. Another thread can end their start by setting `cancelled`."""
        self.services = services
        self.size = size
        self.folder = Path(tempfile.mkdtemp(prefix="ranks-", dir=services.folder))
        self.names = [f"{self.folder.name}-{rank}" for rank in range(size)]
        self.processes: list[psutil.Process] = []
        self.library = ""
        self._environment_at_start = dict(os.environ)
        self.last_run: reuse.Outcome | None = None
        self.for_runs = True
        self.before_kill: Callable[[], None] | None = None
        self._cancelled = cancelled
        self._killed = False
        self._job_calls: list[Any] = []  # futures of the latest job, by rank
        self._launcher: Any = None  # one of ipyparallel's
        self._launcher_name = ""  # for messages
        self._output_file = self.folder / "ranks.log"
        self._start_seconds = settings().start_seconds
        self._stopwatch = Stopwatch()
        self._next_question = 0.0  # to the controller, on the monotonic clock

    def start(self) -> list[int]:
        """Start the ranks, wait until every one answers, and return their process ids."""
        self._start_launcher()
        self._connect()
        self._wait_for(self._missing_registration)
        _log.debug("every rank has registered with the controller")
        pids = self._identify_ranks()
        _log.debug("the ranks are ready, on %s; their pids are %s", self.library, pids)
        return pids

    def environment_changes(self) -> dict[str, str | None]:
        """Return the kernel's variables that changed since the ranks started. None means unset."""
        now = dict(os.environ)
        differences = self._environment_at_start.items() ^ now.items()
        return {name: now.get(name) for name, _ in differences}

    def submit(self, n: int, folder: Path, client: "KernelClient | None" = None) -> None:
        """Have the first `n` ranks run the job in `folder`, without waiting for it."""
        self.last_run = reuse.UNKNOWN
        self._job_calls = self._send_job(n, folder, client or self._client)

    def call(self, rank: int, function: str, *args: object) -> Any:
        """Call a function on a rank, by its full name. Return a future for its result."""
        return self._client.call(self.names[rank], function, *args)

    def ask(self, rank: int, request: str) -> Any:
        """Send a request that a rank answers even while it is busy. Return a future for that."""
        return self._client.ask_engine(self.names[rank], request)

    def job_is_over(self) -> bool:
        """Whether every rank has returned from the latest job."""
        return all(call.done() for call in self._job_calls)

    def job_failure(self) -> str | None:
        """Say what went wrong, if mpikit's own code raised on a rank in the latest job."""
        for rank, call in enumerate(self._job_calls):
            if call.done() and isinstance(call.result(), Exception):
                return f"Rank {rank} could not run the program: {call.result()}"
        return None

    def lost_process(self) -> str | None:
        """Say which process of the cluster has died, if one has."""
        if not self.services.alive():
            return "the controller or a keeper has stopped"
        if dead := self.dead_ranks(self.size):
            return f"{name_ranks(dead)} died"
        return None

    def malfunction(self) -> str | None:
        """Say why ranks that should be idle could not take a job now, if they could not."""
        return self.lost_process() or self.job_failure()

    @abstractmethod
    def dead_ranks(self, n: int) -> list[int]:
        """Return those of the first `n` ranks that have died."""

    def gone_ranks(self) -> list[int]:
        """Return all ranks that have died, for whatever reason."""
        return self.dead_ranks(self.size)

    def exit_status(self, rank: int) -> int | None:
        """Return a dead rank's exit code, or minus its signal's number. None if unknown."""
        return None

    def kill(self) -> None:
        """Kill the ranks, and return when they are dead."""
        if self._killed:
            return
        if self.before_kill and self.services.alive():
            self.before_kill()
        _log.debug("killing the ranks of %s, and waiting for them to die", self.folder.name)
        self._kill_ranks()
        self._killed = True
        _log.debug("killed the ranks of %s", self.folder.name)

    def close(self) -> None:
        """Leave no process or file behind, and free the engine ids for the next launch."""
        self.kill()
        self._end_launcher()
        if self._launcher:
            self._launcher.loop.close()
        if self.services.kernel_client and self.services.alive():
            self._client.forget_engines(self._engine_ids())
            self.services.engines()  # returns once the controller has forgotten them
        folders.remove(self.folder, keep_evidence=self.services.settings.debug)
        _log.debug("cleaned up after %s", self.folder.name)

    def wait_briefly(self, what: str, ready: Callable[[], bool], seconds: float = 10) -> None:
        """Wait until `ready()` is true. Give up after `seconds`, or if the controller stops."""
        stopwatch = Stopwatch()
        reminders = debug.Reminders()
        while not ready() and self.services.alive() and stopwatch.elapsed() < seconds:
            if reminders.due():
                _log.debug("still waiting for %s", what)
            time.sleep(_BRIEF_POLL_SECONDS)

    @abstractmethod
    def _start_launcher(self) -> None:
        """Make one of ipyparallel's launchers, and start it."""

    @abstractmethod
    def _send_job(self, n: int, folder: Path, client: "KernelClient") -> list[Any]:
        """Call the function that runs a job on each of the first `n` ranks. Return the futures."""

    @abstractmethod
    def _kill_ranks(self) -> None:
        """Kill the ranks, and return when they are dead."""

    @abstractmethod
    def _engine_ids(self) -> set[int]:
        """Return the ids to unregister once the ranks are dead."""

    def _start_launcher_process(self) -> None:
        """Start a launcher that is a process of ours, and have it killed if the kernel dies."""
        self._launcher.start(self.size)
        cleanup.register_process(self.services.folder, self._launcher.process)
        _log.debug("started pid %d: %s", self._launcher.pid, shlex.join(self._launcher.args))

    def _start_has_failed(self) -> bool:
        """Whether the launcher has stopped. Subclasses add what else they can see."""
        process = getattr(self._launcher, "process", None)  # a batch system's launcher has none
        return process is not None and not processes.alive(process)

    def _end_launcher(self) -> None:
        cleanup.end_launch(self.services.folder)

    @property
    def _client(self) -> "KernelClient":
        assert self.services.kernel_client
        return self.services.kernel_client

    def _engine_arguments(self, first_id: int, nanny: bool) -> list[str]:
        """Return the arguments for `mpikit.record.engine.main`."""
        return [
            str(self.services.engine_file),
            self.folder.name,
            str(self.size),
            str(first_id),
            f"--profile-dir={self.services.profile}",
            f"--IPEngine.enable_nanny={nanny}",
        ]

    def _launcher_options(self) -> dict[str, Any]:
        """Return the options that every kind of launcher gets."""
        from tornado.ioloop import IOLoop

        return {
            "work_dir": str(self.folder),
            "profile_dir": str(self.services.profile),
            "output_file": str(self._output_file),
            "loop": IOLoop(make_current=False),  # never runs: we watch the ranks ourselves
            "log": SILENT_LOGGER,
        }

    def _connect(self) -> None:
        """Connect the kernel's client to the controller, unless an earlier launch has."""
        from mpikit.cluster.clients import KernelClient

        services = self.services

        def try_to_connect() -> str | None:
            info = services.connection_info()
            if not info:
                return f"the controller to start (see {services.keeper_log})"
            with contextlib.suppress(TimeoutError):
                services.kernel_client = KernelClient(info, services.folder, _CONNECT_SECONDS)
                return None
            return "the controller to accept our connection"

        if not services.kernel_client:
            self._wait_for(try_to_connect)
            _log.debug("connected to the controller")

    def _missing_registration(self) -> str | None:
        """Say which ranks the controller still waits for, if any."""
        announced = self._client.announced_engines()
        ranks = [rank for rank, name in enumerate(self.names) if name not in announced]
        if ranks and time.monotonic() > self._next_question:  # an announcement can be missed
            ranks = self._unregistered_ranks(self.size)
            self._next_question = time.monotonic() + _SECONDS_BETWEEN_QUESTIONS
        if ranks:
            return f"{name_ranks(ranks)} to start MPI and register (see {self._output_file})"
        return None

    def _unregistered_ranks(self, n: int) -> list[int]:
        """Return those of the first `n` ranks that the controller does not list."""
        registered = set(self.services.engines().values())
        return [rank for rank in range(n) if self.names[rank] not in registered]

    def _identify_ranks(self) -> list[int]:
        """Ask each rank for its process id and its MPI. Set `library`, and return the ids.

        A call to an engine that is still connecting is lost, so it is repeated until one returns.
        """
        calls: list[tuple[int, Any]] = []  # a rank, and a future for its answer
        answers: dict[int, Any] = {}
        next_resend = 0.0
        interval = _FIRST_RESEND_SECONDS

        def unanswered() -> str | None:
            nonlocal next_resend, interval
            answers.update({rank: call.result() for rank, call in calls if call.done()})
            silent = [rank for rank in range(self.size) if rank not in answers]
            if not silent:
                return None
            if time.monotonic() > next_resend:
                interval = min(2 * interval, _LONGEST_RESEND_SECONDS)
                next_resend = time.monotonic() + interval
                for rank in silent:
                    calls.append((rank, self.call(rank, IDENTIFY, self.for_runs)))
            return f"{name_ranks(silent)} to answer a first call"

        self._wait_for(unanswered)
        for answer in answers.values():
            if isinstance(answer, Exception):
                raise self._start_error(f"A rank failed as it started: {answer}")
        pids = []
        for rank in range(self.size):
            pid, self.library = answers[rank]
            pids.append(pid)
        return pids

    def _wait_for(self, missing: Callable[[], str | None]) -> None:
        """Wait for one step of the start, and raise if the start fails or is cancelled meanwhile.

        `missing` says in words what the step still waits for, and returns None when it is done.
        """
        logged = None
        reminders = debug.Reminders()
        while what := missing():
            if what != logged:
                _log.debug("waiting for %s", what)
                logged = what
            elif reminders.due():
                _log.debug("still waiting for %s", what)
            if self._cancelled.wait(_START_POLL_SECONDS):
                raise Cancelled
            if not self.services.alive():
                raise self._start_error("The cluster's controller stopped as the ranks started.")
            if self._start_has_failed():
                raise self._start_error("The ranks stopped as they started.")
            if self._stopwatch.elapsed() > self._start_seconds:
                raise self._start_error(
                    f"The ranks did not start in {self._start_seconds:g} s (MPIKIT_START_SECONDS)."
                )

    def _start_error(self, what: str) -> ClusterError:
        """Make the error for a failed start, with its cause if the processes' output shows it."""
        output = "" if self.services.alive() else folders.read_log(self.services.keeper_log)
        output += folders.read_log(self._output_file)
        return ClusterError(problems.explain(what, output, self._launcher_name, self.size))
