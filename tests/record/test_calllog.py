"""Whatever a handler does, its call is made once, and logged with its family."""

import pytest

import mpikit
from mpikit.trace.families import Family

pytestmark = pytest.mark.mpi


def send_through_a_faulty_handler(comm, fails_after_making):
    """Return how many messages one `send` gave."""
    from mpikit.record.calls.handlers import HANDLERS

    def handler(recorder, call):
        if fails_after_making:
            call.make()
        raise KeyError("a slip in the handler")

    HANDLERS[Family.SEND] = handler
    try:
        comm.bsend("once", 0)
    except KeyError:
        assert fails_after_making
    received = 0
    while any(comm.iprobe(0) for _ in range(100)):
        comm.recv()
        received += 1
    return received


@pytest.mark.parametrize("fails_after_making", [False, True])
def test_a_handler_that_raises_makes_its_call_once(fails_after_making):
    program = "MPI.Attach_buffer(bytearray(4096))\ncount = send(comm, late)"
    inputs = {"send": send_through_a_faulty_handler, "late": fails_after_making}
    run = mpikit.run(program, 1, inputs=inputs, outputs=["count"], timeout=60)
    assert run.values["count"] == [1], run.findings


def test_calls_that_share_a_name_keep_their_own_families():
    program = """
from mpikit.record.marks import mark
mark('Send')
twin = comm.Dup()
request = twin.Recv_init(np.zeros(1), 0)
request.Free()
twin.Free()
win = MPI.Win.Allocate(8, comm=comm)
win.Free()
"""
    calls = mpikit.run(program, 1, timeout=60).trace.calls
    assert [(call.name, call.family) for call in calls] == [
        ("Send", Family.MARK),
        ("Dup", Family.DUP),
        ("Recv_init", Family.RECEIVE),
        ("Free", Family.FREE_REQUEST),
        ("Free", Family.FREE_COMM),
        ("Win.Allocate", Family.CREATE_WINDOW),
        ("Win.Free", Family.FREE_WINDOW),
    ]
