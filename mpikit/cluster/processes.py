"""Watch and kill processes. psutil guards against a process id having been reused."""

import contextlib
import os
import signal
import time
from collections.abc import Callable, Iterable

import psutil

from mpikit import linux

_PAUSE = 0.002  # seconds


def alive(process: psutil.Process) -> bool:
    """Whether the process can still run: a zombie cannot."""
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def cpu_seconds(process: psutil.Process) -> float | None:
    try:
        return float(sum(process.cpu_times()[:2]))
    except psutil.Error:
        return None


def family(process: psutil.Process) -> list[psutil.Process]:
    """The process and its descendants: killing mpiexec alone leaves its ranks running."""
    try:
        return [process, *process.children(recursive=True)]
    except psutil.Error:
        return []


def kill(processes: Iterable[psutil.Process], patience: float = 10) -> None:
    """Kill the processes and the groups that they lead, and wait until they are dead."""
    victims = [process for process in processes if alive(process)]
    for process in victims:
        with contextlib.suppress(psutil.Error):
            process.suspend()  # so that it makes no new file while we look
    for process in victims:
        linux.remove_shared_memory(process.pid)
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
        with contextlib.suppress(psutil.Error):
            process.kill()
    _wait_while(lambda: any(map(alive, victims)), patience)


def kill_family(parent: psutil.Process) -> None:
    """Children first, for their parent to reap: a container may have nothing else that will."""
    children = family(parent)[1:]
    kill(children)
    _wait_while(lambda: any(child.is_running() for child in children), 0.2)
    kill(family(parent))


def _wait_while(condition: Callable[[], bool], seconds: float) -> None:
    """Counts its pauses, so a suspension costs only one. A keeper may not start a Stopwatch."""
    for _ in range(round(seconds / _PAUSE)):
        if not condition():
            return
        time.sleep(_PAUSE)
