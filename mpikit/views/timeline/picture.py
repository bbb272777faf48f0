"""Put a whole picture together: one or more diagrams with their titles, one axis, and the key.

static/picture.js does the same in the browser, with the same names: change both files together.
"""

from collections.abc import Mapping, Sequence
from math import ceil, floor, inf, log10
from typing import Any, NamedTuple

from msgspec.structs import replace

from mpikit.prose import plural
from mpikit.views import labels, palette
from mpikit.views.bar_labels import SIGNS
from mpikit.views.palette import ALARM, FOREGROUND, GREY
from mpikit.views.timeline.axis import Axis
from mpikit.views.timeline.diagram import Diagram, KeyEntry, Layers
from mpikit.views.timeline.fitting import Measure
from mpikit.views.timeline.looks import (
    AXIS_CAPTIONS,
    AXIS_NAMES,
    LOOKS,
    MEASURED_CLOCKS,
    SIZES,
    SQUEEZED_CAPTION,
    SYMBOLS,
    Outline,
)
from mpikit.views.timeline.painter import LINK_PLACES, Painter, Text, box

_WORLD_ENTRY = KeyEntry("made", palette.WORLD_BADGE.ink, "COMM_WORLD")
_KEY_SAMPLES = {
    name: Painter.key_sample(name) for name, look in LOOKS.items() if look.meaning or name == "made"
}


class Picture(NamedTuple):
    """What to draw, in order, on a picture that is `SIZES.width` wide."""

    items: list[Outline | Text]
    height: int


def paint(diagrams: Sequence[Diagram], clock: str, with_path: bool, measure: Measure) -> Picture:
    """Paint diagrams one under the other, on one clock, with or without the critical path."""
    axis = Axis(diagrams, clock)
    scale = (SIZES.width - SIZES.left - SIZES.right) / axis.length  # pixels for each unit of time
    if clock == "logical":
        scale = min(scale, SIZES.longest_step)
    painter = Painter(measure)
    top = 0
    for diagram in diagrams:
        if diagram.title:
            painter.items.append(Text(SIZES.margin, top + SIZES.title_y, _title(diagram, clock)))
            top += SIZES.title_height
        times = diagram.times(clock)
        xs = {point: SIZES.left + axis.place(time) * scale for point, time in times.items()}
        _paint_squeezed(painter, axis, scale, top, top + diagram.height)
        _paint_lane_names(painter, diagram, top)
        _paint_layers(painter, _layers(diagram, clock, with_path), xs, top)
        top += diagram.height
    ticks = _true_ticks(diagrams[0], scale) if clock == "widened" else _ticks(clock, axis, scale)
    _paint_axis(painter, clock, ticks, axis, scale, top)
    key = _key(diagrams, clock, with_path) + _key_to_signs(painter.written)
    bottom = _paint_key(painter, key, top + SIZES.axis_height)
    return Picture(painter.items, bottom)


def tables() -> dict[str, Any]:
    """Return all the sizes, looks and colours that the browser needs to paint the same picture."""
    strengths = {0, 1, SIZES.faint_name, SIZES.axis_strength, SIZES.aside_fill}
    strengths |= {SIZES.stem_strength, SIZES.busy_strength, SIZES.hairline_strength}
    strengths |= {SIZES.hatch_strength, SIZES.squeezed_fill}
    strengths |= {
        strength
        for look in LOOKS.values()
        for strength in (look.fill, look.thin_fill, look.strength)
    }
    shades = {
        theme: {
            f"{strength:g}": [palette.shade(ink, strength, theme) for ink in palette.INKS]
            for strength in sorted(strengths)
        }
        for theme in palette.THEMES
    }
    return {
        "sizes": SIZES,
        "looks": LOOKS,
        "symbols": SYMBOLS,
        "keySamples": _KEY_SAMPLES,
        "worldEntry": _WORLD_ENTRY,
        "signs": SIGNS,
        "linkPlaces": LINK_PLACES,
        "axisNames": AXIS_NAMES,
        "axisCaptions": AXIS_CAPTIONS,
        "squeezedCaption": SQUEEZED_CAPTION,
        "measuredClocks": MEASURED_CLOCKS,
        "inks": {"foreground": FOREGROUND, "grey": GREY, "alarm": ALARM},
        "shades": shades,
    }


def _title(diagram: Diagram, clock: str) -> str:
    """Return a diagram's title, with the length of its run unless that hung."""
    if "stuck" in diagram.layers:
        return diagram.title
    length = max(diagram.clocks[clock])
    took = plural(round(length), "step") if clock == "logical" else labels.duration(length)
    return f"{diagram.title}: {took}"


def _layers(diagram: Diagram, clock: str, with_path: bool) -> Layers:
    """Return a diagram's layers, with those that depend on the clock."""
    layers = diagram.layers | {"last": diagram.last_arrivals.get(clock, [])}
    if clock not in MEASURED_CLOCKS:
        layers["long work"] = []
    if with_path:
        layers |= diagram.critical_path.get(clock, {})
    return layers


def _paint_lane_names(painter: Painter, diagram: Diagram, top: int) -> None:
    x = SIZES.left - SIZES.name_gap
    for rank, y in enumerate(diagram.lane_ys):
        painter.items.append(Text(x, top + y, f"rank {rank}", align="right"))
        if note := diagram.lane_notes[rank]:
            note_y = top + y + SIZES.lane_note_y
            painter.items.append(Text(x, note_y, note, GREY, SIZES.tiny_font, "right"))


def _paint_squeezed(painter: Painter, axis: Axis, scale: float, top: int, bottom: int) -> None:
    """Shade where the axis is squeezed."""
    for piece in axis.pieces:
        if piece.scale < 1:
            left = SIZES.left + piece.place * scale
            right = SIZES.left + axis.place(piece.end) * scale
            painter.items.append(Outline(box(left, top, right, bottom), GREY, SIZES.squeezed_fill))


def _paint_layers(painter: Painter, layers: Layers, xs: Mapping[int, float], top: int) -> None:
    crowded = [painter.layer(look, layers.get(name, []), xs, top) for name, look in LOOKS.items()]
    painter.finish_labels()
    if any(crowded):
        note = "too crowded to draw in full"
        painter.items.append(Text(SIZES.left, top + SIZES.note_y, note, GREY, SIZES.small_font))


def _paint_axis(
    painter: Painter,
    clock: str,
    ticks: list[tuple[float, str]],
    axis: Axis,
    scale: float,
    y: int,
) -> None:
    right = SIZES.left + axis.length * scale
    painter.items.append(Outline([(SIZES.left, y), (right, y)], GREY, SIZES.axis_strength, width=1))
    label_y = y + SIZES.tick_label_y
    name_x = SIZES.left - SIZES.name_gap
    painter.items.append(Text(name_x, label_y, AXIS_NAMES[clock], GREY, SIZES.small_font, "right"))
    caption_y = y + SIZES.caption_y
    caption = AXIS_CAPTIONS[clock] + (SQUEEZED_CAPTION if len(axis.pieces) > 1 else "")
    painter.items.append(Text(SIZES.left, caption_y, caption, size=SIZES.small_font))
    for place, label in ticks:
        x = SIZES.left + place * scale
        painter.items.append(Outline([(x, y), (x, y + SIZES.tick_length)], GREY, width=1))
        painter.items.append(Text(x, label_y, label, GREY, SIZES.small_font, "center"))


def _ticks(clock: str, axis: Axis, scale: float) -> list[tuple[float, str]]:
    """Return the place and the label of each tick, with one at the very end if it fits.

    Where the axis is not squeezed, they come first.
    """
    ticks: list[tuple[float, str]] = []
    for piece in sorted(axis.pieces, key=lambda piece: piece.scale < 1):
        # A narrow piece needs a tick too, or nothing would say how much time a fold has taken.
        least_scale = SIZES.least_ticked_width / (piece.end - piece.start or inf)
        interval = _tick_interval(clock, max(scale * piece.scale, least_scale))
        for index in range(ceil(piece.start / interval - 1e-6), ceil(piece.end / interval + 1e-6)):
            time = index * interval
            place = axis.place(time)
            if all(abs(place - other) * scale >= SIZES.least_tick_gap for other, _ in ticks):
                label = f"{time:,.0f}" if clock == "logical" else labels.precise_duration(time)
                ticks.append((place, label))
    return ticks


def _true_ticks(diagram: Diagram, scale: float) -> list[tuple[float, str]]:
    """Return ticks for the widened clock: some of its points, each with its measured time."""
    ticks: list[tuple[float, str]] = []
    for time, measured in sorted(
        zip(diagram.clocks["widened"], diagram.clocks["wall"], strict=True)
    ):
        if ticks and (time - ticks[-1][0]) * scale < SIZES.step_tick_spacing:
            continue
        label = labels.duration(measured)
        if not ticks or label != ticks[-1][1]:
            ticks.append((time, label))
    return ticks


def _tick_interval(clock: str, scale: float) -> float:
    """Choose the time between ticks: 1, 2 or 5 times a power of ten, with room for their labels."""
    if clock == "logical":
        least = max(SIZES.step_tick_spacing / scale, 1)
    else:
        least = SIZES.time_tick_spacing / scale
    power = 10.0 ** floor(log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least * 0.999)


def _key(diagrams: Sequence[Diagram], clock: str, with_path: bool) -> list[KeyEntry]:
    """Return the sentence of each deadlock, and entries for the looks and the communicators."""
    by_look: dict[str, KeyEntry] = {}
    for diagram in diagrams:
        layers = _layers(diagram, clock, with_path)
        for entry in diagram.key:
            if layers.get(entry.look):
                by_look.setdefault(entry.look, entry)
    communicators = [entry for diagram in diagrams for entry in diagram.communicators]
    world = [_WORLD_ENTRY] if communicators else []
    entries = [*by_look.values(), *world, *communicators]
    sentences = [
        KeyEntry("", ALARM, ": ".join(filter(None, (diagram.title, diagram.deadlock))), True)
        for diagram in diagrams
        if diagram.deadlock
    ]
    remarks = dict.fromkeys(remark for diagram in diagrams for remark in diagram.remarks)
    sentences += [KeyEntry("", FOREGROUND, remark, True) for remark in remarks]
    return [*sentences, replace(entries[0], heading=True), *entries[1:]]


def _key_to_signs(written: set[str]) -> list[KeyEntry]:
    """Explain the signs that are in these labels."""
    text = "".join(written)
    return [KeyEntry("", GREY, meaning) for sign, meaning in SIGNS.items() if sign in text]


def _paint_key(painter: Painter, entries: list[KeyEntry], top: int) -> int:
    """Paint the key in as many rows as it needs, and return the y of its lower edge."""
    x: float = SIZES.margin
    for entry in entries:
        indent = {"": 0, "made": SIZES.key_chip_width}.get(entry.look, SIZES.key_sample_width)
        room = SIZES.width - 2 * SIZES.margin - indent
        for index, line in enumerate(_wrap(entry.meaning, room, painter.measure)):
            width = indent + painter.measure(line, SIZES.small_font)
            if x > SIZES.margin and (
                entry.heading or index > 0 or x + width > SIZES.width - SIZES.margin
            ):
                x = SIZES.margin
                top += SIZES.key_row_height
            y = top + SIZES.key_row_height / 2
            if entry.look and index == 0:
                painter.stamp(_KEY_SAMPLES[entry.look], (x, y), entry.ink)
            ink = GREY if entry.look else entry.ink
            painter.items.append(Text(x + indent, y, line, ink, SIZES.small_font))
            x += width + SIZES.key_gap
    return top + SIZES.key_row_height


def _wrap(text: str, room: float, measure: Measure) -> list[str]:
    """Break a text of the key between words, into lines that are at most `room` wide."""
    if measure(text, SIZES.small_font) <= room:
        return [text]
    first, *words = text.split(" ")
    lines = [first]
    for word in words:
        if measure(f"{lines[-1]} {word}", SIZES.small_font) <= room:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines
