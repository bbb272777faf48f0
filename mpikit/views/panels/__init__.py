"""The views of a run that are tables. Each is HTML, with the program's own text escaped."""

from mpikit.trace.model import Trace
from mpikit.views.labels import not_kept
from mpikit.views.markup import caption
from mpikit.views.palette import Badges
from mpikit.views.panels.data import LIMITS, before_and_after
from mpikit.views.panels.grid import grid_tables
from mpikit.views.panels.groups import groups_table
from mpikit.views.panels.time_spent import time_table
from mpikit.views.panels.traffic import traffic_tables
from mpikit.views.panels.variables import NOT_SAVED, has_variables

# By the name that `view=` takes, in the order of their tabs: what is shown in place of a table that
# is asked for, and has nothing to show.
PANELS = {
    "variables": "This run kept no variables.",
    "data": f"No collective of this run has values to show. {LIMITS}",
    "groups": "This run made no communicator of its own.",
    "grid": "This run used no Cartesian communicator. Create_cart makes one.",
    "bytes": "No data passed between the ranks of this run.",
    "time": "This run made no MPI call.",
}


def render_panels(
    trace: Trace, badges: Badges, time_spent: list[dict[str, float]]
) -> dict[str, str]:
    """Return the HTML of each panel that has something to show."""
    panels = {
        "variables": caption(NOT_SAVED) if has_variables(trace) else "",  # see private.py
        "data": before_and_after(trace, badges),
        "groups": groups_table(trace, badges),
        "grid": grid_tables(trace, badges),
        "bytes": traffic_tables(trace),
        "time": time_table(time_spent) + caption(not_kept(trace)) if trace.calls else "",
    }
    return {name: html for name, html in panels.items() if html}
