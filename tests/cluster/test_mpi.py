"""What a killed MPICH job left in shared memory does not stop a later one."""

import os
import time

import pytest

import mpikit
from mpikit import cluster, linux
from mpikit.cluster import mpi
from mpikit.cluster.local_launch import LocalLaunch


def test_only_memory_that_is_older_than_the_launcher_is_removed(tmp_path, monkeypatch):
    monkeypatch.setattr(linux, "SHARED_MEMORY", tmp_path)
    stale, new = (tmp_path / name for name in mpi.mpich_memory_names(77))
    stale.touch()
    os.utime(stale, (0, 0))
    new.touch()
    mpi.remove_stale_mpich_memory(77, started=time.time())
    assert list(tmp_path.iterdir()) == [new]


@pytest.mark.mpi
@pytest.mark.linux
def test_ranks_start_although_a_launcher_with_the_same_id_was_killed(monkeypatch):
    start_process = LocalLaunch._start_launcher_process
    planted = []

    def start_where_memory_was_left(launch):
        start_process(launch)  # the keepers are still importing, so no rank has begun
        for name in mpi.mpich_memory_names(launch._launcher.pid):
            planted.append(linux.SHARED_MEMORY / name)
            planted[-1].touch()
            os.utime(planted[-1], (0, 0))

    cluster.stop()
    monkeypatch.setattr(LocalLaunch, "_start_launcher_process", start_where_memory_was_left)
    assert mpikit.run("print(size)", 2).stdout == ["2\n"] * 2
    assert planted
    assert not any(path.exists() for path in planted)
