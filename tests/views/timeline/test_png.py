import io
from math import dist

import pytest
from PIL import Image
from views.sketch import Rank, ring, sketch

from mpikit.views.scene import CLOCKS, ViewSettings, build_scene
from mpikit.views.timeline import png


def draw(trace, clock="logical"):
    return png.draw_png([build_scene(trace, ViewSettings(clock)).diagram], clock, with_path=False)


def test_the_logical_picture_does_not_depend_on_timing():
    quick = sketch(Rank().send(1), Rank().recv(0))
    slow = sketch(Rank().compute(2).send(1, until=3), Rank().recv(0, until=9))
    assert draw(quick) == draw(slow)


def test_the_image_is_small_and_on_white():
    data = draw(ring(4))
    picture = Image.open(io.BytesIO(data)).convert("RGB")
    assert len(data) < 25_000 and picture.getpixel((0, 0)) == (255, 255, 255)


@pytest.mark.parametrize("clock", CLOCKS)
def test_a_run_without_calls_can_be_drawn(clock):
    assert draw(sketch(Rank()), clock).startswith(b"\x89PNG")


@pytest.mark.parametrize("piece", [0.5, 2.5, 5, 35, 140])
def test_a_curve_of_short_pieces_is_dashed_like_a_straight_line(piece):
    corners = [(i * piece, 0) for i in range(round(140 / piece) + 1)]
    inked = sum(dist(*dash) for dash in png._dashes(corners))
    assert inked == pytest.approx(140 * 4 / 7)
