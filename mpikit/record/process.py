"""Make a long-lived Python process look newly started to one program.

This undoes only what it sets, and what plain modules keep out of sight. For all else that a program
may change, newness.py has the rank replaced.
"""

import asyncio
import gc
import importlib
import logging
import os
import random
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

import numpy as np

from mpikit import origins
from mpikit.job import Job
from mpikit.record import shutdown
from mpikit.record.footprint import Footprint
from mpikit.record.patch import patched

# The engine has handlers of its own, which a forked child would inherit.
_SIGNALS: dict[int, Any] = {
    signal.SIGINT: signal.default_int_handler,
    signal.SIGTERM: signal.SIG_DFL,
}


@contextmanager
def like_new(job: Job) -> Iterator[None]:
    """Give the program its environment, folder and arguments, and none of the engine's settings."""
    with ExitStack() as stack:
        stack.callback(_set_environment, dict(os.environ))
        wanted = {**os.environ, **job.environ, "MPLBACKEND": "module://mpikit.record.figures"}
        _set_environment({name: value for name, value in wanted.items() if value is not None})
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
        stack.callback(gc.set_threshold, *(thresholds := gc.get_threshold()))
        # Rarer full collections: each searches all that the recorder keeps of pending requests.
        gc.set_threshold(*thresholds[:2], 100)
        for number, handler in _SIGNALS.items():
            stack.callback(signal.signal, number, signal.signal(number, handler) or signal.SIG_DFL)
        _leave_event_loop(stack)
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


def _leave_event_loop(stack: ExitStack) -> None:
    """We are called from a task of the engine's, within which asyncio.run refuses or hangs."""
    if loop := asyncio._get_running_loop():
        if task := asyncio.current_task(loop):
            asyncio._leave_task(loop, task)
            stack.callback(asyncio._enter_task, loop, task)
        asyncio._set_running_loop(None)
        stack.callback(asyncio._set_running_loop, loop)


@contextmanager
def own_modules(job: Job, footprint: Footprint) -> Iterator[None]:
    """Let the program import the learner's files as they are now, and forget them afterwards."""
    importlib.invalidate_caches()
    hidden = _shadowed_modules(Path(job.path[0])) if job.kind == "script" else []
    libraries = {name: sys.modules.pop(name) for name in hidden}
    known = set(sys.modules)
    try:
        yield
    finally:
        # Parents last: a package without __init__.py asks its parent where it is.
        for name in (loaded := sorted(sys.modules.keys() - known, reverse=True)):
            _forget_if_learners(name, footprint)
        if loaded:
            shutdown.collect_garbage()
        sys.modules.update(libraries)


def _shadowed_modules(folder: Path) -> list[str]:
    """The engine's modules in whose place Python would import a file beside the script."""
    packages = set()
    with suppress(OSError):
        for entry in os.listdir(folder):
            name = entry.removesuffix(".py")
            spec = getattr(sys.modules.get(name), "__spec__", None)
            # Python finds a built-in or frozen module first, and has `encodings` from the start.
            if spec and spec.has_location and name not in ("encodings", "mpikit", "__main__"):
                file = folder / entry if entry.endswith(".py") else folder / entry / "__init__.py"
                if file.is_file() and str(file) != spec.origin:
                    packages.add(name)
    return [name for name in sys.modules if name.partition(".")[0] in packages] if packages else []


def _forget_if_learners(name: str, footprint: Footprint) -> None:
    """Forget a module of the learner's. One that is not Python text stays, and counts as used."""
    spec: Any = getattr(sys.modules[name], "__dict__", {}).get("__spec__")
    places = [spec.origin] if spec and spec.has_location else []
    places += getattr(spec, "submodule_search_locations", None) or []
    if not places or any(map(origins.is_library, places)):
        return
    footprint.modules.add(name)
    if isinstance(spec.loader, SourceFileLoader):
        with suppress(OSError, SyntaxError):  # it was changed during the run
            if code := spec.loader.get_code(spec.name):
                footprint.add(code)
                del sys.modules[name]
    elif not spec.has_location:  # a folder without __init__.py
        del sys.modules[name]
