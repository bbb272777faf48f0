"""What the log says that a call waits for."""

import pytest

import mpikit

pytestmark = pytest.mark.mpi


def last_call(program):
    return mpikit.run(program, 1, timeout=60).trace.calls[-1]


def test_a_list_with_something_else_in_it_still_waits_for_its_requests():
    call = last_call("MPI.Request.Waitall([comm.irecv(), 2])")
    assert (call.name, len(call.waits)) == ("Waitall", 1)


def test_detach_buffer_does_not_wait_for_a_send_that_was_refused():
    program = """
MPI.Attach_buffer(bytearray(MPI.BSEND_OVERHEAD + 8))
try:
    comm.Ibsend(np.zeros(100_000), 0)
except MPI.Exception:
    pass
MPI.Detach_buffer()
"""
    call = last_call(program)
    assert call.name == "Detach_buffer"
    assert not any(operation.withdrawn for operation in call.waits)
