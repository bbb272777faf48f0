"""Magics in the text of a cell, on real ranks."""

import re

import pytest

import mpikit

pytestmark = pytest.mark.mpi


def kinds(run):
    return [(finding.kind, finding.lines) for finding in run.findings]


def pids():
    return mpikit.run("import os\npid = os.getpid()", 2, outputs=["pid"]).values["pid"]


def test_time_uses_the_cells_variables_and_leaves_the_ranks_like_new():
    before = pids()
    cell = "%%time\n%time a = rank + 1\nb = %time comm.allreduce(a)\n%timeit -n2 -r1 a + b\nb"
    run = mpikit.run(cell, 2, outputs=["a"])
    assert (run.findings, run.values) == ([], {"a": [1, 2]})
    assert run.displays == [(0, {"text/plain": "3"}), (1, {"text/plain": "3"})]
    assert len(re.findall(r"CPU times: user .*\nWall time: [\d.]+ .?s\n", run.stdout[1])) == 3
    assert pids() == before


def test_timeit_repeats_as_often_on_a_quick_rank_as_on_a_slow_one():
    cell = """import time
made = []
%timeit -r1 made.append(time.sleep(0.03) if rank else None)
count = len(made)
"""
    run = mpikit.run(cell, 2, outputs=["count"])
    assert run.findings == []
    quick, slow = run.values["count"]
    assert quick == slow < 1000


def test_timeit_records_one_loop_and_a_later_deadlock_is_still_proved():
    cell = "made = []\n%timeit -n 50 -r2 made.append(comm.Barrier())\nprint(len(made))\ncomm.recv()"
    run = mpikit.run(cell, 2, timeout=60)
    assert [call.name for call in run.trace.lanes[0].calls] == ["Barrier", "recv"]
    assert run.stdout[0].endswith("2 runs, 50 loops each)\n100\n")
    assert kinds(run)[0] == ("deadlock", (4,))
    assert "--strict" in run.findings[1].advice


def test_timeits_in_two_branches_agree_while_another_rank_has_none():
    cell = """
if rank == 0:
    %timeit -r1 comm.ssend(1, 1)
elif rank == 1:
    %timeit -r1 comm.recv()
"""
    run = mpikit.run(cell, 3, timeout=60)
    assert run.findings == []
    assert all("Give -n" in text and "10 loops each" in text for text in run.stdout[:2])


@pytest.mark.parametrize(
    "cell",
    [
        "%%timeit\nx = 1\ncomm.recv()",
        "if rank: comm.send(1, 0)  # only once\nelse:\n    %timeit comm.recv()",
    ],
)
def test_a_deadlock_within_timeit_is_explained_at_its_line(cell):
    assert kinds(mpikit.run(cell, 2, timeout=60)) == [("deadlock", (3,))]


def test_the_shells_magics_work_and_leave_nothing_for_the_next_cell():
    cell = """import asyncio
words = !echo rank {rank}
!cat; echo $rank; test -t 1 || echo piped
%env SET_BY_MAGIC=1
await asyncio.sleep(0)
words?
%prun -l 0 pass
%cd -q /
%no_such_magic
"""
    run = mpikit.run(cell, 2, timeout=60)
    assert run.stdout[1].split()[:4] == ["1", "piped", "env:", "SET_BY_MAGIC=1"]
    assert "function calls" in run.stdout[1] and "rank 1" not in run.stdout[1]
    assert "['rank 0']" in run.stdout[0]
    assert kinds(run) == [("exception", (9,))] and "not found" in run.errors[0].title
    assert mpikit.run("%precision 2\n1 / 3", 1).displays == [(0, {"text/plain": "0.33"})]
    assert mpikit.run("display(1 / 8)", 1).displays == [(0, {"text/plain": "0.125"})]


def test_capture_keeps_output():
    run = mpikit.run("kept.stdout", 1, setup=["%%capture kept\nprint('hidden')"])
    assert run.displays == [(0, {"text/plain": "'hidden\\n'"})]


def test_what_needs_a_keyboard_says_so_at_its_line():
    run = mpikit.run("x = 1\ninput('Size? ')", 2)
    assert kinds(run) == [("exception", (2,))]
    assert all("no keyboard" in error.title for error in run.errors)


def test_stores_in_a_window_are_not_accused_in_the_unrecorded_loops_of_timeit():
    source = """
cells = np.zeros(1)
win = MPI.Win.Create(cells, comm=comm)
def step():
    cells[0] = 1
    win.Fence()
%timeit -n 5 -r 2 step()
win.Fence(MPI.MODE_NOSTORE)
win.Free()
"""
    assert [finding.kind for finding in mpikit.run(source, 1).findings] == ["unchecked"]
