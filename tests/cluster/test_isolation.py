"""A kernel's cluster is its own, and nothing of it outlives the kernel."""

import contextlib
import json
import os
import subprocess
import sys
from pathlib import Path

import ipyparallel
import psutil
import pytest
from machine import descendants, eventually, living, mpikit_command

import mpikit
from mpikit import cluster
from mpikit.cluster import processes

pytestmark = pytest.mark.mpi

SPIN = """
import mpikit
from mpikit.views.terminal import TerminalObserver
mpikit.run("comm.barrier(); print('going')\\nwhile True: pass", 2, observer=TerminalObserver())
"""


@contextlib.contextmanager
def kernel(code, folder):
    environment = {**os.environ, "MPIKIT_FOLDER": str(folder), "MPIKIT_RANKS": "2"}
    with subprocess.Popen(
        [sys.executable, "-c", code], env=environment, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def mapped_shared_memory(group):
    paths = {mapping.path for process in group for mapping in process.memory_maps()}
    return {Path(path) for path in paths if path.startswith("/dev/shm/")}


@pytest.mark.linux
def test_nothing_outlives_a_kernel_that_is_killed_in_a_run(tmp_path):
    with kernel(SPIN, tmp_path) as process:
        assert "going" in process.stdout.readline()
        assert mpikit.run(lambda comm: comm.allreduce(1), 3).results == [3] * 3  # no collision
        family = descendants(process.pid)
        shared = mapped_shared_memory(family)
    assert len(family) >= 5
    eventually(lambda: not living(family) and not any(tmp_path.iterdir()))
    assert not any(path.exists() for path in shared)


def test_nothing_outlives_a_kernel_that_is_killed_as_ranks_start(tmp_path):
    with kernel(SPIN, tmp_path) as process:
        eventually(lambda: len(descendants(process.pid)) >= 4)
        family = descendants(process.pid)
    eventually(lambda: not living(family) and not any(tmp_path.iterdir()))


def test_a_kernel_that_ends_has_cleaned_up_and_its_forked_child_has_not(tmp_path):
    code = """
import os, sys, mpikit
first = mpikit.run(lambda comm: os.getpid()).results
if not os.fork():
    sys.exit()
os.wait()
print(mpikit.run(lambda comm: os.getpid()).results == first, *first)
"""
    with kernel(code, tmp_path) as process:
        same, *ranks = process.stdout.read().split()
        assert process.wait() == 0
    assert same == "True"
    assert not living(psutil.Process(int(pid)) for pid in ranks if psutil.pid_exists(int(pid)))
    assert not any(tmp_path.iterdir())


def addresses_listened_on(ranks):
    ours = ranks._launch.services.all_processes()
    if ranks.library.startswith("MPICH"):  # Open MPI's mpiexec cannot be told where to listen
        ours += processes.with_descendants(ranks._launch._launcher.process)
    sockets = [each for process in ours for each in process.net_connections()]
    return {each.laddr.ip for each in sockets if each.laddr and not each.raddr}  # UDP's too


@pytest.mark.linux
@pytest.mark.parametrize("provider", ["sockets", "tcp"])
def test_ranks_that_use_libfabric_as_on_macos_listen_on_loopback_only(
    provider, setting, monkeypatch
):
    cluster.stop()
    setting("RANKS", 2)
    monkeypatch.setenv("MPIR_CVAR_CH4_NETMOD", "ofi")
    monkeypatch.setenv("FI_PROVIDER", provider)
    assert mpikit.run(lambda comm: comm.allreduce(1)).results == [2, 2]
    with cluster.lease(2) as ranks:
        assert addresses_listened_on(ranks) <= {"127.0.0.1", "::1"}


@pytest.mark.petsc
def test_ranks_that_have_used_petsc_listen_on_loopback_only():
    program = """
import psutil
from petsc4py import PETSc
assert PETSc.Vec().createMPI(4).norm() == 0
found = {each.laddr.ip for each in psutil.Process().net_connections() if not each.raddr}
"""
    run = mpikit.run(program, 2, raw=True, outputs=["found"])
    assert run.ok
    assert set.union(*run.values["found"]) <= {"127.0.0.1"}


def test_the_cluster_listens_on_loopback_only_and_needs_its_key():
    with cluster.lease(2) as ranks:
        services = ranks._launch.services
        assert addresses_listened_on(ranks) == {"127.0.0.1"}
        info = json.loads(services.client_file.read_text())
        assert info.pop("curve_serverkey")
        with pytest.raises(TimeoutError):
            ipyparallel.Client(info, timeout=1)


def test_a_learners_files_do_not_shadow_what_the_cluster_imports(tmp_path):
    for name in ("select", "socket", "zmq", "ipyparallel"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('shadowed')")
    (tmp_path / "job.py").write_text("from mpi4py import MPI; print(MPI.COMM_WORLD.allreduce(1))")
    reply = mpikit_command("run", "job.py", "-n", 1, cwd=tmp_path)
    assert (reply.returncode, reply.stdout) == (0, "[0] 1\n"), reply.stderr
