"""What "Step through" says that a step did."""

from views.sketch import Rank, sketch

from mpikit.trace.events import NOBODY
from mpikit.views.sentences import details


def test_each_entry_and_return_says_what_it_did():
    receiver = Rank().irecv(0).test(0, succeeds=False).wait(0)
    trace = sketch(Rank().send(1, tag=0).send(NOBODY), receiver)
    assert list(details(trace, {"0.0": "42"}).values()) == [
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
    assert "4,000 times. The variables are as after the first" in details(trace, {})[3]
