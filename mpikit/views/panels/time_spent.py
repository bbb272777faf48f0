"""The "Time" panel: where each rank's measured time went."""

from mpikit.trace.time_use import USES
from mpikit.views import labels
from mpikit.views.markup import caption, cell, table, tag, tint
from mpikit.views.palette import ALARM, GREY, series_ink
from mpikit.views.panels.pieces import ONE_LINE, scrolling

# Computing, the first use, is grey. Time in a call that never returned, the last, is red.
_INKS = {use: series_ink(index) for index, use in enumerate(USES[1:-1])}
_INKS |= {USES[0]: GREY, USES[-1]: ALARM}
_OPACITY = 0.85
_BARS = f"width:min(210px,22vw);{ONE_LINE}"  # a narrow window has room for the first figures too
_SAMPLE_WIDTH = "12px"
_NOTE = (
    "Measured in this run. A call counts as waiting until its last partner's call began."
    " Computing is all time outside MPI, also sleep, and work between two polls."
)


def time_table(time_spent: list[dict[str, float]]) -> str:
    """Return a key, and a bar and the figures for each rank, from its seconds by use."""
    longest = max(sum(seconds.values()) for seconds in time_spent) or 1
    uses = [use for use in USES if any(seconds[use] for seconds in time_spent)]
    key = " &ensp;".join(
        tag("span", f"{_strip(use, _SAMPLE_WIDTH)} {use}", ONE_LINE) for use in uses
    )
    headings = [cell(use, "min-width:80px;max-width:110px") for use in uses]
    rows = [cell("") + cell("") + "".join(headings)]
    for rank, seconds in enumerate(time_spent):
        bar = "".join(_strip(use, f"{seconds[use] / longest:.2%}") for use in uses)
        figures = "".join(cell(labels.duration(seconds[use]), ONE_LINE) for use in uses)
        rows.append(cell(f"rank&nbsp;{rank}") + cell(tag("div", bar, _BARS)) + figures)
    return tag("div", key) + scrolling(table(rows)) + caption(_NOTE)


def _strip(use: str, width: str) -> str:
    """Return a piece of a bar, in the colour of a use."""
    style = (
        "display:inline-block;height:12px;vertical-align:middle;"
        f"width:{width};background-color:{tint(_INKS[use], _OPACITY)}"
    )
    return f'<span title="{use}" style="{style}"></span>'
