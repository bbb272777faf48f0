"""How each kind of shape looks, and the sizes of a picture: the tables that both painters read."""

from math import cos, pi, sin
from typing import Literal

from msgspec import Struct

from mpikit.views.palette import FOREGROUND

XY = tuple[float, float]  # pixels from the top left corner
Form = Literal["bar", "band", "link", "line", "track", "arc", "mark"]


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


_DIAMOND: list[XY] = [(-3.5, 0), (0, -3.5), (3.5, 0), (0, 3.5), (-3.5, 0)]
_TRIANGLE: list[XY] = [(0, 4), (-4.5, -3), (4.5, -3), (0, 4)]

# What is drawn at the end of a line, or as a mark. Each is placed around (0, 0), and takes the ink
# of its shape. The arrows point to the right, and only they turn with their line.
SYMBOLS: dict[str, list[Outline]] = {
    "": [],
    "arrow": [Outline([(0, 0), (-9, -4), (-9, 4)])],
    "small arrow": [Outline([(0, 0), (-8, -2.6), (-8, 2.6)])],
    "dot": [Outline(_circle(3)), Outline(_circle(3), width=1.3)],
    "ring": [Outline(_circle(3), strength=0), Outline(_circle(3), width=1.3)],
    "cross": _cross(2),
    "thick cross": _cross(2.4),
    "diamond": [Outline(_DIAMOND), Outline(_DIAMOND, width=1.3)],
    "hollow diamond": [Outline(_DIAMOND, strength=0), Outline(_DIAMOND, width=1.3)],
    "square": [Outline([(-3, -3), (3, -3), (3, 3), (-3, 3)])],
    "triangle": [Outline(_TRIANGLE, strength=0), Outline(_TRIANGLE, width=1.3)],
}


class Look(Struct, frozen=True, rename="camel"):
    """How one kind of shape is drawn."""

    form: Form
    meaning: str = ""  # its words in the key; without them it is not in the key
    fill: float = 0  # the strength of the ink inside a bar or a band
    thin_fill: float = 0.65  # the same, in a bar that is too thin for an edge
    stroke: float = 0  # the width of its line or edge
    strength: float = 1  # of the ink in that line or edge, and in a bar's label
    dashed: bool = False
    tail: str = ""  # one of SYMBOLS, at its start
    head: str = ""  # one of SYMBOLS, at its end
    closed: bool = False  # a track goes up to the bars at its end too
    reach: float = 0  # how far a line goes past its end point, or an arc bends out
    small_label: bool = False  # on a mark
    is_call: bool = False  # each call has exactly one shape with such a look
    is_fold: bool = False  # it stands for calls that are not drawn, and is hatched
    needs_end: bool = False  # "Step through" shows it only once its end has happened


# In the order in which they are drawn.
LOOKS: dict[str, Look] = {
    "band": Look("band", "collective", fill=0.13, needs_end=True),
    "path": Look("bar", "critical path", fill=1, thin_fill=1),
    "crossing": Look("line", stroke=9),  # the critical path, from one lane to another
    "computing": Look("bar", "computing", fill=0.42),
    "long work": Look("track", stroke=7, strength=0.6),  # computing, on MEASURED_CLOCKS
    "unrecorded": Look("line", "not recorded", stroke=2, dashed=True),
    "epoch": Look("track", "epoch: a window may be accessed", stroke=6, strength=0.42, closed=True),
    "open epoch": Look("track", "epoch not closed", stroke=6, strength=0.42, dashed=True),
    "fold": Look("track", stroke=6, strength=0.42),  # its label says what it is
    "receiving": Look(
        "track",
        "receive request, start to completion",
        stroke=2.4,
        tail="ring",
        head="diamond",
        closed=True,
    ),
    "sending": Look(
        "track", "send request", stroke=1.2, tail="dot", head="hollow diamond", closed=True
    ),
    "request": Look("track", "request", stroke=1.6, tail="square", head="diamond", closed=True),
    "accessing": Look(
        "track",
        "one-sided call, start to completion",
        stroke=1.6,
        tail="dot",
        head="diamond",
        closed=True,
    ),
    "unfinished": Look("track", "not completed", stroke=2, dashed=True),
    "reads": Look("line", "reads that rank's window", stroke=1, strength=0.6, head="square"),
    "access": Look(
        "line", "one-sided: the way the data goes", stroke=1.4, dashed=True, head="arrow"
    ),
    "message": Look("line", "message", stroke=1.5, head="arrow", needs_end=True),
    # A call hides the arrows that only pass it.
    "folded": Look("bar", "calls that are not drawn", stroke=1, thin_fill=0.4, is_fold=True),
    "not kept": Look(
        "bar", "calls that were not kept", stroke=1, thin_fill=0.4, dashed=True, is_fold=True
    ),
    "null": Look(
        "bar",
        "no-op: no neighbour (PROC_NULL), so it does nothing",
        fill=0.11,
        thin_fill=0.11,
        strength=0.6,
        is_call=True,
    ),
    "local": Look("bar", "returns at once", thin_fill=0.4, stroke=1, is_call=True),
    "blocked": Look("bar", "blocking call", fill=0.3, stroke=1, is_call=True),
    "polling": Look(
        "bar", "polls that found nothing", thin_fill=0.4, stroke=1.4, dashed=True, is_call=True
    ),
    "between": Look("bar", fill=0.42),  # computing between polls
    "found": Look("bar", "poll that succeeded", fill=0.3, stroke=1.4, dashed=True, is_call=True),
    "earlier": Look("bar", "call of an earlier cell", stroke=1, dashed=True, is_call=True),
    "work": Look("bar", fill=0.2, is_call=True),  # the start of an exercise's own function
    "blamed": Look("bar", "named by a finding", fill=0.2, stroke=2.6, is_call=True),
    "stuck": Look("bar", "never returned", fill=1, thin_fill=1, is_call=True),
    "made": Look(
        "bar", fill=1, thin_fill=1
    ),  # under the call that made a communicator, in its colour
    "link": Look(
        "link",
        "one collective, of the ranks with a dot",
        stroke=1.6,
        tail="dot",
        head="dot",
        needs_end=True,
    ),
    "probe": Look("line", "seen by a probe", stroke=1.2, dashed=True, head="ring", needs_end=True),
    "unreceived": Look("line", "not received", stroke=1.8, dashed=True, head="cross", reach=44),
    "sent": Look("line", "sent, not yet received", stroke=1.4, dashed=True, head="ring", reach=44),
    "waits": Look("arc", "waits for", stroke=2.2, head="arrow", reach=22),
    "last": Look("mark", "last to enter a collective", head="triangle", small_label=True),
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
    lane_note_y: int = 13  # from a lane's name down to its note
    title_height: int = 22
    title_y: int = 13
    note_y: int = 6  # of the note that the picture is crowded
    longest_step: int = 136  # on the logical clock, before any zoom

    # Text
    font: int = 13
    small_font: int = 11
    tiny_font: int = 10
    tall_bar: int = 18  # a bar that is taller than this takes the largest font, or two lines
    least_font: int = 9
    line_height: int = 11  # of a label in two lines
    label_padding: int = 4
    shortest_label: int = 12  # a narrower bar has none
    shortest_name: int = 3  # letters, of a name that is cut short and has details
    track_label_gap: int = 14  # from a track's start to its label
    aside_gap: int = 3  # between a bar that is too thin for its label, and that label
    aside_room: int = 20  # that must be free besides, so that the label is plainly that bar's
    aside_lift: int = 12  # from the middle of that bar to the middle of its label
    aside_fill: float = 0.2  # the strength of the flag, in the bar's ink, that the label is on
    mark_gap: int = 10  # between a mark and its label
    mark_lift: int = 20  # of a mark's label, where there is no room beside it

    # Shapes
    thinnest_bar: int = 4
    stem_strength: float = 0.5  # of the lines by which a track hangs from its calls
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
    many_lines: int = 200  # so are more than these
    hairline: float = 0.5
    hairline_strength: float = 0.5
    busy_arrows: int = 12  # more arrows than these are drawn lighter, so that the lanes show
    busier_arrows: int = 60  # and more than these as faint as hairlines
    busy_stroke: float = 1.1
    busy_strength: float = 0.75

    # Folds
    hatch_gap: int = 7
    hatch_strength: float = 0.4
    most_squeezed: int = 16  # stretches of the axis
    squeezed_share: float = 0.3  # the width of one, as a share of all that is not squeezed
    all_squeezed_share: float = 0.9  # the same for all of them together
    least_squeeze: float = 1.5  # a stretch that would not shrink by this factor stays as it is
    squeezed_fill: float = 0.11

    # The axis
    axis_height: int = 37
    axis_strength: float = 0.6
    tick_length: int = 4
    tick_label_y: int = 13
    caption_y: int = 27
    least_tick_gap: int = 69  # between those of two pieces of a squeezed axis
    least_ticked_width: int = 225  # a narrower piece gets the ticks of one so wide, where they fit
    step_tick_spacing: int = 70  # the least, on the logical clock
    time_tick_spacing: int = 90  # the least, on the others

    # The key
    key_row_height: int = 19
    key_sample_width: int = 30
    key_chip_width: int = 14
    key_gap: int = 14


SIZES = Sizes()
MEASURED_CLOCKS = ("wall", "widened")
AXIS_NAMES = {"logical": "steps", "wall": "time", "widened": "time", "model": "time"}  # by clock
SQUEEZED_CAPTION = "; shaded parts are squeezed"
AXIS_CAPTIONS = {
    "logical": "steps show only the order: a bar's length is not its time",
    "wall": "time as measured in this run",
    "widened": "measured time, stretched where calls are too short to see",
    "model": "modelled time: computing is free",
}
