"""The manual's recipe for nbgrader, run as it is printed, with real nbgrader."""

import csv
import os
import re
import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from mpikit.cluster.mpi import search_path
from mpikit.exercises import progress

pytestmark = pytest.mark.system
PAGE = (Path(__file__).parents[2] / "docs" / "nbgrader.md").read_text(encoding="utf-8")
SETUP, ANSWER, TEST, CONFIG, GENERATE, GRADE = re.findall(r"^```\w+\n(.*?)^```", PAGE, re.M | re.S)
WRONG = "%%exercise mirror\ntheirs = mine"


def install_nbgrader(folder):
    """Install it on top of this environment: its extensions would alter the browser tests."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/python*/site-packages")
    lines = [f"import site; site.addsitedir({path!r})\n" for path in site.getsitepackages()]
    (packages / "underneath.pth").write_text("".join(lines))
    pip = [folder / "bin" / "python", "-m", "pip", "install", "--quiet", "--no-compile"]
    subprocess.run([*pip, "nbgrader>=0.9.6"], check=True, timeout=600)


def shell(course, script):
    """nbgrader starts the kernel that is called python3: make that this interpreter's."""
    environment = os.environ | {
        "PATH": os.pathsep.join([search_path(), str(course.parent / "env" / "bin")]),
        "JUPYTER_PATH": str(course.parent / "kernel" / "share" / "jupyter"),
    }
    options = {"cwd": course, "env": environment, "stdin": subprocess.DEVNULL, "timeout": 500}
    done = subprocess.run(["sh", "-ec", script], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def cell(source, name, **kind):
    marks = {"grade": False, "solution": False, "locked": True, "task": False, **kind}
    return new_code_cell(
        source, metadata={"nbgrader": {"schema_version": 3, "grade_id": name, **marks}}
    )


@pytest.fixture
def course(tmp_path, quiz):
    install_nbgrader(tmp_path / "env")
    kernel = [sys.executable, "-m", "ipykernel", "install", "--prefix", tmp_path / "kernel"]
    subprocess.run(kernel, check=True, timeout=60)
    (source := tmp_path / "course" / "source" / "ps1").mkdir(parents=True)
    cells = [
        cell(SETUP, "setup"),
        cell(ANSWER, "answer", solution=True, locked=False),
        cell(TEST, "test", grade=True, points=2),
    ]
    kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = new_notebook(cells=cells, metadata={"kernelspec": kernelspec})
    nbformat.write(notebook, source / "quiz.ipynb")
    shutil.copy(quiz, tmp_path / "course")
    (tmp_path / "course" / "nbgrader_config.py").write_text(CONFIG)
    return tmp_path / "course"


def test_only_a_right_answer_earns_marks(course, mirror):
    shell(course, GENERATE)
    release = course / "release" / "ps1"
    assert not any("sendrecv" in path.read_text() for path in release.iterdir())
    setup, untouched, test = nbformat.read(release / "quiz.ipynb", 4).cells

    def answer(source, **metadata):
        shown = [new_output("stream", text="✓ Passed.")]
        return new_code_cell(source, metadata=untouched.metadata | metadata, outputs=shown)

    right = f"%%exercise mirror\n{mirror.solution}"
    submissions = {
        "right": [setup, answer(right), test],
        "wrong": [setup, answer(WRONG), test],
        "untouched": [setup, untouched, test],
        "deleted": [setup, test],
        "not_run": [setup, answer(right, tags=["skip-execution"]), test],
        "no_setup": [answer(WRONG), test],
        "no_test": [setup, answer(WRONG)],
    }
    for name, cells in submissions.items():
        folder = shutil.copytree(release, course / "submitted" / name / "ps1")
        notebook = nbformat.read(folder / "quiz.ipynb", 4)
        notebook.cells = cells
        nbformat.write(notebook, folder / "quiz.ipynb")
        earlier = progress.Entry(1, answer=mirror.solution, passed=progress.now())
        progress.merge(folder / progress.FILE_NAME, {"mirror": earlier})
    shell(course, GRADE)
    with open(course / "grades.csv", newline="") as file:
        scores = {row["student_id"]: float(row["score"]) for row in csv.DictReader(file)}
    assert scores == dict.fromkeys(submissions, 0) | {"right": 2}
