"""Watch and kill processes. psutil guards against a process id having been reused."""

import contextlib
import os
import signal
import time
from collections.abc import Iterable

import psutil

from mpikit import linux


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
    deadline = time.monotonic() + patience
    while any(map(alive, victims)) and time.monotonic() < deadline:
        time.sleep(0.002)


def kill_family(parent: psutil.Process) -> None:
    """Children first, for their parent to reap: a container may have nothing else that will."""
    children = family(parent)[1:]
    kill(children)
    deadline = time.monotonic() + 0.2
    while any(child.is_running() for child in children) and time.monotonic() < deadline:
        time.sleep(0.002)
    kill(family(parent))
