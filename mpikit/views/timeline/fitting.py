"""Choose the form of a call's label that fits, in its bar or else beside it.

static/fitting.js does the same in the browser, with the same names: change both files together.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from mpikit.views.timeline.diagram import LABEL_BREAK, Shape
from mpikit.views.timeline.looks import SIZES

Measure = Callable[[str, int], float]  # gives the width of a text in a font of that size


class Row(NamedTuple):
    """One line of a label."""

    text: str
    size: int


class PaintedBar(NamedTuple):
    """Where a call's bar is, and its shape if no label fitted there."""

    y: float  # its middle
    left: float
    right: float
    unlabelled: Shape | None


def fit(shape: Shape, width: float, height: float, measure: Measure) -> list[Row]:
    """Return the longest form of a label that fits in a bar, or no rows."""
    if width >= SIZES.shortest_label:
        for rows in label_forms(shape, height > SIZES.tall_bar):
            padding = 0 if rows[0].size == SIZES.least_font else SIZES.label_padding
            if all(measure(*row) <= width - padding for row in rows):
                return rows
    return []


def label_forms(shape: Shape, tall: bool) -> Iterator[list[Row]]:
    """Yield ever narrower forms of a label. The peer outlasts the letter, and then the name."""
    name, details = _parts(shape)
    bare = name.rpartition(": ")[2]  # without the communicator's letter

    def form(title: str, detail: str, size: int) -> list[Row]:
        if tall and detail:
            return [Row(title, size), Row(detail, min(size, SIZES.tiny_font))]
        return [Row(f"{title} {detail}".strip(), size)]

    for title in (name, bare):
        for detail in details:
            if tall:
                yield [Row(f"{title} {detail}".strip(), SIZES.font)]
            yield form(title, detail, SIZES.small_font)
    last = details[-1]
    yield form(bare, last, SIZES.tiny_font)
    yield form(bare, last, SIZES.least_font)
    shortest = SIZES.shortest_name if last else 1
    for length in range(len(bare) - 2, shortest - 1, -1):
        yield form(f"{bare[:length]}…", last, SIZES.tiny_font)
    if last:
        yield [Row(last, SIZES.tiny_font)]
        yield [Row(last, SIZES.least_font)]


def asides(bars: list[PaintedBar], measure: Measure) -> Iterator[tuple[float, float, str, int]]:
    """Yield the x, y, text and ink of labels beside thin bars, where the lane is free."""
    lanes: dict[float, list[PaintedBar]] = {}
    for bar in sorted(bars, key=lambda bar: (bar.y, bar.left)):
        lanes.setdefault(bar.y, []).append(bar)
    for y, lane in lanes.items():
        free_from: float = SIZES.left
        limits = [*(bar.left for bar in lane[1:]), SIZES.width + SIZES.aside_room - SIZES.aside_gap]
        for bar, free_until in zip(lane, limits, strict=True):
            before = bar.left - free_from
            after = free_until - bar.right
            free_from = max(free_from, bar.right)
            text = _aside(bar.unlabelled, max(before, after), measure)
            if not text or not bar.unlabelled:
                continue
            width = measure(text, SIZES.tiny_font)
            x = bar.left - SIZES.aside_gap - width
            if width <= after - SIZES.aside_room - SIZES.aside_gap:
                x = bar.right + SIZES.aside_gap
                free_from = x + width
            yield x, y - SIZES.aside_lift, text, bar.unlabelled.ink


def _aside(shape: Shape | None, room: float, measure: Measure) -> str:
    """Return the longest form of a label, with the call's whole name, that fits in a gap."""
    room -= SIZES.aside_room + SIZES.aside_gap
    if shape is None or room <= 0:
        return ""
    name, details = _parts(shape)
    texts = (f"{name} {detail}".strip() for detail in details)
    return next((text for text in texts if measure(text, SIZES.tiny_font) <= room), "")


def _parts(shape: Shape) -> tuple[str, list[str]]:
    """Return the name in a label, and all forms of its details."""
    name, _, longest = shape.label.partition(LABEL_BREAK)
    return name, [longest.strip(), *shape.shorter]
