import pytest
from views.sketch import Rank, random_run, sketch

from mpikit.views.scene import CLOCKS, ViewSettings, build_scene
from mpikit.views.timeline.looks import SIZES, Outline
from mpikit.views.timeline.picture import paint
from mpikit.views.timeline.png import measure


@pytest.mark.parametrize("seed", range(15))
def test_all_is_inside_the_picture(seed):
    diagram = build_scene(random_run(seed), ViewSettings()).diagram
    for clock in CLOCKS:
        picture = paint([diagram], clock, False, measure)
        outlines = [item for item in picture.items if isinstance(item, Outline)]
        corners = [corner for outline in outlines for corner in outline.corners]
        assert all(0 <= x <= SIZES.width and 0 <= y <= picture.height for x, y in corners)


def test_a_long_run_is_thinned_and_says_so():
    sender = Rank()
    receiver = Rank()
    for _ in range(2_500):
        sender.send(1)
        receiver.recv(0)
    diagram = build_scene(sketch(sender, receiver), ViewSettings()).diagram
    items = paint([diagram], "logical", False, measure).items
    assert len(items) < 2_000
    assert "too crowded to draw in full" in [getattr(item, "text", "") for item in items]
