import pytest
from views.sketch import Rank, ring, sketch

from mpikit.trace.clock_choice import suitable_clock
from mpikit.trace.clocks import walk
from mpikit.trace.events import ANY, Done, Leave, Polls
from mpikit.views import text
from mpikit.views.scene import ViewSettings, build_scene, first_clock


def clock_of(*ranks, source=""):
    trace = sketch(*ranks, source=source)
    return suitable_clock(trace, walk(trace))


def rounds(*pauses, late=0):
    """For each rank, a barrier, and another after each of its pauses, which returns `late`."""
    ranks = [Rank().barrier() for _ in pauses]
    now = 0
    for lengths in zip(*pauses, strict=True):
        for rank, length in zip(ranks, lengths, strict=True):
            rank.compute(now + length).barrier(until=now + max(lengths) + late)
        now += max(lengths) + late
    return ranks


def test_a_farm_of_very_short_tasks_is_shown_in_measured_time():
    master = Rank()
    workers = [Rank().barrier() for _ in range(3)]
    master.barrier()
    for rank, task in enumerate([0.001, 0.002, 0.005], 1):
        workers[rank - 1].compute(task).send(0)
        master.recv(ANY, until=task)
        master.events[-1] = Leave(task, (Done(rank, rank, 0),))
    assert clock_of(master, *workers) == "wall"


@pytest.mark.parametrize(
    ("pauses", "source", "clock"),
    [
        ([[0.02] * 3, [0.02] * 3], "", "logical"),
        ([[0.02] * 3, [0.06] * 3], "", "wall"),
        ([[0.5, 0], [0, 0.5]], "", "wall"),
        ([[0] * 4, [0, 0.02, 0.02, 0]], "", "logical"),  # it waited for a core
        ([[0], [0.001], [0.001], [0.02]], "", "logical"),  # the first print of an array
        ([[0], [0.02]], "time.sleep(0.02)", "wall"),
    ],
)
def test_the_wall_clock_is_chosen_if_ranks_wait_for_uneven_work(pauses, source, clock):
    assert clock_of(*rounds(*pauses), source=source) == clock


@pytest.mark.parametrize(
    ("source", "clock"),
    [
        ("import time, scipy.linalg as la", "logical"),
        ("from scipy import fft", "logical"),
        ("import os, numpy as np\nfrom mpi4py import MPI", "wall"),
    ],
)
def test_an_import_may_take_longer_on_one_rank(source, clock):
    early = Rank().compute(1).barrier(until=2)
    assert clock_of(early, Rank().compute(2).barrier(), source=source) == clock


def test_work_between_polls_is_shown_in_measured_time():
    worker = Rank().isend(1).test(0, succeeds=False)
    worker.events.append(Polls(1, 1, 100, between=0.9))
    assert clock_of(worker.compute(1).wait(0), Rank().recv(0, until=1)) == "wall"


@pytest.mark.parametrize(("source", "clock"), [("", "wall"), ("import matplotlib", "logical")])
def test_long_work_after_the_last_call_counts_unless_it_may_be_an_import(source, clock):
    assert clock_of(Rank().barrier().compute(5), Rank().barrier(), source=source) == clock


@pytest.mark.parametrize(
    ("slower", "late", "source", "clock"),
    [
        (0.06, 0.008, "", "logical"),
        (0.06, 0, "", "wall"),
        (0.06, 0.008, "time.sleep(t)", "wall"),
        (0.12, 0.008, "", "wall"),
    ],
)
def test_equal_work_may_take_twice_as_long_on_a_shared_core(slower, late, source, clock):
    ranks = rounds([0.036] * 4, [slower] * 4, late=late)
    assert clock_of(*ranks, source=source) == clock


def test_a_clock_that_is_asked_for_is_kept():
    uneven = sketch(*rounds([0], [1]))
    assert build_scene(uneven, ViewSettings("logical")).clock == "logical"


def test_runs_on_one_axis_are_in_measured_time_if_one_needs_it():
    scenes = [build_scene(trace, ViewSettings()) for trace in (ring(3), sketch(*rounds([0], [1])))]
    assert [scene.clock for scene in scenes] == ["logical", "widened"]
    assert first_clock(scenes) == "wall"


def test_the_terminal_says_when_its_steps_hide_uneven_work():
    assert "Steps are not time" in text.timeline(sketch(*rounds([0], [1])))
    assert "Steps are not time" not in text.timeline(ring(3))
