"""The timeline as a matplotlib Figure."""

from io import BytesIO
from itertools import groupby

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from mpikit.errors import BadInput
from mpikit.views.labels import why_no_timeline
from mpikit.views.palette import THEMES, shade
from mpikit.views.run_data import RunData
from mpikit.views.scene import TIMELINE_VIEWS, ViewSettings, scene_of
from mpikit.views.timeline.looks import SIZES, Outline
from mpikit.views.timeline.painter import Text
from mpikit.views.timeline.picture import Picture, paint
from mpikit.views.timeline.png import measure

_DPI = 100
_POINTS_PER_PIXEL = 72 / _DPI


class NotebookFigure(Figure):
    """A Figure that a notebook can show although pyplot was never imported."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        file = BytesIO()
        self.savefig(file, format="png", dpi=2 * _DPI)
        return file.getvalue(), {"width": round(self.get_figwidth() * _DPI)}


def plot(run: RunData, settings: ViewSettings) -> Figure:
    """Draw a run's timeline as a Figure, whose coordinates are the pixels of the saved picture."""
    if settings.view not in TIMELINE_VIEWS:
        raise BadInput(f"plot() draws timelines only. Use show(view={settings.view!r}).")
    if reason := why_no_timeline(run.trace):
        picture = Picture([Text(SIZES.margin, SIZES.title_y, reason)], SIZES.title_height)
    else:
        scene = scene_of(run, settings)
        picture = paint([scene.diagram], scene.clock, settings.with_path, measure)
    inches = (SIZES.width / _DPI, picture.height / _DPI)
    figure = NotebookFigure(inches, _DPI, facecolor=THEMES["light"].background)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, SIZES.width), ylim=(picture.height, 0))
    axes.set_axis_off()
    # One collection for neighbours of one kind is much quicker than an artist for each.
    for zorder, (_, group) in enumerate(groupby(picture.items, _kind)):
        outlines = []
        for item in group:
            if isinstance(item, Text):
                _add_text(axes, item, zorder)
            else:
                outlines.append(item)
        if outlines:
            _add_outlines(axes, outlines, zorder)
    return figure


def _kind(item: Outline | Text) -> str:
    if isinstance(item, Text):
        return "text"
    return "line" if item.width else "area"


def _add_text(axes: Axes, text: Text, zorder: int) -> None:
    axes.text(
        text.x,
        text.y,
        text.text,
        parse_math=False,
        color=shade(text.ink, text.strength),
        size=text.size * _POINTS_PER_PIXEL,
        family="DejaVu Sans",
        horizontalalignment=text.align,
        verticalalignment="center",
        zorder=zorder,
    )


def _add_outlines(axes: Axes, outlines: list[Outline], zorder: int) -> None:
    """Add outlines that are all lines, or all areas."""
    corners = [outline.corners for outline in outlines]
    colours = [shade(outline.ink, outline.strength) for outline in outlines]
    if _kind(outlines[0]) == "line":
        lines = LineCollection(corners, colors=colours, zorder=zorder)
        lines.set_linewidth([outline.width * _POINTS_PER_PIXEL for outline in outlines])
        lines.set_linestyle(["dashed" if outline.dashed else "solid" for outline in outlines])
        axes.add_collection(lines, autolim=False)
    else:
        areas = PolyCollection(corners, facecolors=colours, linewidths=0, zorder=zorder)
        axes.add_collection(areas, autolim=False)
