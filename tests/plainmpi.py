"""Run Python under plain mpiexec, with no cluster of mpikit's."""

import os
import subprocess
import sys

import psutil

from mpikit.cluster import processes
from mpikit.cluster.mpi import ONE_MACHINE, ONE_THREAD, find_mpiexec


def start_mpiexec(n, *arguments):
    """Start `python ARGUMENTS` on `n` ranks, and return the launcher's process."""
    return subprocess.Popen(
        [*find_mpiexec(), "-n", str(n), sys.executable, *map(str, arguments)],
        env={**ONE_MACHINE, **ONE_THREAD, **os.environ},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def kill(launcher):
    """Kill the launcher and its ranks. Killing it alone would leave them spinning."""
    processes.kill(processes.with_descendants(psutil.Process(launcher.pid)))
    launcher.communicate()


def mpiexec(n, *arguments):
    """Run `python ARGUMENTS` on `n` ranks, to its end."""
    process = start_mpiexec(n, *arguments)
    try:
        stdout, stderr = process.communicate(timeout=120)
    except BaseException:
        kill(process)
        raise
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)
