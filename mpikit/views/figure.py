"""The timeline as a matplotlib Figure."""

from __future__ import annotations

from io import BytesIO
from itertools import groupby
from typing import TYPE_CHECKING, Any

from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from mpikit.errors import BadInput
from mpikit.views.image import measure
from mpikit.views.looks import FRAME, THEMES
from mpikit.views.paint import Path, Text, paint
from mpikit.views.scene import TIMELINES, Settings, scene_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from mpikit.runs.result import Run

_DPI = 100
_POINTS = 72 / _DPI  # in a pixel


class Timeline(Figure):
    """A Figure that a notebook can show although pyplot was never imported."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        file = BytesIO()
        self.savefig(file, format="png", dpi=2 * _DPI)
        return file.getvalue(), {"width": round(self.get_figwidth() * _DPI)}


def plot(run: Run, clock: str = "logical", **options: Any) -> Figure:
    """The picture under a cell. `options` are view="path", latency= and bandwidth=."""
    settings = Settings(clock, **options)
    if settings.view not in TIMELINES:
        raise BadInput(f"plot() draws timelines only. Use show(view={settings.view!r}).")
    items, height = paint([scene_of(run, settings)], settings, measure)
    figure = Timeline((FRAME.width / _DPI, height / _DPI), _DPI, facecolor=THEMES["light"].paper)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, FRAME.width), ylim=(height, 0))
    axes.set_axis_off()
    for layer, (_, group) in enumerate(groupby(items, _kind)):
        _draw(axes, list(group), layer)
    return figure


def _kind(item: Path | Text) -> str:
    return "text" if isinstance(item, Text) else "line" if item.width else "fill"


def _draw(axes: Axes, items: list[Path | Text], layer: int) -> None:
    """Draw items of one kind."""
    for text in (item for item in items if isinstance(item, Text)):
        style = {"color": text.colour, "size": text.size * _POINTS, "family": "DejaVu Sans"}
        place = {"ha": text.align, "va": "center", "zorder": layer}
        axes.text(text.x, text.y, text.text, parse_math=False, fontdict=style | place)
    paths = [item for item in items if isinstance(item, Path)]
    points, colours = [list(path.points) for path in paths], [path.colour for path in paths]
    if paths and paths[0].width:
        lines = LineCollection(points, colors=colours, zorder=layer)
        lines.set_linewidth([path.width * _POINTS for path in paths])
        lines.set_linestyle(["dashed" if path.dashed else "solid" for path in paths])
        axes.add_collection(lines, autolim=False)
    elif paths:
        fills = PolyCollection(points, facecolors=colours, linewidths=0, zorder=layer)
        axes.add_collection(fills, autolim=False)
