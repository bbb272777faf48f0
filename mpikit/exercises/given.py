"""Which files an exercise gives to the ranks, and the folder in which an answer runs."""

import ast
import contextlib
import os
import re
import shutil
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from mpikit.exercises.model import Exercise, Problem
from mpikit.exercises.origin import Origin, origin_of


@contextlib.contextmanager
def answer_folder(exercise: Exercise, problem: Problem, scratch: Path | None) -> Iterator[Problem]:
    """Change to a folder that has the exercise's files, and give the inputs that hold there.

    Without `scratch`, an exercise that gives files runs beside them, and any other in the present
    folder. With it, the files are copied there. So are those that the code of its fellow exercises
    names, because in a notebook all share one folder.
    """
    origin = origin_of(exercise)
    files = named_files(origin, exercise, problem) if origin else {}
    if scratch:
        scratch.mkdir(exist_ok=True)  # the answer may have removed it in an earlier case
        if origin:
            for other in origin.exercises:
                files |= named_files(origin, other, Problem())
        copy({name: source for source, name in files.items()}, scratch)
        problem = _with_copies(problem, files, scratch)
    folder = scratch or (origin.folder if origin and files else None)
    with contextlib.chdir(folder) if folder else contextlib.nullcontext():
        yield problem


def copy(files: Mapping[Path, Path], folder: Path) -> None:
    """Fill `folder` with copies. `files` has the source for each relative path."""
    for name, source in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / name)


def imported_files(
    folder: Path, programs: Iterable[str | bytes], never: Path | None = None
) -> dict[Path, Path]:
    """The files of `folder` that the programs import, directly or not, with their paths in it."""
    found: dict[Path, Path] = {}
    waiting = list(programs)
    while waiting:
        for name in _imports(waiting.pop()):
            for file in [folder / f"{name}.py", *(folder / name).rglob("*.py")]:
                inside = Path(os.path.realpath(file)).is_relative_to(folder.resolve())
                if file not in (never, *found) and inside and os.path.isfile(file):
                    found[file] = file.relative_to(folder)
                    waiting.append(file.read_bytes())
    return found


def named_files(origin: Origin, exercise: Exercise, problem: Problem) -> dict[Path, Path]:
    """What the exercise's code or inputs name. The teacher's file itself has the solutions.

    So may a module that only the solution imports.
    """
    programs = [exercise.before, exercise.starter, exercise.after]
    files = imported_files(origin.folder, programs, never=origin.file)
    names = [name for program in [*programs, exercise.solution] for name in strings(program)]
    names += re.findall(r"[\w/-]+\.\w+", exercise.starter)  # as in "# Read data.csv."
    names += [os.fspath(value) for value in _inputs(problem) if isinstance(value, str | Path)]
    for name in names:
        file = Path(os.path.normpath(origin.folder / name))
        if file.is_relative_to(origin.folder) and os.path.isfile(file):
            files[file] = file.relative_to(origin.folder)
    return {file: name for file, name in files.items() if file.resolve() != origin.file.resolve()}


def _inputs(problem: Problem) -> Iterator[Any]:
    yield from problem.shared.values()
    for values in problem.each.values():
        if isinstance(values, Mapping | list | tuple):
            yield from values.values() if isinstance(values, Mapping) else values


def _with_copies(problem: Problem, files: Mapping[Path, Path], folder: Path) -> Problem:
    """The problem, in whose inputs the full path of a given file has become that of its copy."""

    def moved(value: Any) -> Any:
        if isinstance(value, str | Path) and Path(value) in files:
            return type(value)(folder / files[Path(value)])
        return value

    def all_moved(values: Any) -> Any:
        if isinstance(values, Mapping):
            return {key: moved(value) for key, value in values.items()}
        return list(map(moved, values)) if isinstance(values, list | tuple) else values

    each = {name: all_moved(values) for name, values in problem.each.items()}
    return replace(problem, shared=all_moved(problem.shared), each=each)


def _imports(program: str | bytes) -> Iterator[str]:
    for node in nodes(program):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def strings(program: str | bytes) -> list[str]:
    """The program's string constants."""
    constants = (node.value for node in nodes(program) if isinstance(node, ast.Constant))
    return [value for value in constants if isinstance(value, str)]


def nodes(program: str | bytes) -> Iterable[ast.AST]:
    """Every node of the syntax tree; none if Python cannot read the program."""
    return ast.walk(tree) if (tree := parse(program)) else ()


def parse(program: str | bytes) -> ast.Module | None:
    """The syntax tree, or None if Python cannot read the program."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(program)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
