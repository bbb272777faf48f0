"""Find what a submission has left around the examiner, once its cluster has been renewed.

An examiner serves another submission only if there is nothing. Otherwise it is killed, with all
that it has started, and its shared memory ends with it.
"""

import os
from pathlib import Path

import psutil

from mpikit import cluster, linux
from mpikit.cluster import processes

_MOST_GROWTH = 0.02  # of a submission's limit on memory, towards which the examiner counts
_SEGMENTS = Path("/proc/sysvipc/shm")  # a heading, and then a line for each


class Leftovers:
    """Compares the examiner with what it was before its first submission."""

    def __init__(self, memory_limit: int) -> None:
        self._examiner = psutil.Process()
        self._largest_size = self._size() + _MOST_GROWTH * memory_limit

    def find(self, has_own_shared_memory: bool) -> str | None:
        """Name something that is left. Return None if nothing is."""
        if self._has_stray_child():
            return "a process"
        if self._size() > self._largest_size:
            return "the examiner larger"
        if has_own_shared_memory and self._has_shared_memory():
            return "shared memory"
        return None

    def _size(self) -> int:
        return self._examiner.memory_info().rss

    def _has_stray_child(self) -> bool:
        """Whether a child other than a keeper lives. The dead ones, such as stubs, are reaped."""
        keepers = cluster.keepers()
        orphans = [child for child in self._examiner.children() if child not in keepers]
        _, alive = psutil.wait_procs(orphans, timeout=0)
        return bool(alive)

    def _has_shared_memory(self) -> bool:
        for process in processes.with_descendants(self._examiner):
            linux.remove_openmp_marker(process.pid)
        return bool(os.listdir(linux.SHARED_MEMORY) or _SEGMENTS.read_text().splitlines()[1:])
