"""At each entry and return of a call, the changes so far give the variables as they then were."""

import pytest

import mpikit
from mpikit.exercises import Case, Exercise, Problem, check

pytestmark = pytest.mark.mpi


def lanes(program, n=2, **options):
    run = mpikit.run(program, n, timeout=120, **options)
    assert run.ok, run.findings
    return run.trace.lanes


def state(lane, moment):
    """The variables at a moment, each array without its type and shape."""
    values = {}
    for change in lane.changes:
        if change.moment <= moment:
            values |= change.values
    return {
        name: value.text.partition(" float64")[0] + (f" ({value.owned})" if value.owned else "")
        for name, value in values.items()
        if value
    }


def course(lane, name):
    """What a variable holds at each moment; None while it is out of sight."""
    return [state(lane, moment).get(name) for moment in range(2 * len(lane.calls))]


def moments_of_change(lane, name):
    return [change.moment for change in lane.changes if name in change.values]


def test_a_buffer_and_an_assigned_result_change_at_the_return():
    program = """
a = np.zeros(1)
for i in range(3):
    comm.Sendrecv(np.full(1, i + 1.0), 1 - rank, recvbuf=a)
x = comm.bcast("hi" if rank == 0 else None)
comm.Barrier()
"""
    lane = lanes(program)[1]
    assert course(lane, "a")[:6] == ["[0.0]", "[1.0]", "[1.0]", "[2.0]", "[2.0]", "[3.0]"]
    assert course(lane, "i")[:6] == ["0", "0", "1", "1", "2", "2"]
    assert course(lane, "x")[6:] == [None, "'hi'", "'hi'", "'hi'"]
    assert moments_of_change(lane, "x") == [7]
    assert lane.changes_until is None


@pytest.mark.parametrize(
    "statement",
    [
        "x = comm.bcast(1) + 1",
        "x = list(map(comm.bcast, [1]))",
        "x = str(comm.bcast(1))",
        "x = comm.bcast('a').upper()",
        "x, y = comm.bcast([1, 2])",
        "x = pkl5.Intracomm(comm).bcast(1)",
    ],
)
def test_a_variable_never_shows_a_result_that_it_does_not_get(statement):
    (lane,) = lanes(f"from mpi4py.util import pkl5\n{statement}", 1)
    assert set(course(lane, "x")) == {None}


def test_the_variables_of_a_function_come_and_go_also_in_another_file(tmp_path, monkeypatch):
    (tmp_path / "helper.py").write_text("def meet(comm):\n    x = 'other'\n    comm.Barrier()\n")
    monkeypatch.chdir(tmp_path)
    program = """
import helper
x = "global"
def f():
    x = y = "local"
    [comm.Barrier() for _ in range(1)]
f()
helper.meet(comm)
comm.Barrier()
"""
    (lane,) = lanes(program, 1)
    assert course(lane, "x")[::2] == ["'local'", "'other'", "'global'"]
    assert course(lane, "y")[::2] == ["'local'", None, None]


@pytest.mark.parametrize(
    ("value", "change"),
    [
        ("np.zeros((100, 100))", "v[50, 50] = 1"),
        ("np.zeros((600, 600))", "v[2:-2, -1] = 1"),
        ("np.zeros(10**6)", "v[-40] = 1"),
        ("list(range(1000))", "v[500] = 0"),
        ("{i: (i, 'a') for i in range(200)}", "v[150] = (150, 'b')"),
        ("{'left': [np.zeros(99)]}", "v['left'][0][50] = 1"),
        ("bytearray(500)", "v[400] = 1"),
        ("'a' * 500", "v = v[:-1] + 'b'"),
    ],
)
def test_a_change_beyond_the_text_is_noted(value, change):
    program = f"v = {value}\nfor i in range(4):\n    if i == 2: {change}\n    comm.Barrier()"
    (lane,) = lanes(program, 1)
    assert moments_of_change(lane, "v") == [0, 4]
    assert len(set(course(lane, "v"))) == 1


def test_a_corner_of_a_large_array_is_not_stale():
    (lane,) = lanes("v = np.zeros((600, 600))\ncomm.Barrier()\nv[1, 1] = 7\ncomm.Barrier()", 1)
    assert "[0.0, 7.0, …" in course(lane, "v")[2]


def test_no_text_is_stale_after_random_changes():
    program = """
import array, collections, random
from mpikit.record.variables.summaries import summarise
random.seed(1)
__texts__ = []
def fresh():
    loop = [0]
    loop.append(loop)
    return random.choice([
        [0] * random.choice([3, 5000]), [[0, 0] for _ in range(random.choice([2, 3000]))], loop,
        np.zeros(random.choice([3, 10**5])), np.zeros((300, 300)).T, np.zeros(3, object),
        dict.fromkeys(range(4), 0), collections.deque([0, 0, 0]), array.array("d", [0] * 3),
        [np.zeros(10**4) for _ in range(4)], np.zeros(8)[::-2],
    ])
for step in range(150):
    v = fresh() if step % 5 == 0 else v
    inner = v[0] if type(v[0]) in (list, np.ndarray) else v
    inner[random.choice([0, -1])] = random.choice([0, 0.0, -0.0, False, 1, 1.0, np.int64(0)])
    __texts__.append(summarise(v))
    comm.Barrier()
"""
    run = mpikit.run(program, 1, timeout=120, outputs=["__texts__"])
    (lane,) = run.trace.lanes
    texts = [text.partition(" float64")[0] for text in run.values["__texts__"][0]]
    assert course(lane, "v")[::2] == texts


@pytest.mark.parametrize("strict", [False, True])
def test_a_buffer_is_mpis_from_the_start_until_the_completion(strict):
    program = """
u = np.arange(4.0) + 10 * rank
ghost, edge, inside = u[:1], u[1:2], u[2:]
halos = {"left": ghost}
requests = [comm.Irecv(ghost, 1 - rank), comm.Isend(edge, 1 - rank)]
comm.Barrier()
inside[0] = 7
MPI.Request.Waitall(requests)
"""
    lane = lanes(program, strict=strict)[0]
    assert course(lane, "ghost") == ["[0.0]", *["[?] (receive)"] * 6, "[11.0]"]
    assert course(lane, "edge") == [*["[1.0]"] * 3, *["[1.0] (send)"] * 4, "[1.0]"]
    assert course(lane, "inside") == ["[2.0, 3.0]"] * 6 + ["[7.0, 3.0]"] * 2
    assert state(lane, 6)["u"] == "[?, 1.0, 7.0, 3.0] (receive)"
    assert state(lane, 6)["halos"] == "{'left': array([?])} (receive)"
    assert moments_of_change(lane, "u") == [0, 1, 6, 7]  # and not when the data happens to arrive


def test_a_pending_column_hides_only_its_own_items():
    program = """
u = np.zeros((2, 2))
other = u[:, 1]
column = MPI.DOUBLE.Create_vector(2, 1, 2).Commit()
request = comm.Irecv([u, 1, column], 0)
comm.Send(np.ones(2), 0)
request.Wait()
column.Free()
"""
    (lane,) = lanes(program, 1)
    assert state(lane, 6)["u"] == "[[?, 0.0], [?, 0.0]] (receive)"
    assert moments_of_change(lane, "u") == [0, 3, 7]
    assert set(course(lane, "other")) == {"[0.0, 0.0]"}


@pytest.mark.parametrize(
    ("start", "end", "owned"),
    [
        ("r = comm.Iallreduce(np.ones(1), a)", "r.Wait()", "[?] (receive)"),
        ("r = comm.Bcast_init(a); r.Start()", "r.Wait(); r.Free()", "[0.0] (send)"),
        ("win.Put(a, 0)", "win.Fence()", "[0.0] (send)"),
        ("win.Get(a, 0)", "win.Fence()", "[?] (receive)"),
        ("r = file.Iwrite_at(0, a)", "r.Wait()", "[0.0] (send)"),
    ],
)
def test_every_kind_of_pending_operation_owns_its_buffer(start, end, owned, tmp_path):
    program = f"""
a = np.zeros(1)
win = MPI.Win.Allocate(8, comm=comm)
win.Fence()
file = MPI.File.Open(comm, path, MPI.MODE_CREATE | MPI.MODE_RDWR)
{start}
{end}
file.Close()
win.Free()
"""
    (lane,) = lanes(program, 1, inputs={"path": str(tmp_path / "data")})
    started = max(call.index for call in lane.calls if call.line == 6)
    marked = {moment: text for moment, text in enumerate(course(lane, "a")) if "(" in text}
    assert marked == {2 * started + 1: owned, 2 * started + 2: owned}


def test_what_a_poll_finds_shows_only_at_its_return():
    program = """
from mpikit.record.methods import Unwrapped
a = np.zeros(1)
one = np.ones(1)
status = MPI.Status()
request = comm.Irecv(a, 0, 5)
polls = 0
while not request.Test(status):
    polls += 1
    if polls == 50:
        Unwrapped.Wait(Unwrapped.Isend(comm, one, 0, 5))  # which does not end the series of polls
"""
    run = mpikit.run(program, 1, timeout=120)
    (lane,) = run.trace.lanes
    assert [call.name for call in lane.calls] == ["Irecv", "Test", "Test"]
    before, after = state(lane, 4), state(lane, 5)
    assert int(before["polls"]) >= 50
    assert (before["a"], before["request"]) == ("[?] (receive)", "<Request>")
    assert (after["a"], after["request"]) == ("[1.0]", "MPI.REQUEST_NULL")
    assert "tag=5" in after["status"]
    assert "tag=5" not in before["status"]


def test_a_name_that_goes_from_request_to_request_is_never_shown_as_the_last_one():
    program = """
requests = [comm.irecv(tag=1), MPI.REQUEST_NULL, comm.irecv(tag=2)]
for request in requests:
    request.Test()
comm.send(0, 0, 1)
comm.send(0, 0, 2)
MPI.Request.Waitall(requests)
"""
    (lane,) = lanes(program, 1)
    assert course(lane, "request")[4:10:2] == ["<Request>", "MPI.REQUEST_NULL", "<Request>"]


def test_noting_keeps_nothing_alive_and_leaves_locals_alone():
    program = """
import weakref
def f():
    a = np.zeros(3)
    held = [a]
    gone = weakref.ref(a)
    comm.Barrier()
    del a, held
    assert gone() is None
def g(a, b):
    for value in locals().values():
        comm.Barrier()
def h(a, b):
    for name in vars():
        comm.Barrier()
f()
g(1, 2)
h(1, 2)
"""
    (lane,) = lanes(program, 1)
    assert state(lane, 0)["held"] == "[array([0.0, 0.0, 0.0])]"


def test_nothing_is_shown_while_timeit_times():
    (lane,) = lanes("x = 1\ncomm.Barrier()\n%timeit -n1 -r1 comm.sendrecv(x, 0)\ncomm.Barrier()", 1)
    assert course(lane, "x") == ["1", "1", None, None, "1", "1"]
    assert not lane.previews


def test_an_exercise_shows_only_the_answers_names_and_messages():
    exercise = Exercise(
        "hidden",
        "Hidden",
        starter="",
        cases=[Case(1)],
        problem=lambda n, rng: Problem(expected={"mine": [5]}),
        before="key = comm.sendrecv(777, 0)\ndef tell(n=888):\n    comm.sendrecv(n, 0)",
        after="_got = comm.sendrecv(999, 0)",
    )
    run = check(exercise, "mine = 5\ntell()\ncomm.sendrecv(mine, 0)").passes[0].run
    (lane,) = run.trace.lanes
    sends = [op for op in lane.operations if op.kind == "send"]
    assert [lane.previews.get(op.index) for op in sends] == [
        None,
        None,
        "5",
        None,
    ]
    assert [state(lane, moment) for moment in (0, 2, 4, 6)] == [{}, *[{"mine": "5"}] * 2, {}]


def test_a_small_run_is_followed_whole_and_a_long_one_at_its_start():
    program = "a = np.zeros(1)\nfor i in range({}):\n    comm.Sendrecv_replace(a, rank, 0, rank)"
    for lane in lanes(program.format(300), 4):
        assert (lane.changes_until, state(lane, 599)["i"]) == (None, "299")
    (lane,) = lanes(program.format(4100), 1)
    assert 800 <= lane.changes_until <= 8000
    assert lane.changes[-1].moment == lane.changes_until - 2
    assert [op.index in lane.previews for op in lane.operations[:: 2 * 4099]] == [True, False]


def test_a_huge_namespace_is_not_followed():
    (lane,) = lanes("globals().update({f'v{i}': i for i in range(5000)})\ncomm.Barrier()", 1)
    assert (lane.changes, lane.changes_until) == ([], 0)


def test_a_saved_run_keeps_its_changes(tmp_path):
    run = mpikit.run("a = np.ones(1)\nr = comm.Isend(a, 0)\ncomm.Recv(np.ones(1))\nr.Wait()", 1)
    run.save(tmp_path / "run.json")
    (lane,) = mpikit.load(tmp_path / "run.json").trace.lanes
    assert lane.changes == run.trace.lanes[0].changes
    assert (state(lane, 1)["a"], lane.previews[0]) == ("[1.0] (send)", "[1.0]")
