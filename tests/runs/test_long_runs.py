"""Runs past the cap on calls. The cap and the log's files are made small here."""

from dataclasses import replace

import pytest

import mpikit
from mpikit.runs import execution, reader, runner, slimming

pytestmark = pytest.mark.mpi

CAP = 2000
SOLVER = """\
u = np.zeros((4, 3))
other = 1 - rank
kept = comm.irecv(source=other, tag=77777)
for i in range(1500):
    requests = [comm.Irecv(u[0], other, i), comm.Isend(u[1], other, i)]
    MPI.Request.Waitall(requests)
    comm.sendrecv(i, other)
    total = comm.allreduce(i)
"""
CALLS = 2 * (1 + 1500 * 5 + 2)
END = "comm.send(0, other, 77777)\nkept.wait()\n"


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    real = runner.make_job
    monkeypatch.setattr(runner, "make_job", lambda *args: replace(real(*args), max_calls=CAP))
    monkeypatch.setattr(execution, "_LOG_BYTES", 400_000)
    monkeypatch.setattr(reader, "_BATCH", 200)


def test_a_correct_program_gets_only_a_note_and_can_be_saved(tmp_path):
    run = mpikit.run(SOLVER + END + "print(total)", 2, timeout=60)
    assert run.stdout == ["2998\n"] * 2
    assert [finding.title for finding in run.findings] == [
        f"mpikit could not check the order of this run's {CALLS:,} calls"
    ]
    assert len(run.trace.calls) <= CAP
    run.save(tmp_path / "run.json")
    loaded = mpikit.load(tmp_path / "run.json")
    assert repr(loaded) == repr(run) == f"<Run on 2 ranks, {CALLS:,} calls, ok>"
    assert [lane.gaps for lane in loaded.trace.lanes] == [lane.gaps for lane in run.trace.lanes]


@pytest.mark.parametrize(
    ("mistake", "kind", "lines"),
    [
        ("kept.wait()\ncomm.send(0, other, 77777)", "deadlock", {3, 9}),
        (
            "    if i == 700: comm.Sendrecv(u[1], other, 5, np.empty(3, int), other, 5)\n" + END,
            "type-mismatch",
            {9},
        ),
    ],
)
def test_a_mistake_is_found_at_its_line_however_late_it_is(mistake, kind, lines):
    run = mpikit.run(SOLVER + mistake, 2, timeout=60)
    assert [(error.kind, set(error.lines)) for error in run.errors] == [(kind, lines)]
    assert run.trace.has_gaps


def test_a_late_deadlock_is_found_although_no_send_is_waited_for():
    program = "for i in range(3000):\n    comm.isend(i, 0)\n    comm.recv()\ncomm.recv()"
    (error,) = mpikit.run(program, 1, timeout=60).errors
    assert (error.kind, error.lines) == ("deadlock", (4,))


def test_a_few_calls_with_very_many_requests_count_as_a_long_run():
    program = """
requests = [comm.Recv_init(np.empty(1), 0) for _ in range(20)]
requests += [comm.Send_init(np.ones(1), 0) for _ in range(20)]
for _ in range(300):
    MPI.Prequest.Startall(requests)
    MPI.Request.Waitall(requests)
for request in requests:
    request.Free()
"""
    run = mpikit.run(program, 1, timeout=60)
    assert [finding.kind for finding in run.findings] == ["unchecked"]
    assert (run.trace.has_gaps, run.trace.cut, run.trace.lanes[0].calls_made) == (True, False, 680)


def test_a_race_in_a_run_past_the_cap_is_found_with_fewer_rounds():
    program = "for _ in range({}):\n    comm.send(0, 0) if rank else (comm.recv(), comm.recv())"
    assert [each.kind for each in mpikit.run(program.format(600), 3).findings] == ["unchecked"]
    assert [each.kind for each in mpikit.run(program.format(6), 3).findings] == ["message-race"]


def test_a_run_keeps_no_objects_from_the_search_for_races(monkeypatch):
    monkeypatch.setattr(slimming, "_MOST_CALLS_KEPT_AS_OBJECTS", 1000)
    program = """
a = np.zeros(1)
win = MPI.Win.Allocate(8, 8, comm=comm)
for _ in range(300):
    win.Lock(0, MPI.LOCK_SHARED)
    win.Put(a, 0)
    win.Unlock(0)
win.Free()
"""
    run = mpikit.run(program, 2, timeout=60)
    (finding,) = run.errors
    assert finding.kind == "data-race"
    assert run.trace.calls.table.room < 1000 < len(run.trace.calls)
    assert {run.trace.lanes[rank].calls[index].name for rank, index in finding.calls} == {"Put"}
