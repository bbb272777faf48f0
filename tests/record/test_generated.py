"""Generated one-sided, threaded and neighbourhood programs give what plain mpiexec gives."""

import pytest
from correct_programs import programs
from hypothesis import given, settings
from hypothesis import strategies as st
from plainmpi import mpiexec

import mpikit

pytestmark = pytest.mark.mpi


@pytest.mark.parametrize("threads", [False, True])
@settings(max_examples=4)  # the first is empty, and each other takes a second or two
@given(data=st.data())
def test_a_generated_program_is_neither_accused_nor_changed(threads, tmp_path_factory, data):
    program = data.draw(programs(threads))
    script = tmp_path_factory.mktemp("generated") / "program.py"
    script.write_text(program.text)
    plain = mpiexec(program.ranks, script)
    assert plain.returncode == 0, plain.stderr
    for options in ({"explore": True}, {"strict": True}):
        run = mpikit.run(script, program.ranks, timeout=120, **options)
        notes = ["unchecked"] if program.has_threads else []
        assert [finding.kind for finding in run.findings] == notes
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
