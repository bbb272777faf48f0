"""`run.variables`, the values in findings, and `breakpoint()`."""

import pytest

import mpikit
from mpikit.trace.variables import MOST_STOPS
from mpikit.views import breakpoints
from mpikit.views.private import private_part

pytestmark = pytest.mark.mpi


def column(run, name):
    return [variables.get(name) for variables in run.variables]


def test_a_finished_text_leaves_its_own_variables_and_they_are_saved(tmp_path):
    run = mpikit.run("import math\ndef f(): pass\nclass C: pass\nx = 78 + rank", 2)
    assert run.variables == [{"rank": str(r), "size": "2", "x": str(78 + r)} for r in (0, 1)]
    run.save(tmp_path / "run.json")
    assert mpikit.load(tmp_path / "run.json").variables == run.variables


def test_a_function_leaves_its_locals_and_they_are_then_freed():
    def program(comm):
        class Noisy:
            def __del__(self):
                print("freed")

        kept = Noisy()  # noqa: F841
        doubled = 2 * comm.rank
        return doubled + 1

    run = mpikit.run(program, 2)
    assert (column(run, "doubled"), column(run, "kept")) == (["0", "2"], ["<Noisy>"] * 2)
    assert run.stdout == ["freed\n"] * 2


def test_an_exception_shows_the_innermost_frame_and_the_ranks_that_wait():
    source = """
later = k = "global"
def share(n):
    k = n - 1
    try:
        result = 10 // k + n
    finally:
        n = None
    later = 1
try:
    mine = share(rank)
except ZeroDivisionError as error:
    raise error
comm.barrier()
"""
    run = mpikit.run(source, 2)
    assert column(run, "k") == ["'global'", "0"]
    assert column(run, "later") == ["'global'", None]
    assert run.findings[0].values == ("k = 0",)  # `n` has changed since the line ran


def test_a_method_shows_the_attributes_on_its_line():
    source = """
class Halo:
    def go(self):
        self.left, self.other, self.tag = 5, 6, 7
        try:
            comm.send(None, dest=self.left, tag=self.tag)
        finally:
            self.tag = 8
Halo().go()
"""
    run = mpikit.run(source, 1)
    assert run.findings[0].rows[0].values == ("self.left = 5",)
    assert column(run, "self.other") == ["6"]


def test_an_exception_that_was_kept_shows_no_later_values_at_its_line():
    source = """
for i in range(3):
    try:
        x = 1 / i
    except ZeroDivisionError as error:
        kept = error
raise kept
"""
    run = mpikit.run(source, 1)
    assert run.findings[0].values == ()
    assert (run.trace.lanes[0].variables.line, column(run, "i")) == (7, ["2"])


def test_a_request_is_not_shown_as_the_null_that_its_failed_wait_made_it():
    source = "comm.Isend(np.zeros(4), 0).Free()\nr = comm.Irecv(np.zeros(2), 0)\nr.Wait()"
    (finding,) = [each for each in mpikit.run(source, 1).findings if each.kind == "truncation"]
    assert "REQUEST_NULL" not in finding.message


def test_a_deadlock_has_them_even_in_a_call_that_holds_the_gil():
    source = """
left = 1
data = np.empty(2)
if rank == 0:
    got = comm.Recv(data,
                    source=left)
elif rank == 1:
    mine = 40 + rank
    total = comm.allreduce(mine)
else:
    sum(range(10**12))
"""
    run = mpikit.run(source, 3)
    (finding,) = run.findings
    assert {row.ranks: row.values for row in finding.rows} == {
        (0,): ("data = […] (float64, shape (2,)), left = 1",),
        (1,): ("mine = 41",),
    }
    assert "left = 1" in finding.message
    assert run.variables[2] == {}


def test_a_rank_that_computes_is_halted_so_that_its_values_are_its_last():
    source = "import time\ni = 0\nwhile True:\n    i += 1\n    print(i)\n    time.sleep(0.001)"
    run = mpikit.run(source, 1, timeout=0.3, raw=True)
    printed = run.stdout[0].split()
    counted = int(run.variables[0].get("i", 0))  # on a busy machine, it may not have begun
    assert counted - len(printed) in (0, 1)


@pytest.mark.parametrize(("ending", "left"), [("comm.Abort(3)", "11"), ("os._exit(3)", None)])
def test_the_others_keep_theirs_when_a_rank_is_gone(ending, left):
    source = f"import os\nx = 10 + rank\ncomm.barrier()\nif rank: {ending}\ncomm.barrier()"
    assert column(mpikit.run(source, 2), "x") == ["10", left]


def test_an_earlier_line_has_the_values_that_it_ran_with():
    source = """
for tag in range(3):
    if rank == 0:
        comm.send(None, dest=1, tag=tag)
    elif tag != 1:
        comm.recv(source=0, tag=tag)
tag = 77
"""
    (finding,) = mpikit.run(source, 2).findings
    assert (finding.kind, finding.rows[0].values) == ("unreceived-message", ("tag = 1",))


def test_an_exercises_own_names_stay_hidden():
    before = "_key = 1111\nsalt = 2222\ngiven = 5\ndef check(): breakpoint(); mine = 3333"
    run = mpikit.run(
        "answer = given + _key * 0  # with no salt\ncheck()",
        1,
        setup=[before],
        after="answer = 4444",
        main_only=True,
    )
    assert run.variables == [{"given": "5", "answer": "5"}]
    assert [each.values for each in run.trace.lanes[0].breakpoints] == run.variables


def test_a_breakpoint_keeps_its_moment_and_costs_no_ranks():
    source = """
import pdb
def step(n):
    breakpoint()
for i in range(100):
    step(i + rank)
pdb.set_trace()
print("went on")
"""
    run = mpikit.run(source, 2)
    assert (run.findings, run.stdout) == ([], ["went on\n"] * 2)
    assert all(log[-1].clean for log in run.recording.logs)
    *in_loop, last = run.trace.lanes[1].breakpoints
    assert [each.values["n"] for each in in_loop] == [str(n + 1) for n in range(MOST_STOPS)]
    assert (in_loop[0].line, in_loop[0].function, last.line) == (4, "step", 7)
    assert breakpoints.as_text(run.trace).endswith(
        "Breakpoint at line 7, on ranks 0 and 1\n  size = 2, i = 99"
    )


def test_a_finding_gives_only_the_type_and_shape_of_a_long_array():
    (finding,) = mpikit.run("u = np.full((5, 5), rank)\nu[size * 9]", 1).findings
    assert finding.values == ("u = […] (int64, shape (5, 5)), size = 1",)


def test_a_peer_that_is_proc_null_is_called_so_and_another_number_is_not():
    program = "left = count = MPI.PROC_NULL\ncomm.sendrecv(count, dest=left, source=left) + 1"
    run = mpikit.run(program, 1)
    number = run.variables[0]["left"]
    quoted = [
        *run.findings[0].values,
        *(each for row in run.findings[0].rows for each in row.values),
    ]
    assert f"count = {number}, left = {number} (PROC_NULL)" in quoted
    table = private_part(run.trace, []).panels["variables"]
    assert table.count(f"{number} (PROC_NULL)") == 1
