"""Requests, messages and communicators may span %%px cells."""

import random
from functools import partial

import pytest
from mpi_engine import check_steps

from mpikit.runs import parts

pytestmark = pytest.mark.mpi


def calls(shown):
    return [[(call.name, call.earlier) for call in lane.calls] for lane in shown.run.trace.lanes]


def test_each_cell_has_only_its_own_messages(px):
    px("for _ in range(50): comm.sendrecv(rank, (rank + 1) % size)\ndraw = np.random.random()")
    first = px("print(draw)")
    one = px("comm.send(0, 1) if rank == 0 else comm.recv() if rank == 1 else None\nprint(draw)")
    assert len(one.run.trace.messages) == 1
    assert set(first.lines) <= set(one.lines)


def test_a_request_is_open_until_a_later_cell_completes_it(px):
    begun = px("box = np.zeros(1)\nrequest = comm.Irecv(box, (rank - 1) % size)")
    assert "Still open: 4 pending requests (line 3)" in begun.text
    assert calls(px("comm.Barrier()")) == [[("Barrier", False)]] * 4
    ended = px("comm.Send(np.ones(1) * rank, (rank + 1) % size)\nrequest.Wait()\nprint(box)")
    assert ended.lines == ["[0] [3.]", "[1] [0.]", "[2] [1.]", "[3] [2.]"]
    assert calls(ended) == [[("Irecv", True), ("Send", False), ("Wait", False)]] * 4
    assert all(message.receive.completed for message in ended.run.trace.messages)
    assert "Still open" not in ended.text


def test_a_mistake_across_two_cells_quotes_both_and_does_not_stop_the_notebook(px):
    sent = px("comm.Send(np.ones(2, 'i8'), 1)", "--targets 0")
    assert "1 unreceived message" in sent.text
    got = px("comm.Recv(np.ones(2, 'f8'), 0)", "--targets 1", findings=["type-mismatch"])
    assert "comm.Send(np.ones(2, 'i8'), 1)" in got.text
    assert "cell [" in got.text


def test_a_buffer_is_watched_from_one_cell_to_the_next(px):
    px("data = np.zeros(1)\nsending = comm.Isend(data, (rank + 1) % size)")
    px("data += 1\ncomm.Recv(np.zeros(1))\nsending.Wait()", findings=["buffer-in-use"])


def test_a_cell_that_reads_an_earlier_cells_receive_buffer_is_named_until_wait(px):
    px("inbox = np.zeros(2)\nreceiving = comm.Irecv(inbox[:1], rank)")
    px("inside = inbox[1]")
    early = px("total = inbox.sum()", findings=["buffer-in-use"])
    assert "total = inbox.sum()" in early.text
    px("comm.Send(np.ones(1), rank)\nreceiving.Wait()\ntotal = inbox.sum()")


def test_communicators_windows_and_kept_methods_last(px):
    px("half = comm.Split(rank // 2)\ntwin = half.Dup()\nshare = twin.bcast")
    px("memory = np.zeros(1)\nwin = MPI.Win.Create(memory, comm=half)\nwin.Fence()")
    px("value = np.ones(1)\nwin.Put(value, 1 - half.rank)")
    shown = px("win.Fence()\nprint(share(rank), half.allreduce(memory[0]))\nwin.Free()")
    assert shown.lines == ["[0] 0 2.0", "[1] 0 2.0", "[2] 2 2.0", "[3] 2 2.0"]
    assert not any(collective.missing for collective in shown.run.trace.collectives)


def test_a_collective_may_be_called_in_two_cells(px):
    assert "that ranks 1, 2 and 3 have not made" in px("comm.bcast('late')", "-t 0").text
    assert px("print(comm.bcast(None))", "-t 1:").lines == ["[1] late", "[2] late", "[3] late"]


def test_a_ready_send_may_rely_on_an_earlier_cell(px):
    px("ready = comm.Irecv(np.zeros(1), 0)", "-t 1")
    px("comm.Rsend(np.zeros(1), 1) if rank == 0 else ready.Wait()", "-t 0,1")


def test_sends_that_are_never_waited_for_do_not_fill_later_cells(px):
    px(
        "for i in range(300):\n    comm.isend(i, (rank + 1) % size, 7)\n    comm.recv(tag=7)",
        findings=["lost-request"],
    )
    assert calls(px("comm.Barrier()")) == [[("Barrier", False)]] * 4


def test_a_forgotten_wait_is_an_error_and_the_mended_cell_has_none(px):
    px("into = np.zeros(3)\nout = np.ones(3)")
    calls = ["comm.Irecv(into, (rank - 1) % size)", "comm.Isend(out, (rank + 1) % size)"]
    forgotten = px("\n".join(calls), findings=["lost-request"] * 2)
    assert "Still open" not in forgotten.text
    px(f"MPI.Request.Waitall([{', '.join(calls)}])")


def test_what_unrecorded_code_leaves_open_gives_no_false_alarm(px, cell):
    cell("mpikit.client()[:].execute('comm.send(rank, (rank + 1) % size)', block=True)")
    px("assert comm.recv() == (rank - 1) % size", findings=["unchecked"])
    px("comm.Barrier()")
    cell("mpikit.client()[:].execute('comm.allreduce(1)', block=True)")
    px("comm.Barrier()")


def test_a_thread_may_receive_after_its_cell_has_ended(px):
    start = "import threading\nlater = threading.Timer(0.4, comm.Recv, [np.ones(10**5)])\n"
    source = start + "later.start() if rank else comm.Ssend(np.ones(10**5), 1)"
    px(source, "-t 0,1", findings=["unchecked"])
    px("later.join()", "-t 1")
    px("comm.Barrier()")


def test_a_correct_program_has_no_finding_wherever_it_is_cut_into_cells(px):
    """Each side of a transfer starts and is waited for in a cell that is chosen at random."""
    chance = random.Random(14)
    cells = [["pending = {}\nother = comm.Dup()"]] + [[] for _ in range(14)]
    messages = 0
    for number in range(60):
        comm = chance.choice(["comm", "other"])
        source, dest = chance.sample(range(4), 2)
        origin = chance.choice([source, "MPI.ANY_SOURCE"])
        sides = {
            source: f"{comm}.isend({number}, {dest}, {number})",
            dest: f"{comm}.irecv(source={origin}, tag={number})",
        }
        starts = {rank: chance.randrange(1, 14) for rank in sides}
        messages += 1
        for rank, call in sides.items():
            cells[starts[rank]].insert(0, f"if rank == {rank}: pending[{number}] = {call}")
            wait = f"if rank == {rank}: assert pending.pop({number}).wait() in (None, {number})"
            cells[chance.randrange(max(starts.values()), 15)].append(wait)
    received = set()
    for lines in cells:
        shown = px("\n".join(lines))
        done = [each for each in shown.run.trace.messages if each.receive and each.receive.done]
        received |= {each.tag for each in done}
    assert len(received) == messages
    assert "Still open" not in shown.text


def test_a_copy_of_a_request_keeps_it(px, cell):
    px("twin_request = MPI.Request(comm.Ibarrier())")
    px("twin_request.Wait()")
    cell("%cluster restart")  # after such a cell, no request counts as dropped


def test_a_cell_notes_its_variables_and_a_buffer_that_an_earlier_cell_gave_to_mpi(px):
    px("awaited = np.zeros(1)\nawaiting = comm.Irecv(awaited, rank, 91)")
    run = px("comm.Send(np.ones(1), rank, 91)\nawaiting.Wait()").run
    lane = run.trace.lanes[0]
    noted = [(each.moment, each.values["awaited"]) for each in lane.changes]
    assert [call.name for call in lane.calls] == ["Irecv", "Send", "Wait"]
    assert [(moment, value.text[:3], value.owned) for moment, value in noted] == [
        (2, "[?]", "receive"),
        (5, "[1.", ""),
    ]
    assert lane.previews[lane.calls[1].posts[0].index] == "[1.0]"


def test_the_queues_begin_with_what_earlier_cells_left_open(px):
    px("left_open = [comm.irecv(tag=71), comm.isend(1, (rank + 1) % size, tag=72)]")
    rest = "comm.send(2, (rank + 1) % size, tag=71)\ncomm.recv(tag=72)\n"
    trace = px(rest + "_ = [request.wait() for request in left_open]").run.trace
    assert sum(call.earlier for call in trace.calls) == 2 * trace.size
    assert not check_steps(trace)


def test_a_request_stays_open_through_a_cell_past_the_cap(px, monkeypatch):
    monkeypatch.setattr(parts, "Job", partial(parts.Job, max_calls=2000))
    px("far = comm.irecv(source=(rank - 1) % size, tag=9)")
    loop = "for i in range(1000): comm.sendrecv(i, rank, source=rank)"
    shown = px(f"{loop}\nsent = comm.isend(rank, (rank + 1) % size, 9)", findings=["unchecked"])
    assert shown.run.trace.has_gaps
    trace = px("sent.wait()\nassert far.wait() == (rank - 1) % size").run.trace
    assert [message.receive.start.earlier for message in trace.messages] == [True] * trace.size
