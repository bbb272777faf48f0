"""A notebook that was answered and run with the first release still opens and earns its marks."""

import csv
from pathlib import Path

import kernel
import nbformat
import pytest

from mpikit.cli import main

pytestmark = pytest.mark.mpi
STORED = Path(__file__).parents[1] / "stored" / "answered-1.ipynb"


@pytest.mark.linux
def test_it_is_graded_as_it_was(tmp_path):
    grades = tmp_path / "grades.csv"
    only = "fair_share,head_to_head"
    assert main(["grade", str(STORED), "--only", only, "--csv", str(grades)]) == 0
    with open(grades, newline="", encoding="utf-8") as file:
        (row,) = csv.DictReader(file)
    assert (float(row["fair_share"]), float(row["head_to_head"])) == (1, 0)
    assert "deadlock" in row["notes"]


def test_it_opens_and_runs_again_with_the_same_results(tmp_path):
    notebook = nbformat.read(STORED, 4)
    nbformat.validate(notebook)
    kernel.execute(notebook, tmp_path)
    _, program, right, wrong = map(kernel.plain_text, notebook.cells)
    assert "[0] 3" in program
    assert "✓ Passed" in right
    assert "ranks 0 and 1 wait for each other" in wrong
