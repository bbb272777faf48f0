"""Starting other processes, and joining other jobs: make it work, or say what it needs."""

import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.context import get_spawning_popen
from multiprocessing.reduction import ForkingPickler
from types import FunctionType
from typing import Any

import cloudpickle
from mpi4py import MPI

from mpikit.job import Job, rank_file
from mpikit.record.recorder import Recorder


def prepare(rec: Recorder, name: str, a: dict[str, Any]) -> None:
    """Call this before Spawn, Accept or their like, with its arguments, which it may change."""
    for_pool = "mpi4py.futures.server" in (a.get("args") or ())
    # Open MPI reaches another job only by TCP, without which the first message would hang.
    if MPI.get_vendor()[0] == "Open MPI" and os.environ.get("OMPI_MCA_btl") == "self,vader":  # noqa: SIM112
        raise RuntimeError(
            f"{'MPIPoolExecutor' if for_pool else name} on Open MPI needs TCP, which mpikit leaves"
            " off because it listens on the network. Set OMPI_MCA_btl=self,vader,tcp and restart"
            " the cluster." + (" Or use MPICommExecutor, which needs no TCP." if for_pool else "")
        )
    if name != "Spawn" or not rec.notebook:
        return
    if for_pool:
        # The pool copies Python's options. The engine's -P would hide the learner's modules.
        a["args"] = [argument for argument in a["args"] if argument != "-P"]
        if rec.job.kind != "script":  # workers cannot import a cell, so send its functions whole
            MPI.pickle.__init__(cloudpickle.dumps)  # type: ignore[misc]
    _start_beside_the_rank(rec, a)


def _start_beside_the_rank(rec: Recorder, a: dict[str, Any]) -> None:
    """Give the children the rank's folder and output, in place of the launcher's private ones."""
    hints = {"wdir": os.getcwd(), **(a["info"] or {})}
    a["info"] = MPI.Info.Create(hints)
    if not a["command"] or {"host", "path"} & hints.keys():  # only the launcher can find it
        return
    nearby = os.path.join(hints["wdir"], a["command"])
    command = shutil.which(a["command"]) or shutil.which(nearby)
    if not command:  # MPICH would wait for ever
        raise FileNotFoundError(f"Spawn finds no program {a['command']!r} that it can run.")
    out, err = (rank_file(rec.folder, rec.rank, stream) for stream in ("stdout", "stderr"))
    script = f'exec "$@" >>{shlex.quote(str(out))} 2>>{shlex.quote(str(err))}'
    a["command"] = "/bin/sh"
    a["args"] = ["-c", script, "sh", os.path.abspath(command), *(a["args"] or ())]


@contextmanager
def refusing_what_children_cannot_import(job: Job) -> Iterator[None]:
    """Fail at once when multiprocessing sends a cell's function to a child that was not forked.

    The child cannot import a cell, and a Pool would replace it for ever.
    """
    spawned = False

    def check(pickler: ForkingPickler, value: Any) -> Any:
        nonlocal spawned
        spawned = spawned or get_spawning_popen() is not None
        if spawned and isinstance(value, FunctionType | type) and value.__module__ == "__main__":
            raise RuntimeError(
                f"A process started by 'spawn' or 'forkserver' cannot import {value.__name__} from"
                " a cell. Define it in a .py file, or use multiprocessing.get_context('fork')."
            )
        return NotImplemented

    if job.kind == "script":
        yield
        return
    ForkingPickler.reducer_override = check  # type: ignore[assignment]
    try:
        yield
    finally:
        del ForkingPickler.reducer_override
