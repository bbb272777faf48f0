"""Import the old rank's modules in the new one."""

import importlib
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import NamedTuple

from mpi4py import MPI

from mpikit import origins
from mpikit.record.internals.cpython import is_being_imported
from mpikit.record.methods import METHODS
from mpikit.record.session.variables.reasons import FAILURES


class Module(NamedTuple):
    """A module that a rank has imported."""

    name: str
    folder: str  # where one of the learner's own was found, which may have left sys.path since


def imported() -> list[Module]:
    """This rank's modules, but none in whose import it is stuck: that would happen again."""
    specs = {name: _spec(module) for name, module in sys.modules.copy().items()}
    named = [spec for name, spec in specs.items() if spec and spec.name == name]
    stuck = tuple(f"{spec.name}." for spec in named if is_being_imported(spec))
    complete = [spec for spec in named if not f"{spec.name}.".startswith(stuck)]
    return [Module(spec.name, _folder(spec)) for spec in complete]


def _spec(module: object) -> ModuleSpec | None:
    """Read past the module's `__getattribute__`, which would load a lazy module."""
    if not issubclass(type(module), ModuleType):
        return None
    spec = object.__getattribute__(module, "__dict__").get("__spec__")
    return spec if isinstance(spec, ModuleSpec) else None


def _folder(spec: ModuleSpec) -> str:
    if not spec.has_location or not spec.origin or origins.is_library(spec.origin):
        return ""
    folder = spec.origin
    for _ in range(spec.parent.count(".") + 2 if spec.parent else 1):
        folder = os.path.dirname(folder)
    return folder


def of_all_ranks(modules: Sequence[Module]) -> list[Module]:
    """Those that every rank had, in one order. All ranks must call this.

    A rank that saved nothing passes none, and is taken to have had what all the others had. They
    may need it to import those too: PETSc starts with a collective call in C.
    """
    missing = [module for module in modules if module.name not in sys.modules]
    gathered = METHODS["Comm.allgather"].real(MPI.COMM_WORLD, missing if modules else None)
    lists: list[list[Module]] = [each for each in gathered if each is not None]
    if not lists:
        return []
    common = set.intersection(*({module.name for module in each} for each in lists))
    own = {module.name: module for module in missing}
    return [own.get(module.name, module) for module in lists[0] if module.name in common]


def import_each(modules: Iterable[Module]) -> None:
    """Import those that can be imported. A variable that needs another will say so."""
    failed: tuple[str, ...] = ()  # each module in a package would run the package again
    for name, folder in modules:
        if name in sys.modules or name.startswith(failed):
            continue
        try:
            _import(name, folder)
        except FAILURES:
            failed += (f"{name}.",)


def _import(name: str, folder: str) -> None:
    if not folder or folder in sys.path:
        importlib.import_module(name)
        return
    sys.path.insert(0, folder)
    try:
        importlib.import_module(name)
    finally:
        with suppress(ValueError):
            sys.path.remove(folder)
