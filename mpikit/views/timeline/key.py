"""What the key under a diagram says."""

from collections import defaultdict
from itertools import islice

from mpikit.prose import name_ranks
from mpikit.trace.grids import Grid
from mpikit.trace.model import Communicator
from mpikit.views import labels
from mpikit.views.palette import ALARM, BADGE_INKS, GREY, Badges
from mpikit.views.timeline.diagram import KeyEntry, Layers
from mpikit.views.timeline.looks import LOOKS


def key_to_looks(*all_layers: Layers) -> list[KeyEntry]:
    """Explain each look in use. A sample is red if any such shape is, and grey if calls differ."""
    layers = {name: shapes for each in all_layers for name, shapes in each.items() if shapes}
    entries = []
    for name, look in LOOKS.items():
        if look.meaning and name in layers:
            inks = {shape.ink for shape in layers[name]}
            usual = GREY if look.is_call and len(inks) > 1 else layers[name][0].ink
            ink = ALARM if ALARM in inks else usual
            remark = "; grey if it is not the cause" if name == "stuck" and len(inks) > 1 else ""
            entries.append(KeyEntry(name, ink, look.meaning + remark))
    return entries


def key_to_communicators(badges: Badges, grids: list[Grid]) -> list[KeyEntry]:
    """Name each communicator, window and file. Those that one line made follow that line's name."""
    dims = {grid.comm: grid.dims for grid in grids}
    by_maker = defaultdict(list)
    for comm, badge in islice(badges.items(), len(BADGE_INKS)):
        by_maker[comm.name].append((comm, badge))
    entries = []
    for maker, siblings in by_maker.items():
        if len(siblings) > 1:
            entries.append(KeyEntry("", GREY, f"{maker}:", heading=True))
        for comm, (ink, letter) in siblings:
            origin = "" if len(siblings) > 1 else f" ({maker})"
            members = _members(comm, dims.get(comm, ()))
            entries.append(KeyEntry("made", ink, f"{letter}: {members}{origin}"))
    if (rest := len(badges) - len(BADGE_INKS)) > 0:
        entries.append(KeyEntry("", GREY, f"and {rest:,} more, whose colours repeat"))
    return entries


def _members(comm: Communicator, dims: tuple[int, ...]) -> str:
    ranks = name_ranks(comm.members)
    if len(dims) > 1:
        return f"{' × '.join(map(str, dims))} grid of {ranks}"  # noqa: RUF001
    if comm.is_file:
        return f"file {labels.file_name(comm)} on {ranks}"
    return f"window of {ranks}" if comm.is_window else ranks
