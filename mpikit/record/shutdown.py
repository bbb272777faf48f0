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
from typing import Any

from mpikit import origins
from mpikit.record import callbacks, tracebacks
from mpikit.record.patch import patched
from mpikit.record.recorder import Recorder


@contextmanager
def as_a_script(rec: Recorder) -> Iterator[None]:
    """After the body, wait for its threads and processes, and call its `atexit` functions."""
    before = set(threading.enumerate())
    with _forks_end_here(), _own_exit_functions() as exit_functions, callbacks.reporting(rec):
        yield
        _join_threads(before)
        while exit_functions:
            exit_functions.pop()()
        _join_processes()
    if any(thread.is_alive() for thread in set(threading.enumerate()) - before):
        rec.reusable = False


def collect_garbage() -> None:
    """Finalise the objects in cycles now, and not during a later program."""
    _flush_files()  # in a cycle, a file may be closed before its buffer is written
    gc.collect()


def _flush_files() -> None:
    for each in gc.get_objects():
        if type(each) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with suppress(ValueError, OSError):  # it is closed
                each.flush()


@contextmanager
def _forks_end_here() -> Iterator[None]:
    """A child of `os.fork` that reaches the program's end must not go on as a second rank."""
    parent, status = os.getpid(), 0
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
    real_register, real_unregister = atexit.register, atexit.unregister

    def register(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if origins.is_library(sys._getframe(1).f_code.co_filename):
            return real_register(function, *args, **kwargs)
        functions.append(partial(operator.call, function, *args, **kwargs))
        return function

    def unregister(function: Callable[..., Any], /) -> None:
        functions[:] = [each for each in functions if each.args[0] != function]
        real_unregister(function)

    with patched({(atexit, "register"): register, (atexit, "unregister"): unregister}):
        yield functions


def _join_threads(before: set[threading.Thread]) -> None:
    """Wait for the threads that are no daemons, and for those that they start."""

    def remaining() -> list[threading.Thread]:
        return [thread for thread in set(threading.enumerate()) - before if not thread.daemon]

    if remaining():  # executors' idle workers stop only when told that Python exits
        for tell_workers in reversed(vars(threading)["_threading_atexits"]):
            tell_workers()
    while threads := remaining():
        threads[0].join()


def _join_processes() -> None:
    """Wait for multiprocessing's children that are no daemons."""
    if multiprocessing := sys.modules.get("multiprocessing.process"):
        for child in multiprocessing.active_children():
            if not child.daemon:
                child.join()
