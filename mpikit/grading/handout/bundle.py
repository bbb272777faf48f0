"""Which files go into a handout, under which names, and with which contents."""

import ast
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from mpikit.errors import BadInput
from mpikit.exercises import catalog, checker, given
from mpikit.exercises.catalog import Catalog
from mpikit.exercises.model import Exercise
from mpikit.exercises.origin import Origin
from mpikit.grading import submissions
from mpikit.grading.handout import notebook, source


@dataclass(frozen=True)
class Copy:
    """One file of a handout."""

    original: Path
    data: bytes
    exercises: Catalog = field(default_factory=dict)  # that the original declares, with answers
    erased: Sequence[tuple[Exercise, str]] = ()  # what a notebook's exercise cells held


class Bundle:
    """The copies of the files that the teacher named, and of those that their checks need."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.copies: dict[Path, Copy] = {}  # by their path in the handout
        quizzes = [path for path in paths if _declares_exercises(path)]
        self._known = catalog.combined(quizzes)
        mains = quizzes + [path for path in paths if is_notebook(path)]
        for path in mains:
            self._add(path, Path(path.name))
        for path in paths:
            if path not in mains:
                name = _name_beside(path, mains)
                if name not in self.copies and _uses_the_exercise_api(path):
                    catalog.load(path)  # says that it has no exercise: its answers are unknown
                self._add(path, name)

    def _add(self, path: Path, name: Path) -> None:
        """Add the file's copy, and whatever that needs."""
        if name in self.copies:
            if not self.copies[name].original.samefile(path):
                raise BadInput(f"Two of the files are called {name}.")
            return
        copy = self.copies[name] = self._copy(path)
        if path.suffix == ".py":
            # Imports and relative paths start at the exercise file's folder, in a package too.
            folder = path.absolute().parents[len(name.parts) - 1].resolve()
            for file in dict.fromkeys(_needed(copy, folder)):
                self._add(file, file.relative_to(folder))

    def _copy(self, path: Path) -> Copy:
        data = _read(path)
        if "mpikit-progress" in path.name:
            raise BadInput(f"{path} holds your passing answers. Leave it out.")
        if is_notebook(path):
            text, erased = notebook.without_answers(path, data, self._known)
            return Copy(path, text.encode(), erased=erased)
        if _uses_the_exercise_api(path) and not _imports_from_its_package(data):
            exercises = catalog.load(path) if _declares_exercises(path) else {}
            return Copy(path, source.without_answers(path).encode(), exercises)
        if path.suffix == ".py" and source.gives_answers(data):
            raise BadInput(f"{path}: cannot take the answers out. Move them to the exercise file.")
        return Copy(path, data)


def _read(path: Path) -> bytes:
    try:
        return submissions.read_bytes(path)
    except BadInput as error:
        raise BadInput(f"{path} {error}.") from None


def is_notebook(path: Path) -> bool:
    return ".ipynb" in path.name.lower()


def _uses_the_exercise_api(path: Path) -> bool:
    """Only such a file is run here: another may be meant for the ranks, and initialise MPI."""
    if path.suffix != ".py":
        return False
    data = _read(path)
    texts = [data, *map(_read, given.imported_files(path.parent, [data]))]
    return any(re.search(rb"\bmpikit\b.*\b(exercises|course)\b", text) for text in texts)


def _imports_from_its_package(data: bytes) -> bool:
    """Such a module cannot be run alone."""
    return any(isinstance(node, ast.ImportFrom) and node.level for node in given.nodes(data))


def _declares_exercises(path: Path) -> bool:
    if not _uses_the_exercise_api(path) or _imports_from_its_package(_read(path)):
        return False
    return bool(catalog.declared(catalog.execute(path)))


def _name_beside(path: Path, mains: Sequence[Path]) -> Path:
    """The file's path from the folder of an exercise file or a notebook, or else its name."""
    whole = path.parent.resolve() / path.name
    folders = (main.parent.resolve() for main in mains)
    names = (whole.relative_to(folder) for folder in folders if whole.is_relative_to(folder))
    return next(names, Path(path.name))


def _needed(copy: Copy, folder: Path) -> Iterator[Path]:
    """The files of the folder that the copy imports or names, or gives to the ranks."""
    yield from given.imported_files(folder, [copy.data])
    for text in _strings_in_use(copy):
        file = Path(os.path.normpath(folder / text))
        if file.is_relative_to(folder) and os.path.isfile(file):
            if os.path.isabs(text):
                raise BadInput(
                    f"{copy.original} names {text}, which learners will not have. Write"
                    f" {file.relative_to(folder)} there."
                )
            yield file
    for exercise in copy.exercises.values():
        stripped = replace(exercise, solution="")  # a file that only it names may be an answer
        for case in exercise.cases:
            with suppress(BadInput):  # the proof reports a `problem` that fails
                problem = checker.draw(exercise, case, np.random.default_rng(0))
                yield from given.named_files(Origin(copy.original), stripped, problem)


def _strings_in_use(copy: Copy) -> Iterator[str]:
    """An exercise file may have functions for the teacher alone, which name private files."""
    names = (node for node in given.nodes(copy.data) if isinstance(node, ast.Name))
    read = {name.id for name in names}
    tree = given.parse(copy.data)
    for statement in tree.body if tree else ():
        is_idle = isinstance(statement, ast.FunctionDef) and statement.name not in read
        if not (is_idle and copy.exercises):
            yield from given.strings(ast.unparse(statement))
