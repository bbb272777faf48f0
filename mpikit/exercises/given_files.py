"""Which files an exercise gives to the ranks, and the folder in which an answer runs."""

import contextlib
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from mpikit.exercises import syntax
from mpikit.exercises.model import Exercise, Problem, exercises_in
from mpikit.exercises.teacher_file import TeacherFile

Files = dict[Path, Path]  # for each path that an answer may open, where that file lies now

_FILE_NAME = re.compile(r"[\w/-]+\.\w+")


@contextlib.contextmanager
def answer_folder(exercise: Exercise, problem: Problem, scratch: Path | None) -> Iterator[Problem]:
    """Change to a folder that has the exercise's files, and yield the inputs that hold there.

    With `scratch`, the files are copied there. Without it, an exercise that gives files runs
    beside them, and any other in the present folder.
    """
    teacher_file = exercise.teacher_file
    files = named_files(teacher_file, exercise, problem) if teacher_file else {}
    if scratch:
        if teacher_file:
            # In a notebook its exercises share one folder, so an answer may use the others' files.
            for other in exercises_in(teacher_file.module).values():
                files |= named_files(teacher_file, other, Problem())
        scratch.mkdir(exist_ok=True)  # the answer may have removed it in an earlier case
        copy_into(scratch, files)
        with contextlib.chdir(scratch):
            yield _pointing_at_copies(problem, files, scratch)
    elif teacher_file and files:
        with contextlib.chdir(teacher_file.folder):
            yield problem
    else:
        yield problem


def copy_into(folder: Path, files: Files) -> None:
    """Copy each file to its path in the folder."""
    for name, source in files.items():
        target = folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)


def named_files(teacher_file: TeacherFile, exercise: Exercise, problem: Problem) -> Files:
    """Find the files beside the teacher's file that the exercise's code or inputs name.

    The teacher's file is left out, since it has the solutions. So is a module that only the
    solution imports.
    """
    folder = teacher_file.folder
    given_code = [exercise.before, exercise.starter, exercise.after]
    found = imported_files(folder, given_code, never=teacher_file.path)
    names = [name for code in [*given_code, exercise.solution] for name in syntax.strings(code)]
    names += _FILE_NAME.findall(exercise.starter)  # as in "# Read data.csv."
    names += [os.fspath(value) for value in _inputs(problem) if isinstance(value, str | Path)]
    for name in names:
        if file := file_within(folder, name):
            found.append(file)
    private = teacher_file.path.resolve()
    return {file.relative_to(folder): file for file in found if file.resolve() != private}


def file_within(folder: Path, name: str) -> Path | None:
    """Return the file in or below the folder that this text names, if it names one."""
    file = Path(os.path.normpath(folder / name))
    return file if file.is_relative_to(folder) and os.path.isfile(file) else None


def imported_files(
    folder: Path, programs: Iterable[str | bytes], never: Path | None = None
) -> list[Path]:
    """List the files of the folder that the programs import, directly or not.

    A package counts whole. The file `never` is neither listed nor read.
    """
    found: list[Path] = []
    unread = list(programs)
    while unread:
        for name in syntax.imports(unread.pop()):
            for file in [folder / f"{name}.py", *(folder / name).rglob("*.py")]:
                is_inside = Path(os.path.realpath(file)).is_relative_to(folder.resolve())
                if is_inside and os.path.isfile(file) and file not in (never, *found):
                    found.append(file)
                    unread.append(file.read_bytes())
    return found


def _inputs(problem: Problem) -> Iterator[Any]:
    """Yield every input that could be a path."""
    yield from problem.shared.values()
    for values in problem.each.values():
        if isinstance(values, Mapping):
            yield from values.values()
        elif isinstance(values, list | tuple):
            yield from values


def _pointing_at_copies(problem: Problem, files: Files, folder: Path) -> Problem:
    """In the problem's inputs, replace the full path of a given file by that of its copy."""
    copies = {source: folder / name for name, source in files.items()}

    def redirect(value: Any) -> Any:
        if isinstance(value, str | Path) and Path(value) in copies:
            return type(value)(copies[Path(value)])
        return value

    def redirect_all(values: Any) -> Any:
        if isinstance(values, Mapping):
            return {key: redirect(value) for key, value in values.items()}
        if isinstance(values, list | tuple):
            return [redirect(value) for value in values]
        return values

    each = {name: redirect_all(values) for name, values in problem.each.items()}
    return replace(problem, shared=redirect_all(problem.shared), each=each)
