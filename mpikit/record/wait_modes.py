"""Change, in a live rank, how MPI waits for a message. cluster/cores.py chooses the way."""

import contextlib
import ctypes
import functools

from mpi4py import MPI


def wait_by(waiting: str) -> None:
    """`waiting` is "spin", "yield" or "sleep". An MPI without these switches keeps its own way."""
    switch = {"MPICH": _wait_in_mpich, "Open MPI": _wait_in_open_mpi}.get(MPI.get_vendor()[0])
    if switch:
        with contextlib.suppress(AttributeError, ValueError):  # ctypes finds no such symbol
            switch(waiting)


@functools.cache
def _libmpi() -> ctypes.CDLL:
    """Symbols are also looked up in the libraries that mpi4py's extension links to."""
    return ctypes.CDLL(MPI.__file__)


@functools.cache
def _mpich_variable(name: bytes) -> ctypes.c_void_p | None:
    """A handle to one of MPICH's control variables, from the MPI tool interface."""
    mpi, out, handle = _libmpi(), ctypes.c_int(), ctypes.c_void_p()
    failed = (
        mpi.MPI_T_init_thread(MPI.Query_thread(), ctypes.byref(out))
        or mpi.MPI_T_cvar_get_index(name, ctypes.byref(out))
        or mpi.MPI_T_cvar_handle_alloc(out.value, None, ctypes.byref(handle), ctypes.byref(out))
    )
    return None if failed else handle


def _wait_in_mpich(waiting: str) -> None:
    """MPICH yields the core now and then in any case; its heavy yield sleeps instead."""
    if handle := _mpich_variable(b"MPIR_CVAR_ENABLE_HEAVY_YIELD"):
        _libmpi().MPI_T_cvar_write(handle, ctypes.byref(ctypes.c_int(waiting == "sleep")))


@functools.cache
def _open_mpi_yield() -> tuple[ctypes.c_void_p, int | None]:
    """Open MPI's pointer to its yield function, and the function that it started with."""
    pointer = ctypes.c_void_p.in_dll(_libmpi(), "opal_threads_pthreads_yield_fn")
    return pointer, pointer.value


def _wait_in_open_mpi(waiting: str) -> None:
    """Open MPI reads its variables only at start-up, so this sets what they would have set."""
    _libmpi().opal_progress_set_yield_when_idle(ctypes.c_bool(waiting != "spin"))
    pointer, sleep = _open_mpi_yield()
    hand_over = ctypes.cast(_libmpi().sched_yield, ctypes.c_void_p).value
    pointer.value = sleep if waiting == "sleep" else hand_over
