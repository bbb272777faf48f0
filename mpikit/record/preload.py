"""Do in a keeper what each rank that it forks would otherwise do for itself.

The keeper loads the MPI library, but never starts it. So no module that is listed here may call
MPI as it is imported. A module that is missing here only costs each rank a little time.
"""

import importlib
import os

import mpi4py

_MODULES = """
    calls.aside calls.collectives calls.communicators calls.files calls.requests calls.topologies
    calls.unmodelled calls.windows copies internals.ipykernel_calls internals.mpi_libraries
    lookahead.loops
    program.callbacks program.displays program.meetings program.own_modules program.process
    program.progress_bars program.streams program.world refusals.explain refusals.unrecorded
    repeats reuse.leftovers sampler touches.outline tracebacks
"""
_INITIALIZE = "MPI4PY_RC_INITIALIZE"  # it overrides `mpi4py.rc`


def preload() -> None:
    """Import the rank side, and note what a new process holds. Raises if MPI cannot be loaded."""
    os.environ[_INITIALIZE] = "0"  # a rank gets another environment
    importlib.import_module("mpi4py.MPI")
    mpi4py.rc.initialize = True  # as a program would find it
    for module in _MODULES.split():
        importlib.import_module(f"mpikit.record.{module}")

    from mpikit.record.internals import ipyparallel_engine
    from mpikit.record.reuse import newness

    ipyparallel_engine.import_engine()
    newness.first_snapshot()


def start_mpi() -> None:
    """Start MPI, as importing mpi4py.MPI does unless a keeper has imported it."""
    from mpi4py import MPI

    if MPI.Is_initialized():
        return
    if mpi4py.rc.threads:
        MPI.Init_thread(getattr(MPI, f"THREAD_{mpi4py.rc.thread_level.upper()}"))
    else:
        MPI.Init()
