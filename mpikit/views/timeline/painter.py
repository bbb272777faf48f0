"""Turn shapes into outlines and text, in pixels.

static/painter.js does the same in the browser, with the same names: change both files together.
"""

from collections.abc import Mapping
from math import ceil, floor, hypot, log2
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from mpikit.views.palette import BADGE_INKS, FOREGROUND, INKS
from mpikit.views.timeline.diagram import Shape
from mpikit.views.timeline.fitting import Measure, PaintedBar, asides, fit
from mpikit.views.timeline.looks import LOOKS, SIZES, SYMBOLS, XY, Look, Outline

Align = Literal["left", "center", "right"]

# By ink, how far along its two bars a link is drawn. So links of two communicators do not overlap.
# They keep to the ends of the bars, since the labels are in the middle.
_PLACES = (0.03, 0.97, 0.07, 0.93, 0.11, 0.89, 0.15, 0.85)
LINK_PLACES = [_PLACES[(ink - BADGE_INKS[0]) % len(_PLACES)] for ink in INKS]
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
        self.written: set[str] = set()  # the texts on bars, for the key to explain their signs
        # Labels wait until all shapes are drawn, so that no arrow crosses them out.
        self._backings: list[Outline] = []
        self._labels: list[Text] = []
        self._bars: list[PaintedBar] = []

    def layer(self, look: Look, shapes: list[Shape], xs: Mapping[int, float], top: float) -> bool:
        """Paint the shapes of one look, and return whether they were too crowded to show in full.

        `xs` has the x of each point, and `top` is added to each y.
        """
        kept = _thin_out(look, shapes, xs)
        crowded = look.form != "bar" and len(kept) < SIZES.crowded_share * len(shapes)
        if look.form in ("line", "track", "link") and len(kept) > SIZES.many_lines:
            crowded = True
        if crowded:
            look = _crowded(look)
        elif look.head == "arrow" and look.form == "line" and len(kept) > SIZES.busy_arrows:
            look = _busy(look, len(kept))
        for shape in kept:
            self._shape(look, shape, xs, top)
        return crowded

    def finish_labels(self) -> None:
        """Paint the labels of the shapes so far."""
        for x, y, text, ink in asides(self._bars, self.measure):
            width = self.measure(text, SIZES.tiny_font)
            flag = _around(x + width / 2, y, width + 2 * SIZES.aside_gap, SIZES.line_height)
            self._backings.append(Outline(flag, ink, SIZES.aside_fill))
            self._labels.append(Text(x, y, text, FOREGROUND, SIZES.tiny_font))
            self.written.add(text)
        self._bars.clear()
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

    def _shape(self, look: Look, shape: Shape, xs: Mapping[int, float], top: float) -> None:
        x0 = xs[shape.start]
        x1 = xs[shape.end]
        y0 = top + shape.start_y
        y1 = top + shape.end_y
        match look.form:
            case "bar":
                self._bar(look, (x0, y0), (x1, y1), shape.ink)
                if look.is_call or look.is_fold:
                    self._bar_label(look, (x0, y0), (x1, y1), shape)
            case "band":  # the point after a call's entry is its return
                corners = [(x0, y0), (xs[shape.start + 1], y0), (xs[shape.end + 1], y1), (x1, y1)]
                self.items.append(Outline(corners, shape.ink, look.fill))
            case "link":
                x0 += LINK_PLACES[shape.ink] * (xs[shape.start + 1] - x0)
                x1 += LINK_PLACES[shape.ink] * (xs[shape.end + 1] - x1)
                self._stroke(look, [(x0, y0), (x1, y1)], shape.ink)
            case "line":
                self._stroke(look, _line(look, (x0, y0), (x1 + look.reach, y1)), shape.ink)
            case "track":
                self._track(look, (x0, y0), (x1, y1), shape)
            case "arc":
                self._stroke(look, _arc(look, (x0, y0), (x1, y1)), shape.ink)
            case "mark":
                self._mark(look, (x0, y0), shape.ink, shape.label)

    def _bar(self, look: Look, top_left: XY, bottom_right: XY, ink: int) -> None:
        left, top = top_left
        right, bottom = bottom_right
        shortfall = SIZES.thinnest_bar - (right - left)
        if shortfall > 0:
            corners = box(left - shortfall / 2, top, right + shortfall / 2, bottom)
            self.items.append(Outline(corners, ink, look.thin_fill))
            return
        corners = box(left, top, right, bottom)
        self.items.append(Outline(corners, ink, look.fill))
        slant = (bottom - top) / 2
        for index in range(ceil((right - left - slant) / SIZES.hatch_gap) if look.is_fold else 0):
            x = left + index * SIZES.hatch_gap
            self.items.append(
                Outline([(x, bottom), (x + slant, top)], ink, SIZES.hatch_strength, 1)
            )
        if look.stroke:
            self.items.append(Outline(corners, ink, look.strength, look.stroke, look.dashed))

    def _bar_label(self, look: Look, top_left: XY, bottom_right: XY, shape: Shape) -> None:
        """Put the longest form of a label that fits in the middle of a bar."""
        left, top = top_left
        right, bottom = bottom_right
        rows = fit(shape, right - left, bottom - top, self.measure)
        needs_label = not rows and look.strength == 1 and not look.is_fold
        self._bars.append(
            PaintedBar((top + bottom) / 2, left, right, shape if needs_label else None)
        )
        x = (left + right) / 2
        y = (top + bottom - (len(rows) - 1) * SIZES.line_height) / 2
        strength = 0 if look.fill == 1 else look.strength  # on a solid bar, the background's colour
        for text, size in rows:
            backing = _around(x, y, self.measure(text, size), size)
            self._backings.append(Outline(backing, shape.ink, look.fill))
            self._labels.append(Text(x, y, text, FOREGROUND, size, "center", strength))
            self.written.add(text)
            y += SIZES.line_height

    def _track(self, look: Look, start: XY, end: XY, shape: Shape) -> None:
        """Paint a level line that hangs from the bars, with as much of its label as fits.

        A request's label is painted at once, so that it does not hide the start of its arrow.
        """
        left, top = start
        right, y = end
        if look.stroke > SIZES.hairline:
            for x in (left, right) if look.closed else (left,):
                self.items.append(Outline([(x, top), (x, y)], shape.ink, SIZES.stem_strength, 1))
        self._stroke(look, [(left, y), (right, y)], shape.ink)
        for text in filter(None, (shape.label, *shape.shorter)):
            width = self.measure(text, SIZES.tiny_font) + SIZES.label_padding
            if width <= right - left - SIZES.track_label_gap - SIZES.label_padding:
                x = left + SIZES.track_label_gap + width / 2
                backing = Outline(_around(x, y, width, SIZES.tiny_font), shape.ink, 0)
                label = Text(x, y, text, FOREGROUND, SIZES.tiny_font, "center")
                if look.tail:
                    self.items += [backing, label]
                else:
                    self._backings.append(backing)
                    self._labels.append(label)
                return

    def _mark(self, look: Look, at: XY, ink: int, label: str) -> None:
        self.stamp(SYMBOLS[look.head], at, ink)
        if not label:
            return
        x, y = at
        beside = x + SIZES.mark_gap
        size = SIZES.tiny_font if look.small_label else SIZES.font
        rightmost = SIZES.width - self.measure(label, size)
        if beside <= rightmost:
            self._labels.append(Text(beside, y, label, ink, size))
        else:
            self._labels.append(Text(rightmost, y - SIZES.mark_lift, label, ink, size))

    def _stroke(self, look: Look, corners: list[XY], ink: int) -> None:
        """Paint a line through these corners, with the symbols at its ends."""
        self.items.append(Outline(corners, ink, look.strength, look.stroke, look.dashed))
        direction = _direction(*corners[-2:]) if look.head.endswith("arrow") else _RIGHT
        self.stamp(SYMBOLS[look.tail], corners[0], ink)
        self.stamp(SYMBOLS[look.head], corners[-1], ink, direction)

    @classmethod
    def key_sample(cls, name: str) -> list[Outline]:
        """Paint the small picture of a look for the key. The middle of its left edge is (0, 0)."""
        look = LOOKS[name]
        painter = cls(lambda text, size: 0)  # a sample has no text
        if name == "made":
            painter._bar(look, (0, -5), (10, 5), FOREGROUND)
        elif look.form in ("bar", "band"):
            half = 2 if name == "computing" else 6
            painter._bar(look, (0, -half), (24, half), FOREGROUND)
        elif look.form == "mark":
            painter._mark(look, (18, 0), FOREGROUND, "")
        else:
            painter._stroke(look, [(2, 0), (22, 0)], FOREGROUND)
        return [item for item in painter.items if isinstance(item, Outline)]


def _thin_out(look: Look, shapes: list[Shape], xs: Mapping[int, float]) -> list[Shape]:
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


def _crowded(look: Look) -> Look:
    """Return the plain look in which many lines together still make a calm picture."""
    return replace(look, head="", tail="", stroke=SIZES.hairline, strength=SIZES.hairline_strength)


def _busy(look: Look, count: int) -> Look:
    """Return the lighter look of arrows that would hide the lanes."""
    strength = SIZES.hairline_strength if count > SIZES.busier_arrows else SIZES.busy_strength
    return replace(look, head="small arrow", stroke=SIZES.busy_stroke, strength=strength)


def box(left: float, top: float, right: float, bottom: float) -> list[XY]:
    """Return the corners of an upright rectangle."""
    return [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]


def _around(x: float, y: float, width: float, height: float) -> list[XY]:
    return box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)


def _line(look: Look, start: XY, end: XY) -> list[XY]:
    """Return the corners of a straight line, or of a loop if a rank sends to itself."""
    x0, y0 = start
    x1, y1 = end
    if y0 == y1 and look.head:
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
