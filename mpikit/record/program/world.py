"""Give a program an MPI of its own on ranks that outlive it: a new world, a harmless Finalize."""

import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache, wraps
from time import monotonic, sleep  # by name, in case the program assigns to time.sleep
from typing import Any

import mpi4py
from mpi4py import MPI

from mpikit import libraries
from mpikit.record import snapshots
from mpikit.record.calllog import Invocation
from mpikit.record.calls import spawning
from mpikit.record.internals.cpython import Attributes, patched
from mpikit.record.internals.mpi4py_handles import point
from mpikit.record.methods import METHODS, ArgumentsDoNotFit, Unwrapped
from mpikit.record.recorder import Recorder
from mpikit.trace.events import End

libraries.require("mpi4py", MPI, "Init Init_thread Is_initialized Finalize Is_finalized")
libraries.require("mpi4py", MPI.Comm, "Abort Get_attr")

# Not `Intracomm(COMM_WORLD)`, which calls MPI: a keeper imports this before MPI has started.
_REAL_WORLD = MPI.Intracomm()
_REAL_SELF = MPI.Intracomm()
point(_REAL_WORLD, MPI.COMM_WORLD)
point(_REAL_SELF, MPI.COMM_SELF)
# MPI attaches these to the real COMM_WORLD only.
_WORLD_ATTRIBUTES = (
    MPI.TAG_UB,
    MPI.IO,
    MPI.WTIME_IS_GLOBAL,
    MPI.UNIVERSE_SIZE,
    MPI.APPNUM,
    MPI.LASTUSEDCODE,
)
_LONGEST_SLEEP = 0.005  # seconds, while a rank waits for the others to finish
_real_get_attr = MPI.Comm.Get_attr
_real_reduce = MPI.Comm.__reduce__
_real_free = MPI.Comm.free


def library() -> str:
    """The name and version of the MPI library."""
    name, version = MPI.get_vendor()
    return f"{name} {'.'.join(map(str, version))}"


@cache
def first_ranks(n: int) -> MPI.Intracomm:
    """The communicator of the first n ranks. The others take no part, and use no CPU."""
    everyone = _REAL_WORLD.Get_group()
    group = everyone.Incl(range(n))
    comm = Unwrapped.Create_group(_REAL_WORLD, group)
    group.Free()
    everyone.Free()
    comm.Set_errhandler(MPI.ERRORS_RETURN)
    return comm


@contextmanager
def as_comm_world(world: MPI.Intracomm) -> Iterator[None]:
    """Make `world` COMM_WORLD, with a new COMM_SELF, so that nothing carries over from a run."""
    alone = Unwrapped.Dup(_REAL_SELF)
    world.Set_name("MPI_COMM_WORLD")
    alone.Set_name("MPI_COMM_SELF")

    def get_attr(self: MPI.Comm, keyval: int) -> Any:
        is_inherited = self == world and keyval in _WORLD_ATTRIBUTES
        return _real_get_attr(_REAL_WORLD if is_inherited else self, keyval)

    def reduce(self: MPI.Comm) -> Any:
        """Pickle the two by name, as mpi4py does with the real ones."""
        for name in ("COMM_WORLD", "COMM_SELF"):
            if self is getattr(MPI, name):
                return name
            if self == getattr(MPI, name):
                return type(self), (getattr(MPI, name),)
        return _real_reduce(self)

    def free(self: MPI.Comm) -> None:
        """Leave the two alone under any name, as mpi4py does with the real ones."""
        if self not in (world, alone):
            _real_free(self)

    methods = {"Get_attr": get_attr, "__reduce__": reduce, "free": free}
    point(MPI.COMM_WORLD, world)
    point(MPI.COMM_SELF, alone)
    try:
        with _replaced({(MPI.Comm, name): method for name, method in methods.items()}):
            yield
    finally:
        point(MPI.COMM_WORLD, _REAL_WORLD)
        point(MPI.COMM_SELF, _REAL_SELF)
        Unwrapped.Free_comm(alone)


def simulated_life_cycle(recorder: Recorder) -> AbstractContextManager[None]:
    """Replace Init, Finalize and Abort. MPI is running already, and must go on after the program.

    A real Finalize on only some of the ranks would hang.
    """
    initialised = False

    def init() -> None:
        nonlocal initialised
        initialised = True

    def init_thread(required: int = MPI.THREAD_MULTIPLE) -> int:
        init()
        return MPI.Query_thread()

    def finalize() -> None:
        recorder.finalized = True
        recorder.log.remembered.clear()  # or a repeated call would pass unnoticed

    def abort(self: MPI.Comm, errorcode: int = 0) -> None:
        sys.stdout.flush()
        line, site = recorder.log.position()
        end = End(monotonic(), "aborted", f"Abort({errorcode})", line=line, site=site)
        snapshots.log_caller(recorder, "failed")
        recorder.log.writer.write(end)
        os._exit(errorcode % 256 or 1)  # the real one returns under some launchers

    def spawn(self: MPI.Intracomm, *args: Any, **kwargs: Any) -> Any:
        method = METHODS["Intracomm.Spawn"]
        with suppress(ArgumentsDoNotFit):
            call = Invocation(recorder.log, method, self, method.parameters.bind(args, kwargs))
            return spawning.spawn_or_connect(recorder, call)
        return method.real(self, *args, **kwargs)  # which says what is wrong with the arguments

    return _replaced(
        {
            (MPI, "Init"): init,
            (MPI, "Init_thread"): init_thread,
            (MPI, "Is_initialized"): lambda: initialised or bool(mpi4py.rc.initialize),
            (MPI, "Finalize"): finalize,
            (MPI, "Is_finalized"): lambda: recorder.finalized,
            (MPI.Comm, "Abort"): abort,
            (MPI.Intracomm, "Spawn"): spawn,  # for `raw`; otherwise a wrapper takes its place
        }
    )


def _replaced(functions: Attributes) -> AbstractContextManager[None]:
    """Replace functions, and keep their names and what `help` says of them."""
    return patched({place: wraps(getattr(*place))(new) for place, new in functions.items()})


def wait_for_all(private: MPI.Intracomm) -> None:
    """Wait for every rank to finish, making progress meanwhile on what this one left pending.

    Each rank hears from each other, so whatever they sent it earlier has arrived too.
    """
    others = [rank for rank in range(private.size) if rank != private.rank]
    nothing = [None, 0, MPI.BYTE]
    requests = [Unwrapped.Irecv(private, nothing, rank) for rank in others]
    requests += [Unwrapped.Isend(private, nothing, rank) for rank in others]
    began = monotonic()
    while not Unwrapped.Testall(requests):
        sleep(min((monotonic() - began) / 10, _LONGEST_SLEEP))
