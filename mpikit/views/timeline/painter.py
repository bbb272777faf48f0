"""Turn shapes into outlines and text, in pixels.

static/painter.js does the same in the browser, with the same names: change both files together.
"""

from collections.abc import Callable, Iterator
from math import floor, hypot, log2
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from mpikit.views.labels import LABEL_BREAK
from mpikit.views.palette import FOREGROUND, INKS
from mpikit.views.timeline.diagram import Shape
from mpikit.views.timeline.looks import LOOKS, SIZES, SYMBOLS, XY, Look, Outline

Align = Literal["left", "center", "right"]
Measure = Callable[[str, int], float]  # gives the width of a text in a font of that size

# By ink, how far along its two bars a link is drawn. So links of two communicators do not overlap.
LINK_PLACES = [(2 * ink % 7 + 1) / 8 for ink in INKS]
_RIGHT = (1, 0)  # a direction


class Text(Struct, gc=False):
    """One line of text. `y` is its middle."""

    x: float
    y: float
    text: str
    ink: int = FOREGROUND
    size: int = SIZES.font
    align: Align = "left"
    strength: float = 1


class Painter:
    """Collects the outlines and texts of a picture in `items`, in the order of drawing."""

    def __init__(self, measure: Measure) -> None:
        self.items: list[Outline | Text] = []
        self.measure = measure
        # Labels wait until all shapes are drawn, so that no arrow crosses them out.
        self._backings: list[Outline] = []
        self._labels: list[Text] = []

    def layer(self, look: Look, shapes: list[Shape], xs: list[float], top: float) -> bool:
        """Paint the shapes of one look, and return whether they were too crowded to show in full.

        `xs` has the x of each point, and `top` is added to each y.
        """
        kept = _thin_out(look, shapes, xs)
        crowded = look.form != "bar" and len(kept) < SIZES.crowded_share * len(shapes)
        if crowded:
            look = replace(look, head="", tail="", stroke=SIZES.hairline)
        for shape in kept:
            self._shape(look, shape, xs, top)
        return crowded

    def finish_labels(self) -> None:
        """Paint the labels of the shapes so far."""
        self.items += self._backings
        self.items += self._labels
        self._backings.clear()
        self._labels.clear()

    def stamp(self, outlines: list[Outline], at: XY, ink: int, direction: XY = _RIGHT) -> None:
        """Paint outlines that lie around (0, 0) at another place, turned to a direction."""
        x, y = at
        cos, sin = direction
        for outline in outlines:
            corners = [
                (x + dx * cos - dy * sin, y + dx * sin + dy * cos) for dx, dy in outline.corners
            ]
            self.items.append(replace(outline, corners=corners, ink=ink))

    def _shape(self, look: Look, shape: Shape, xs: list[float], top: float) -> None:
        x0 = xs[shape.start]
        x1 = xs[shape.end]
        y0 = top + shape.start_y
        y1 = top + shape.end_y
        match look.form:
            case "bar":
                self._bar(look, (x0, y0), (x1, y1), shape.ink, shape.label)
            case "band":  # the point after a call's entry is its return
                corners = [(x0, y0), (xs[shape.start + 1], y0), (xs[shape.end + 1], y1), (x1, y1)]
                self.items.append(Outline(corners, shape.ink, look.fill))
            case "link":
                x0 += LINK_PLACES[shape.ink] * (xs[shape.start + 1] - x0)
                x1 += LINK_PLACES[shape.ink] * (xs[shape.end + 1] - x1)
                self._stroke(look, [(x0, y0), (x1, y1)], shape.ink)
            case "line":
                self._stroke(look, _line(look, (x0, y0), (x1 + look.reach, y1)), shape.ink)
            case "arc":
                self._stroke(look, _arc(look, (x0, y0), (x1, y1)), shape.ink)
            case "mark":
                self._mark(look, (x0, y0), shape.ink, shape.label)

    def _bar(self, look: Look, top_left: XY, bottom_right: XY, ink: int, label: str = "") -> None:
        left, top = top_left
        right, bottom = bottom_right
        shortfall = SIZES.thinnest_bar - (right - left)
        if shortfall > 0:
            corners = _box(left - shortfall / 2, top, right + shortfall / 2, bottom)
            self.items.append(Outline(corners, ink, max(look.fill, SIZES.thin_bar_fill)))
            return
        corners = _box(left, top, right, bottom)
        self.items.append(Outline(corners, ink, look.fill))
        if look.stroke:
            self.items.append(Outline(corners, ink, 1, look.stroke, look.dashed))
        if label:
            self._bar_label(look, top_left, bottom_right, ink, label)

    def _bar_label(self, look: Look, top_left: XY, bottom_right: XY, ink: int, label: str) -> None:
        """Put the longest form of a label that fits in the middle of a bar."""
        left, top = top_left
        right, bottom = bottom_right
        room = right - left - SIZES.label_padding
        if room <= SIZES.shortest_label:
            return
        largest = SIZES.font if bottom - top > SIZES.tall_bar else SIZES.small_font
        for text, size in _label_forms(label, largest):
            width = self.measure(text, size)
            if width <= room:
                x = (left + right) / 2
                y = (top + bottom) / 2
                backing = _box(x - width / 2, y - size / 2, x + width / 2, y + size / 2)
                self._backings.append(Outline(backing, ink, look.fill))
                strength = 0 if look.fill == 1 else 1  # on a solid bar, the background's colour
                self._labels.append(Text(x, y, text, FOREGROUND, size, "center", strength))
                return

    def _mark(self, look: Look, at: XY, ink: int, label: str) -> None:
        self.stamp(SYMBOLS[look.head], at, ink)
        if not label:
            return
        x, y = at
        beside = x + SIZES.mark_gap
        rightmost = SIZES.width - self.measure(label, SIZES.font)
        if beside <= rightmost:
            self._labels.append(Text(beside, y, label, ink))
        else:
            self._labels.append(Text(rightmost, y - SIZES.mark_lift, label, ink))

    def _stroke(self, look: Look, corners: list[XY], ink: int) -> None:
        """Paint a line through these corners, with the symbols at its ends."""
        self.items.append(Outline(corners, ink, 1, look.stroke, look.dashed))
        direction = _direction(*corners[-2:]) if look.head == "arrow" else _RIGHT
        self.stamp(SYMBOLS[look.tail], corners[0], ink)
        self.stamp(SYMBOLS[look.head], corners[-1], ink, direction)

    @classmethod
    def key_sample(cls, name: str) -> list[Outline]:
        """Paint the small picture of a look for the key. The middle of its left edge is (0, 0)."""
        look = LOOKS[name]
        painter = cls(lambda text, size: 0)  # a sample has no text
        if look.form in ("bar", "band"):
            half = 2 if name == "computing" else 6
            painter._bar(look, (0, -half), (24, half), FOREGROUND)
        elif look.form == "mark":
            painter._mark(look, (18, 4), FOREGROUND, "")
        else:
            painter._stroke(look, [(2, 0), (22, 0)], FOREGROUND)
        return [item for item in painter.items if isinstance(item, Outline)]


def _thin_out(look: Look, shapes: list[Shape], xs: list[float]) -> list[Shape]:
    """Keep only the last of the shapes that would hide each other."""
    if len(shapes) < SIZES.few_shapes:
        return shapes
    spacing = SIZES.thinnest_bar if look.form in ("bar", "band") else SIZES.line_spacing
    by_place = {}
    for shape in shapes:
        start_column = floor(xs[shape.start] / spacing)
        end_column = floor(xs[shape.end] / spacing)
        by_place[start_column, shape.start_y, end_column, shape.end_y, shape.ink] = shape
    return list(by_place.values())


def _label_forms(label: str, largest: int) -> Iterator[tuple[str, int]]:
    """Yield ever narrower forms of a label, each as its text and the size of its font."""
    parts = label.split(LABEL_BREAK)
    for count in range(len(parts), 0, -1):
        yield "".join(parts[:count]), largest
    name = parts[0]
    yield name, SIZES.small_font
    yield name, SIZES.tiny_font
    for length in range(len(name) - 2, 0, -1):
        yield name[:length] + "…", SIZES.tiny_font


def _box(left: float, top: float, right: float, bottom: float) -> list[XY]:
    return [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]


def _line(look: Look, start: XY, end: XY) -> list[XY]:
    """Return the corners of a straight line, or of a loop if a rank sends to itself."""
    x0, y0 = start
    x1, y1 = end
    if y0 == y1 and look.head and not look.tail:
        peak = y0 - SIZES.loop_height
        return _curve(start, (x0, peak), (x1, peak), end)
    return [start, end]


def _arc(look: Look, start: XY, end: XY) -> list[XY]:
    """Return the corners of a curve that bends out to the right, further the taller it is."""
    x0, y0 = start
    x1, y1 = end
    bend = log2(2 + abs(y1 - y0) / SIZES.arc_unit)
    if y1 > y0:
        bend += SIZES.arc_down
    x = max(x0, x1) + look.reach * bend
    return _curve(start, (x, y0), (x, y1), end)


def _curve(*controls: XY) -> list[XY]:
    """Return corners along the cubic Bézier curve with these four control points."""
    xs, ys = zip(*controls, strict=True)
    shares = [i / SIZES.curve_pieces for i in range(SIZES.curve_pieces + 1)]
    return [(_bezier(share, *xs), _bezier(share, *ys)) for share in shares]


def _bezier(share: float, start: float, pull0: float, pull1: float, end: float) -> float:
    rest = 1 - share
    return (
        rest**3 * start
        + 3 * rest**2 * share * pull0
        + 3 * rest * share * share * pull1
        + share**3 * end
    )


def _direction(start: XY, end: XY) -> XY:
    """Return the vector of length 1 that points from one corner to another."""
    x0, y0 = start
    x1, y1 = end
    length = hypot(x1 - x0, y1 - y0) or 1
    return (x1 - x0) / length, (y1 - y0) / length
