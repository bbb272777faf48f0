"""Execute a lesson once, untouched, and let tests assert on what it left behind.

In tests/course/test_NN_name.py, the fixture `lesson` is notebooks/NN_name.ipynb, executed.
The fixture `solved` is the same, with the solution in each exercise's cell.
Tests name a cell by its id, which is in the notebook's file.
"""

import pickle
import re
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import kernel
import nbformat
import pytest
from nbformat.v4 import new_code_cell

from authoring.site import execution
from mpikit.exercises import catalog

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
IN_KERNEL = Path(__file__).with_name("in_kernel.py")


@dataclass
class Lesson:
    """An executed notebook. Each run and variable is unpickled anew, so tests share nothing."""

    folder: Path
    cells: dict  # the code cells, by id
    runs: dict  # pickles, by execution count
    variables: dict  # pickles, by name

    def run(self, cell_id):
        """Return the Run that this cell made."""
        return pickle.loads(self.runs[self.cells[cell_id].execution_count])

    def variable(self, name):
        """Return the value that a variable had at the end of the notebook."""
        return pickle.loads(self.variables[name])

    def output(self, cell_id):
        """Return all that this cell printed and showed, as plain text."""
        return kernel.plain_text(self.cells[cell_id])

    def shows_figure(self, cell_id):
        """Say whether this cell showed a picture."""
        return any("image/png" in output.get("data", {}) for output in self.cells[cell_id].outputs)


def _fill_in_solutions(notebook):
    for cell in notebook.cells:
        if start := re.match(r"%%exercise (\w+)\n", cell.source):
            cell.source = start[0] + catalog.course()[start[1]].solution


def _execute(name, folder, solved, keep_in):
    notebook = nbformat.read(folder / f"{name}.ipynb", as_version=4)
    if solved:
        _fill_in_solutions(notebook)
    cells = {cell.id: cell for cell in notebook.cells if cell.cell_type == "code"}
    results = folder / ".results"
    begin = f"_tests = __import__('runpy').run_path({str(IN_KERNEL)!r})\n_tests['note_runs']()"
    end = f"_tests['finish']({str(results)!r})"
    notebook.cells = [new_code_cell(begin), *notebook.cells, new_code_cell(end)]
    if keep_in and not solved:
        for_the_site = execution.execute(notebook, folder)
        notebook.cells = notebook.cells[1:-1]
        for_the_site.save(keep_in, name)
    else:
        kernel.execute(notebook, folder)
    runs, variables = pickle.loads(results.read_bytes())
    return Lesson(folder, cells, runs, variables)


@pytest.fixture(scope="session")
def executed(tmp_path_factory, pytestconfig):
    """A function from a lesson's name to the Lesson. A cell that raises fails the test."""

    @cache
    def outcome(name, solved):
        folder = tmp_path_factory.mktemp(name) / "notebooks"
        shutil.copytree(NOTEBOOKS, folder, ignore=shutil.ignore_patterns("mpikit-progress*", ".*"))
        try:
            return _execute(name, folder, solved, pytestconfig.option.executed)
        except Exception as error:
            return error

    def lesson(name, solved=False):
        result = outcome(name, solved)
        if isinstance(result, Exception):
            pytest.fail(f"{name} does not run:\n{result}", pytrace=False)
        return result

    return lesson


@pytest.fixture(scope="module")
def lesson(request, executed):
    """The executed lesson that the test's module is named after."""
    return executed(request.path.stem.removeprefix("test_"))


@pytest.fixture(scope="module")
def solved(request, executed):
    """That lesson, executed with the solution in each exercise's cell."""
    return executed(request.path.stem.removeprefix("test_"), solved=True)


@pytest.fixture
def lesson_modules(monkeypatch):
    """Let the test and its ranks import the lessons' own modules, as a notebook can."""
    monkeypatch.syspath_prepend(NOTEBOOKS)
