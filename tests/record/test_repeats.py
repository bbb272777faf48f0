"""A call that a loop repeats is logged from memory, and must be judged like any other."""

import pytest

import mpikit

pytestmark = pytest.mark.mpi
SWAP = "comm.Sendrecv({}, 1 - rank, 0, {}, 1 - rank)"
SOUND = SWAP.format("a[:2]", "a[2:]")


def looped(*body, times=4):
    """The body starts at line 3."""
    lines = "".join(f"    {line}\n" for line in body)
    return mpikit.run(f"a = np.zeros(4)\nfor i in range({times}):\n{lines}", 2, timeout=120)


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
    ("body", "kind"),
    [
        ([SWAP.format("a[:2]", "a[2 - i // 3 :][:2]")], "buffer-in-use"),
        ([SWAP.format("np.zeros(2 + i // 3 * rank)", "a[:2]")], "truncation"),
        ([SWAP.format("np.zeros(2, 'i8' if i == 3 else 'f8')", "a[:2]")], "type-mismatch"),
        (["if i == 3: r = comm.Irecv(a[2:], 1 - rank, 7)", SOUND], "buffer-in-use"),
        (["if i == 3 and rank: break", SOUND], "deadlock"),
        (["if i == 3: MPI.Finalize()", SOUND], "invalid-argument"),
        (["a.flags.writeable = i < 3", SOUND], "invalid-argument"),
    ],
)
def test_a_mistake_in_a_late_round_is_found(body, kind):
    finding = looped(*body).errors[0]
    assert (finding.kind, 2 + len(body) in finding.lines) == (kind, True)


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
