"""Watch and kill processes. psutil guards against a process id having been reused."""

import contextlib
import os
import signal
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

import psutil

from mpikit import linux

_POLL_SECONDS = 0.002
_SECONDS_TO_REAP = 0.2


class Activity(NamedTuple):
    """What a process has done since it started."""

    cpu_seconds: float
    sleeps: int  # how often it has given up its processor; on Linux, only its main thread counts


def alive(process: psutil.Process) -> bool:
    """Whether the process can still run. A zombie cannot."""
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def cpu_seconds(process: psutil.Process) -> float | None:
    """Return the processor time that the process has used. None if it is gone."""
    try:
        if linux.PRESENT:
            return linux.cpu_seconds(process.pid)
        times = process.cpu_times()
    except (OSError, psutil.Error):
        return None
    return times.user + times.system


def activity(process: psutil.Process) -> Activity | None:
    """Return how much the process has run so far. None if it is gone."""
    seconds = cpu_seconds(process)
    try:
        sleeps = process.num_ctx_switches().voluntary
    except psutil.Error:
        return None
    except NotImplementedError:  # an emulated Linux may not count them
        sleeps = 0
    return None if seconds is None else Activity(seconds, sleeps)


def wants_to_run(process: psutil.Process) -> bool:
    """Whether the process has a processor, or waits for one."""
    try:
        return process.status() == psutil.STATUS_RUNNING
    except psutil.Error:
        return False


def with_descendants(process: psutil.Process) -> list[psutil.Process]:
    """Return the process, followed by all its descendants. Empty if it is gone."""
    try:
        return [process, *process.children(recursive=True)]
    except psutil.Error:
        return []


def descendants(process: psutil.Process) -> list[psutil.Process]:
    """Return the process's children, their children, and so on."""
    return with_descendants(process)[1:]


def kill(processes: Iterable[psutil.Process], wait_seconds: float = 10) -> None:
    """Kill the processes and the groups that they lead, and wait until they are dead."""
    living = [process for process in processes if alive(process)]
    for process in living:
        with contextlib.suppress(psutil.Error):
            process.suspend()  # so that it makes no new file while we remove its shared memory
    for process in living:
        linux.remove_shared_memory(process.pid)
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
        with contextlib.suppress(psutil.Error):
            process.kill()
    _wait_while(lambda: any(map(alive, living)), wait_seconds)


def kill_with_descendants(parent: psutil.Process) -> None:
    """Kill a process and its descendants. Killing mpiexec alone would leave its ranks running.

    The descendants go first, for their parent to reap: a container may have nothing else that will.
    """
    children = descendants(parent)
    kill(children)
    if _reaps_all(parent):
        _wait_while(lambda: any(child.is_running() for child in children), _SECONDS_TO_REAP)
    kill(with_descendants(parent))


def _reaps_all(parent: psutil.Process) -> bool:
    """Whether it is worth waiting for. MPICH's gforker reaps one killed child, and then sleeps."""
    with contextlib.suppress(psutil.Error):
        return "gforker" not in parent.exe()
    return False


def _wait_while(condition: Callable[[], bool], seconds: float) -> None:
    """Wait until the condition is false, for at most `seconds`.

    It counts its pauses, so that a suspension costs only one. A Stopwatch would start a thread,
    which a keeper must not.
    """
    for _ in range(round(seconds / _POLL_SECONDS)):
        if not condition():
            return
        time.sleep(_POLL_SECONDS)
