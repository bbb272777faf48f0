"""A small message's preview is its start, as it was when it was sent."""

import pytest

import mpikit

pytestmark = pytest.mark.mpi

SETUP = """
a = np.arange(12.0)
column = MPI.DOUBLE.Create_vector(3, 1, 4).Commit()
backwards = MPI.DOUBLE.Create_indexed([1, 1], [2, 0]).Commit()
twice = MPI.DOUBLE.Create_indexed([1, 1], [1, 1]).Commit()
particle = MPI.Datatype.Create_struct([1, 1], [0, 8], [MPI.INT, MPI.DOUBLE]).Commit()
particles = np.array([(1, 0.5), (2, 1.5)], np.dtype("i4, f8", align=True))
class Task:
    def __repr__(self):
        raise SystemExit
def send(payload):
    request = comm.Isend(payload, 0)
    status = MPI.Status()
    comm.Probe(status=status)
    comm.Recv([bytearray(status.count), MPI.PACKED])
    request.Wait()
"""
OBJECTS = {
    "42": "42",
    "'hello'": "'hello'",
    "None": "None",
    "Task()": "<Task>",
    "a[:2]": "[0.0, 1.0]",
    "list(range(100))": "[0, 1, 2, 3, 4, 5, 6, …]",
    "'x' * 100": "'xxxxxxxxxxxxxxxxxxxxxx…",
    "bytes(100_000)": "",
}
BUFFERS = {
    "a": "[0.0, 1.0, 2.0, 3.0, …]",
    "a[:0]": "[]",
    "a[1:] / 3e7": "[3.3333…e-08, …]",
    "np.float32([0.1])": "[0.1]",
    "[a, 2]": "[0.0, 1.0]",
    "[a, (2, 5), MPI.DOUBLE]": "[5.0, 6.0]",
    "a.reshape(3, 4).T": "[0.0, 1.0, 2.0, 3.0, …]",
    "[a[1:], 1, column]": "[1.0, 5.0, 9.0]",
    "[a, 2, backwards]": "[2.0, 0.0, 5.0, 3.0]",
    "[a, 1, twice]": "",
    "[particles, particle]": "[1, 0.5, 2, 1.5]",
    "b'hi'": "b'hi'",
    "[b'hi', MPI.CHAR]": "b'hi'",
    "[a, MPI.BYTE]": "",
    "np.ones(100_000)": "",
}


def previews(program, **options):
    run = mpikit.run(SETUP + program, 1, timeout=120, **options)
    assert run.trace.finished, run.findings
    lane = run.trace.lanes[0]
    return [lane.previews.get(op.index, "") for op in lane.operations if op.kind in ("send", "put")]


def test_an_object_is_shown_without_running_its_code():
    program = "\n".join(f"comm.sendrecv({payload}, 0)" for payload in OBJECTS)
    assert previews(program) == list(OBJECTS.values())


def test_a_buffer_shows_the_elements_that_it_names_in_their_order():
    assert previews("\n".join(f"send({payload})" for payload in BUFFERS)) == list(BUFFERS.values())


@pytest.mark.parametrize("strict", [False, True])
def test_each_round_shows_its_own_data(strict):
    program = """
b = np.zeros(1)
room = np.zeros(3)
requests = [comm.Recv_init(room, 0), comm.Send_init([a, 1, column], 0)]
column.Free()
for i in range(2):
    a[0] = b[0] = i
    MPI.Prequest.Startall(requests)
    MPI.Request.Waitall(requests)
    comm.Sendrecv_replace(b, 0)
win = MPI.Win.Allocate(8, comm=comm)
win.Fence()
win.Put(b, 0)
win.Fence()
win.Free()
"""
    expected = ["[0.0, 4.0, 8.0]", "[0.0]", "[1.0, 4.0, 8.0]", "[1.0]", "[1.0]"]
    assert previews(program, strict=strict) == expected


def test_a_send_that_never_returns_has_its_preview():
    run = mpikit.run("comm.ssend(rank + 40, 1 - rank)", 2, timeout=120)
    assert [lane.previews[0] for lane in run.trace.lanes] == ["40", "41"]
