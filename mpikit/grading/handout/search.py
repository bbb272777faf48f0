"""Search every file of a handout for an answer that is left."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from textwrap import dedent

from mpikit.errors import BadInput
from mpikit.exercises import syntax
from mpikit.exercises.model import Exercise
from mpikit.exercises.teacher_file import TeacherFile
from mpikit.exercises.verify import failure_in_new_folder
from mpikit.grading.file_names import is_notebook
from mpikit.grading.handout.answers import Answer, answers_of, gives_away
from mpikit.grading.handout.contents import FileCopy, Handout
from mpikit.grading.notebooks import ExerciseCell, text_of

_USES_MPI = re.compile(r"\b(comm|MPI)\b")


class AnswerStays(BadInput):
    """A Python file of the handout would still hold an answer."""

    def __init__(self, path: Path, answer: Answer, exercise: Exercise) -> None:
        super().__init__(
            f"{path}: cannot take the answers out of {exercise.id!r}: {answer.label} would stay."
            " Give them as keyword arguments of Exercise(...), and use them nowhere else."
        )


def refuse_answers(handout: Handout, folder: Path) -> None:
    """Raise BadInput if the handout, which lies in this folder, answers one of its own exercises.

    The course's exercises do not count: their solutions are public.
    """
    copies = handout.copies.values()
    exercises = [exercise for copy in copies for exercise in copy.exercises.values()]
    erased = [cell for copy in copies for cell in copy.erased]
    for name, copy in handout.copies.items():
        if copy.original.suffix == ".py":
            _search_python(copy, folder / name, exercises)
        else:
            for place, text in _texts(copy):
                for exercise in exercises:
                    _search_text(place, text, exercise, erased)


def _texts(copy: FileCopy) -> Iterator[tuple[str, str]]:
    """Yield each place in a notebook or a data file, with its text."""
    text = copy.data.decode(errors="replace")
    if not is_notebook(copy.original.name):
        yield str(copy.original), text
        return
    notebook = json.loads(text)
    for number, cell in enumerate(notebook["cells"], 1):
        cell["source"] = text_of(cell)
        yield f"{copy.original}, cell {number},", json.dumps(cell, ensure_ascii=False)
    yield f"The metadata of {copy.original}", json.dumps(notebook["metadata"], ensure_ascii=False)


def _search_text(place: str, text: str, exercise: Exercise, erased: list[ExerciseCell]) -> None:
    """Look for the exercise's right answers, and for any that the teacher's own cells held."""
    for answer in answers_of(exercise):
        if answer.is_right and gives_away(text, answer, exercise):
            raise _holds_answer(place, answer, exercise)
    for cell in erased:
        answer = Answer("solution", "your answer", cell.answer)
        is_there = cell.id == exercise.id and gives_away(text, answer, exercise)
        if is_there and _may_pass(exercise, cell.answer):  # the lines of a mere try are harmless
            raise _holds_answer(place, answer, exercise)


def _may_pass(exercise: Exercise, code: str) -> bool:
    """Whether the code passes, or cannot be checked on this machine."""
    return bool(exercise.obstacle) or not failure_in_new_folder(exercise, code, seed=None)


def _holds_answer(place: str, answer: Answer, exercise: Exercise) -> BadInput:
    return BadInput(
        f"{place} holds an answer to {exercise.id!r}: the lines of {answer.label}."
        " Take them out, or change them."
    )


def _search_python(copy: FileCopy, file: Path, exercises: list[Exercise]) -> None:
    """Look in the file's strings and variables; and in its code, for an answer that uses MPI.

    Without MPI, `problem` may well work out an expected value with the solution's very line.
    """
    strings = syntax.strings(copy.data)
    variables = vars(TeacherFile(file).module) if copy.exercises else {}
    values = [value for name, value in variables.items() if not name.startswith("__")]
    data = "\n".join([*strings, *map(repr, values)])
    data_and_code = f"{data}\n{copy.data.decode(errors='replace')}"
    phrases = {dedent(text).strip() for text in strings if " " in text}
    for exercise in exercises:
        public = {exercise.starter, exercise.title, *exercise.hints}
        for answer in answers_of(exercise):
            is_a_string = answer.text in phrases and answer.text not in public
            text = data_and_code if _USES_MPI.search(answer.text) else data
            if is_a_string or (answer.is_right and gives_away(text, answer, exercise)):
                raise AnswerStays(copy.original, answer, exercise)
