"""The private part of a scene: all that shows the values of variables and messages.

A namespace may hold secrets, so this part is never in a cell's output or in a widget's state, both
of which a notebook can save. widget.py sends it in a message, and an exported page holds it.
"""

from msgspec import Struct

from mpikit.trace.model import Trace
from mpikit.views.panels.variables import variables_tables


class Private(Struct, rename="camel"):
    """What static/scene.js adds to a scene, once it has come."""

    panels: dict[str, str]  # HTML, each in place of the scene's own panel of that name


def private_part(trace: Trace) -> Private:
    """Gather the values of a run that has ended."""
    return Private(panels={"variables": variables_tables(trace)})
