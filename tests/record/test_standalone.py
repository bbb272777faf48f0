"""`python -m mpikit.record`, for jobs that have no notebook."""

import contextlib
import shutil

import pytest
from machine import eventually
from plainmpi import kill, mpiexec, start_mpiexec

import mpikit
from mpikit.errors import BadInput

pytestmark = pytest.mark.mpi
HEAD = "import sys\nfrom mpi4py import MPI\ncomm = MPI.COMM_WORLD\n"


def job(tmp_path, text):
    (tmp_path / "a job.py").write_text(HEAD + text)
    return "-m", "mpikit.record", "--logs", tmp_path / "logs", tmp_path / "a job.py"


def test_a_job_runs_as_usual_and_is_diagnosed_later(tmp_path):
    command = job(tmp_path, "if comm.rank: comm.send(1, 0)\nelse: print(sys.argv[1:])")
    done = mpiexec(2, *command, "--size", "3")
    assert (done.returncode, done.stdout) == (0, "['--size', '3']\n")
    run = mpikit.load(tmp_path / "logs")
    assert [(f.kind, f.lines) for f in run.findings] == [("unreceived-message", (4,))]
    assert run.plot().axes
    again = mpiexec(2, *command)
    assert "Cannot make the folder" in again.stderr
    assert len(mpikit.load(tmp_path / "logs").trace.messages) == 1


def test_a_job_that_hung_and_was_killed_shows_its_deadlock(tmp_path):
    def blocked():
        with contextlib.suppress(BadInput):
            return all(mpikit.load(tmp_path / "logs").variables)

    launcher = start_mpiexec(2, *job(tmp_path, "peer = 1 - comm.rank; comm.recv(source=peer)"))
    try:
        eventually(blocked)
    finally:
        kill(launcher)
    run = mpikit.load(tmp_path / "logs")
    assert [(f.kind, f.lines) for f in run.findings] == [("deadlock", (4,))]
    assert [row.values for row in run.findings[0].rows] == [("peer = 1",), ("peer = 0",)]


def test_the_logs_of_a_package_are_whole_without_its_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    package = tmp_path / "heat"
    package.mkdir()
    (package / "halo.py").write_text(HEAD + "def tell():\n    comm.send(1, 0)")
    (package / "__main__.py").write_text("from . import halo\nif halo.comm.rank: halo.tell()")
    assert mpiexec(2, "-m", "mpikit.record", "--logs", "logs", "-m", "heat").returncode == 0
    shutil.rmtree(package)
    (finding,) = mpikit.load("logs").findings
    assert (finding.kind, finding.lines) == ("unreceived-message", (2,))
    assert [(frame.file, frame.line, frame.code) for frame in finding.places] == [
        ("heat/halo.py", 5, "comm.send(1, 0)")
    ]
