import random

import pytest
from msgspec.structs import replace
from views.sketch import Rank, sketch

from mpikit.trace.events import ANY, NOBODY, WORLD, Access, Data, Leave, NewComm, Part, Post
from mpikit.views import tips
from mpikit.views.palette import assign_badges
from mpikit.views.timeline.words import Words

WINDOW = 2  # a rank's number for its first window
SIZE = 3


def message(chance, ranks):
    source, dest = chance.sample(range(SIZE), 2)
    tag = chance.choice([0, 3])
    mode = chance.choice(["standard", "synchronous", "buffered"])
    send = Post("send", WORLD, dest, tag, Data(chance.choice([8, 16]), "uint8"), mode)
    receive = Post("receive", WORLD, source, chance.choice([tag, ANY]), Data(16, "uint8"))
    for rank, post in ((ranks[source], send), (ranks[dest], receive)):
        rank.call("Start", "local", [post], done=[])
        rank.call(chance.choice(["Wait", "Waitall"]), "all", waits=[len(rank.posted) - 1])


def withdrawn(chance, ranks):
    rank = chance.choice(ranks)
    rank.call("Start", "local", [Post("receive", WORLD, chance.choice([0, NOBODY]), 9)], done=[])
    rank.call("Wait", "all", waits=[len(rank.posted) - 1])
    (done,) = rank.events[-1].done
    rank.events[-1] = Leave(0.0, (replace(done, how=chance.choice(["cancelled", "freed"])),))


def reduction(chance, ranks):
    root = chance.randrange(SIZE)
    part = Part("Reduce", "to-root", reduction=chance.choice(["MPI.SUM", "MPI.MAX"]))
    for rank in ranks:
        own = replace(part, in_place=chance.random() < 0.5)
        rank.call("Reduce", "all", [Post("collective", WORLD, root, part=own)])


def epoch(chance, ranks):
    rank = chance.choice(ranks)
    first = len(rank.posted)
    mode = chance.choice(["shared", "exclusive"])
    lock = Post("lock", WINDOW, 0, mode=mode, promises=chance.choice([(), ("NOCHECK",)]))
    access = Access((), "lock", atomic=chance.choice(["MPI.SUM", "MPI.REPLACE"]))
    put = Post("put", WINDOW, 0, chance.randrange(2), Data(8, "uint8"), access=access)
    rank.call("Lock", "opaque", [lock], done=[]).call("Accumulate", "local", [put], done=[])
    rank.call("Unlock", "opaque", waits=[first], done=[first + 1, first])


def varied_run(seed):
    """Calls that are all on one line, and differ only in their arguments and outcomes."""
    chance = random.Random(seed)
    window = NewComm(WORLD, tuple(range(SIZE)), window=(16, 8))
    ranks = [Rank().make("Win.Create", window) for _ in range(SIZE)]
    for _ in range(80):
        chance.choice([message, message, withdrawn, reduction, epoch])(chance, ranks)
    return sketch(*ranks)


@pytest.mark.parametrize("seed", range(8))
def test_words_that_were_kept_are_those_that_would_be_written(seed):
    trace = varied_run(seed)
    words = Words(trace, assign_badges(trace))
    for call in trace.calls:
        assert words.of_call(call) == words._word_call(call)
    for op in trace.operations("send", "receive", "put"):
        assert words.of_request(op).tip == words.tip(tips.request_tip(op), op.start)
    for sent in trace.messages:
        assert words.of_message(sent) == words.tip(tips.message_tip(sent), sent.send.start)
    for each in trace.collectives:
        first = each.operations[0].start
        assert words.of_collective(each) == words.tip(tips.collective_tip(each), first)


def test_tips_name_the_arguments_and_outcomes_that_matter():
    all_tips = "\n".join(map(tips.call_tip, varied_run(0).calls))
    expected = (
        "exclusive lock on rank 0; shared lock on rank 0; asserts NOCHECK; synchronous send; "
        "with MPI.MAX; in place; root rank 2; with MPI.REPLACE; at 1; was cancelled; does nothing"
    )
    assert [words for words in expected.split("; ") if words not in all_tips] == []


def test_a_loop_is_worded_once():
    sender = Rank()
    receiver = Rank()
    for _ in range(50):
        sender.send(1)
        receiver.recv(0)
    trace = sketch(sender, receiver)
    words = Words(trace, {})
    assert len({id(words.of_call(call)) for call in trace.calls}) == 2
