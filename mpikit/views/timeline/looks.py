"""How each kind of shape looks, and the sizes of a picture: the tables that both painters read."""

from math import cos, pi, sin
from typing import Literal

from msgspec import Struct

from mpikit.views.palette import ALARM, FOREGROUND, GREY, HIGHLIGHT, WORLD_BADGE

XY = tuple[float, float]  # pixels from the top left corner
Form = Literal["bar", "band", "link", "line", "arc", "mark"]


class Outline(Struct, gc=False):
    """A line through some corners, or the area inside them."""

    corners: list[XY]
    ink: int = FOREGROUND
    strength: float = 1  # of the ink: see `palette.shade`
    width: float = 0  # of the line; 0 fills the area
    dashed: bool = False


def _circle(radius: float) -> list[XY]:
    sides = 12
    angles = [i * 2 * pi / sides for i in range(sides + 1)]
    return [(radius * cos(angle), radius * sin(angle)) for angle in angles]


def _cross(width: float) -> list[Outline]:
    return [Outline([(-5, -5), (5, 5)], width=width), Outline([(-5, 5), (5, -5)], width=width)]


# What is drawn at the end of a line, or as a mark. Each is placed around (0, 0), and takes the ink
# of its shape. The arrow points to the right, and is the only one that turns with its line.
SYMBOLS: dict[str, list[Outline]] = {
    "": [],
    "arrow": [Outline([(0, 0), (-9, -4), (-9, 4)])],
    "dot": [Outline(_circle(3)), Outline(_circle(3), width=1.3)],
    "ring": [Outline(_circle(3), strength=0), Outline(_circle(3), width=1.3)],
    "cross": _cross(2),
    "thick cross": _cross(2.4),
    "diamond": [Outline([(-4, 0), (0, -4), (4, 0), (0, 4)])],
    "triangle": [Outline([(0, 0), (-5, -8), (5, -8)])],
}


class Look(Struct, frozen=True, rename="camel"):
    """How one kind of shape is drawn."""

    form: Form
    meaning: str = ""  # its words in the key; without them it is not in the key
    key_ink: int = WORLD_BADGE.ink  # ALARM becomes GREY where no such shape is red
    fill: float = 0  # the strength of the ink inside a bar or a band
    stroke: float = 0  # the width of its line or edge
    dashed: bool = False
    tail: str = ""  # one of SYMBOLS, at its start
    head: str = ""  # one of SYMBOLS, at its end
    reach: float = 0  # how far a line goes past its end point, or an arc bends out
    is_call: bool = False  # each call has exactly one shape with such a look
    needs_end: bool = False  # "Step through" shows it only once its end has happened


# In the order in which they are drawn.
LOOKS: dict[str, Look] = {
    "band": Look("band", "collective", fill=0.13, needs_end=True),
    "path": Look("bar", "critical path", HIGHLIGHT, fill=1),
    "crossing": Look("line", stroke=9),  # the critical path, from one lane to another
    "computing": Look("bar", "computing", GREY, fill=0.42),
    "unrecorded": Look("line", "not recorded", GREY, stroke=2, dashed=True),
    "link": Look(
        "link", "collective, lanes apart", stroke=2, tail="dot", head="dot", needs_end=True
    ),
    "request": Look(
        "line", "pending: MPI owns the buffer", stroke=1.4, tail="ring", head="diamond"
    ),
    "unfinished": Look("line", "request not completed", ALARM, stroke=2, dashed=True, tail="ring"),
    "blocked": Look("bar", "blocking call", fill=0.3, stroke=1, is_call=True),
    "local": Look("bar", "returns at once", stroke=1, is_call=True),
    "polling": Look("bar", "polling", fill=0.1, stroke=1.4, dashed=True, is_call=True),
    "earlier": Look("bar", "call of an earlier cell", GREY, stroke=1, dashed=True, is_call=True),
    "work": Look("bar", fill=0.2, is_call=True),  # the start of an exercise's own function
    "blamed": Look("bar", "named by a finding", ALARM, fill=0.2, stroke=2.6, is_call=True),
    "stuck": Look("bar", "never returned", ALARM, fill=1, is_call=True),
    "probe": Look(
        "line", "seen by a probe", FOREGROUND, stroke=1.2, dashed=True, head="ring", needs_end=True
    ),
    "access": Look("line", "one-sided access", stroke=1.4, dashed=True, head="arrow"),
    "message": Look("line", "message", FOREGROUND, stroke=1.5, head="arrow", needs_end=True),
    "unreceived": Look(
        "line", "not received", ALARM, stroke=1.8, dashed=True, head="cross", reach=44
    ),
    "sent": Look(
        "line", "sent, not yet received", ALARM, stroke=1.4, dashed=True, head="ring", reach=44
    ),
    "waits": Look("arc", "waits for", ALARM, stroke=2.2, head="arrow", reach=22),
    "last": Look("mark", "arrived last", FOREGROUND, head="triangle"),
    "failed": Look("mark", head="thick cross"),
    "finished": Look("mark", head="dot"),
}


class Sizes(Struct, frozen=True, rename="camel"):
    """The numbers that both painters use. Lengths are in pixels."""

    # The parts of a picture
    width: int = 900  # of a saved picture; the canvas is as wide as its cell
    left: int = 66  # of time 0
    right: int = 84  # of the last time
    margin: int = 4  # left of a title and of the key
    name_gap: int = 10  # between a lane's name and time 0
    faint_name: float = 0.35  # the strength of that name while the reader has chosen another rank
    title_height: int = 22
    title_y: int = 13
    note_y: int = 6  # of the note that the picture is crowded
    longest_step: int = 136  # on the logical clock, before any zoom

    # Text
    font: int = 13
    small_font: int = 11
    tiny_font: int = 10
    tall_bar: int = 18  # a bar that is taller than this takes the largest font
    label_padding: int = 5
    shortest_label: int = 14
    mark_gap: int = 10  # between a mark and its label
    mark_lift: int = 20  # of a mark's label, where there is no room beside it

    # Shapes
    thinnest_bar: int = 4
    thin_bar_fill: float = 0.55  # a bar that is too thin for an edge is filled more strongly
    dash: int = 4
    dash_gap: int = 3
    curve_pieces: int = 32
    loop_height: int = 16  # of a message from a rank to itself
    arc_unit: int = 30  # an arc bends further out as its height, in these units, doubles
    arc_down: float = 0.6  # an arc down bends out further, by this share of its reach

    # Crowded pictures
    few_shapes: int = 100  # a layer with fewer is always drawn in full
    line_spacing: int = 7  # of lines that are closer together than this, one is drawn
    crowded_share: float = 0.8  # where a smaller share of the lines is left, they are drawn thin
    hairline: float = 0.5

    # The axis
    axis_height: int = 24
    axis_strength: float = 0.6
    tick_length: int = 4
    tick_label_y: int = 13
    step_tick_spacing: int = 70  # the least, on the logical clock
    time_tick_spacing: int = 90  # the least, on the others

    # The key
    key_row_height: int = 22
    key_sample_width: int = 30
    key_gap: int = 16


SIZES = Sizes()
AXIS_NAMES = {"logical": "steps", "wall": "measured", "model": "modelled"}  # by clock
