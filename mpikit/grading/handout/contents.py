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
from mpikit.exercises import catalog, checker, given_files, syntax
from mpikit.exercises.catalog import Catalog
from mpikit.exercises.model import exercises_in
from mpikit.exercises.teacher_file import TeacherFile
from mpikit.grading import notebooks
from mpikit.grading.file_names import is_notebook
from mpikit.grading.handout import notebook_file, python_file
from mpikit.grading.notebooks import ExerciseCell
from mpikit.source_files import parse

_IMPORT_OF_EXERCISES = re.compile(rb"\bmpikit\b.*\b(exercises|course)\b")


@dataclass(frozen=True)
class FileCopy:
    """One file of a handout.

    Attributes:
        original: The teacher's file.
        data: The contents of the copy.
        exercises: Those that the original declares, with their answers.
        erased: What the original's exercise cells held, if it is a notebook.
    """

    original: Path
    data: bytes
    exercises: Catalog = field(default_factory=dict)
    erased: Sequence[ExerciseCell] = ()


class Handout:
    """The copies of the files that the teacher named, and of those that their checks need.

    Attributes:
        copies: The copies, by their path in the handout.
    """

    def __init__(self, paths: Sequence[Path]) -> None:
        self.copies: dict[Path, FileCopy] = {}
        exercise_files = [path for path in paths if _declares_exercises(path)]
        self._known = catalog.course_with(exercise_files)
        top_files = exercise_files + [path for path in paths if is_notebook(path.name)]
        for path in top_files:
            self._add(path, Path(path.name))
        for path in paths:
            if path not in top_files:
                name = _name_beside(path, top_files)
                if name not in self.copies and _uses_the_exercise_api(path):
                    # It may hold answers, in exercises that are not at its top level.
                    catalog.load(path)  # raises BadInput, and says so
                self._add(path, name)

    def write(self, folder: Path) -> None:
        """Write the copies into the folder."""
        for name, copy in self.copies.items():
            target = folder / name
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(copy.data)

    def _add(self, path: Path, name: Path) -> None:
        """Add the file's copy under this name, and whatever that needs."""
        if name in self.copies:
            if not self.copies[name].original.samefile(path):
                raise BadInput(f"Two of the files are called {name}.")
            return
        copy = self._copy(path)
        self.copies[name] = copy
        if path.suffix == ".py":
            # Imports and relative paths start at the exercise file's folder, in a package too.
            folder = path.absolute().parents[len(name.parts) - 1].resolve()
            for file in _needed_files(copy, folder):
                self._add(file, file.relative_to(folder))

    def _copy(self, path: Path) -> FileCopy:
        """Copy one file, without the answers. Raises BadInput if they cannot be taken out."""
        data = _read(path)
        if "mpikit-progress" in path.name:
            raise BadInput(f"{path} holds your passing answers. Leave it out.")
        if is_notebook(path.name):
            text, erased = notebook_file.without_answers(path, data, self._known)
            return FileCopy(path, text.encode(), erased=erased)
        if _may_be_run(path):
            exercises = catalog.load(path) if _declares_exercises(path) else {}
            return FileCopy(path, python_file.without_answers(path).encode(), exercises)
        if path.suffix == ".py" and python_file.gives_answers(data):
            raise BadInput(f"{path}: cannot take the answers out. Move them to the exercise file.")
        return FileCopy(path, data)


def _read(path: Path) -> bytes:
    try:
        return notebooks.read_bytes(path)
    except BadInput as error:
        raise BadInput(f"{path} {error}.") from None


def _uses_the_exercise_api(path: Path) -> bool:
    """Whether it is a Python file that imports mpikit's exercises, directly or not."""
    if path.suffix != ".py":
        return False
    data = _read(path)
    texts = [data, *map(_read, given_files.imported_files(path.parent, [data]))]
    return any(map(_IMPORT_OF_EXERCISES.search, texts))


def _may_be_run(path: Path) -> bool:
    """Whether it uses the exercise API, and has no relative import, which needs its package.

    Any other file may be meant for the ranks, and would initialise MPI here.
    """
    if not _uses_the_exercise_api(path):
        return False
    nodes = syntax.nodes(_read(path))
    return not any(isinstance(node, ast.ImportFrom) and node.level for node in nodes)


def _declares_exercises(path: Path) -> bool:
    return _may_be_run(path) and bool(exercises_in(TeacherFile(path).module))


def _name_beside(path: Path, top_files: Sequence[Path]) -> Path:
    """Return the file's path from the folder of one of these files, or else its name."""
    whole = path.parent.resolve() / path.name
    for top_file in top_files:
        folder = top_file.parent.resolve()
        if whole.is_relative_to(folder):
            return whole.relative_to(folder)
    return Path(path.name)


def _needed_files(copy: FileCopy, folder: Path) -> list[Path]:
    """List the files of the folder that the copy imports or names, or gives to the ranks."""
    needed = given_files.imported_files(folder, [copy.data])
    for text in _strings_in_use(copy):
        if file := given_files.file_within(folder, text):
            if os.path.isabs(text):
                raise BadInput(
                    f"{copy.original} names {text}, which learners will not have. Write"
                    f" {file.relative_to(folder)} there."
                )
            needed.append(file)
    for exercise in copy.exercises.values():
        assert exercise.teacher_file
        stripped = replace(exercise, solution="")  # a file that only it names may be an answer
        for case in exercise.cases:
            with suppress(BadInput):  # the proof reports a `problem` that fails
                problem = checker.draw(exercise, case, np.random.default_rng(0))
                needed += given_files.named_files(exercise.teacher_file, stripped, problem).values()
    return needed


def _strings_in_use(copy: FileCopy) -> Iterator[str]:
    """Yield the copy's strings, but not those in an exercise file's unused functions.

    Such a function is for the teacher alone, and may name a private file.
    """
    tree = parse(copy.data)
    if not tree:
        return
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    for statement in tree.body:
        is_unused = isinstance(statement, ast.FunctionDef) and statement.name not in used
        if not (is_unused and copy.exercises):
            yield from syntax.strings(ast.unparse(statement))
