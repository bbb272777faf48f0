from itertools import pairwise

import pytest
from views.sketch import Rank, random_run, sketch

from mpikit.trace import clocks
from mpikit.views.scene import ViewSettings, build_scene
from mpikit.views.timeline.painter import Text
from mpikit.views.timeline.picture import paint
from mpikit.views.timeline.png import measure
from mpikit.views.timeline.widening import widened


def task_and_reply():
    master = Rank().send(1).recv(1, until=1).send(1)
    return sketch(master, Rank().recv(0).compute(1).send(0).recv(0))


def test_short_calls_get_room_for_their_labels_and_computing_says_its_true_time():
    scene = build_scene(task_and_reply(), ViewSettings())
    items = paint([scene.diagram], scene.clock, False, measure).items
    texts = [item.text for item in items if isinstance(item, Text)]
    assert texts.count("Send") == 3
    assert "computing 1 s" in texts
    assert any("stretched" in text for text in texts)


def test_the_wall_clock_that_is_asked_for_is_not_stretched():
    scene = build_scene(task_and_reply(), ViewSettings("wall"))
    assert scene.clock == "wall"
    assert set(scene.diagram.clocks["wall"]) == {0, 1}


@pytest.mark.parametrize("seed", range(10))
def test_all_lanes_are_stretched_alike_and_the_length_is_kept(seed):
    trace = random_run(seed)
    order = clocks.walk(trace)
    wall = clocks.wall(trace, order).tolist()
    times = widened(trace, order, wall) or wall
    assert max(times) == pytest.approx(max(wall))
    assert all(a <= b for (_, a), (_, b) in pairwise(sorted(zip(wall, times, strict=True))))


def test_a_rank_does_not_seem_busier_because_others_made_calls_meanwhile():
    idler = Rank().compute(0.45)
    busier = Rank().recv(3, until=0.5).compute(1)
    talker = Rank().compute(0.1)
    listener = Rank().compute(0.1)
    for _ in range(20):
        talker.send(3)
        listener.recv(2)
    trace = sketch(idler, busier, talker, listener.compute(0.5).send(1))
    order = clocks.walk(trace)
    assert widened(trace, order, clocks.wall(trace, order).tolist()) is None
