"""`mpikit.scaling` on real ranks. Their clock is replaced wherever a time is checked."""

import re

import pytest

import mpikit
from mpikit.errors import BadInput
from mpikit.experiments import timing

# Each reading of the ranks' clock is a second after the last, so a time counts the readings.
FAKE_CLOCK = """
import itertools, time
time.perf_counter = itertools.count().__next__
"""


@pytest.fixture(autouse=True)
def no_wait_for_the_load(monkeypatch):
    monkeypatch.setattr(timing, "_WATCHING_THE_LOAD", 0)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"n": 4}, "as in n=[1, 2, 4]"),
        ({"n": []}, "as in n=[1, 2, 4]"),
        ({"n": [1, 0]}, "1 or more, not 0"),
        ({"n": [1, 10_000]}, "more than the limit"),
        ({"repeats": 0}, "repeats must be"),
        ({"setup": "x = 1"}, "list of strings"),
        ({"timeout": -1}, "positive number of seconds"),
    ],
)
def test_bad_arguments_are_refused_before_anything_runs(arguments, words):
    with pytest.raises(BadInput, match=re.escape(words)):
        mpikit.scaling("pass", **arguments)


@pytest.mark.parametrize(
    ("name", "words"), [("grid", "leave out the quotes"), ("jobs/grid.py", "Path('jobs/grid.py')")]
)
def test_a_name_in_quotes_is_not_taken_for_a_program(name, words):
    with pytest.raises(BadInput, match=re.escape(words)):
        mpikit.scaling(name, [1])


def function_with_imports(comm):
    """Say nothing."""
    import json

    json.loads("1")
    import csv  # noqa: F401


@pytest.mark.parametrize(
    "program",
    [
        '"""Say nothing."""\nfrom __future__ import annotations\nimport json\nf()\nimport csv',
        "# %%mpi\nimport json\n%time f()\nimport csv",
        "%%time\n%matplotlib inline\nimport json\n%env A=1\nimport csv",
        function_with_imports,
    ],
)
def test_only_the_imports_that_begin_a_program_are_made_before_the_clock_starts(program):
    assert re.findall(r"^ +import (\w+)", timing._first_imports(program), re.M) == ["json"]


@pytest.mark.parametrize(
    ("seconds", "repeats", "count"), [(0.01, None, 9), (0.7, None, 5), (60, None, 3), (60, 20, 20)]
)
def test_a_quick_program_is_repeated_more_often(monkeypatch, seconds, repeats, count):
    runs = []
    monkeypatch.setattr(timing, "_check", lambda plan, n: None)
    monkeypatch.setattr(timing, "_time_once", lambda plan, n: runs.append(seconds) or seconds)
    monkeypatch.setattr(timing.Stopwatch, "elapsed", lambda self: sum(runs))
    assert len(mpikit.scaling("pass", [1], repeats=repeats).times[1]) == count


@pytest.mark.mpi
def test_the_time_is_the_slowest_ranks_without_its_start_up(tmp_path):
    (tmp_path / "slow_to_import.py").write_text("import time\ntime.perf_counter()")
    script = tmp_path / "my program.py"
    script.write_text(
        "import sys, time, slow_to_import\n"
        "from mpi4py import MPI\n"
        "for _ in range(int(sys.argv[1]) * MPI.COMM_WORLD.rank):\n"
        "    time.perf_counter()\n"
        "sys.exit()"
    )
    setup = [FAKE_CLOCK, "time.perf_counter()"]
    result = mpikit.scaling(script, [2], repeats=1, setup=setup, args=["5"])
    assert result.times == {2: [6]}


@pytest.mark.mpi
def test_a_function_gets_its_inputs_and_only_its_first_run_is_recorded(tmp_path):
    def nap(comm, seconds, log):
        import time

        for _ in range(seconds):
            time.perf_counter()
        with open(log, "a") as file:
            print(type(type(comm).Barrier).__name__ == "function", file=file)  # a wrapper

        class SlowToSendBack:
            def __reduce__(self):
                return int, (time.perf_counter(),)

        return SlowToSendBack()

    log = tmp_path / "log"
    inputs = {"seconds": 3, "log": log}
    result = mpikit.scaling(nap, [1], repeats=2, inputs=inputs, setup=[FAKE_CLOCK])
    assert result.times == {1: [4, 4]}
    assert log.read_text().split() == ["True", "False", "False"]


@pytest.mark.mpi
def test_a_run_is_repeated_with_its_inputs_and_a_deadlock_gets_no_time():
    program = "if size == stuck_at + extra:\n    comm.recv(source=1 - rank)"
    run = mpikit.run(program, 1, inputs={"stuck_at": 2}, setup=["extra = 0"])
    with pytest.raises(BadInput, match=r"no input stuck\. Its inputs are stuck_at"):
        mpikit.scaling(run, inputs={"stuck": 3})
    result = mpikit.scaling(run, [2, 1], repeats=1)
    assert list(result.seconds) == [1]
    assert [(error.kind, error.lines) for error in result.failures[2]] == [("deadlock", (2,))]


@pytest.mark.mpi
def test_a_program_that_is_never_recorded_is_stopped_at_its_time_out():
    run = mpikit.run("if size > 1: comm.recv()", 1, raw=True)
    result = mpikit.scaling(run, [2], timeout=0.3)
    assert result.times == {}
    assert result.failures[2][0].kind == "timeout"
