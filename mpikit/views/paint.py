"""Turn scenes into paths and text, in pixels, for the saved image and for matplotlib.

static/paint.js does the same on the canvas, where it must follow the zoom.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from math import ceil, cos, floor, hypot, log2, log10, pi, sin
from typing import Literal

from msgspec.structs import replace

from mpikit.prose import plural
from mpikit.views import words
from mpikit.views.layout import Shape
from mpikit.views.looks import AXES, FRAME, GREY, INK, LOOKS, THEMES, Head, Look
from mpikit.views.scene import Scene, Settings

XY = tuple[float, float]
Measure = Callable[[str], float]  # the width of a text, in pixels at FRAME.font


@dataclass(frozen=True, slots=True)
class Path:
    points: Sequence[XY]
    colour: str
    width: float = 0  # 0: filled
    dashed: bool = False


@dataclass(frozen=True, slots=True)
class Text:
    x: float
    y: float  # its middle
    text: str
    colour: str
    align: Literal["left", "center", "right"] = "left"
    size: int = FRAME.font
    ground: str = ""  # a bar's label is drawn last, on the bar's colour, over any arrows


_THEME = THEMES["light"]
_SMALL = FRAME.font - 2
_CIRCLE = [(cos(i * pi / 6), sin(i * pi / 6)) for i in range(13)]


def paint(
    scenes: Sequence[Scene], settings: Settings, measure: Measure
) -> tuple[list[Path | Text], int]:
    """What to draw, in order, and the height of the picture. Several scenes share one axis."""
    clock = settings.clock
    length = max(max(scene.clocks[clock]) for scene in scenes) or 1.0
    scale = (FRAME.width - FRAME.left - FRAME.right) / length
    if clock == "logical":
        scale = min(scale, FRAME.step)
    items: list[Path | Text] = []
    top = 0
    for scene in scenes:
        if scene.title:
            end = max(scene.clocks[clock])
            took = plural(round(end), "step") if clock == "logical" else words.seconds(end)
            title = scene.title if "stuck" in scene.layers else f"{scene.title}: {took}"
            items.append(Text(4, top + FRAME.title / 2 + 2, title, mix(INK)))
            top += FRAME.title
        items += _labels_last(list(_scene(scene, settings, scale, top, measure)), measure)
        top += scene.height
    items += _axis(clock, length, scale, top)
    x, y = 4.0, top + FRAME.axis + FRAME.key // 2
    for name, ink, meaning in _key(scenes, settings):
        width = 30 + measure(meaning) * _SMALL / FRAME.font + 16
        if x + width > FRAME.width:
            x, y = 4.0, y + FRAME.key
        items += _sample(LOOKS[name], x, y, ink, measure)
        items.append(Text(x + 30, y, meaning, mix(GREY), size=_SMALL))
        x += width
    return items, y + FRAME.key // 2


def _key(scenes: Sequence[Scene], settings: Settings) -> list[tuple[str, int, str]]:
    drawn = {
        "last": any(scene.last.get(settings.clock) for scene in scenes),
        "path": settings.view == "path",
    }
    entries = dict.fromkeys(entry for scene in scenes for entry in scene.key)
    return [entry for entry in entries if drawn.get(entry[0], True)]


@cache
def mix(ink: int, amount: float = 1) -> str:
    """That much of a colour, on paper."""
    pairs = zip(
        bytes.fromhex(_THEME.colours[ink][1:]), bytes.fromhex(_THEME.paper[1:]), strict=True
    )
    return "#" + bytes(round(a * amount + b * (1 - amount)) for a, b in pairs).hex()


def _scene(
    scene: Scene, settings: Settings, scale: float, top: int, measure: Measure
) -> Iterator[Path | Text]:
    xs = [FRAME.left + time * scale for time in scene.clocks[settings.clock]]
    for rank, y in enumerate(scene.ys):
        yield Text(FRAME.left - 10, top + y, f"rank {rank}", mix(INK), "right")
    layers = {**scene.layers, "last": scene.last.get(settings.clock, [])}
    if settings.view == "path":
        layers |= scene.path[settings.clock]
    crowded = False
    for name in LOOKS:
        look, shapes = _thinned(LOOKS[name], layers.get(name, []), xs)
        crowded |= look is not LOOKS[name]
        for a, y0, b, y1, ink, label, _ in shapes:
            start, end = (xs[a], top + y0), (xs[b], top + y1)
            if look.form == "band":
                corners = [start, (xs[a + 1], start[1]), (xs[b + 1], end[1]), end]
                yield Path(corners, mix(ink, look.fill))
            elif look.form == "link":  # each communicator has its own place along the bars
                share = (2 * ink % 7 + 1) / 8
                x0, x1 = (xs[p] + share * (xs[p + 1] - xs[p]) for p in (a, b))
                yield from _stroke(look, [(x0, start[1]), (x1, end[1])], ink)
            else:
                yield from _FORMS[look.form](look, start, end, ink, label, measure)
    if crowded:
        yield Text(FRAME.left, top + 6, "too crowded to draw in full", mix(GREY), size=_SMALL)


def _labels_last(items: list[Path | Text], measure: Measure) -> Iterator[Path | Text]:
    texts = [item for item in items if isinstance(item, Text)]
    yield from (item for item in items if isinstance(item, Path))
    for text in texts:
        if text.ground:
            dx, dy = measure(text.text) * text.size / FRAME.font / 2, text.size / 2
            corners = (-dx, -dy), (dx, -dy), (dx, dy), (-dx, dy)
            yield Path([(text.x + x, text.y + y) for x, y in corners], text.ground)
    yield from texts


def _thinned(look: Look, shapes: list[Shape], xs: list[float]) -> tuple[Look, list[Shape]]:
    """Of shapes that would hide each other, one; and where most would, hairlines without heads."""
    if len(shapes) < FRAME.few:
        return look, shapes
    grain = FRAME.thinnest if look.form in ("bar", "band") else FRAME.crowd
    kept = {(xs[s[0]] // grain, s[1], xs[s[2]] // grain, s[3], s[4]): s for s in shapes}
    if look.form != "bar" and len(kept) < 0.8 * len(shapes):
        look = replace(look, head="", tail="", stroke=0.5)
    return look, list(kept.values())


def _bar(
    look: Look, start: XY, end: XY, ink: int, label: str, measure: Measure
) -> Iterator[Path | Text]:
    (x0, y0), (x1, y1) = start, end
    spare = max(0, FRAME.thinnest - (x1 - x0)) / 2
    x0, x1 = x0 - spare, x1 + spare
    corners = [(x0, y0), (x1, y0), (x1, y1), (x0, y1), (x0, y0)]
    yield Path(corners, mix(ink, max(look.fill, 0.55) if spare else look.fill))
    if look.stroke and not spare:
        yield Path(corners, mix(ink), look.stroke, look.dashed)
    room, largest = x1 - x0 - 5, FRAME.font if y1 - y0 > 18 else _SMALL
    for text, size in _shortened(label, largest) if label and room > 14 else ():
        if measure(text) * size / FRAME.font <= room:
            shade, ground = mix(INK, 0 if look.fill == 1 else 1), mix(ink, look.fill)
            yield Text((x0 + x1) / 2, (y0 + y1) / 2, text, shade, "center", size, ground)
            break


def _shortened(label: str, size: int) -> Iterator[tuple[str, int]]:
    """Ever shorter forms of a label, with their sizes."""
    parts = label.split("|")
    yield from (("".join(parts[:end]), size) for end in range(len(parts), 0, -1))
    yield from ((parts[0], smaller) for smaller in (_SMALL, _SMALL - 1))
    yield from ((parts[0][:end] + "…", _SMALL - 1) for end in range(len(parts[0]) - 2, 0, -1))


def _line(look: Look, start: XY, end: XY, ink: int, *_: object) -> Iterator[Path]:
    end = end[0] + look.reach, end[1]
    points = [start, end]
    if start[1] == end[1] and not look.tail and look.head:  # to the rank itself
        points = _curve(start, (start[0], start[1] - 16), (end[0], end[1] - 16), end)
    yield from _stroke(look, points, ink)


def _arc(look: Look, start: XY, end: XY, ink: int, *_: object) -> Iterator[Path]:
    drop = end[1] - start[1]
    bow = max(start[0], end[0]) + look.reach * (log2(2 + abs(drop) / 30) + 0.6 * (drop > 0))
    yield from _stroke(look, _curve(start, (bow, start[1]), (bow, end[1]), end), ink)


def _mark(
    look: Look, at: XY, _: XY, ink: int, label: str, measure: Measure
) -> Iterator[Path | Text]:
    yield from _head(look.head, at, (1, 0), ink, look.stroke)
    if label:
        x = min(at[0] + 10, FRAME.width - measure(label))
        yield Text(x, at[1] - (0 if x == at[0] + 10 else 20), label, mix(ink))


_FORMS: dict[str, Callable[[Look, XY, XY, int, str, Measure], Iterator[Path | Text]]] = {
    "bar": _bar,
    "line": _line,
    "arc": _arc,
    "mark": _mark,
}


def _curve(*controls: XY) -> list[XY]:
    def along(t: float, a: float, b: float, c: float, d: float) -> float:
        return (1 - t) ** 3 * a + 3 * (1 - t) ** 2 * t * b + 3 * (1 - t) * t * t * c + t**3 * d

    xs, ys = zip(*controls, strict=True)
    return [(along(i / 16, *xs), along(i / 16, *ys)) for i in range(17)]


def _stroke(look: Look, points: list[XY], ink: int) -> Iterator[Path]:
    yield Path(points, mix(ink), look.stroke, look.dashed)
    (x0, y0), (x1, y1) = points[-2:]
    length = hypot(x1 - x0, y1 - y0) or 1
    yield from _head(look.tail, points[0], (1, 0), ink, look.stroke)
    yield from _head(look.head, points[-1], ((x1 - x0) / length, (y1 - y0) / length), ink, 2)


def _head(head: Head, at: XY, heading: XY, ink: int, stroke: float) -> Iterator[Path]:
    (x, y), (u, v), shade = at, heading, mix(ink)
    if head == "arrow":
        barbs = [(x - 9 * u + side * v, y - 9 * v - side * u) for side in (4, -4)]
        yield Path([at, *barbs], shade)
    elif head in ("dot", "ring"):
        circle = [(x + 3 * dx, y + 3 * dy) for dx, dy in _CIRCLE]
        yield Path(circle, mix(ink, head == "dot"))
        yield Path(circle, shade, 1.3)
    elif head == "cross":
        yield from (Path([(x - 5, y - dy), (x + 5, y + dy)], shade, stroke) for dy in (5, -5))
    elif head == "diamond":
        yield Path([(x - 4, y), (x, y - 4), (x + 4, y), (x, y + 4)], shade)
    elif head == "notch":
        yield Path([(x, y), (x - 5, y - 8), (x + 5, y - 8)], shade)


def _sample(look: Look, x: float, y: float, ink: int, measure: Measure) -> Iterator[Path | Text]:
    if look.form in ("bar", "band"):
        half = 2 if look is LOOKS["computing"] else 6
        return _bar(look, (x, y - half), (x + 24, y + half), ink, "", measure)
    if look.form == "mark":
        return _head(look.head, (x + 18, y + 4), (1, 0), ink, look.stroke)
    return _stroke(look, [(x + 2, y), (x + 22, y)], ink)


def _axis(clock: str, length: float, scale: float, y: float) -> Iterator[Path | Text]:
    least = max(70 / scale, 1) if clock == "logical" else 90 / scale
    power = 10.0 ** floor(log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least * 0.999)
    yield Path([(FRAME.left, y), (FRAME.left + length * scale, y)], mix(GREY, 0.6), 1)
    yield Text(FRAME.left - 10, y + 13, AXES[clock], mix(GREY), "right", _SMALL)
    for index in range(ceil(length / step + 1e-6)):
        time, x = index * step, FRAME.left + index * step * scale
        label = f"{time:,.0f}" if clock == "logical" else words.seconds(time)
        yield Path([(x, y), (x, y + 4)], mix(GREY), 1)
        yield Text(x, y + 13, label, mix(GREY), "center", _SMALL)
