"""What "Step through" says that a step did."""

import pytest
from views.sketch import Rank, sketch

import mpikit
from mpikit.trace.events import NOBODY
from mpikit.views.sentences import details, key_of


def test_each_entry_and_return_says_what_it_did():
    receiver = Rank().irecv(0).test(0, succeeds=False).wait(0)
    trace = sketch(Rank().send(1, tag=0).send(NOBODY), receiver)
    assert list(details(trace, trace.calls, {"0.0": "42"}).values()) == [
        ": it sends 42 to rank 1, tag 0",
        ": it sends nothing (PROC_NULL)",
        ": it asks for a message from rank 0, tag 0",
        ": it has started the operation, and has not waited for it",
        ": it checks on 1 operation",
        ": it found nothing",
        ": it waits for 1 operation",
        ": it got 42 from rank 0",
    ]


def test_a_series_of_polls_says_that_its_variables_are_those_of_the_first():
    trace = sketch(Rank().irecv(0).test(0, succeeds=False))
    trace.calls[1].count = 4000
    assert "4,000 times. The variables are as after the first" in details(trace, trace.calls, {})[3]


PROGRAM = """\
a = np.ones(1)
requests = [comm.irecv(source=0, tag=tag) for tag in (1, 2)]
MPI.Request.testall(requests)
comm.send(7, 0, tag=1)
MPI.Request.waitany(requests)
comm.send(8, 0, tag=2)
requests[1].wait()
requests[1].test()
win = MPI.Win.Allocate(8, comm=comm)
win.Lock(0)
win.Accumulate(a, 0)
win.Unlock(0)
win.Post(comm.group)
win.Start(comm.group)
win.Complete()
win.Wait()
win.Free()
file = MPI.File.Open(comm, path, MPI.MODE_CREATE | MPI.MODE_WRONLY)
file.Write_all_begin(a)
file.Write_all_end(a)
file.Close()
"""


@pytest.fixture(scope="module")
def said(tmp_path_factory):
    """By line of PROGRAM, the words for the entry and the return of its call."""
    path = str(tmp_path_factory.mktemp("sentences") / "a.bin")
    trace = mpikit.run(PROGRAM, 1, inputs={"path": path}).trace
    previews = trace.lanes[0].previews
    texts = {key_of(op): previews.get(op.index, "") for op in trace.operations("put")}
    words = details(trace, trace.calls, texts)
    return {
        call.line: (words.get(2 * call.index, ""), words.get(2 * call.index + 1, ""))
        for call in trace.calls
    }


@pytest.mark.mpi
@pytest.mark.parametrize(
    ("line", "on_entry", "on_return"),
    [
        (3, ": it checks on 2 operations", ": not all were complete"),
        (5, ": it waits for any of 2 operations", ": it got a message from rank 0"),
        (8, "", ""),
        (10, ": it asks for the exclusive lock on rank 0", ""),
        (11, ": it applies [1.0] to rank 0, at 0", ""),
        (12, " on Win.Allocate at line 9", ": it completed 1 operation"),
        (13, " on Win.Allocate at line 9", ""),
        (16, " on Win.Allocate at line 9", ""),
        (19, " on a.bin, from File.Open at line 18", ""),
    ],
)
def test_the_words_fit_the_kind_of_call(said, line, on_entry, on_return):
    assert said[line] == (on_entry, on_return)


def test_a_message_that_a_wildcard_may_have_taken_is_not_quoted():
    trace = sketch(Rank().send(1), Rank().recv(0))
    trace.messages[0].certain = False
    assert details(trace, trace.calls, {"0.0": "42"})[3] == ": it got a message from rank 0"
