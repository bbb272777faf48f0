"""Make a long-lived Python process look newly started to one program.

This undoes only what it sets, and what plain modules keep out of sight. For all else that a program
may change, reuse/newness.py has the rank replaced.
"""

import gc
import logging
import os
import posix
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
        stack.callback(_restore_environment, posix.environ.copy())
        _change_environment({**job.environ, "MPLBACKEND": f"module://{MATPLOTLIB_BACKEND}"})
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


def _change_environment(changes: dict[str, str | None]) -> None:
    for name, value in changes.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def _restore_environment(before: dict[bytes, bytes]) -> None:
    """`os.environ` keeps its data in `posix.environ`, which is far quicker to go through."""
    for name in {name for name, _ in before.items() ^ posix.environ.items()}:
        if name in before:
            os.environb[name] = before[name]
        else:
            del os.environb[name]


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
