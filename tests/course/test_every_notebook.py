"""What holds for every notebook of the course."""

import re
from pathlib import Path
from urllib.parse import unquote

import nbformat
import pytest

from mpikit.exercises import catalog
from mpikit.grading.notebooks import exercise_cell
from mpikit.questions import course_questions

FOLDER = Path(__file__).parents[2] / "notebooks"
NOTEBOOKS = {path.stem: nbformat.read(path, 4) for path in sorted(FOLDER.glob("*.ipynb"))}
LESSONS = [name for name in NOTEBOOKS if name != "index"]

every_notebook = pytest.mark.parametrize("name", NOTEBOOKS)
every_lesson = pytest.mark.parametrize("name", LESSONS)


def sources(name, kind):
    return [cell.source for cell in NOTEBOOKS[name].cells if cell.cell_type == kind]


def links(name):
    prose = re.sub(r"```.*?```|`[^`]*`", "", "\n".join(sources(name, "markdown")), flags=re.DOTALL)
    targets = re.findall(r"\]\(([^)\s]+)\)", prose)
    return [unquote(t.partition("#")[0]) for t in targets if not t.startswith(("https://", "#"))]


@every_notebook
def test_it_is_valid_and_has_never_been_run(name):
    notebook = NOTEBOOKS[name]
    nbformat.validate(notebook)
    assert notebook.metadata.kernelspec.name == "python3"
    assert "widgets" not in notebook.metadata
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


@every_notebook
def test_its_links_lead_to_files_that_a_learner_gets(name):
    for target in links(name):
        assert (FOLDER / target).exists(), target
        assert (FOLDER / target).resolve().is_relative_to(FOLDER.resolve()), target


def test_the_index_lists_every_lesson_in_order():
    assert list(dict.fromkeys(links("index"))) == [f"{name}.ipynb" for name in LESSONS]


@every_lesson
def test_it_states_its_time_ends_on_what_is_guaranteed_and_leads_on(name):
    prose = sources(name, "markdown")
    assert prose[0].startswith(f"# {name[:2]}. ")
    assert re.search(r"About \d+ minutes", prose[0])
    assert "What the standard guarantees" in "".join(prose[-2:])
    assert f"{[*LESSONS, 'index'][LESSONS.index(name) + 1]}.ipynb" in links(name)


@every_lesson
def test_it_holds_the_starter_of_each_of_its_exercises_in_order(name):
    cells = [source.rstrip() for source in sources(name, "code") if exercise_cell(source)]
    own = [exercise for exercise in catalog.course().values() if exercise.lesson == name]
    assert cells == [f"%%exercise {exercise.id}\n{exercise.starter}" for exercise in own]


def test_every_exercise_belongs_to_a_lesson():
    assert {exercise.lesson for exercise in catalog.course().values()} == set(LESSONS)


def test_every_question_is_asked_once():
    code = "\n".join(source for name in LESSONS for source in sources(name, "code"))
    assert sorted(re.findall(r'predict\("([^"]+)"\)', code)) == sorted(course_questions())


@pytest.mark.mpi
@pytest.mark.course
@every_lesson
def test_it_runs_untouched(executed, name):
    assert all(cell.execution_count for cell in executed(name).cells.values())


@pytest.mark.mpi
@pytest.mark.course
def test_the_index_runs(executed):
    assert executed("index").output("progress").startswith(f"0 of {len(catalog.course())} ")
