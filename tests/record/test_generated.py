"""Generated one-sided, threaded and neighbourhood programs give what plain mpiexec gives."""

import runpy
from pathlib import Path

import pytest
from plainmpi import mpiexec

import mpikit

pytestmark = pytest.mark.mpi
program = runpy.run_path(str(Path(__file__).with_name("correct_programs.py")))["program"]


@pytest.mark.parametrize(("seed", "n", "threads"), [(0, 4, False), (2, 3, True), (11, 4, True)])
def test_a_generated_program_is_neither_accused_nor_changed(seed, n, threads, tmp_path):
    script = tmp_path / "generated.py"
    script.write_text(program(seed, threads, repeats=3))
    plain = mpiexec(n, script)
    assert plain.returncode == 0, plain.stderr
    for options in ({"explore": True}, {"strict": True}):
        run = mpikit.run(script, n, timeout=120, **options)
        assert [finding.kind for finding in run.findings] == ["unchecked"] * threads
        assert run.stdout[0] == plain.stdout


def test_strict_stands_back_from_a_collective_that_one_rank_makes_in_c():
    mixed = """
import ctypes
handle = ctypes.c_int if MPI._sizeof(MPI.Comm) == 4 else ctypes.c_void_p
if rank == 0:
    ctypes.CDLL(MPI.__file__).MPI_Barrier(handle.from_address(MPI._addressof(comm)))
else:
    comm.Barrier()
print('through')
"""
    run = mpikit.run(mixed, 2, strict=True, timeout=60)
    assert run.stdout == ["through\n"] * 2
    assert [finding.kind for finding in run.findings] == ["unchecked"]
    assert "strict, which was turned off" in run.findings[0].title
