"""A run whose processes were all stopped for a while ends as it would have."""

import contextlib
import subprocess
import sys
import time

import psutil
import pytest
from machine import descendants, eventually

WAITS_TO_BE_RESUMED = """
import os, time
from mpi4py import MPI
comm = MPI.COMM_WORLD
if comm.rank == 0:
    open("running", "w").close()
    while not os.path.exists("resumed"):
        time.sleep(0.01)
comm.bcast(None)
"""


@pytest.mark.mpi
def test_a_suspension_longer_than_the_timeout_fails_no_run(tmp_path):
    (tmp_path / "script.py").write_text(WAITS_TO_BE_RESUMED)
    command = [sys.executable, "-m", "mpikit", "run", "script.py", "-n2", "--timeout=2.5"]
    with subprocess.Popen(command, cwd=tmp_path) as kernel:
        eventually((tmp_path / "running").exists)
        family = [psutil.Process(kernel.pid), *descendants(kernel.pid)]
        for process in family:
            process.suspend()
        time.sleep(3)
        for process in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.resume()
        time.sleep(0.1)
        (tmp_path / "resumed").touch()
        assert kernel.wait(60) == 0
