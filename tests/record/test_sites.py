"""A program of several files is shown at its innermost lines, with the way there."""

import json
import shutil
from pathlib import Path

import pytest
from views.sketch import chrome_trace

import mpikit
from mpikit.exercises import Case, Exercise, Problem
from mpikit.exercises.checker import check
from mpikit.observer import Observer
from mpikit.trace.events import Site
from mpikit.views.exports.page import html
from mpikit.views.report import run_html

pytestmark = pytest.mark.mpi

HALO = """\
import numpy as np
def wait(comm):
    comm.recv(
        source=1 - comm.rank,  # SECRET
    )
def swap(comm, a):
    comm.Sendrecv_replace(a, 1 - comm.rank)
def lose(comm):
    comm.isend(1, 1 - comm.rank)
    comm.isend(2, 1 - comm.rank)
def split(comm):
    return comm.Split()
def descend(comm, depth):
    return descend(comm, depth - 1) if depth else comm.Barrier()
def left(comm):
    peer = comm.rank - 1
    comm.iprobe(source=peer)
def fail(comm):
    if comm.rank: raise KeyError(1)
    raise KeyError(0)
def refuse(comm):
    comm.Send(np.zeros(1),
              dest=9)
def spin(comm):
    while True: pass
def abort(comm):
    comm.Abort(3)
"""
STEP = "from solver import halo\ndef step(comm):\n    halo.wait(comm)\n"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "solver").mkdir()
    (tmp_path / "solver/halo.py").write_text("\ufeff" + HALO, newline="\r\n")
    (tmp_path / "solver/step.py").write_text(STEP)
    monkeypatch.chdir(tmp_path)


def run(text, n=2, timeout=120, **options):
    """The text starts at line 2."""
    return mpikit.run(f"from solver import halo\n{text}", n, timeout=timeout, **options)


def places(finding):
    return [(frame.file, frame.line) for frame in finding.places]


def test_a_deadlock_is_shown_in_its_file_and_is_saved_whole():
    Path("main.py").write_text(
        "from mpi4py import MPI\nfrom solver.step import step\nstep(MPI.COMM_WORLD)\n"
    )
    first = mpikit.run(Path("main.py"), 2, timeout=120)
    first.save("run.json")
    shutil.rmtree("solver")
    loaded = mpikit.load("run.json")
    assert loaded.findings == first.findings
    (finding,) = loaded.findings
    assert (finding.lines, places(finding)) == ((3,), [("solver/halo.py", 3)])
    assert [" ".join(line.split()) for line in finding.message.split("\n")[2:6]] == [
        "rank 0, solver/halo.py, line 3 comm.recv(source=1 - comm.rank,) waits for rank 1 to send",
        "rank 1, solver/halo.py, line 3 comm.recv(source=1 - comm.rank,) waits for rank 0 to send",
        "called from solver/step.py, line 3 halo.wait(comm)",
        "called from main.py, line 3 step(MPI.COMM_WORLD)",
    ]
    for export in (html(loaded), json.dumps(chrome_trace(loaded.trace))):
        assert "recv on rank 1, solver/halo.py, line 3" in export
        assert "halo.wait(comm)" in export


def test_a_way_is_logged_once_however_often_it_is_taken():
    done = run(
        "a = np.zeros(1)\nfor i in range(200):\n  halo.swap(comm, a)\n  halo.swap(comm, a)\n"
        "  halo.descend(comm, 1 + i)\nhalo.split(comm).Free()"
    )
    assert done.findings == []
    calls = done.trace.lanes[0].calls
    ways = [[frame.line for frame in call.frames] for call in calls]
    assert ways == [[4, 7], [5, 7], [6, 14]] * 200 + [[7, 12], []]
    assert [call.line for call in calls] == [4, 5, 6] * 200 + [7, 7]
    sites = [event for event in done.recording.logs[0] if isinstance(event, Site)]
    assert list(done.trace.files) == ["solver/halo.py"]
    assert len({site.way for site in sites}) < 30  # some are only samples
    assert done.trace.communicators[1].name == "Split at solver/halo.py, line 12"


def test_two_mistakes_behind_one_line_are_two_findings():
    findings = run("halo.lose(comm)\ncomm.recv(), comm.recv()").errors
    assert [(each.kind, each.lines, places(each)) for each in findings] == [
        ("lost-request", (2,), [("solver/halo.py", 9)]),
        ("lost-request", (2,), [("solver/halo.py", 10)]),
    ]


@pytest.mark.parametrize(
    ("function", "kind", "lines", "quoted"),
    [
        ("left", "invalid-argument", [17], "the source is negative"),
        ("fail", "exception", [19, 20], "raise KeyError("),
        ("refuse", "invalid-argument", [22], "comm.Send(np.zeros(1), dest=9)"),
        ("abort", "crash", [27], "comm.Abort(3)"),
    ],
)
def test_other_endings_are_placed_in_their_file(function, kind, lines, quoted):
    errors = run(f"halo.{function}(comm)").errors
    assert {(error.kind, error.lines) for error in errors} == {(kind, (2,))}
    assert sorted(line for error in errors for _, line in places(error)) == lines
    assert quoted in errors[0].message


def test_a_rank_that_computes_is_seen_in_its_file():
    class Watcher(Observer):
        def progress(self, trace):
            if [frame.line for frame in trace.lanes[0].frames] == [2, 25]:
                raise KeyboardInterrupt

    with pytest.raises(mpikit.Interrupted) as interrupt:
        run("halo.spin(comm)", n=1, observer=Watcher())
    assert "solver/halo.py, line 25   while True: pass" in interrupt.value.run.errors[0].message


def test_an_edited_file_is_quoted_as_it_is_now():
    for code in ("comm.Barrier()", "comm.barrier()  # edited"):
        Path("tool.py").write_text(f"def sync(comm):\n    {code}\n")
        (call,) = mpikit.run("import tool\ntool.sync(comm)", 1, timeout=120).trace.calls
        assert call.frames[-1].code == code


def test_an_exercise_shows_none_of_its_own_code():
    exercise = Exercise(
        "hidden",
        "Wait",
        before="from solver import halo\ndef helper(): halo.wait(comm)  # SECRET",
        starter="...",
        cases=[Case(2)],
        problem=lambda n, rng: Problem(),
    )
    failure = check(exercise, "helper()").failure
    assert failure.reason == "deadlock"
    failed = failure.attempt.run
    failed.save("run.json")
    shown = failure.message + run_html(failed) + html(failed) + Path("run.json").read_text()
    assert "rank 0, line 1   helper()" in shown
    assert [word for word in ("SECRET", "halo.py") if word in shown] == []
