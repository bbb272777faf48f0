"""The manual's examples are run as they are printed, and its links lead somewhere."""

import csv
import os
import re
import subprocess
from pathlib import Path

import kernel
import nbformat
import pytest
from traitlets.config import Config

import mpikit
from mpikit.cluster.mpi import ONE_MACHINE, ONE_THREAD, search_path
from mpikit.diagnose.finding import KINDS
from mpikit.settings import settings

mpi = pytest.mark.mpi
TOP = Path(__file__).parents[1]
PAGES = {path.stem: path for path in [TOP / "README.md", *(TOP / "docs").glob("*.md")]}
TEXTS = {page: path.read_text(encoding="utf-8") for page, path in PAGES.items()}
BLOCKS = {
    page: re.findall(r"^```\w+\n(.*?)^```", text, re.M | re.S) for page, text in TEXTS.items()
}


def example(page, words):
    (block,) = [block for block in BLOCKS[page] if words in block]
    return block


FINDINGS = dict(re.findall(r"^### (\S+)\n\n```python\n(.*?)```", TEXTS["findings"], re.M | re.S))
QUIZ = example("teaching", "MIRROR = ")
QUIZ_CELLS = [example("teaching", "%exercises"), example("teaching", "%%exercise")]
VERIFY, HANDOUT, GRADE = (
    example("teaching", f"mpikit {w} ") for w in ("verify", "handout", "grade")
)
VERIFY_SOME = example("exercises", "mpikit verify")
WRAPPERS, RULE, PROGRESS = (example("exercises", w) for w in ("Close(", "@rules", '"tries"'))
CLIENT, HUB = example("clusters", "mpikit.client()"), example("clusters", "c.Spawner")
JOB, BUBBLE = example("reference", "mpiexec"), example("petsc", "-cells 12,24,48")
# A page's cells, one more to look at what they left, and what all that must show.
NOTEBOOKS = {
    "README": ([example("README", "%%mpi")], ["rank 0 got 3", "rank 3 got 2"]),
    "reference": ([*(b for b in BLOCKS["reference"] if b != JOB), "total"], ["[60, 60, 60, 60]"]),
    "views": (BLOCKS["views"], ["Which line comes first?"]),
    "clusters": (["import mpikit", CLIENT], ["[4, 4, 4, 4]"]),
    "teaching": (QUIZ_CELLS, ["Not attempted"]),
}
# These install software or need a service, so each is left to what is named here.
ELSEWHERE = {
    ("README", "make lab"): ".ci/run",
    ("install", "make lab"): ".ci/run",
    ("install", "conda env"): ".ci/run",
    ("petsc", "conda env"): ".ci/run",
    ("install", "git+https"): "tests/test_install.py",
    ("install", "module load"): "tests/test_install.py",
    ("clusters", "ipcluster start"): "tests/cluster/test_remote.py",
    ("clusters", "=slurm"): "tests/cluster/try_slurm.sh",
    ("architecture", "test/main.py"): "by hand, with mpi4py's source",
    ("petsc", "apt-get"): "by hand: it builds PETSc",
    ("petsc", "-viennacl_view"): "by hand, with that build",
}


def notebook(*sources):
    return nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))


def shown_by(folder, *sources):
    book = notebook("%load_ext mpikit", *sources)
    kernel.execute(book, folder)
    return "".join(map(kernel.plain_text, book.cells))


def shell(folder, script):
    environment = {**ONE_MACHINE, **ONE_THREAD, **os.environ, "PATH": search_path()}
    options = {"cwd": folder, "env": environment, "stdin": subprocess.DEVNULL, "timeout": 500}
    done = subprocess.run(["sh", "-ec", script], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "quiz.py").write_text(QUIZ)
    return tmp_path


def test_no_example_is_left_out():
    known = {QUIZ, VERIFY, HANDOUT, GRADE, VERIFY_SOME, WRAPPERS, RULE, PROGRESS, HUB, JOB, BUBBLE}
    known.update(FINDINGS.values(), *(cells for cells, _ in NOTEBOOKS.values()))
    known.update(example(*where) for where in ELSEWHERE)
    known.update(BLOCKS.get("nbgrader", ()))  # tests/exercises/test_nbgrader.py runs them
    assert [block for blocks in BLOCKS.values() for block in blocks if block not in known] == []


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_and_named_files_exist(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", TEXTS[page]):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
    for name in re.findall(r"`(\w+/[\w/]+\.(?:py|js|sh))`", TEXTS[page]):
        assert (TOP / name).exists() or (TOP / "mpikit" / name).exists(), name


@mpi
@pytest.mark.parametrize("kind", KINDS)
def test_a_findings_example_gives_that_finding(kind):
    run = mpikit.run(FINDINGS[kind], 2, timeout=0.5 if kind == "timeout" else 60)
    assert [finding.kind for finding in run.findings] == [kind]


@mpi
@pytest.mark.parametrize("page", NOTEBOOKS)
def test_a_pages_cells_run_in_a_notebook(page, folder):
    cells, expected = NOTEBOOKS[page]
    shown = shown_by(folder, *cells)
    assert [words for words in expected if words not in shown] == [], shown


@mpi
def test_a_teacher_proves_hands_out_and_grades(folder):
    answer = "%%exercise mirror\ntheirs = comm.sendrecv(mine, size - 1 - rank)"
    (folder / "submissions").mkdir()
    for name in ("quiz.ipynb", "submissions/right.ipynb"):
        nbformat.write(notebook(QUIZ_CELLS[0], answer), folder / name)
    _, *some = VERIFY_SOME.splitlines()  # the first proves the whole course, as .ci/run does
    shell(folder, "\n".join([VERIFY, *some, HANDOUT, "cp handout/*.ipynb submissions", GRADE]))
    with open(folder / "grades.csv", newline="", encoding="utf-8") as file:
        assert [float(row["total"]) for row in csv.DictReader(file)] == [0, 2]


@mpi
def test_the_wrappers_and_the_rule_judge_an_answer():
    from mpikit import exercises

    names = vars(exercises) | {"x": 1.0, "n": 2}
    exec(RULE, names)
    expected = dict(
        zip("xk", ({0: eval(line, names)} for line in WRAPPERS.splitlines()), strict=True)
    )
    exercise = exercises.Exercise(
        "mine",
        "Mine",
        starter="",
        cases=[exercises.Case(2)],
        problem=lambda n, rng: exercises.Problem(expected=expected),
        rules=[names["root_sends_last"]],
    )

    def complaint(values, root):
        talk = f"comm.send(0, 1 - rank) if rank == {root} else comm.recv()"
        failure = exercises.check(exercise, f"x, k = {values}\n{talk}").failure
        return failure.message if failure else ""

    assert complaint("1.0005, 1", root=0) == ""
    assert "`k` is 7, but should be one of the ranks" in complaint("1.0005, 7", root=0)
    assert "rank 0 ends with `recv`" in complaint("1.0005, 1", root=1)


@mpi
def test_the_progress_file_is_read(folder):
    (folder / "mpikit-progress.json").write_text(PROGRESS)
    assert "start = rank * total // size" in shown_by(folder, "%progress fair_share")


def test_the_hubs_settings_take_effect(monkeypatch):
    exec(HUB, {"c": (config := Config())})
    for name, value in config.Spawner.environment.items():
        monkeypatch.setenv(name, value)
    now = settings()
    assert (now.max_ranks, now.idle_seconds) == (8, 300)


@mpi
def test_a_job_without_a_notebook_leaves_its_logs(folder):
    program = "import sys\nfrom mpi4py import MPI\nMPI.COMM_WORLD.bcast(sys.argv[1])"
    (folder / "job.py").write_text(program)
    shell(folder, JOB)
    run = mpikit.load(folder / "job-logs")
    assert (run.ok, run.n, len(run.trace.collectives)) == (True, 8, 1)


@pytest.mark.petsc
def test_the_bubble_converges_on_each_mesh():
    assert shell(TOP, BUBBLE).count("CONVERGED") == 3
