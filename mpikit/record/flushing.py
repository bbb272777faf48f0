"""Let a kernel on another host see a rank's log and output while they are written.

    python -m mpikit.record.flushing RANK_PID FILE...

NFS keeps writes on the writing host for up to half a minute, unless the file is flushed. A process
does that here, not a thread: mpi4py holds the GIL in some calls that can block for ever.
"""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path

from mpikit.job import rank_file
from mpikit.trace.logfile import both_files

_PERIOD = 0.1  # seconds


def run(folder: str, rank: int) -> None:
    """Run the job in `folder` as `engine.run` does, with this rank's files flushed meanwhile."""
    from mpikit.record import engine  # starts MPI, which the flushing process must not do

    *streams, log = (rank_file(Path(folder), rank, what) for what in ("stdout", "stderr", "log"))
    paths = [str(path) for path in (*streams, *both_files(log))]
    command = [sys.executable, "-P", "-m", __name__, str(os.getpid()), *paths]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as flusher:
        try:
            engine.run(folder, None)
        finally:
            flusher.kill()
            _flush(paths)


def _flush(paths: Iterable[str]) -> None:
    """Send what any process on this host has written to the files, through a mapping too."""
    for path in paths:
        # Once the kernel has seen the run end, it removes them.
        with contextlib.suppress(OSError), open(path, "r+b", buffering=0) as file:
            os.fsync(file.fileno())


def _flush_while_rank_lives(rank_pid: str, *paths: str) -> None:
    """Flush the files regularly, until the rank, which is this process's parent, has gone."""
    while os.getppid() == int(rank_pid):
        _flush(paths)
        time.sleep(_PERIOD)


if __name__ == "__main__":
    _flush_while_rank_lives(*sys.argv[1:])
