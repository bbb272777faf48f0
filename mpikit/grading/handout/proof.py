"""Prove a handout: it holds no answer, and its checks give the originals' verdicts."""

import contextlib
import json
import re
import secrets
from collections.abc import Callable, Iterator
from dataclasses import fields
from pathlib import Path
from textwrap import dedent

import numpy as np

from mpikit.errors import BadInput
from mpikit.exercises import catalog, checker, given
from mpikit.exercises.model import Exercise
from mpikit.exercises.verify import first_failure
from mpikit.grading.handout.answers import FIELDS, Answer, answers_of, gives_away
from mpikit.grading.handout.bundle import Bundle, Copy, is_notebook
from mpikit.prose import plural

_CURE = (
    "No check may use the answers. If the checks need a file, name it too, or write its path as"
    " one string."
)


def prove(bundle: Bundle, folder: Path, say: Callable[[str], object]) -> None:
    """Raise BadInput unless the handout, which has been written to this folder, is sound."""
    pairs: list[tuple[Path, Exercise, Exercise]] = []
    for name, copy in bundle.copies.items():
        if copy.exercises:
            try:
                handed = catalog.load(folder / name)
            except BadInput as error:
                raise _changed(copy.original, "does not load", error, folder) from None
            if handed.keys() != copy.exercises.keys():
                raise _changed(copy.original, "has other exercises", ", ".join(handed), folder)
            pairs += [(copy.original, e, handed[e.id]) for e in copy.exercises.values()]
    for path, _, stripped in pairs:
        if left := answers_of(stripped):
            raise _answer_stays(path, left[0], stripped)
    for name, copy in bundle.copies.items():
        _search(copy, folder / name, bundle)
    for path, original, stripped in pairs:
        try:
            say(f"{original.id}: {_compare(original, stripped, folder)}")
        except BadInput as error:
            raise _changed(path, f"does not check {original.id!r} alike", error, folder) from None


def _changed(path: Path, how: str, detail: object, folder: Path) -> BadInput:
    detail = str(detail).replace(f"{folder.resolve()}/", "").replace(f"{folder}/", "")
    return BadInput(f"{path}: without its answers, it {how}.\n{detail}\n{_CURE}")


def _answer_stays(path: Path, answer: Answer, exercise: Exercise) -> BadInput:
    return BadInput(
        f"{path}: cannot take the answers out of {exercise.id!r}: {answer.label} would stay. Give"
        " them as keyword arguments of Exercise(...), and use them nowhere else."
    )


# No answer is left


def _search(copy: Copy, file: Path, bundle: Bundle) -> None:
    """Raise BadInput if this copy holds an answer to any of the bundle's exercises."""
    own = [exercise for each in bundle.copies.values() for exercise in each.exercises.values()]
    if copy.original.suffix == ".py":
        _search_python(copy, file, own)
        return
    known = [(e, answer) for e in own for answer in answers_of(e) if answer.is_right]
    erased = [
        (exercise, Answer("solution", "your answer", code))
        for each in bundle.copies.values()
        for exercise, code in each.erased
        if any(exercise.id == other.id for other in own)  # the course's solutions are public
    ]
    for place, text in _parts(copy):
        for exercise, answer in known + erased:
            # What a cell held may be a mere try, whose lines are harmless elsewhere.
            if gives_away(text, answer, exercise) and (
                (exercise, answer) in known
                or exercise.obstacle
                or not first_failure(exercise, answer.text, None)
            ):
                raise BadInput(
                    f"{place} holds an answer to {exercise.id!r}: the lines of {answer.label}."
                    " Take them out, or change them."
                )


def _parts(copy: Copy) -> Iterator[tuple[str, str]]:
    """Each place in a notebook or a data file, with its text."""
    text = copy.data.decode(errors="replace")
    if not is_notebook(copy.original):
        yield str(copy.original), text
        return
    notebook = json.loads(text)
    for number, cell in enumerate(notebook["cells"], 1):
        cell["source"] = "".join(cell["source"])
        yield f"{copy.original}, cell {number},", json.dumps(cell, ensure_ascii=False)
    yield f"The metadata of {copy.original}", json.dumps(notebook["metadata"], ensure_ascii=False)


def _search_python(copy: Copy, file: Path, exercises: list[Exercise]) -> None:
    """Look in its strings and variables; and in its code, for an answer that uses MPI.

    `problem` may well work out an expected value with the very line that the solution has.
    """
    strings = given.strings(copy.data)
    variables = vars(catalog.execute(file)) if copy.exercises else {}
    values = [value for name, value in variables.items() if not name.startswith("__")]
    as_data = "\n".join([*strings, *map(repr, values)])
    as_code = f"{as_data}\n{copy.data.decode(errors='replace')}"
    for exercise in exercises:
        public = {exercise.starter, exercise.title, *exercise.hints}
        whole = {dedent(text).strip() for text in strings if " " in text} - public
        for answer in answers_of(exercise):
            text = as_code if re.search(r"\b(comm|MPI)\b", answer.text) else as_data
            if answer.text in whole or (answer.is_right and gives_away(text, answer, exercise)):
                raise _answer_stays(copy.original, answer, exercise)


# The same verdicts


def _compare(original: Exercise, stripped: Exercise, folder: Path) -> str:
    """Say how far they were shown to check alike. Raises BadInput with any difference."""
    seed = secrets.randbits(64)
    _compare_parts(_declaration(original), _declaration(stripped))
    if original.obstacle:
        return f"its verdicts were not compared. {original.obstacle}"
    codes = {a.label: a.text for a in answers_of(original) if a.field != "explanation"}
    codes["the starter"] = original.starter
    try:
        problems = _problems(original, seed)
        verdicts = {label: first_failure(original, code, seed) for label, code in codes.items()}
    except BadInput as error:
        return f"its verdicts were not compared, because your own file gives none. {error}"
    _compare_parts(problems, _problems(stripped, seed))
    for label, code in codes.items():
        with contextlib.chdir(folder):  # where a learner's notebook runs
            results = checker.results(stripped, code, seed)
            after = next((r for r in results if isinstance(r, checker.Failure)), None)
        before = verdicts[label]
        if after and not before:
            raise BadInput(f"Only the copy rejects {label}. {after.message}")
        if before and not after:
            raise BadInput(f"Only your file rejects {label}. {before.message}")
    return f"the same verdicts on {plural(len(codes), 'answer')}, and no answer left."


def _compare_parts(original: dict[str, object], stripped: dict[str, object]) -> None:
    for part, value in original.items():
        if stripped[part] != value:
            raise BadInput(f"{part} has changed from {value!r} to {stripped[part]!r}.")


def _declaration(exercise: Exercise) -> dict[str, object]:
    """All of the exercise that must stay, and that can be compared without running it."""
    parts = {f.name: getattr(exercise, f.name) for f in fields(exercise) if f.name not in FIELDS}
    del parts["problem"]
    parts["cases"] = [(case.n, *case.params) for case in exercise.cases]
    parts["rules"] = [rule.name for rule in exercise.rules]
    return {f"`{name}`": value for name, value in parts.items()}


def _problems(exercise: Exercise, seed: int) -> dict[str, object]:
    """The names that each case gives and expects. Their values may be random beyond the seed."""
    parts: dict[str, object] = {}
    for number, case in enumerate(exercise.cases, 1):
        problem = checker.draw(exercise, case, np.random.default_rng(seed))
        for part in fields(problem):
            parts[f"`{part.name}` of case {number}"] = sorted(getattr(problem, part.name))
    return parts
