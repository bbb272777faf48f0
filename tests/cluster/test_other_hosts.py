"""A site with several clusters, hosts that booted weeks apart and NFS, all emulated here."""

import json
import os
import shlex
import subprocess
import sys

import pytest

import mpikit
from mpikit import cluster
from mpikit.cluster import mpi

# Every process runs this as it starts. What a rank writes reaches the "server" only when it is
# flushed. The kernel reads the server's copy, and remembers failed look-ups and old sizes.
SITECUSTOMIZE = r"""
import io, os, re, shutil, socket, time

SHARED = re.compile(r".*/run-\w+/\d+\.(log|stdout|stderr)")
rank = os.environ.get("PMI_RANK") or os.environ.get("OMPI_COMM_WORLD_RANK")
real_open, real_stat, real_monotonic = io.open, os.stat, time.monotonic
unknown, attributes = set(), {}


def fsync(descriptor):
    path = os.readlink(f"/proc/self/fd/{descriptor}")
    if SHARED.fullmatch(path):
        os.replace(shutil.copy(path, f"{path}.{os.getpid()}"), f"{path}.server")


def stat(path, **options):
    if not SHARED.fullmatch(path := str(path)):
        return real_stat(path, **options)
    if path in unknown or not os.access(path, os.F_OK):
        unknown.add(path)
        raise FileNotFoundError(2, "No such file", path)
    return attributes.setdefault(path, real_stat(path))


def open_(path, *args, **options):
    if SHARED.fullmatch(str(path)):
        stat(path)
        path = f"{path}.server" if os.access(f"{path}.server", os.F_OK) else os.devnull
    return real_open(path, *args, **options)


if rank:
    os.fsync = fsync
    time.monotonic = lambda: real_monotonic() + (1 + int(rank)) * 30 * 86_400
    socket.gethostname = lambda: f"node{rank}"
elif os.environ.pop("IS_KERNEL", ""):
    io.open = open_
    os.stat = lambda path, **options: (stat if isinstance(path, os.PathLike) else real_stat)(
        path, **options
    )
"""
SLURM = {
    "sbatch": 'env > "$SITE/environment"; for script; do :; done\n'
    'sh "$script" > "$SITE/output" 2>&1 &\necho "7;north"',
    "squeue": '[ "$1 $2" = "-M north" ] && printf "CLUSTER: north\\n7\\n"; exit 0',
    "scancel": 'echo "$@" >> "$SITE/cancelled"',
}
KERNEL = """
import json, mpikit
correct = mpikit.run("print(comm.allreduce(1))", timeout=60)
# The first lowercase allreduce holds the GIL, so no thread of that rank could flush its log.
stuck = mpikit.run("print('in'); comm.recv() if rank else comm.allreduce(1)", timeout=60)
kinds = [[finding.kind for finding in run.findings] for run in (correct, stuck)]
print(json.dumps([kinds, correct.stdout + stuck.stdout, stuck.trace.duration]))
"""
OUTER_JOB = {"SLURM_JOB_ID": "3", "SLURM_NODELIST": "localhost", "SLURM_TASKS_PER_NODE": "1"}


@pytest.mark.mpi
@pytest.mark.linux
def test_runs_are_followed_and_explained_on_a_slurm_cluster_with_nfs(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(SITECUSTOMIZE)
    for name, text in SLURM.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)
    settings = {
        "CLUSTER": "slurm",
        "ADDRESS": "127.0.0.1",
        "FOLDER": str(tmp_path / "runs"),
        "RANKS": "2",
        "MPIEXEC": shlex.join([*mpi.find_mpiexec(), "-n", "2"]),
    }
    environment = {
        **mpi.ONE_MACHINE,
        **os.environ,
        **OUTER_JOB,
        **{f"MPIKIT_{name}": value for name, value in settings.items()},
        "SLURM_CONF": "/etc/north.conf",
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
        "PYTHONPATH": str(tmp_path),
        "SITE": str(tmp_path),
        "IS_KERNEL": "1",
    }
    command = [sys.executable, "-c", KERNEL]
    reply = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert reply.returncode == 0, reply.stderr
    kinds, printed, duration = json.loads(reply.stdout)
    assert kinds == [[], ["deadlock"]]
    assert printed == ["2\n", "2\n", "in\n", "in\n"]
    assert 0.15 < duration < 86_400
    assert set((tmp_path / "cancelled").read_text().splitlines()) == {"-M north 7"}
    submitted = (tmp_path / "environment").read_text().splitlines()
    assert [line for line in submitted if line.startswith("SLURM")] == [
        "SLURM_CONF=/etc/north.conf"
    ]


@pytest.mark.mpi
def test_local_ranks_do_not_adopt_the_job_in_which_the_kernel_runs(setting, monkeypatch):
    cluster.stop()
    setting("RANKS", 2)
    for name, value in OUTER_JOB.items():
        monkeypatch.setenv(name, value)
    run = mpikit.run(lambda comm: [name for name in os.environ if name.startswith("SLURM")])
    assert run.results == [[], []]
