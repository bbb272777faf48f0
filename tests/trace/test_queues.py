import pytest
from mpi_engine import check_steps, random_run
from views.sketch import Rank, sketch

import mpikit
from mpikit.trace.events import ANY, WORLD, Done, Leave, Post, Unchecked
from mpikit.views.scene import ViewSettings, build_scene


def states(trace, rank, clock="wall"):
    """What a rank's queues show after each step, without repeats."""
    scene = build_scene(trace, ViewSettings())
    steps = scene.steps[clock]
    place = steps.positions
    seen = [[]]
    for position in range(len(steps.points) + 1):
        state = []
        for item in scene.queue_items:
            has_left = item.end is not None and place[item.end] <= position
            if item.rank == rank and place[item.start] <= position and not has_left:
                is_matched = item.matched is not None and place[item.matched] <= position
                text = item.text.removesuffix(", on COMM_WORLD")
                state.append(f"{item.queue} {text}" + " (matched)" * is_matched)
        if state != seen[-1]:
            seen.append(state)
    return seen[1:]


def test_a_receive_that_meets_its_message_is_no_longer_posted():
    receiver = Rank().irecv(0).compute(2).wait(0)
    assert states(sketch(Rank().compute(1).send(1), receiver), 1) == [
        ["posted from rank 0, tag 0"],
        ["posted from rank 0, tag 0", "pending Irecv from rank 0, tag 0"],
        ["pending Irecv from rank 0, tag 0 (matched)"],
        [],
    ]


def test_a_message_without_a_receive_is_unexpected_at_once():
    trace = sketch(Rank().send(1).send(1, tag=9), Rank().compute(1).recv(0))
    assert states(trace, 1) == [
        ["unexpected from rank 0, tag 0"],
        ["unexpected from rank 0, tag 0", "unexpected from rank 0, tag 9"],
        ["unexpected from rank 0, tag 9"],
    ]


def test_a_message_that_a_wildcard_passed_over_was_still_on_its_way():
    receiver = Rank().recv(ANY, until=3)
    receiver.events[-1] = Leave(3, (Done(0, 2, 0),))
    trace = sketch(receiver.recv(1), Rank().compute(1).send(0), Rank().compute(2).send(0))
    assert states(trace, 0) == [
        ["posted from any rank, tag 0"],
        ["posted from any rank, tag 0", "sent from rank 1, tag 0"],
        ["unexpected from rank 1, tag 0"],
        [],
    ]


def test_each_item_names_its_communicator():
    scenes = [build_scene(random_run(seed), ViewSettings()) for seed in range(10)]
    texts = {item.text for scene in scenes for item in scene.queue_items} - {"not known"}
    assert {text.partition(", on ")[2] for text in texts} == {"COMM_WORLD", "Dup at line 1"}


def test_the_queues_are_not_shown_if_an_unrecorded_call_may_have_received():
    receiver = Rank().recv(0)
    receiver.events.append(Unchecked("a thread", 1, blind=True))
    trace = sketch(Rank().send(1).send(1), receiver)
    assert states(trace, 1) == [["posted not known", "unexpected not known"]]


def test_the_queues_are_not_shown_where_a_wildcard_took_a_message_out_of_turn():
    master = Rank().compute(1).call("Probe", "all", [Post("probe", WORLD, 1)]).send(2).recv(ANY)
    master.events[-1] = Leave(1, (Done(2, 2, 0),))
    assert check_steps(sketch(master.recv(1), Rank().send(0), Rank().recv(0).send(0))) == {0}


def test_every_step_of_a_random_run_is_a_state_of_mpi():
    ranks = unknown = 0
    for seed in range(120):
        trace = random_run(seed)
        guessed = {message.dest for message in trace.messages if not message.certain}
        assert check_steps(trace) == guessed, seed
        ranks += trace.size
        unknown += len(guessed)
    assert unknown < ranks / 2


FARM = """
from mpi4py import MPI
comm = MPI.COMM_WORLD
if comm.rank == 0:
    status = MPI.Status()
    for task in [*range(12), None, None, None]:
        {take}
        comm.send(task, status.source)
else:
    task = 0
    while task is not None:
        comm.send(task, 0)
        task = comm.recv(source=0)
"""


@pytest.mark.mpi
@pytest.mark.parametrize(
    "take",
    [
        "comm.recv(status=status)",
        "comm.mprobe(status=status).recv()",
        "while not comm.iprobe(status=status): pass\n        comm.recv(source=status.source)",
        "request = comm.irecv()\n        while not request.test(status)[0]: pass",
    ],
)
def test_every_step_of_a_task_farm_is_a_state_of_mpi(take):
    run = mpikit.run(FARM.format(take=take), 4)
    assert run.ok
    assert not check_steps(run.trace)
