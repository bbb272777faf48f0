"""Find the file that `python -m` would run, without importing anything.

A package's `__init__.py` may import mpi4py.MPI, which the kernel must never do.
"""

import importlib.util
import os
import pkgutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.machinery import BuiltinImporter, ModuleSpec, PathFinder
from pathlib import Path

from mpikit.errors import BadInput, working_folder
from mpikit.prose import suggest


@dataclass(frozen=True)
class Module:
    """A program that is run as by `python -m`. For "solver", its name is "solver.__main__"."""

    name: str
    file: Path


def find_module(name: str) -> Module:
    """Find what `python -m NAME` runs in the working folder. Raise BadInput if there is nothing."""
    path = [working_folder(), *map(os.path.abspath, sys.path)]
    parts = name.split(".")
    if os.sep in name or not all(parts):
        raise BadInput(
            f"-m takes a module's name, such as solver.main, and not {name!r}. To run a file,"
            " leave out -m."
        )
    spec = _find_top_level(parts[0], path)
    if spec is None:
        hint = _hint(name, parts[0], path[:1])
        raise BadInput(f"There is no module {parts[0]} in {path[0]}, and none is installed.{hint}")
    for depth, part in enumerate(parts[1:], 1):
        parent = ".".join(parts[:depth])
        folders = _folders(spec)
        spec = PathFinder.find_spec(part, folders)
        if spec is None:
            problem = f"has no module {part}" if folders else "is not a package"
            raise BadInput(f"Cannot run {name}: {parent} {problem}.{_hint(name, part, folders)}")
    if folders := _folders(spec):
        spec = PathFinder.find_spec("__main__", folders)
        if spec is None or _folders(spec):
            raise BadInput(
                f"{name} is a package, and has no __main__.py. Add one, or name one of its"
                f" modules: -m {name}.MODULE"
            )
        name += ".__main__"
    if not (spec.origin and spec.origin.endswith(".py") and os.path.isfile(spec.origin)):
        raise BadInput(f"Cannot run {name}: it has no .py file.")
    return Module(name, Path(spec.origin))


def _find_top_level(name: str, path: Sequence[str]) -> ModuleSpec | None:
    spec = BuiltinImporter.find_spec(name) or PathFinder.find_spec(name, path)
    if spec or name == "__main__":
        return spec
    return importlib.util.find_spec(name)  # an editable installation may have its own finder


def _folders(spec: ModuleSpec) -> list[str]:
    """Where a package's modules are. None for a module that is no package."""
    return list(spec.submodule_search_locations or ())


def _hint(name: str, missing: str, folders: Sequence[str]) -> str:
    """A sentence on what may have been meant, led by a space; or nothing."""
    if name.endswith(".py"):
        return " Leave out the .py, or leave out -m."
    return suggest(missing, [module.name for module in pkgutil.iter_modules(folders)])
