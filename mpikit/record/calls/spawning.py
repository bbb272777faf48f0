"""Starting other MPI processes, and joining other jobs: make it work, or say what it needs."""

import os
import shlex
import shutil
from typing import Any

import cloudpickle
from mpi4py import MPI

from mpikit.job import rank_file
from mpikit.record.calllog import Invocation
from mpikit.record.methods import Arguments
from mpikit.record.recorder import Recorder
from mpikit.trace.families import Family


def spawn_or_connect(recorder: Recorder, call: Invocation) -> Any:
    """Make a call of Spawn, Accept or their like. It logs nothing, so any thread may use it."""
    arguments = call.arguments
    is_for_pool = "mpi4py.futures.server" in (arguments.get("args") or ())
    _require_tcp_on_open_mpi(call.method.name, is_for_pool)
    if call.method.family is Family.SPAWN and recorder.in_notebook:
        if is_for_pool:
            _prepare_pool(recorder, arguments)
        _start_beside_the_rank(recorder, arguments)
    return call.make()


def _require_tcp_on_open_mpi(name: str, is_for_pool: bool) -> None:
    """Raise if Open MPI has no TCP, without which the first message to another job would hang."""
    vendor, _ = MPI.get_vendor()
    transports = os.environ.get("OMPI_MCA_btl")  # noqa: SIM112
    if vendor != "Open MPI" or transports != "self,vader":
        return
    cure = "Set OMPI_MCA_btl=self,vader,tcp and restart the cluster."
    if is_for_pool:
        name = "MPIPoolExecutor"
        cure += " Or use MPICommExecutor, which needs no TCP."
    raise RuntimeError(
        f"{name} on Open MPI needs TCP, which mpikit leaves off because it listens on the network."
        f" {cure}"
    )


def _prepare_pool(recorder: Recorder, arguments: Arguments) -> None:
    """Let the workers of an MPIPoolExecutor find the learner's modules and functions."""
    # The pool copies Python's options, and the engine's -P would hide those modules.
    arguments["args"] = [argument for argument in arguments["args"] if argument != "-P"]
    if recorder.job.kind != "script":  # workers cannot import a cell, so send its functions whole
        MPI.pickle.__init__(cloudpickle.dumps)  # type: ignore[misc]


def _start_beside_the_rank(recorder: Recorder, arguments: Arguments) -> None:
    """Give the children the rank's folder and output, in place of the launcher's private ones."""
    hints = {"wdir": os.getcwd(), **(arguments["info"] or {})}
    arguments["info"] = MPI.Info.Create(hints)
    name = arguments["command"]
    if not name or {"host", "path"} & hints.keys():  # only the launcher can find it
        return
    command = shutil.which(name) or shutil.which(os.path.join(hints["wdir"], name))
    if not command:  # MPICH would wait for ever
        raise FileNotFoundError(f"Spawn finds no program {name!r} that it can run.")
    stdout = shlex.quote(str(rank_file(recorder.folder, recorder.rank, "stdout")))
    stderr = shlex.quote(str(rank_file(recorder.folder, recorder.rank, "stderr")))
    script = f'exec "$@" >>{stdout} 2>>{stderr}'
    arguments["command"] = "/bin/sh"
    arguments["args"] = ["-c", script, "sh", os.path.abspath(command), *(arguments["args"] or ())]
