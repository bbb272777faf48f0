"""Make a long-lived Python process look newly started to one program, and put it back after."""

import asyncio
import builtins
import gc
import importlib
import logging
import os
import random
import signal
import site
import sys
import sysconfig
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import mpi4py
import numpy as np
from mpi4py import MPI

from mpikit.record.job import Job
from mpikit.record.patch import patched

_PREFIXES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
_LIBRARIES = (*_PREFIXES, str(Path(__file__).parents[1]) + os.sep)
_SIGNALS = (signal.SIGALRM, signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2)


def is_library(filename: str) -> bool:
    """Whether a file is Python's, an installed package's or mpikit's, and so not the learner's."""
    return filename.startswith((*_LIBRARIES, "<frozen", "src/mpi4py", "mpi4py/"))


@contextmanager
def _restored(mapping: Any) -> Iterator[None]:
    before = dict(mapping)
    try:
        yield
    finally:
        for key in set(mapping) - set(before):
            del mapping[key]
        for key, value in before.items():
            if key not in mapping or mapping[key] is not value:
                mapping[key] = value


def _forget_learners_modules(known: set[str]) -> None:
    """So that an edit takes effect, and none keeps state from this run."""
    for name in sys.modules.keys() - known:
        filename = getattr(sys.modules[name], "__dict__", {}).get("__file__")
        if isinstance(filename, str) and filename.endswith(".py") and not is_library(filename):
            del sys.modules[name]


def _leave_event_loop(stack: ExitStack) -> None:
    """We are called from a task of the engine's, within which asyncio.run refuses or hangs."""
    if loop := asyncio._get_running_loop():
        if task := asyncio.current_task(loop):
            asyncio._leave_task(loop, task)
            stack.callback(asyncio._enter_task, loop, task)
        asyncio._set_running_loop(None)
        stack.callback(asyncio._set_running_loop, loop)


@contextmanager
def like_new(job: Job) -> Iterator[None]:
    with ExitStack() as stack:
        for mapping in (os.environ, vars(builtins), vars(MPI), vars(mpi4py.rc)):
            stack.enter_context(_restored(mapping))
        for name, value in (job.environ | {"MPLBACKEND": "module://mpikit.record.figures"}).items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        stack.callback(os.chdir, os.getcwd())
        os.chdir(job.cwd)
        settings = {
            (sys, "path"): list(job.path),
            (sys, "argv"): list(job.argv),
            # A cached module counts as current if edited within the second, to the same length.
            (sys, "dont_write_bytecode"): True,
            (logging.root, "handlers"): [],
            (logging.root, "level"): logging.WARNING,
        }
        stack.enter_context(patched(settings))
        importlib.invalidate_caches()
        stack.callback(_forget_learners_modules, set(sys.modules))
        stack.callback(sys.setrecursionlimit, sys.getrecursionlimit())
        stack.callback(gc.enable)
        stack.callback(gc.set_threshold, *(thresholds := gc.get_threshold()))
        # Rarer full collections: each searches all that the recorder keeps of pending requests.
        gc.set_threshold(*thresholds[:2], 100)
        for number in _SIGNALS:
            stack.callback(signal.signal, number, signal.getsignal(number) or signal.SIG_DFL)
        stack.callback(signal.alarm, 0)
        _leave_event_loop(stack)
        stack.enter_context(warnings.catch_warnings())
        stack.enter_context(np.errstate(**np.geterr()))
        stack.enter_context(np.printoptions())
        random.seed()
        np.random.seed()
        yield
