"""A teacher's file works alike from any folder, with the data and the modules beside it."""

import sys
from pathlib import Path

import numpy as np
import pytest

from mpikit.errors import BadInput
from mpikit.exercises import catalog, check, given_files
from mpikit.exercises.checker import check_cases, draw

QUIZ = """
from pathlib import Path
import sibling
from mpikit.exercises import *

FIRST = int(open("first.txt").read())

def problem(n, rng):
    from lazy import inner
    second = int(open("second.txt").read())
    shared = {"f": sibling.f, "path": Path(__file__).with_name("by path.txt")}
    return Problem(shared=shared, expected={"x": [FIRST + second + inner.N + sibling.f()] * n})

E = Exercise(
    "e", "E", cases=[Case(1)], problem=problem, before="from tool import three",
    starter="# See data/table.csv, and not quiz.py\\nx = ...",
    solution="x = f() + three + int(path.read_text()) + int(open('data/table.csv').read())",
    rules=[Rule("reads", lambda attempt: open("complaint.txt").read())],
)
"""
FILES = {
    "quiz.py": QUIZ,
    "sibling.py": "def f(): return 1000",
    "lazy/inner.py": "N = 100",
    "first.txt": "1",
    "second.txt": "10",
    "complaint.txt": "",
    "tool.py": "from deeper import three",
    "deeper.py": "three = 3",
    "by path.txt": "8",
    "data/table.csv": "100",
}


def write_quiz(folder, **changes):
    for name, text in (FILES | changes).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder / "quiz.py"


def drawn(exercise):
    return draw(exercise, exercise.cases[0], np.random.default_rng())


def test_two_files_keep_their_own_modules_and_an_edit_is_seen(tmp_path):
    before = (Path.cwd(), list(sys.path))
    one = catalog.load(write_quiz(tmp_path / "a"))["e"]
    other = catalog.load(write_quiz(tmp_path / "b", **{"lazy/inner.py": "N = 200"}))["e"]
    edited = catalog.load(write_quiz(tmp_path / "a", **{"sibling.py": "def f(): return 3000"}))["e"]
    assert [drawn(e).expected["x"] for e in (one, other, edited)] == [[1111], [1211], [3111]]
    assert (Path.cwd(), sys.path) == before
    assert not {"sibling", "lazy", "lazy.inner"} & set(sys.modules)


def test_the_folder_may_be_renamed_after_loading(tmp_path):
    exercise = catalog.load(write_quiz(tmp_path / "a"))["e"]
    (tmp_path / "a").rename(tmp_path / "b")
    assert drawn(exercise).expected["x"] == [1111]
    assert drawn(exercise).shared["path"].read_text() == "8"


def test_a_path_kept_from_before_a_rename_is_explained(tmp_path):
    quiz = QUIZ.replace('open("second.txt")', "open(SECOND)")
    quiz += "SECOND = Path(__file__).with_name('second.txt')"
    exercise = catalog.load(write_quiz(tmp_path / "a", **{"quiz.py": quiz}))["e"]
    (tmp_path / "a").rename(tmp_path / "b")
    with pytest.raises(BadInput, match="Run %exercises again"):
        drawn(exercise)


def test_the_ranks_are_given_only_the_files_that_the_exercise_names(tmp_path):
    exercise = catalog.load(write_quiz(tmp_path / "a"))["e"]
    (scratch := tmp_path / "scratch").mkdir()
    with given_files.answer_folder(exercise, drawn(exercise), scratch) as inputs:
        names = {str(path) for path in Path().rglob("*.*")}
    assert names == {"tool.py", "deeper.py", "by path.txt", "data/table.csv"}
    assert inputs.shared["path"] == scratch / "by path.txt"


@pytest.mark.mpi
def test_an_answer_passes_from_another_folder_and_in_a_scratch_folder(tmp_path):
    exercise = catalog.load(write_quiz(tmp_path / "a"))["e"]
    assert check(exercise, exercise.solution).passed
    (scratch := tmp_path / "scratch").mkdir()
    verdict = check_cases(exercise, exercise.solution, scratch=scratch)
    assert verdict.passed, verdict


def test_a_problem_that_raises_is_the_exercises_fault(tmp_path):
    exercise = catalog.load(write_quiz(tmp_path, **{"second.txt": "ten"}))["e"]
    with pytest.raises(BadInput, match=r"'e' has a fault: .*quiz.py, line 10: ValueError"):
        drawn(exercise)


def test_a_teachers_subclass_keeps_its_class_its_fields_and_its_folder(tmp_path):
    subclass = """
from dataclasses import dataclass

@dataclass(frozen=True, kw_only=True)
class Licensed(Exercise):
    file: str

    @property
    def obstacle(self):
        return f"It needs {self.file}."

E = Licensed(file="licence.txt", id="e", title="E",
"""
    quiz = QUIZ.replace('E = Exercise(\n    "e", "E",', subclass)
    exercise = catalog.load(write_quiz(tmp_path, **{"quiz.py": quiz}))["e"]
    assert type(exercise).__name__ == "Licensed"
    assert exercise.obstacle == "It needs licence.txt."
    assert drawn(exercise).expected["x"] == [1111]
