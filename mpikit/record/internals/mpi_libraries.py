"""Change, in a live rank, how MPICH or Open MPI waits for a message.

cluster/cores.py chooses the way. Neither library documents how to change it after `MPI_Init`.
"""

import contextlib
import ctypes
import functools

from mpi4py import MPI


def set_waiting(waiting: str) -> None:
    """Have MPI "spin", "yield" or "sleep". An MPI without these switches keeps its own way."""
    vendor, _ = MPI.get_vendor()
    with contextlib.suppress(AttributeError, ValueError):  # ctypes finds no such symbol
        if vendor == "MPICH":
            _set_in_mpich(waiting)
        elif vendor == "Open MPI":
            _set_in_open_mpi(waiting)


@functools.cache
def _libmpi() -> ctypes.CDLL:
    """The MPI library, reached through mpi4py's extension, which links to it."""
    return ctypes.CDLL(MPI.__file__)


@functools.cache
def _mpich_variable(name: bytes) -> ctypes.c_void_p | None:
    """A handle to one of MPICH's control variables, from the MPI tool interface."""
    library = _libmpi()
    index = ctypes.c_int()
    handle = ctypes.c_void_p()
    unused = ctypes.byref(ctypes.c_int())
    failed = (
        library.MPI_T_init_thread(MPI.Query_thread(), unused)
        or library.MPI_T_cvar_get_index(name, ctypes.byref(index))
        or library.MPI_T_cvar_handle_alloc(index.value, None, ctypes.byref(handle), unused)
    )
    return None if failed else handle


def _set_in_mpich(waiting: str) -> None:
    """Switch MPICH's "heavy yield", which sleeps. Without it, MPICH yields now and then."""
    if handle := _mpich_variable(b"MPIR_CVAR_ENABLE_HEAVY_YIELD"):
        _libmpi().MPI_T_cvar_write(handle, ctypes.byref(ctypes.c_int(waiting == "sleep")))


@functools.cache
def _open_mpi_yield() -> tuple[ctypes.c_void_p, int | None]:
    """Open MPI's pointer to its yield function, and the function that it started with."""
    pointer = ctypes.c_void_p.in_dll(_libmpi(), "opal_threads_pthreads_yield_fn")
    return pointer, pointer.value


def _set_in_open_mpi(waiting: str) -> None:
    """Set what Open MPI's variables would have set, since it reads those only at start-up."""
    _libmpi().opal_progress_set_yield_when_idle(ctypes.c_bool(waiting != "spin"))
    pointer, sleep = _open_mpi_yield()
    sched_yield = ctypes.cast(_libmpi().sched_yield, ctypes.c_void_p).value
    pointer.value = sleep if waiting == "sleep" else sched_yield
