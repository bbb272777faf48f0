"""What a run that is stopped is told, and that the program is right once that is followed.

The advice for a crash has cases, and that for memory is followed in test_memory.py.
"""

from dataclasses import replace

import pytest

import mpikit
from mpikit.diagnose import advice
from mpikit.observer import Observer
from mpikit.runs import runner, watch

pytestmark = pytest.mark.mpi

POLLING = """
if rank == 0:
    comm.send("work", dest=1, tag={tag})
else:
    deadline = MPI.Wtime() + 3600
    while not comm.Iprobe(source=0, tag=2) and MPI.Wtime() < deadline:
        pass
    print(comm.recv(source=0))
"""


@pytest.fixture(autouse=True)
def frequent_progress(monkeypatch):
    monkeypatch.setattr(watch, "_FIRST_PROGRESS", 0.05)
    monkeypatch.setattr(watch, "_LEAST_BETWEEN_PROGRESS", 0.05)


def stopped(program, ranks, is_there):
    """The finding for a program that is interrupted once its trace shows this."""

    class Interrupter(Observer):
        def progress(self, trace):
            if is_there(trace):
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:
        mpikit.run(program, ranks, timeout=60, observer=Interrupter())
    return caught.value.run.errors[0]


def test_a_loop_with_a_deadline_is_told_what_it_waits_for_and_what_almost_fits():
    finding = stopped(
        POLLING.format(tag=1),
        2,
        lambda trace: trace.lanes[0].ending and any(call.count > 1 for call in trace.calls),
    )
    assert finding.kind == "timeout"
    notes = [row.note for row in finding.rows]
    assert "polls for rank 0 to send tag 2, but rank 0 has finished" in notes
    assert "sent tag 1; rank 1's probe wants tag 2" in notes
    assert finding.why.startswith(advice.endings.POLLS_IN_VAIN)
    assert finding.advice == advice.deadlock.NEAR_MISS.cure
    assert mpikit.run(POLLING.format(tag=2), 2, timeout=60).stdout[1] == "work\n"


def test_a_loop_that_never_ends_is_looked_for_and_mended():
    program = "left = 5\nwhile left {} 0:\n    left -= 2\nprint(left)"
    (finding,) = mpikit.run(program.format("!="), 1, timeout=0.2).errors
    assert finding.advice == advice.endings.STILL_RUNNING.cure
    assert mpikit.run(program.format(">"), 1, timeout=60).stdout == ["-1\n"]


def test_with_fewer_rounds_a_deadlock_after_too_many_open_messages_is_found(monkeypatch):
    real = runner.make_job
    monkeypatch.setattr(runner, "make_job", lambda *args: replace(real(*args), max_calls=100))
    program = "r = [comm.isend(0, 0) for _ in range({})]\ncomm.recv(tag=1)"
    finding = stopped(program.format(200), 1, lambda trace: trace.cut)
    assert (
        f"{finding.advice} {advice.endings.MORE_TIME}"
        == advice.endings.STILL_RUNNING_UNRECORDED.cure
    )
    assert mpikit.run(program.format(5), 1, timeout=60).errors[0].kind == "deadlock"


def test_strict_explains_a_hang_in_a_later_loop_of_timeit():
    program = "sent = comm.isend(1, 0)\n%timeit -n 2 -r 1 comm.recv()\nsent.wait()"
    finding = stopped(program, 1, lambda trace: trace.blind)
    assert (
        f"{finding.advice} {advice.endings.MORE_TIME}"
        == advice.endings.STILL_RUNNING_IN_TIMEIT.cure
    )
    assert mpikit.run(program, 1, strict=True, timeout=60).errors[0].kind == "deadlock"
    assert mpikit.run(program.replace("-n 2", "-n 1"), 1, timeout=60).ok
