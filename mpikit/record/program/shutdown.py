"""End a program as Python ends a script, in a process that goes on living."""

import atexit
import gc
import io
import operator
import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from types import ModuleType
from typing import Any

from mpi4py import MPI

from mpikit import origins
from mpikit.record import tracebacks
from mpikit.record.internals import cpython
from mpikit.record.program import callbacks
from mpikit.record.recorder import Recorder

# Types are known by their ids, since comparing them would run a metaclass's `__eq__`.
_NEED_NO_FINALISING = frozenset(map(id, (ModuleType, MPI.Intracomm, int, float, str)))
_BUFFERED_FILES = frozenset(map(id, (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)))


@contextmanager
def as_a_script(recorder: Recorder) -> Iterator[None]:
    """After the block, wait for its threads and processes, and call its `atexit` functions."""
    with (
        _forks_end_here(),
        _own_exit_functions() as exit_functions,
        callbacks.reporting_exceptions(),
    ):
        yield
        _join_threads(recorder)
        while exit_functions:
            last_registered = exit_functions.pop()
            last_registered()
        _join_processes()


@contextmanager
def allowing_exit() -> Iterator[None]:
    """Let `sys.exit()` and `sys.exit(0)` end the block without an error."""
    try:
        yield
    except SystemExit as stop:
        if stop.code not in (None, 0):
            raise


def finalise(names: dict[str, Any]) -> None:
    """Finalise the program's objects as Python does at exit, which flushes files left open.

    The last go first, and what needs no finalising stays, because a __del__ may use it.
    """
    for name in reversed(list(names)):
        if name != "__builtins__" and id(type(names.get(name))) not in _NEED_NO_FINALISING:
            names.pop(name, None)
    collect_garbage()


def collect_garbage() -> None:
    """Finalise the objects in cycles now, and not during a later program."""
    flush_files()  # in a cycle, a file may be closed before its buffer is written
    gc.collect()


def flush_files() -> None:
    """Write out what the open files still hold in their buffers."""
    for each in gc.get_objects():
        if id(type(each)) in _BUFFERED_FILES:
            with suppress(ValueError, OSError):  # it is closed
                each.flush()


@contextmanager
def _forks_end_here() -> Iterator[None]:
    """End a child of `os.fork` that leaves the block, or it would go on as a second rank."""
    parent = os.getpid()
    status = 0
    try:
        yield
    except BaseException as error:
        if os.getpid() == parent:
            raise
        if isinstance(error, SystemExit) and isinstance(error.code, int):
            status = error.code
        else:
            status = 1
            tracebacks.hide_own_frames(error)
            traceback.print_exception(error)
    if os.getpid() != parent:
        sys.stdout.flush()
        os._exit(status)


@contextmanager
def _own_exit_functions() -> Iterator[list[partial[Any]]]:
    """Collect what the learner's code registers. Libraries' functions stay with Python."""
    functions: list[partial[Any]] = []
    real_register = atexit.register
    real_unregister = atexit.unregister

    def register(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if origins.is_library(cpython.caller_frame(1).f_code.co_filename):
            return real_register(function, *args, **kwargs)
        # Not `partial(function, ...)`, which would unwrap a function that is a partial itself.
        functions.append(partial(operator.call, function, *args, **kwargs))
        return function

    def unregister(function: Callable[..., Any], /) -> None:
        functions[:] = [each for each in functions if each.args[0] != function]
        real_unregister(function)

    with cpython.patched({(atexit, "register"): register, (atexit, "unregister"): unregister}):
        yield functions


def _join_threads(recorder: Recorder) -> None:
    """Wait for the threads that are not daemons, and for those that they start."""

    def remaining() -> list[threading.Thread]:
        return [thread for thread in recorder.program_threads() if not thread.daemon]

    if remaining():
        cpython.stop_executors()
    while threads := remaining():
        threads[0].join()


def _join_processes() -> None:
    """Wait for multiprocessing's children that are not daemons."""
    if multiprocessing := sys.modules.get("multiprocessing.process"):
        for child in multiprocessing.active_children():
            if not child.daemon:
                child.join()
