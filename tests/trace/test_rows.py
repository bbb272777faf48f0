"""A long loop costs no objects, and its lists still behave as lists."""

import gc

import generated
from generated import Act
from hypothesis import given, settings

from mpikit.diagnose.rules import diagnose
from mpikit.trace.build import build
from mpikit.trace.rows import Item

ROUND = [
    Act(0, "Isend", 1, request="sent"),
    Act(2, "Send", 1),
    Act(1, "Recv", 0, wild="source"),
    Act(1, "Recv", 2, wild="source"),
    Act(0, "Wait", request="sent"),
    *(Act(rank, "Barrier") for rank in range(3)),
]


def loop(rounds):
    logs = generated.logs(ROUND * rounds, 3)
    return [[generated.in_a_loop(event, len(ROUND)) for event in log] for log in logs]


def items_alive():
    gc.collect()
    return sum(issubclass(type(each), Item) for each in gc.get_objects())


def test_diagnosing_a_loop_makes_objects_for_a_few_rounds_and_counts_them_all():
    before = items_alive()
    trace = build("", loop(500))
    race, *_ = diagnose(trace)
    assert race.title.endswith("(500 times)")
    assert (len(trace.calls), len(trace.messages), len(trace.collectives)) == (4000, 1000, 500)
    assert items_alive() - before < 100


def test_a_row_always_gives_the_same_object():
    trace = build("", loop(3))
    message = trace.messages[-1]
    assert message.receive.start is trace.lanes[1].calls[-2]
    assert message.receive.message is message is message.send.message
    assert message in trace.messages
    assert message not in trace.messages[:-1]
    assert message not in build("", loop(3)).messages
    assert trace.messages[:0] == []
    assert trace.messages + trace.signals == list(trace.messages)


@settings(max_examples=20)
@given(generated.programs())
def test_asking_one_of_each_sort_gives_what_asking_all_gives(program):
    logs = generated.logs(program.acts, program.n)
    trace = build("", [[generated.in_a_loop(event, 1) for event in log] for log in logs])
    tests = [
        lambda op: op.tag < 0,
        lambda op: op.finish is op.start,
        lambda op: op.message and op.message.send.mode == "synchronous",
        lambda op: op.message and op.message.receive.nonblocking,
        lambda op: op.collective and op.collective.root == 1,
    ]
    for test in tests:
        assert trace.all_operations.where(test) == list(filter(test, trace.all_operations))
