"""Run a small program on new ranks that nobody needs yet, to make their first run quicker.

A fork must copy each page that it first writes to, and Python and MPI fill their caches.
"""

import contextlib
import logging
import os
import sys

from mpikit.cluster.launch import Launch
from mpikit.cluster.ranks import run_folder
from mpikit.errors import ClusterError
from mpikit.job import Job

_log = logging.getLogger(__name__)

_PROGRAM = """\
import numpy as np
got = np.empty(1)
comm.Sendrecv(np.ones(1), (rank + 1) % size, recvbuf=got)
"""


def rehearse(launch: Launch) -> None:
    """Run it. If that fails, the launch is left with an unknown outcome, and so is not reused."""
    if launch.lost_process():
        return
    _log.debug("rehearsing a run on the new ranks")
    path = tuple(filter(os.path.isabs, sys.path))
    # The disk may be full, or another thread may stop the cluster and close its client.
    with contextlib.suppress(ClusterError, OSError, RuntimeError), run_folder(launch) as folder:
        Job(launch.size, _PROGRAM, "<cell>", "cell", path=path, cwd=str(folder)).write(folder)
        launch.submit(launch.size, folder)
        launch.wait_briefly("the rehearsal to end", launch.job_is_over, seconds=2)
        if launch.job_is_over() and not launch.job_failure():
            launch.last_run = None
