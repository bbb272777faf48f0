"""`compare` and `interact`, without a browser."""

import json
import re

import numpy as np
import pytest

import mpikit
from mpikit.errors import BadInput
from mpikit.experiments import timelines


@pytest.mark.parametrize(
    ("given", "values"),
    [
        ((2, 4), [2, 3, 4]),
        ((8, 2, -1), [8, 7, 6, 5, 4, 3, 2]),
        ((8, 2, -3), [8, 5, 2]),
        ((8, 2, -4), [8, 4]),
        ((2, 8, 4), [2, 6]),
        ((1, -1, -1), [1, 0, -1]),
        ((5, 5, -1), [5]),
        ((np.int64(2), np.int64(3)), [2, 3]),
        (range(8, 2, -2), [8, 6, 4]),
    ],
)
def test_a_slider_has_both_of_its_ends(given, values):
    assert timelines.slider_values("size", given) == values


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ((8, 2), "Use (8, 2, -1)."),
        ((8, 2, 2), "Use (8, 2, -2)."),
        ((2, 8, -2), "Use (2, 8, 2)."),
        ((2, 8, 0), "Use (2, 8, 1)."),
        ((0, 1, 0.25), "or a list"),
        ((), "or a list"),
        (range(10**9), "size has more"),
        ((0, 10**30), "size has more"),
        ([], "size has none"),
    ],
)
def test_a_slider_that_cannot_be_made_is_refused_with_a_cure(given, words):
    with pytest.raises(BadInput, match=re.escape(words)):
        mpikit.interact("pass", size=given)


@pytest.mark.mpi
def test_any_failure_takes_the_place_of_the_earlier_run():
    class Unsendable:
        def __reduce__(self):
            raise RuntimeError("<no copy>")

    board = mpikit.interact("print('earlier')", n=1, value=[0, Unsendable()])
    assert b"[0] earlier" in board.content and "value = 0" in repr(board)
    board.chosen = [1]
    assert b"&lt;no copy&gt;" in board.content and b"earlier" not in board.content
    assert board.shown == [1] and not board.running


@pytest.mark.mpi
def test_a_slider_that_cannot_run_says_why_in_the_widget():
    board = mpikit.interact("comm.Barrier()", n=[2, 10_000])
    board.chosen = [1]
    assert b"MPIKIT_MAX_RANKS" in board.content and not board.running


@pytest.mark.mpi
def test_compare_takes_runs_text_and_functions():
    def twice(comm):
        comm.Barrier()
        comm.Barrier()

    board = mpikit.compare(mpikit.run("pass", 1), "comm.Barrier()", slow=twice, n=2)
    assert repr(board) == (
        "<timeline: before: 1 rank; after: 2 ranks, 2 calls, 1 collective; "
        "slow: 2 ranks, 4 calls, 2 collectives>"
    )


@pytest.mark.mpi
def test_compared_runs_share_no_communicators_colour_or_letter():
    run = mpikit.run("comm.Dup().Free()", 2)
    scenes = json.loads(mpikit.compare(run, run).content)["scenes"]
    (first,), (second,) = (scene["diagram"]["communicators"] for scene in scenes)
    assert first["ink"] != second["ink"]
    assert (first["meaning"][0], second["meaning"][0]) == ("A", "B")
