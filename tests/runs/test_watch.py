"""When a deadlock is accepted."""

import math

import pytest

import mpikit
from mpikit.runs import watch

pytestmark = pytest.mark.mpi

SLOW_ROOT = """\
import time
class Slow:
    def __reduce__(self):
        time.sleep(0.4)
        return int, ()
if rank == 0:
    comm.bcast(Slow())
    comm.send(1, 1)
else:
    comm.recv(source=0)
    comm.bcast(None)
"""


def test_calls_that_mpi_cannot_let_go_need_no_grace(monkeypatch):
    monkeypatch.setattr(watch, "_GRACE", math.inf)
    calls = ["Send(np.ones(100_000), 1)", "ssend(1, 2)", "recv(source=3)", "allreduce(1)"]
    program = "\n".join(f"if rank == {rank}: comm.{call}" for rank, call in enumerate(calls))
    run = mpikit.run(program, 4, timeout=30)
    assert [error.kind for error in run.errors] == ["deadlock"]


def test_a_rank_that_has_not_run_in_its_call_is_not_deadlocked(monkeypatch):
    monkeypatch.setattr(watch, "_GRACE", 0)
    run = mpikit.run(SLOW_ROOT, 2, timeout=30)
    assert [error.kind for error in run.errors] == ["needs-buffering"]
