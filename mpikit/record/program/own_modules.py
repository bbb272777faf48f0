"""Have each run import the learner's own modules anew, as a new Python would."""

import importlib
import importlib.util
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

from mpikit import origins
from mpikit.job import Job
from mpikit.record.program import shutdown
from mpikit.record.reuse.footprint import Footprint

_NEVER_SHADOWED = ("encodings", "mpikit", "__main__")  # Python has the first from its start


@contextmanager
def imported_anew(job: Job, footprint: Footprint) -> Iterator[None]:
    """Let the program import the learner's files as they are now, and forget them afterwards."""
    importlib.invalidate_caches()
    shadowed = _shadowed_modules(Path(job.path[0])) if job.kind == "script" else []
    set_aside = {name: sys.modules.pop(name) for name in shadowed}
    known = set(sys.modules)
    try:
        yield
    finally:
        # Parents last: a package without __init__.py asks its parent where it is.
        loaded = sorted(sys.modules.keys() - known, reverse=True)
        for name in loaded:
            _forget_if_learners(name, footprint)
        if loaded:
            shutdown.collect_garbage()
        sys.modules.update(set_aside)


def names_of_script(job: Job) -> dict[str, Any]:
    """The globals with which Python starts a script. For -m, this imports its packages."""
    names: dict[str, Any] = {"__file__": job.filename}
    if not job.module:
        return names
    spec = importlib.util.find_spec(job.module)
    if spec is None:
        raise ModuleNotFoundError(f"No module named {job.module!r}", name=job.module)
    return names | {
        "__spec__": spec,
        "__package__": spec.parent,
        "__loader__": spec.loader,
        "__cached__": spec.cached,
    }


def _shadowed_modules(folder: Path) -> list[str]:
    """The engine's modules in whose place Python would import a file beside the script."""
    packages = set()
    with suppress(OSError):
        for entry in os.listdir(folder):
            name = entry.removesuffix(".py")
            spec = getattr(sys.modules.get(name), "__spec__", None)
            # A module with no location is built in or frozen, and Python finds it first.
            if spec and spec.has_location and name not in _NEVER_SHADOWED:
                file = folder / entry if entry.endswith(".py") else folder / entry / "__init__.py"
                if file.is_file() and str(file) != spec.origin:
                    packages.add(name)
    if not packages:
        return []
    return [name for name in sys.modules if name.partition(".")[0] in packages]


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
