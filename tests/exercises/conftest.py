import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from mpikit.exercises import catalog

GUIDE = Path(__file__).parents[2] / "docs" / "teaching.md"


@pytest.fixture(scope="session")
def quiz(tmp_path_factory):
    """The teacher's file, as the guide prints it."""
    path = tmp_path_factory.mktemp("my class") / "quiz.py"
    path.write_text(re.search(r"```python\n(.*?)```", GUIDE.read_text(), re.DOTALL)[1])
    return path


@pytest.fixture(scope="session")
def mirror(quiz):
    return catalog.load(quiz)["mirror"]


@pytest.fixture(scope="session")
def write_notebook():
    import nbformat

    def write(path, *sources):
        path.parent.mkdir(parents=True, exist_ok=True)
        cells = [nbformat.v4.new_code_cell(source) for source in sources]
        for cell in cells:
            cell.outputs = [nbformat.v4.new_output("stream", text="✓ Passed.")]
        nbformat.write(nbformat.v4.new_notebook(cells=cells), path)
        return path

    return write


@pytest.fixture(scope="session")
def grade():
    """Run `mpikit grade` in a folder; give the finished process and the rows by name."""

    def run(folder, *words, **variables):
        done = subprocess.run(
            [sys.executable, "-m", "mpikit", "grade", *map(str, words), "--csv", "grades.csv"],
            cwd=folder,
            env={**os.environ, **variables},
            capture_output=True,
            text=True,
            timeout=500,
        )
        assert done.returncode in (0, 1), done.stderr
        with open(folder / "grades.csv", newline="", encoding="utf-8") as file:
            return done, {row["submission"]: row for row in csv.DictReader(file)}

    return run
