"""Give a program an MPI of its own on ranks that outlive it: a new world, a harmless Finalize."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import wraps
from inspect import signature
from time import monotonic, sleep  # by name, in case the program assigns to time.sleep
from typing import Any

import mpi4py
from mpi4py import MPI

from mpikit.record import datatypes, spawning
from mpikit.record.patch import patched
from mpikit.record.pointing import point
from mpikit.record.recorder import Recorder
from mpikit.record.table import REAL
from mpikit.trace.events import SELF, End

_WORLD, _SELF = MPI.Intracomm(MPI.COMM_WORLD), MPI.Intracomm(MPI.COMM_SELF)  # the real ones
_ATTRIBUTES = (MPI.TAG_UB, MPI.IO, MPI.WTIME_IS_GLOBAL, MPI.UNIVERSE_SIZE, MPI.APPNUM)
_get_attr, _reduce = MPI.Comm.Get_attr, MPI.Comm.__reduce__


def library() -> str:
    name, version = MPI.get_vendor()
    return f"{name} {'.'.join(map(str, version))}"


def first_ranks(n: int) -> MPI.Intracomm:
    """A new communicator of the first n ranks; the others take no part, and use no CPU."""
    everyone = _WORLD.Get_group()
    group = everyone.Incl(range(n))
    comm: MPI.Intracomm = REAL["Intracomm.Create_group"](_WORLD, group)
    group.Free()
    everyone.Free()
    comm.Set_errhandler(MPI.ERRORS_RETURN)
    return comm


def _disguised(functions: Mapping[tuple[Any, str], Any]) -> AbstractContextManager[None]:
    """Replace functions, and keep their names and what `help` says of them."""
    return patched({where: wraps(getattr(*where))(new) for where, new in functions.items()})


@contextmanager
def fresh_world(world: MPI.Intracomm) -> Iterator[None]:
    """COMM_WORLD is `world`, and COMM_SELF is new: no attribute or error handler carries over."""
    alone = REAL["Comm.Dup"](_SELF)
    world.Set_name("MPI_COMM_WORLD")
    alone.Set_name("MPI_COMM_SELF")

    def get_attr(self: MPI.Comm, keyval: int) -> Any:
        inherited = self == world and keyval in (*_ATTRIBUTES, MPI.LASTUSEDCODE)
        return _get_attr(_WORLD if inherited else self, keyval)

    def reduce(self: MPI.Comm) -> Any:
        for name in ("COMM_WORLD", "COMM_SELF"):
            if self is getattr(MPI, name):
                return name
            if self == getattr(MPI, name):
                return type(self), (getattr(MPI, name),)
        return _reduce(self)

    point(MPI.COMM_WORLD, world)
    point(MPI.COMM_SELF, alone)
    try:
        with _disguised({(MPI.Comm, "Get_attr"): get_attr, (MPI.Comm, "__reduce__"): reduce}):
            yield
    finally:
        point(MPI.COMM_WORLD, _WORLD)
        point(MPI.COMM_SELF, _SELF)
        REAL["Comm.Free"](alone)


@contextmanager
def life_cycle(rec: Recorder) -> Iterator[None]:
    """MPI is running already, and must go on: a real Finalize on some of the ranks hangs."""

    started = False

    def init() -> None:
        nonlocal started
        started = True

    def init_thread(required: int = MPI.THREAD_MULTIPLE) -> int:
        init()
        return MPI.Query_thread()

    def finalize() -> None:
        rec.finalized = True
        rec.described.clear()  # or a repeated call would pass unnoticed

    def abort(self: MPI.Comm, errorcode: int = 0) -> None:
        sys.stdout.flush()
        rec.log.write(End(monotonic(), "aborted", f"Abort({errorcode})", line=rec.line()))
        os._exit(errorcode % 256 or 1)  # the real one returns under some launchers

    def spawn(self: MPI.Intracomm, *args: Any, **kwargs: Any) -> Any:
        real = REAL["Intracomm.Spawn"]
        bound = signature(real).bind(self, *args, **kwargs)
        bound.apply_defaults()
        spawning.prepare(rec, "Spawn", bound.arguments)
        return real(*bound.arguments.values())

    replacements = {
        (MPI.Intracomm, "Spawn"): spawn,  # for `raw`; otherwise the recorder's takes its place
        (MPI, "Init"): init,
        (MPI, "Init_thread"): init_thread,
        (MPI, "Is_initialized"): lambda: started or bool(mpi4py.rc.initialize),
        (MPI, "Finalize"): finalize,
        (MPI, "Is_finalized"): lambda: rec.finalized,
        (MPI.Comm, "Abort"): abort,
    }
    with _disguised(replacements):
        yield


def meet(private: MPI.Intracomm) -> None:
    """Wait for every rank to finish, making progress meanwhile on what this one left pending.

    Each rank hears from each other, so whatever they sent it earlier has arrived too.
    """
    others = [rank for rank in range(private.size) if rank != private.rank]
    nothing = [None, 0, MPI.BYTE]
    requests = [REAL[f"Comm.{f}"](private, nothing, r) for f in ("Irecv", "Isend") for r in others]
    began = monotonic()
    while not REAL["Request.Testall"](MPI.Request, requests):
        sleep(min((monotonic() - began) / 10, 0.005))


def empty_communicators(rec: Recorder) -> tuple[int, ...]:
    """Those on which no message waits. One Iprobe can miss a message that is there."""
    return tuple(
        context.number
        for context in rec.comms.values()
        if not any(REAL["Comm.Iprobe"](context.handle) for _ in range(8))
    )


def leaks(rec: Recorder) -> tuple[int, ...]:
    contexts = [*rec.comms.values(), *(window.context for window in rec.windows.values())]
    made = [context.made_by for context in contexts if context.number > SELF]
    return (*made, *(call for _, call in rec.datatypes.values()))


def tidy(rec: Recorder) -> None:
    """Free what a clean run left behind: MPICH has room for some 2,000 communicators."""
    for context in rec.comms.values():
        if context.number > SELF:
            REAL["Comm.Free"](context.handle)
    for pending in rec.requests.values():
        if pending.request:
            REAL["Request.Free"](pending.request)
    datatypes.forget()
    rec.group.Free()
