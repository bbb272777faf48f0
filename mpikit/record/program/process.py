"""Make a long-lived Python process look newly started to one program.

This undoes only what it sets, and what plain modules keep out of sight. For all else that a program
may change, reuse/newness.py has the rank replaced.
"""

import gc
import logging
import os
import random
import signal
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, chdir, contextmanager
from types import FunctionType
from typing import Any

import numpy as np

from mpikit.job import Job
from mpikit.record.internals import cpython

MATPLOTLIB_BACKEND = "mpikit.record.program.matplotlib_backend"

# The engine has handlers of its own, which a forked child would inherit.
_DEFAULT_HANDLERS: dict[int, Any] = {
    signal.SIGINT: signal.default_int_handler,
    signal.SIGTERM: signal.SIG_DFL,
}
# Ten times Python's own. Each full collection searches all that is kept of pending requests.
_FULL_COLLECTION_THRESHOLD = 100


@contextmanager
def as_if_new(job: Job) -> Iterator[None]:
    """Give the program its environment, folder and arguments, and none of the engine's settings."""
    settings = {
        (sys, "path"): list(job.path),
        (sys, "argv"): list(job.argv),
        # A cached module counts as current if it is edited within the second, to the same length.
        (sys, "dont_write_bytecode"): True,
        (logging.root, "handlers"): [],
        (logging.root, "level"): logging.WARNING,
    }
    with ExitStack() as stack:
        stack.callback(_set_environment, dict(os.environ))
        wanted = {**os.environ, **job.environ, "MPLBACKEND": f"module://{MATPLOTLIB_BACKEND}"}
        _set_environment({name: value for name, value in wanted.items() if value is not None})
        stack.enter_context(chdir(job.cwd))
        stack.enter_context(cpython.patched(settings))
        young, older, full = gc.get_threshold()
        stack.callback(gc.set_threshold, young, older, full)
        gc.set_threshold(young, older, _FULL_COLLECTION_THRESHOLD)
        for number, handler in _DEFAULT_HANDLERS.items():
            previous = signal.signal(number, handler)
            stack.callback(signal.signal, number, previous or signal.SIG_DFL)
        stack.enter_context(cpython.outside_event_loop())  # the engine calls us from a task
        stack.enter_context(np.errstate(**np.geterr()))
        stack.enter_context(np.printoptions())
        random.seed()
        np.random.seed()
        yield


def _set_environment(wanted: dict[str, str]) -> None:
    now = dict(os.environ)
    for name in now.keys() - wanted.keys():
        del os.environ[name]
    os.environ.update(wanted.items() - now.items())


def refusing_to_spawn_a_cell() -> AbstractContextManager[None]:
    """Fail at once when multiprocessing sends a cell's function to a child that was not forked.

    The child cannot import a cell, and a Pool would replace it for ever.
    """

    def check(value: Any) -> None:
        if isinstance(value, FunctionType | type) and value.__module__ == "__main__":
            raise RuntimeError(
                f"A process started by 'spawn' or 'forkserver' cannot import {value.__name__} from"
                " a cell. Define it in a .py file, or use multiprocessing.get_context('fork')."
            )

    return cpython.checking_what_children_get(check)
