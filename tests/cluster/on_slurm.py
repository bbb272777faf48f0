"""What try_slurm.sh runs, once it has a Slurm. Its name keeps pytest from finding it otherwise."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from machine import eventually

import mpikit
from mpikit import cluster
from mpikit.errors import ClusterError

pytestmark = pytest.mark.mpi


@pytest.fixture(autouse=True)
def one_setting(monkeypatch):
    monkeypatch.setenv("MPIKIT_CLUSTER", "slurm")


def jobs():
    return subprocess.check_output(["squeue", "--noheader", "--format=%i"], text=True).split()


def job():
    """The Slurm job in which a correct program runs."""
    run = mpikit.run(lambda comm: (comm.allreduce(1), os.environ["SLURM_JOB_ID"]), timeout=60)
    ((size, number),) = set(run.results)
    assert size == 4
    return number


def test_cells_share_one_job_until_one_goes_wrong():
    first = job()
    assert job() == first
    assert jobs() == [first]


@pytest.mark.parametrize(
    ("program", "kind"),
    [
        ("comm.recv(source=(rank + 1) % size)", "deadlock"),
        ("import ctypes\nif rank == 1: ctypes.string_at(0)\ncomm.barrier()", "crash"),
        ("if rank == 1: comm.Abort(3)\ncomm.barrier()", "crash"),
    ],
)
def test_a_fault_is_explained_and_a_new_job_takes_over(program, kind):
    before = job()
    assert mpikit.run(program, timeout=60).findings[0].kind == kind
    after = job()
    assert after != before
    eventually(lambda: jobs() == [after])


def test_a_job_that_was_cancelled_while_idle_is_replaced():
    before = job()
    subprocess.run(["scancel", before], check=True)
    eventually(lambda: not jobs())
    assert job() != before


def test_a_kernel_that_runs_in_a_job_gets_a_job_of_its_own():
    """As when a hub starts Jupyter with Slurm: here as a step of one task, with its own memory."""
    cluster.stop()
    code = "import mpikit; print(mpikit.run(lambda comm: comm.allreduce(1), timeout=60).results)"
    outer = ["srun", "--ntasks=1", "--mem-per-cpu=1", "--mpi=pmi2", sys.executable, "-c", code]
    assert subprocess.check_output(outer, text=True, timeout=200) == "[4, 4, 4, 4]\n"


def test_the_client_reaches_the_ranks():
    assert mpikit.client()[:].apply_sync(os.getenv, "SLURM_PROCID") == ["0", "1", "2", "3"]


def test_a_job_that_fails_at_once_says_why(monkeypatch):
    monkeypatch.setenv("MPIKIT_MPIEXEC", "srun --mpi=none")
    with pytest.raises(ClusterError, match="--mpi="):
        job()


def test_no_job_and_no_file_outlives_a_killed_kernel():
    cluster.stop()
    code = "import mpikit, os; assert mpikit.run('pass').ok; os.kill(os.getpid(), 9)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == -9
    eventually(lambda: not jobs() and not any(Path(os.environ["MPIKIT_FOLDER"]).iterdir()))
