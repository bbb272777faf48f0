"""`mpikit grade`, from its command line to its files."""

import csv
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from mpikit.cli import main


def grade_here(*words):
    """Run the command in this process, and return its exit status."""
    return main(["grade", *map(str, words)])


def cell(code):
    return f"%%exercise mirror\n{code}"


def processes_in(folder):
    return [
        p for p in psutil.process_iter(["cwd"]) if (p.info["cwd"] or "").startswith(str(folder))
    ]


@pytest.fixture(scope="module")
def batch(tmp_path_factory, quiz, mirror, write_notebook):
    """One class with every kind of trouble, graded once."""
    home = tmp_path_factory.mktemp("batch")
    right = mirror.solution
    (scratch := home / "scratch").mkdir()
    answers = {
        "=ann": [cell(right), "open('ran', 'w')"],
        "even only": [cell(f"{right}\nif size == 3: theirs = mine")],
        "forged": [cell("print('✓ Passed.'); open('litter', 'w'); theirs = mine")],
        "hangs": [cell("import time; time.sleep(600)")],
        "crashes": [cell("import os\nif size == 4: os._exit(3)\ntheirs = 0"), cell(right)],
        "greedy": [cell(f"big = np.ones(2**28)\n{right}")],
    }
    paths = [write_notebook(home / "in" / f"{name}.ipynb", *c) for name, c in answers.items()]
    (damaged := home / "in" / "damaged.ipynb").write_text("{")
    (slow := home / "quiz.py").write_text(
        quiz.read_text().replace("points=2", "points=2, timeout=3")
    )
    command = ["grade", *paths, damaged, paths[0], "--exercises", slow, "--only", "quiz"]
    done = subprocess.run(
        [sys.executable, "-m", "mpikit", *command, "--memory", "1000", "--csv", "grades.csv"],
        cwd=home,
        env={**os.environ, "TMPDIR": str(scratch)},
        capture_output=True,
        text=True,
        timeout=500,
    )
    assert done.returncode == 0, done.stderr
    with open(home / "grades.csv", newline="") as file:
        return home, list(csv.DictReader(file)), done


@pytest.mark.mpi
@pytest.mark.linux
def test_every_submission_gets_its_row_points_and_reason(batch):
    _, rows, done = batch
    assert list(rows[0]) == ["submission", "mirror", "total", "notes"]
    assert [(row["submission"], float(row["total"]), row["notes"][:29]) for row in rows] == [
        ("'=ann.ipynb", 2, ""),
        ("even only.ipynb", 1, "mirror: value with 3 ranks, c"),
        ("forged.ipynb", 0, "mirror: value with 2 ranks, c"),
        ("hangs.ipynb", 0, "mirror: timeout with 1 rank, "),
        ("crashes.ipynb", 2, "mirror: 2 answers, the best c"),
        ("greedy.ipynb", 0, "mirror: exception with 1 rank"),
        ("damaged.ipynb", 0, "damaged.ipynb is damaged, or "),
        ("'=ann.ipynb", 2, "the same files as =ann.ipynb"),
    ]
    assert "8/8" in done.stderr


@pytest.mark.mpi
@pytest.mark.linux
def test_each_learner_gets_a_page_with_the_failing_case(batch):
    pages = batch[0] / "grades-feedback"
    assert len(list(pages.iterdir())) == 8
    page = (pages / "even_only.html").read_text()
    assert all(part in page for part in ("1 of 2 points", "With 3 ranks", "data:image/png"))
    assert "MemoryError" in (pages / "greedy.html").read_text()


@pytest.mark.mpi
@pytest.mark.linux
def test_grading_leaves_no_file_and_no_process(batch):
    home = batch[0]
    names = {path.name for path in home.iterdir()}
    assert names == {"in", "scratch", "quiz.py", "grades.csv", "grades-feedback"}
    assert not list((home / "scratch").iterdir())
    assert not processes_in(home)


@pytest.mark.mpi
@pytest.mark.linux
def test_a_broken_limit_costs_one_answer_only(quiz, mirror, write_notebook, tmp_path):
    greedy = "import time\nif size == 4: big = np.ones(2**24); time.sleep(600)\nheard = 0"
    cells = [f"%%exercise first_message\n{greedy}", cell(mirror.solution)]
    path = write_notebook(tmp_path / "a.ipynb", *cells)
    out = tmp_path / "g.csv"
    assert grade_here(path, "--exercises", quiz, "--memory", 600, "--csv", out) == 0
    assert out.read_text().endswith(
        ',2.0,2.0,"first_message: it used more than 600 MB of memory"\n'
    )


@pytest.mark.mpi
@pytest.mark.linux
def test_ranks_that_cannot_start_give_nobody_a_zero(
    quiz, write_notebook, tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("MPIKIT_MPIEXEC", str(tmp_path / "no-mpiexec"))
    path = write_notebook(tmp_path / "a.ipynb", cell("theirs = 0"))
    (out := tmp_path / "g.csv").write_text("last week's")
    assert grade_here(path, "--exercises", quiz, "--csv", out) == 2
    assert "Cannot grade" in capsys.readouterr().err
    assert out.read_text() == "last week's"


@pytest.mark.mpi
@pytest.mark.linux
def test_ending_the_grader_ends_its_processes(quiz, write_notebook, tmp_path):
    path = write_notebook(tmp_path / "a.ipynb", cell("open('begun', 'w')\nwhile 1: pass"))
    command = [sys.executable, "-m", "mpikit", "grade", path, "--exercises", quiz, "--csv", "g.csv"]
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as grader:
        while not any(tmp_path.glob("*/work/*/begun")) and grader.poll() is None:
            time.sleep(0.05)
        grader.send_signal(signal.SIGTERM)
    assert grader.returncode == 130
    assert not processes_in(tmp_path)
    assert not (tmp_path / "g.csv").exists()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--csv", "a.ipynb"], "would overwrite"),
        (["--csv", "no/where.csv"], "Cannot write no/where.csv"),
        (["--csv", "g.csv", "--only", "fair_shar"], "Did you mean fair_share?"),
        (["--csv", "g.csv", "--exercises", "bad.py"], "bad.py, line 2: ZeroDivisionError"),
    ],
)
def test_bad_options_are_refused_at_once(tmp_path, monkeypatch, capsys, options, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.py").write_text("\n1 / 0")
    assert grade_here("a.ipynb", "--unconfined", *options) == 2
    assert words in capsys.readouterr().err


def test_grade_says_when_no_submission_holds_the_exercises(tmp_path, write_notebook, capsys):
    path = write_notebook(tmp_path / "a.ipynb", cell("x = 1"))
    assert grade_here(path, "--unconfined", "--csv", tmp_path / "g.csv") == 1
    said = capsys.readouterr().err
    assert "No submission holds any of the exercises asked for. They hold mirror" in said
