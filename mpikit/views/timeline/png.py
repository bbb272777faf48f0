"""Draw a timeline as a PNG, which is what a saved notebook keeps.

Pillow draws it in a fraction of the time that matplotlib takes just to be imported.
"""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from io import BytesIO
from itertools import pairwise
from math import dist
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from mpikit.views.palette import THEMES, shade
from mpikit.views.timeline.diagram import Diagram
from mpikit.views.timeline.looks import SIZES, XY, Outline
from mpikit.views.timeline.painter import Text
from mpikit.views.timeline.picture import paint

_SCALE = 2  # Pillow's lines are jagged, but they look smooth when shown at half their size
_COLOURS = 64  # a palette makes the file small
_MOST_INKS = 7  # with more, that palette would give two of them one colour
_NEARLY_WHITE = 250  # a level of red, green or blue
_ANCHORS = {"left": "lm", "center": "mm", "right": "rm"}  # Pillow's names for the alignments


class _Lettering(NamedTuple):
    """A text as a mask, and where its top left corner lies from the text's own position."""

    mask: Image.Image
    left: int
    top: int


def draw_png(diagrams: Sequence[Diagram], clock: str, with_path: bool, name: str = "") -> bytes:
    """Draw diagrams as a PNG. `name` is stored straight after its header: widget.py says why."""
    picture = paint(diagrams, clock, with_path, measure)
    size = (SIZES.width * _SCALE, picture.height * _SCALE)
    image = Image.new("RGB", size, THEMES["light"].background)
    pen = ImageDraw.Draw(image)
    for item in picture.items:
        if isinstance(item, Text):
            _draw_text(pen, item)
        else:
            _draw_outline(pen, item)
    if len({item.ink for item in picture.items}) <= _MOST_INKS:
        image = image.quantize(palette=_palette(image), dither=Image.Dither.NONE)
    return _encode(image, name)


def empty_png(name: str) -> bytes:
    """Return a PNG of one pixel, which has `name` where `draw_png` puts it."""
    return _encode(Image.new("P", (1, 1)), name)


def _palette(image: Image.Image) -> Image.Image:
    """Choose the colours from a sample of the pixels: this is the slowest step of drawing."""
    size = (image.width // _SCALE, image.height // _SCALE)  # no line but a hairline is missed
    sample = image.resize(size, Image.Resampling.NEAREST)
    sample = sample.quantize(_COLOURS, Image.Quantize.FASTOCTREE)
    # That leaves the background slightly grey, so make it white again.
    levels = sample.getpalette() or []
    sample.putpalette([255 if level > _NEARLY_WHITE else level for level in levels])
    return sample


def _encode(image: Image.Image, name: str) -> bytes:
    notes = PngImagePlugin.PngInfo()
    notes.add_text("mpikit", name)
    file = BytesIO()
    image.save(file, "PNG", pnginfo=notes)
    return file.getvalue()


@lru_cache(1024)
def measure(text: str, size: int) -> float:
    """Return the width of a text in a font of that size, in pixels."""
    return _font(SIZES.font).getlength(text) / _SCALE * size / SIZES.font


def _draw_text(pen: ImageDraw.ImageDraw, text: Text) -> None:
    lettering = _lettering(text.text, text.size, text.align)
    corner = (round(text.x * _SCALE) + lettering.left, round(text.y * _SCALE) + lettering.top)
    pen.bitmap(corner, lettering.mask, shade(text.ink, text.strength))


def _draw_outline(pen: ImageDraw.ImageDraw, outline: Outline) -> None:
    corners = [(x * _SCALE, y * _SCALE) for x, y in outline.corners]
    colour = shade(outline.ink, outline.strength)
    if not outline.width:
        pen.polygon(corners, colour)
        return
    pieces = _dashes(corners) if outline.dashed else [corners]
    for piece in pieces:
        pen.line(piece, colour, round(outline.width * _SCALE))


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """Load matplotlib's own font, so that `Run.plot` gives the same picture."""
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    file = Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf" / "DejaVuSans.ttf"
    return ImageFont.truetype(str(file), size * _SCALE)


@lru_cache(1024)
def _lettering(text: str, size: int, align: str) -> _Lettering:
    """Draw a text once. Text takes most of the time, and the same words come cell after cell."""
    font = _font(size)
    left, top, right, bottom = map(int, font.getbbox(text, anchor=_ANCHORS[align]))
    mask = Image.new("L", (right - left + 1, bottom - top + 1))
    ImageDraw.Draw(mask).text((-left, -top), text, 255, font, _ANCHORS[align])
    return _Lettering(mask, left, top)


def _dashes(corners: list[XY]) -> Iterator[list[XY]]:
    """Cut a line into dashes, which Pillow cannot do. They go on round corners, as on a canvas."""
    dash = SIZES.dash * _SCALE
    period = dash + SIZES.dash_gap * _SCALE
    start = 0.0  # how far along the current piece the next dash starts; below 0 if it has begun
    for (x0, y0), (x1, y1) in pairwise(corners):
        length = dist((x0, y0), (x1, y1))
        while length and start < length:
            shares = (max(0, start / length), min(1, (start + dash) / length))
            yield [(x0 + (x1 - x0) * share, y0 + (y1 - y0) * share) for share in shares]
            if start + dash > length:
                break
            start += period
        start -= length
