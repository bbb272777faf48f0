"""Slurm itself is tried by try_slurm.sh, which needs root."""

import subprocess
import sys

import ipyparallel
import pytest
from machine import eventually

import mpikit
from mpikit import cluster
from mpikit.cluster import mpi, processes
from mpikit.errors import ClusterError


@pytest.fixture
def running_cluster(tmp_path, monkeypatch):
    """As a user's `ipcluster start --engines=mpi` leaves it, with one engine of their own."""
    for name, value in mpi.ONE_MACHINE.items():
        monkeypatch.setenv(name, value)
    (tmp_path / "ipcluster_config.py").write_text(
        f"c.MPILauncher.mpi_cmd = {mpi.find_mpiexec()}\n"
        "c.Cluster.controller_args = ['--usethreads', '--HeartMonitor.period=200',"
        " '--HeartMonitor.max_heartmonitor_misses=300']\n"
        "c.EngineLauncher.engine_args = ['--timeout=120', '--IPEngine.enable_nanny=False']\n"
    )
    ipcluster = [sys.executable, "-m", "ipyparallel.cluster"]
    profile = f"--profile-dir={tmp_path}"
    start = [*ipcluster, "start", profile, "--engines=mpi", "-n", "1", "--daemonize"]
    subprocess.run(start, check=True, timeout=120)
    theirs = ipyparallel.Cluster.from_file(profile_dir=str(tmp_path))
    launchers = [theirs.controller.process, theirs.engine_set.process]
    with theirs.connect_client_sync() as client:
        try:
            client.wait_for_engines(1, timeout=120, interactive=False)
            yield tmp_path, client
        finally:
            cluster.stop()
            for launcher in launchers:
                processes.kill(processes.with_descendants(launcher))


@pytest.mark.mpi
def test_a_running_cluster_serves_recovers_and_keeps_its_own_engines(running_cluster, setting):
    profile, client = running_cluster
    client[0]["kept"] = 42
    setting("CLUSTER", f"profile:{profile}")
    setting("FOLDER", profile / "runs")
    setting("RANKS", 2)
    stuck = mpikit.run("comm.recv(source=1 - rank)")
    assert stuck.findings[0].kind == "deadlock"
    assert [variables["rank"] for variables in stuck.variables] == ["0", "1"]
    assert mpikit.run(lambda comm: comm.allreduce(1)).results == [2, 2]
    eventually(lambda: len(client) == 3)
    cluster.stop()
    eventually(lambda: client.ids == [0])
    assert client[0]["kept"] == 42


@pytest.mark.mpi
def test_a_profile_with_no_cluster_says_how_to_start_one(setting, tmp_path):
    setting("CLUSTER", f"profile:{tmp_path}")
    with pytest.raises(ClusterError, match=r"no cluster is running there.\n.*ipcluster start"):
        mpikit.run("pass")


@pytest.mark.mpi
def test_slurms_refusal_reaches_the_learner(setting, tmp_path, monkeypatch):
    sbatch = tmp_path / "sbatch"
    sbatch.write_text('#!/bin/sh\necho "sbatch: error: invalid partition: $2" >&2; exit 1\n')
    sbatch.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    for name, value in {"CLUSTER": "slurm", "ADDRESS": "127.0.0.1", "FOLDER": tmp_path}.items():
        setting(name, value)
    setting("SLURM_OPTIONS", "--partition=nowhere")
    with pytest.raises(ClusterError, match="invalid partition: --partition=nowhere"):
        mpikit.run("pass")
