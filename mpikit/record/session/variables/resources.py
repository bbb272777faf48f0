"""Objects that stand for something outside Python's memory: MPI's handles, files, threads.

Those that mean the same in a new process are made again. The others are refused by name.
"""

import io
import mmap
import socket
import threading
from collections.abc import Callable
from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import Any

from mpi4py import MPI

from mpikit.record.methods import Unwrapped
from mpikit.record.session.variables.reasons import Uncopyable

# In these two tables, a class comes before its base classes.
# mpi4py pickles such a handle only if it is predefined or null.
_HANDLES: dict[type, str] = {
    MPI.Comm: "a communicator",
    MPI.Group: "a group",
    MPI.Win: "a window",
    MPI.File: "an open file",
    MPI.Prequest: "a persistent request",
    MPI.Request: "a pending request",
    MPI.Message: "a matched message",
    MPI.Errhandler: "an error handler",
    MPI.Session: "an MPI session",
}
_NEVER_COPIED: dict[type, str] = {
    MPI.buffer: "a buffer of MPI's",
    memoryview: "a memoryview",  # cloudpickle would turn it into bytes
    mmap.mmap: "a memory-mapped file",
    socket.socket: "a socket",
    threading.Thread: "a thread",
    GeneratorType: "a generator",
    AsyncGeneratorType: "a generator",
    CoroutineType: "a coroutine",
}
_LOCKS = {type(threading.Lock()): threading.Lock, type(threading.RLock()): threading.RLock}


def reducer_for(kind: type) -> Callable[[Any], Any] | None:
    """What pickles or refuses the objects of a class, if they are resources."""
    if issubclass(kind, tuple(_HANDLES)):
        return _reduce_handle
    if issubclass(kind, tuple(_NEVER_COPIED)):
        return _refuse
    if issubclass(kind, MPI.Datatype):
        return _reduce_datatype
    if issubclass(kind, io.IOBase) and not issubclass(kind, io.StringIO | io.BytesIO):
        return _refuse_file
    return _reduce_lock if kind in _LOCKS else None


def _description(resource: Any, table: dict[type, str]) -> str:
    return next(what for kind, what in table.items() if isinstance(resource, kind))


def _refuse(resource: Any) -> None:
    raise Uncopyable(_description(resource, _NEVER_COPIED))


def _refuse_file(file: io.IOBase) -> None:
    """Refuse a file, of which cloudpickle might make a StringIO."""
    raise Uncopyable("a closed file" if file.closed else "an open file")


def _reduce_handle(handle: Any) -> Any:
    try:
        reduced = handle.__reduce__()
    except ValueError:
        raise Uncopyable(_description(handle, _HANDLES)) from None
    match reduced:
        case (make, arguments) if hasattr(handle, "__dict__"):  # mpi4py leaves a subclass's out
            return make, arguments, vars(handle)
    return reduced


def _reduce_datatype(datatype: MPI.Datatype) -> Any:
    if not datatype or datatype.is_predefined:
        return NotImplemented
    return _make_committed, datatype.__reduce__()


def _make_committed(make: Callable[..., MPI.Datatype], arguments: tuple[Any, ...]) -> MPI.Datatype:
    """Commit every datatype: MPI cannot say whether the old one was, and twice does no harm."""
    return Unwrapped.Commit(make(*arguments))


def _reduce_lock(lock: Any) -> Any:
    """Many plain objects have a lock inside, and a new one is as good as one that nobody holds."""
    if not lock.acquire(blocking=False):
        raise Uncopyable("a lock that is held")
    lock.release()
    return _LOCKS[type(lock)], ()
