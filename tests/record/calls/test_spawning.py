"""mpi4py.futures works, or says at once what it needs."""

import pytest

import mpikit

pytestmark = pytest.mark.mpi

ON_THE_RANKS = """
from mpi4py.futures import MPICommExecutor
def square(x): return x * x
with MPICommExecutor() as executor:
    if executor is not None:
        print(list(executor.map(square, range(5))))
"""
SPAWNED = """
from mpi4py.futures import MPIPoolExecutor
from helper import OFFSET
def square(x): return x * x + OFFSET
if __name__ == "__main__":
    executor = MPIPoolExecutor(1)
    print(list(executor.map(square, range(3))))
"""


@pytest.mark.parametrize("strict", [False, True])
def test_an_executor_on_the_ranks_works(strict):
    run = mpikit.run(ON_THE_RANKS, 3, strict=strict, timeout=60)
    assert run.stdout[0] == "[0, 1, 4, 9, 16]\n"
    assert [finding.kind for finding in run.findings] == ["unchecked"]


@pytest.mark.parametrize("options", [{}, {"strict": True, "script": True}, {"raw": True}])
def test_a_pool_works_or_says_what_it_needs(options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "helper.py").write_text("OFFSET = 1")
    (tmp_path / "job.py").write_text(SPAWNED)
    options = dict(options)
    program = tmp_path / "job.py" if options.pop("script", False) else SPAWNED
    run = mpikit.run(program, 1, timeout=60, **options)
    if run.library.startswith("Open MPI"):
        assert [(f.kind, f.lines) for f in run.errors] == [("exception", (7,))]
        assert "use MPICommExecutor" in run.errors[0].message
    else:
        assert (run.errors, run.stdout) == ([], ["[1, 2, 5]\n"])


def test_spawned_processes_start_in_the_learners_folder_and_are_heard(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    child = "from mpi4py import MPI\nprint('child', flush=True)\nparent = MPI.Comm.Get_parent()\n"
    (tmp_path / "child.py").write_text(child + "parent.Barrier()\nparent.Disconnect()")
    program = "import sys\nchildren = MPI.COMM_SELF.Spawn(sys.executable, ['child.py'])\n"
    run = mpikit.run(program + "children.Barrier()\nchildren.Disconnect()", 1, timeout=60)
    if run.library.startswith("Open MPI"):
        assert "OMPI_MCA_btl=self,vader,tcp" in run.errors[0].message
    else:
        assert run.stdout == ["child\n"]
        assert [finding.kind for finding in run.findings] == ["unchecked"]


def test_spawning_a_missing_program_fails_at_once():
    run = mpikit.run("MPI.COMM_SELF.Spawn('./absent')", 1, timeout=60)
    words = "needs TCP" if run.library.startswith("Open MPI") else "finds no program './absent'"
    assert words in run.errors[0].title
