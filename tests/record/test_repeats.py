"""A call that a loop repeats is logged from memory, and must be judged like any other."""

import pytest

import mpikit
from mpikit.views.scene import ViewSettings, scene_of

pytestmark = pytest.mark.mpi
SWAP = "comm.Sendrecv({}, 1 - rank, 0, {}, 1 - rank)"
SOUND = SWAP.format("a[:2]", "a[2:]")


def looped(*body, times=4):
    """The body starts at line 3. With a history, the first rounds would take no short cut."""
    lines = "".join(f"    {line}\n" for line in body)
    return mpikit.run(
        f"a = np.zeros(4)\nfor i in range({times}):\n{lines}", 2, timeout=120, history=False
    )


def test_every_round_is_logged_like_the_first():
    run = looped(SOUND, SOUND, "comm.Allreduce(MPI.IN_PLACE, a)", times=3000)
    assert run.findings == []
    for lane in run.trace.lanes:
        steps = [(call.name, call.line, call.returned) for call in lane.calls]
        assert steps == [("Sendrecv", 3, 1), ("Sendrecv", 4, 1), ("Allreduce", 5, 1)] * 3000
        times = [time for call in lane.calls for time in (call.start, call.end)]
        assert times == sorted(times)
    assert [(m.nbytes, m.receive.completed) for m in run.trace.messages] == [(16, True)] * 12_000
    assert [each.missing for each in run.trace.collectives] == [[]] * 3000


@pytest.mark.parametrize(
    ("body", "kinds"),
    [
        ([SWAP.format("a[:2]", "a[2 - i // 3 :][:2]")], "buffer-in-use"),
        ([SWAP.format("np.zeros(2 + i // 3 * rank)", "a[:2]")], "truncation"),
        ([SWAP.format("np.zeros(2, 'i8' if i == 3 else 'f8')", "a[:2]")], "type-mismatch"),
        (["if i == 3: r = comm.Irecv(a[2:], 1 - rank, 7)", SOUND], "buffer-in-use lost-request"),
        (["if i == 3 and rank: break", SOUND], "deadlock"),
        (["if i == 3: MPI.Finalize()", SOUND], "invalid-argument"),
        (["a.flags.writeable = i < 3", SOUND], "invalid-argument"),
        (
            [SWAP.format("[a[:2], MPI.DOUBLE]", "[a[2 - i // 3 :][:2], MPI.DOUBLE]")],
            "buffer-in-use",
        ),
    ],
)
def test_a_mistake_in_a_late_round_is_found(body, kinds):
    findings = looped(*body).findings
    assert [finding.kind for finding in findings] == kinds.split()
    assert 2 + len(body) in findings[0].lines


@pytest.mark.parametrize(
    "body",
    [
        [
            "tag = np.where(i % 2, 1, 2)",
            "comm.Send(a, 1, tag) if rank == 0 else comm.Recv(a, 0, int(tag))",
        ],
        [
            "peer = np.where(i % 2, 1 - rank, rank)",
            "comm.Sendrecv_replace(a, dest=peer, source=int(peer))",
        ],
    ],
)
def test_an_array_that_stands_for_a_number_is_read_each_time(body):
    assert looped(*body).findings == []


def test_an_array_of_counts_is_read_each_time():
    def findings(late):
        program = f"""
for i in range(150):
    counts = np.array([2, 1, 3] if {late} else [2, 3, 1])
    comm.Reduce_scatter(np.ones(6), np.empty(counts[rank]), counts)
"""
        return [
            finding.kind for finding in mpikit.run(program, 3, timeout=120, history=False).findings
        ]

    assert findings("i % 2") == []
    assert findings("i == 149 and rank == 0") == ["collective-mismatch"]


def test_each_repeated_receive_has_the_tip_of_its_own_message():
    run = looped("comm.Send(np.ones(i + 1), 1, i) if rank == 0 else comm.Recv(a, 0)")
    tips = repr(scene_of(run, ViewSettings()))
    assert [i for i in range(4) if f"got {8 * i + 8} bytes from rank 0, tag {i}" not in tips] == []


def test_a_new_communicator_is_not_taken_for_a_freed_one():
    run = looped(
        "c = comm.Split(0, rank * (-1) ** i)",
        "c.Sendrecv_replace(a, 0, 0, 0) if c.rank == 0 else 0",
        "c.Free()",
    )
    assert run.findings == []
    assert sorted((m.comm.id, m.source) for m in run.trace.messages) == [
        (1, 0),
        (2, 1),
        (3, 0),
        (4, 1),
    ]


def test_a_deadlock_after_a_tight_loop_is_found():
    run = looped("comm.Sendrecv_replace(a, 1 - rank)", "if i == 4999: comm.recv()", times=5000)
    assert [(finding.kind, finding.lines) for finding in run.findings] == [("deadlock", (4,))]
    assert len(run.trace.messages) == 10_000


def test_mistakes_with_requests_in_a_late_round_are_found():
    program = """
u = np.zeros((4, 4))
column = MPI.DOUBLE.Create_vector(4, 1, 4).Commit()
for late in [0] * 40 + [1]:
    receive = comm.Irecv([u[0, late:], 1, column], 0)
    comm.Isend([u[0, 1:], 1, column], 0).Wait()
    receive.Wait()
for late in [0] * 400 + [1]:
    requests = [comm.Irecv(u[0], 0), comm.Isend(u[1], 0)]
    u[2 - late, 0] += 1
    MPI.Request.Waitall(requests)
for late in [0] * 40 + [1]:
    requests = [comm.Irecv(np.zeros(8), 0), comm.Isend([u[2 + late], 8], 0)]
    MPI.Request.Waitall(requests)
"""
    (lane,) = mpikit.run(program, 1, timeout=60, history=False).trace.lanes
    faults = [(fault.problem, fault.calls[-1]) for fault in lane.faults]
    assert faults == [
        ("shared-with-receive", 41 * 4 - 2),
        ("send-changed", 41 * 4 + 401 * 3),
        ("overrun", 41 * 4 + 401 * 3 + 41 * 3 - 1),
    ]
