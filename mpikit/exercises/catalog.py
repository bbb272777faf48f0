"""Find exercises: the course's, and those in a teacher's own file."""

import importlib
import pkgutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from types import ModuleType

from mpikit.errors import BadInput
from mpikit.exercises.model import Exercise
from mpikit.exercises.origin import Origin
from mpikit.prose import suggest
from mpikit.source_files import read_script

Catalog = dict[str, Exercise]  # by id, in the order of the lessons


@cache
def course() -> Catalog:
    """Every module-level Exercise in mpikit.course."""
    package = importlib.import_module("mpikit.course")
    names = [module.name for module in pkgutil.walk_packages(package.__path__, "mpikit.course.")]
    return _collect(map(importlib.import_module, names))


def combined(paths: Iterable[Path]) -> Catalog:
    """The course's and these files'. A teacher's exercise replaces the course's of the same id."""
    own: Catalog = {}
    for path in paths:
        if twice := own.keys() & (found := load(path)).keys():
            raise BadInput(f"Two exercises have the id {min(twice)!r}: see {path}.")
        own |= found
    return course() | own


def load(path: Path) -> Catalog:
    """The module-level Exercises of a Python file."""
    module, origin = _execute(path)
    if found := _collect([module]):
        return {name: origin.adopt(exercise) for name, exercise in found.items()}
    raise BadInput(f"{path} has no exercise: assign each Exercise(...) to a name at the top level.")


def execute(path: Path) -> ModuleType:
    """Run a teacher's file in its own folder."""
    return _execute(path)[0]


def _execute(path: Path) -> tuple[ModuleType, Origin]:
    source = read_script(path)
    origin = Origin(path)
    module = origin.module
    sys.modules[module.__name__] = module
    try:
        with origin.entered():
            exec(compile(source, origin.compiled_as, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise BadInput(origin.describe(error)) from None
    finally:
        del sys.modules[module.__name__]
    return module, origin


def declared(module: ModuleType) -> list[tuple[str, Exercise]]:
    return [(name, value) for name, value in vars(module).items() if isinstance(value, Exercise)]


def _collect(modules: Iterable[ModuleType]) -> Catalog:
    found: Catalog = {}
    for module in modules:
        for _, value in declared(module):
            if found.setdefault(value.id, value) is not value:
                raise BadInput(f"Two exercises have the id {value.id!r}: see {module.__file__}.")
    return found


def find(catalog: Mapping[str, Exercise], name: str) -> Exercise:
    if name not in catalog:
        hint = suggest(name, catalog) or " %progress lists them."
        raise BadInput(f"There is no exercise {name!r}.{hint}")
    return catalog[name]


def select(catalog: Catalog, wishes: Sequence[str]) -> Catalog:
    """Those named by id or by lesson ("02" or "02_deadlock"), with `*` as a wildcard; or all."""

    def fits(exercise: Exercise, wish: str) -> bool:
        names = (exercise.id, exercise.lesson, exercise.lesson.partition("_")[0])
        return any(fnmatchcase(name, wish) for name in names)

    for wish in wishes:
        if not any(fits(exercise, wish) for exercise in catalog.values()):
            raise BadInput(f"There is no exercise or lesson {wish!r}.{suggest(wish, catalog)}")
    return {e.id: e for e in catalog.values() if not wishes or any(fits(e, w) for w in wishes)}
