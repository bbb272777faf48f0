"""Make a call that starts or joins another job work, or say at once what it needs."""

import os
from typing import Any

import cloudpickle
from mpi4py import MPI

from mpikit.record.job import Job


def prepare(job: Job, name: str, a: dict[str, Any]) -> None:
    """Call this before Spawn, Accept or their like, with its arguments, which it may change."""
    for_pool = "mpi4py.futures.server" in (a.get("args") or ())
    # Open MPI reaches another job only by TCP, without which the first message would hang.
    if MPI.get_vendor()[0] == "Open MPI" and os.environ.get("OMPI_MCA_btl") == "self,vader":  # noqa: SIM112
        raise RuntimeError(
            f"{'MPIPoolExecutor' if for_pool else name} on Open MPI needs TCP, which mpikit leaves"
            " off because it listens on the network. Set OMPI_MCA_btl=self,vader,tcp and restart"
            " the cluster." + (" Or use MPICommExecutor, which needs no TCP." if for_pool else "")
        )
    if name == "Spawn":  # or the children would start in the launcher's private folder
        a["info"] = MPI.Info.Create({"wdir": os.getcwd(), **(a["info"] or {})})
    if for_pool and job.kind != "script":
        # The workers cannot import a cell, so they are sent its functions whole.
        MPI.pickle.__init__(cloudpickle.dumps)  # type: ignore[misc]
