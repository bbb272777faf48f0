import csv
import os
import subprocess
import sys

import nbformat
import pytest
from quiz_fixtures import mirror, quiz  # noqa: F401


@pytest.fixture(scope="session")
def write_notebook():
    """Write a notebook of code cells, whose stored outputs all claim a pass."""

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
