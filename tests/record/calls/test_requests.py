"""What the log says that a call waits for."""

import numpy as np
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


def changing_lists(comm):
    """Wait for long lists that change in many ways. Returns the tags that each call waited for."""
    import random

    import numpy as np
    from mpi4py import MPI

    rng = random.Random(0)
    tags = {}  # of the active receives, by the ids of their requests

    def receive(tag, make=comm.Irecv):
        request = make(np.zeros(1), 0, tag)
        tags[id(request)] = tag
        return request

    persistent = [receive(tag, comm.Recv_init) for tag in range(10)]
    MPI.Prequest.Startall(persistent)
    outside = [receive(tag) for tag in range(10, 20)]
    requests = [*(receive(tag) for tag in range(20, 120)), *persistent]
    expected = []
    for step in range(120, 320):
        expected.append(sorted(tags[id(each)] for each in requests if id(each) in tags))
        comm.Send(np.ones(1), 0, rng.choice(expected[-1]))
        if step % 100 < 50:
            place = MPI.Request.Waitany(requests)
        else:
            place, _ = MPI.Request.Testany(requests)
        done = requests[place]
        tag = tags.pop(id(done))
        change = rng.randrange(6)
        if done:
            done.Start()
            tags[id(done)] = tag
        elif change == 0:
            requests[place] = MPI.REQUEST_NULL
        elif change == 1:
            del requests[place], done
            requests.append(receive(step))
        elif change == 2:
            requests[place] = receive(step)
        elif change == 3:
            requests.insert(0, outside.pop(0))
            outside.append(requests.pop(rng.randrange(len(requests))))
        elif change == 4:
            rng.shuffle(requests)
    for tag in tags.values():
        comm.Send(np.ones(1), 0, tag)
    MPI.Request.Waitall(requests + outside)
    return expected


def test_a_long_list_is_logged_by_its_changes():
    run = mpikit.run(changing_lists, 1, timeout=60, history=False)
    assert run.errors == []
    calls = [call for call in run.trace.calls if call.name in ("Waitany", "Testany")]
    assert [sorted(op.tag for op in call.waits) for call in calls] == run.results[0]
    for call in calls:  # `explore` relies on this order
        assert [op.index for op in call.waits] == sorted(op.index for op in call.waits)


def test_each_copy_of_a_request_completes_an_original():
    program = """
for _ in range(2):
    originals = [comm.Isend(np.ones(1), 0, tag) for tag in range(3)]
    originals += [comm.Irecv(np.ones(1), 0, tag) for tag in range(3)]
    for original in reversed(originals):
        MPI.Request(original).Wait()
"""
    (lane,) = mpikit.run(program, 1, timeout=60).trace.lanes
    assert [op.completed for op in lane.operations] == [True] * 12
    assert [op.tag for call in lane.calls[6:9] for op in call.completes] == [2, 1, 0]


def receive_in_every_way(comm, message):
    from mpi4py import MPI

    def requests():
        comm.bsend(message, 0)
        return [comm.irecv(source=0)]

    MPI.Attach_buffer(bytearray(10_000))
    received = [
        requests()[0].wait(),
        requests()[0].test()[1],
        MPI.Request.waitall(requests())[0],
        MPI.Request.testall(requests())[1][0],
        MPI.Request.waitany(requests())[1],
        MPI.Request.testany(requests())[2],
        MPI.Request.waitsome(requests())[1][0],
        MPI.Request.testsome(requests())[1][0],
    ]
    MPI.Detach_buffer()
    return list(map(repr, received))


@pytest.mark.parametrize("message", [np.ones(3), (), (np.ones(3), 1), None, False], ids=repr)
def test_a_lowercase_call_returns_any_object_that_it_received(message):
    run = mpikit.run(receive_in_every_way, 1, inputs={"message": message}, timeout=60)
    assert run.errors == []
    assert run.results == [[repr(message)] * 8]
    assert all(op.completed for op in run.trace.lanes[0].operations)


@pytest.mark.parametrize("name", ["Waitany", "Waitsome"])
def test_a_wait_that_raises_logs_the_status_of_its_own_message(name):
    program = f"""
earlier = [comm.irecv(), comm.isend(1, 0, 7), comm.irecv(), comm.isend(2, 0, 7)]
MPI.Request.waitall(earlier)
receive = comm.Irecv(np.zeros(1))
comm.Isend(np.ones(2), 0, 5)
MPI.Request.{name}([MPI.Request(), MPI.Request(), receive])
"""
    (receive,) = last_call(program).completes
    assert (receive.done.source, receive.done.tag) == (0, 5)


def test_a_long_list_keeps_no_buffer_of_a_request_that_is_over():
    program = """
import threading

freed, completed_aside = bytearray(1), bytearray(1)
requests = [comm.Recv_init(freed, 0), comm.Irecv(completed_aside, 0), *[MPI.Request()] * 64]
MPI.Request.Testany(requests)
comm.Send(b"x", 0)
thread = threading.Thread(target=requests[1].Wait)
thread.start()
thread.join()
requests.pop(0).Free()
freed += b"longer"
completed_aside += b"longer"
"""
    assert mpikit.run(program, 1, timeout=60).errors == []


def test_strict_delivers_a_freed_receive_that_another_thread_started():
    program = """
import threading

a = np.zeros(1)
request = comm.Recv_init(a, 0)
thread = threading.Thread(target=request.Start)
thread.start()
thread.join()
request.Free()
comm.Ssend(np.ones(1), 0)
print(a)
"""
    assert mpikit.run(program, 1, strict=True, timeout=60).stdout == ["[1.]\n"]
