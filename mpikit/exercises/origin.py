"""The file that a teacher's exercise came from, and what lies beside it."""

import contextlib
import importlib
import sys
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from mpikit.exercises.folder import FollowedFolder
from mpikit.exercises.model import Exercise, Problem


class Origin:
    """A teacher's file. Its code runs in its own folder, wherever mpikit was started."""

    def __init__(self, path: Path) -> None:
        self._path = path  # as the teacher wrote it
        self._folder = FollowedFolder(path.absolute().parent)
        self.compiled_as = str(self.file)
        self._siblings: dict[str, ModuleType] = {}  # imported from that folder
        self.exercises: list[Exercise] = []  # that it declares
        # Not left in sys.modules, so that its functions travel to the ranks whole.
        self.module = ModuleType(f"mpikit_exercises_{path.stem}")

    @property
    def folder(self) -> Path:
        """Where the folder is now: it may be renamed while a notebook is open."""
        return self._folder.path().resolve()

    @property
    def file(self) -> Path:
        return self.folder / self._path.name

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        """Work in the file's folder, with the modules there importable.

        They are in `sys.modules` only meanwhile. So another file may have a module of the same
        name, loading the file again reads them again, and their functions travel to the ranks
        whole.
        """
        known, writes_no_bytecode = set(sys.modules), sys.dont_write_bytecode
        sys.modules.update({n: module for n, module in self._siblings.items() if n not in known})
        folder = self.folder
        self.module.__file__ = str(self.file)
        sys.path.insert(0, str(folder))
        sys.dont_write_bytecode = True  # a cached module can hide an edit
        importlib.invalidate_caches()
        try:
            with contextlib.chdir(folder):
                yield
        finally:
            new = sys.modules.keys() - known
            packages = {name for name in new if _lies_in(folder, sys.modules[name])}
            packages |= new & self._siblings.keys()
            for name in new:
                if name.partition(".")[0] in packages:
                    self._siblings[name] = sys.modules.pop(name)
            sys.dont_write_bytecode = writes_no_bytecode
            with contextlib.suppress(ValueError):  # the file has set sys.path itself
                sys.path.remove(str(folder))

    def adopt(self, exercise: Exercise) -> Exercise:
        """The same exercise, for which `origin_of` gives this origin."""
        self.exercises.append(replace(exercise, problem=_ProblemFrom(self, exercise.problem)))
        return self.exercises[-1]

    def describe(self, error: BaseException) -> str:
        """The error, with the last line of this file that led to it."""
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == self.compiled_as]
        place = f"{self._path}, line {lines[-1]}" if lines else self._path
        text = f"{place}: {type(error).__name__}: {error}"
        if str(self.file) != self.compiled_as:  # it may have kept a path from when it was loaded
            text += "\nIts folder has been renamed or moved. Run %exercises again."
        return text


def _lies_in(folder: Path, module: ModuleType) -> bool:
    """Whether this module or package lies directly in the folder."""
    spec = getattr(module, "__spec__", None)
    places = (spec.submodule_search_locations or [spec.origin]) if spec else []
    return any(place and Path(place).parent == folder for place in places)


@dataclass(frozen=True)
class _ProblemFrom:
    origin: Origin
    function: Callable[..., Problem]

    def __call__(self, /, *args: Any, **params: Any) -> Problem:
        return self.function(*args, **params)


def origin_of(exercise: Exercise) -> Origin | None:
    """None for an exercise of the course, or one that was made in Python."""
    return exercise.problem.origin if isinstance(exercise.problem, _ProblemFrom) else None
