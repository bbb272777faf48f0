"""Measure how much more memory this process and its children can take."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

from mpikit import linux
from mpikit.cluster import processes

_ROUGH_UP_TO = 0.75  # of a hub's limit: beyond that, a rough count of what is used will not do


class Room(NamedTuple):
    """What one limit on memory leaves, in bytes."""

    free: int
    limit: int
    name: str  # of what has the limit, for a message: "this machine"


class _Cgroup(NamedTuple):
    """The names that one version of Linux's control groups uses."""

    limit: str
    usage: str
    caches: tuple[str, ...]  # in memory.stat: counted as used, but given up when memory is short


_CGROUPS = {  # by the controller's name, in /proc/self/cgroup and as a folder
    "": _Cgroup(  # version 2
        limit="memory.max",
        usage="memory.current",
        caches=("active_file", "inactive_file", "slab_reclaimable"),
    ),
    "memory": _Cgroup(  # version 1
        limit="memory.limit_in_bytes",
        usage="memory.usage_in_bytes",
        caches=("total_active_file", "total_inactive_file"),
    ),
}


def room(rough: bool = False) -> Room:
    """Return what the tightest limit leaves: the machine's, a container's or job's, or a hub's.

    A `rough` answer is quicker, and may be too low while a quarter of the limit is still free.
    """
    machine = psutil.virtual_memory()
    rooms = [Room(machine.available + _free_swap(), machine.total, "this machine")]
    if linux.PRESENT:
        rooms += cgroup_rooms()
    # JupyterHub sets this, and may leave it to a policy, and not to a cgroup, to enforce it.
    text = os.environ.get("MEM_LIMIT", "")
    if text.isdecimal() and 0 < int(text) < min(each.limit for each in rooms):
        rooms.append(_hub_room(int(text), rough))
    return min(rooms)


def _free_swap() -> int:
    with contextlib.suppress(OSError, RuntimeError):
        return int(psutil.swap_memory().free)
    return 0


def cgroup_rooms(
    membership: Path = Path("/proc/self/cgroup"), root: Path = Path("/sys/fs/cgroup")
) -> Iterator[Room]:
    """Yield what our control group, and each one above it, leaves."""
    if not membership.exists():
        return
    for line in membership.read_text().splitlines():
        _, controller, name = line.split(":", 2)
        if names := _CGROUPS.get(controller):
            group = Path(name.lstrip("/"))
            for each in (group, *group.parents):  # a container sees its own group as the top one
                with contextlib.suppress(OSError, ValueError):  # it is not there, or says "max"
                    yield _cgroup_room(root / controller / each, names)


def _cgroup_room(folder: Path, names: _Cgroup) -> Room:
    limit = int((folder / names.limit).read_text())
    counts = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
    caches = sum(int(counts.get(name, 0)) for name in names.caches)
    used = int((folder / names.usage).read_text()) - caches
    return Room(limit - used, limit, "this container or job")


def _hub_room(limit: int, rough: bool) -> Room:
    """Return what JupyterHub's limit leaves, after this process and its descendants."""
    ours = processes.with_descendants(psutil.Process())
    used = resident(ours)  # counts a shared page once for each process
    if not rough or used > _ROUGH_UP_TO * limit:
        used = sum(map(_proportional_size, ours))
    return Room(limit - used, limit, "this server (MEM_LIMIT)")


def _proportional_size(process: psutil.Process) -> int:
    """Return the process's memory, with only its share of the pages that others use too."""
    try:
        info = process.memory_full_info()
    except psutil.Error:
        return resident([process])
    return int(getattr(info, "pss", info.uss))


def resident(group: Iterable[psutil.Process]) -> int:
    """Return the bytes that the processes have in memory. A dead one has none."""
    total = 0
    for process in group:
        with contextlib.suppress(psutil.Error):
            total += process.memory_info().rss
    return total
