import io
from itertools import combinations
from math import dist

import pytest
from PIL import Image
from views.sketch import Rank, halo, sketch

from mpikit.trace.events import WORLD, NewComm
from mpikit.views import palette
from mpikit.views.scene import ViewSettings, build_scene
from mpikit.views.timeline.painter import Text
from mpikit.views.timeline.picture import paint
from mpikit.views.timeline.png import draw_png, measure


def split_by_rank(size, times=1):
    ranks = [Rank() for _ in range(size)]
    for number, rank in enumerate(ranks):
        for _ in range(times):
            rank.make("Split", NewComm(WORLD, (number,)))
    return build_scene(sketch(*ranks), ViewSettings("logical")).diagram


def texts(diagram, clock="logical", with_path=False):
    items = paint([diagram], clock, with_path, measure).items
    return [item.text for item in items if isinstance(item, Text)]


@pytest.mark.parametrize("theme", palette.THEMES)
def test_no_communicators_colour_is_like_another_colour(theme):
    fixed = [palette.GREY, palette.ALARM, palette.WORLD_BADGE.ink]
    colours = [palette.rgb(ink, theme) for ink in [*fixed, *palette.BADGE_INKS]]
    assert len(set(colours)) == len(fixed) + 64
    assert min(dist(*pair) for pair in combinations(colours[: len(fixed) + 16], 2)) > 30


def test_each_of_16_groups_has_its_own_colour_and_letter_on_its_bar_and_in_the_key():
    diagram = split_by_rank(16)
    inks = [stripe.ink for stripe in diagram.layers["made"]]
    assert len(set(inks)) == 16
    assert [entry.ink for entry in diagram.communicators[1:]] == inks
    assert {"Split at line 1:", "A: rank 0", "P: rank 15", "Split makes P"} <= set(texts(diagram))
    image = Image.open(io.BytesIO(draw_png([diagram], "logical", False))).convert("RGB")
    drawn = {colour for _, colour in image.getcolors(100_000)}
    assert {tuple(palette.rgb(ink)) for ink in inks} <= drawn


def test_the_key_says_when_colours_repeat():
    assert "and 16 more, whose colours repeat" in texts(split_by_rank(16, times=5))


def test_the_key_has_only_what_is_drawn_in_the_ink_that_it_is_drawn_in():
    diagram = build_scene(halo(2, 2), ViewSettings("logical")).diagram
    assert "critical path" in texts(diagram, with_path=True)
    assert "critical path" not in texts(diagram) + texts(diagram, "model", with_path=True)
    for entry in diagram.key:
        if entry.look in diagram.layers:
            assert entry.ink in {shape.ink for shape in diagram.layers[entry.look]}
