"""One launch of ranks: started together, used for as long as they stay clean, killed together."""

import contextlib
import logging
import os
import shutil
import tempfile
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import psutil

from mpikit.cluster import causes, cleanup
from mpikit.cluster.base import Base, read_log
from mpikit.errors import ClusterError
from mpikit.settings import settings
from mpikit.stopwatch import Stopwatch

T = TypeVar("T")
QUIET = logging.Logger("mpikit.cluster", logging.CRITICAL)


class CalledOff(Exception):
    """These ranks are no longer wanted."""


class Launch(ABC):
    """What is the same wherever the ranks run; local.py and remote.py have the rest."""

    def __init__(self, base: Base, size: int, called_off: threading.Event) -> None:
        self.base, self.size = base, size
        self.folder = Path(tempfile.mkdtemp(prefix="ranks-", dir=base.folder))
        self.names = [f"{self.folder.name}-{rank}" for rank in range(size)]
        self.library = ""
        self.inherited = dict(os.environ)
        self.processes: list[psutil.Process] = []  # by rank, where they are on this machine
        self.used = False  # by something that may have left state behind
        self.calls: list[Any] = []  # the latest job's, by rank
        self._called_off = called_off
        self._launcher: Any = None  # one of ipyparallel's
        self._command = ""
        self._patience = settings().start_seconds
        self._stopwatch = Stopwatch()

    @abstractmethod
    def dead(self, n: int) -> list[int]:
        """Which of the first `n` ranks have died."""

    @abstractmethod
    def kill(self) -> None:
        """Kill the ranks, and return when they are dead."""

    @abstractmethod
    def _launch(self) -> None:
        """Make a launcher and start it."""

    @abstractmethod
    def _stopped(self) -> bool:
        """Whether the start has failed."""

    @abstractmethod
    def _ids_to_free(self) -> set[int]:
        """The engine ids to unregister once the ranks are dead."""

    def exit_status(self, rank: int) -> int | None:
        return None

    def cpu_seconds(self, rank: int) -> float | None:
        return None

    def _waiting(self, n: int) -> str | None:
        """How ranks should wait for messages (cores.py), or None to leave that to their MPI."""
        return None

    @property
    def connection(self) -> Any:
        return self.base.connection

    def start(self) -> list[int]:
        """Return the ranks' process ids, once every rank has answered."""
        self._launch()
        self._connect()
        self._wait(lambda: set(self.names) <= set(self.base.engines().values()))
        answers = self._greet()
        self.library = answers[0][1]
        return [pid for pid, _ in answers]

    def submit(self, n: int, folder: Path) -> None:
        self.used = True
        job = str(folder), self._waiting(n)
        self.calls = [self.connection.call(name, "run", *job) for name in self.names[:n]]

    def failed_call(self) -> str | None:
        """What went wrong, if mpikit's own code raised on a rank."""
        for rank, call in enumerate(self.calls):
            if call.done() and isinstance(error := call.result(), Exception):
                return f"Rank {rank} could not run the program: {error}"
        return None

    def alive(self) -> bool:
        return self.base.alive() and not self.dead(self.size)

    def clean(self) -> bool:
        return not self.used and self.alive() and not self.failed_call()

    def close(self) -> None:
        """Leave nothing behind, and free the engine ids for the next launch."""
        self.kill()
        cleanup.carry_out(self.base.folder)
        if self._launcher:
            self._launcher.loop.close()
        if self.connection and self.base.alive():
            self.connection.forget(self._ids_to_free())
            self.base.engines()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _engine_arguments(self, first_id: int, nanny: bool) -> list[str]:
        return [
            *map(str, [self.base.engine_file, self.folder.name, self.size, first_id]),
            f"--profile-dir={self.base.profile}",
            f"--IPEngine.enable_nanny={nanny}",
        ]

    def _launcher_options(self) -> dict[str, Any]:
        from tornado.ioloop import IOLoop

        return {
            "work_dir": str(self.folder),
            "profile_dir": str(self.base.profile),
            "output_file": str(self.folder / "ranks.log"),
            "loop": IOLoop(make_current=False),  # never runs: we watch the ranks ourselves
            "log": QUIET,
        }

    def _connect(self) -> None:
        from mpikit.cluster.connection import Connection

        def connect() -> Connection | None:
            with contextlib.suppress(TimeoutError):  # a short wait, to notice if it has died
                if info := self.base.connection_info():
                    return Connection(info, self.base.folder, timeout=3)
            return None

        self.base.connection = self.base.connection or self._wait(connect)

    def _greet(self) -> list[Any]:
        """Ask until each has answered: a call to an engine that is still connecting is lost."""
        calls: dict[str, list[Any]] = {name: [] for name in self.names}
        answers: dict[str, Any] = {}
        asked, interval = 0.0, 0.03

        def all_answered() -> bool:
            nonlocal asked, interval
            answers.update((name, c.result()) for name in calls for c in calls[name] if c.done())
            if time.monotonic() - asked > interval:
                asked, interval = time.monotonic(), min(2 * interval, 1)
                for name in calls.keys() - answers.keys():
                    calls[name].append(self.connection.call(name, "identify"))
            return len(answers) == self.size

        self._wait(all_answered)
        for answer in answers.values():
            if isinstance(answer, Exception):
                raise self._failure(f"A rank failed as it started: {answer}")
        return [answers[name] for name in self.names]

    def _wait(self, ready: Callable[[], T | None]) -> T:
        while not (result := ready()):
            if self._called_off.wait(0.01):
                raise CalledOff
            if not self.base.alive():
                raise self._failure("The cluster's controller stopped as the ranks started.")
            if self._stopped():
                raise self._failure("The ranks stopped as they started.")
            if self._stopwatch.elapsed() > self._patience:
                raise self._failure(
                    f"The ranks did not start in {self._patience:g} s (MPIKIT_START_SECONDS)."
                )
        return result

    def wait_briefly(self, ready: Callable[[], bool], seconds: float = 10) -> None:
        stopwatch = Stopwatch()
        while not ready() and self.base.alive() and stopwatch.elapsed() < seconds:
            time.sleep(0.003)

    def _failure(self, what: str) -> ClusterError:
        log = ("" if self.base.alive() else self.base.log()) + read_log(self.folder / "ranks.log")
        return ClusterError(causes.explain(what, log, self._command, self.size))
