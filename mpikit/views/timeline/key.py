"""What the key under a diagram says."""

from collections import defaultdict
from itertools import islice

from mpikit.prose import name_ranks
from mpikit.trace.model import Communicator
from mpikit.views import labels
from mpikit.views.palette import ALARM, BADGE_INKS, GREY, Badges
from mpikit.views.timeline.diagram import KeyEntry, Layers
from mpikit.views.timeline.looks import LOOKS


def key_to_looks(*all_layers: Layers) -> list[KeyEntry]:
    """Explain each look in use. Its sample is red if any such shape is, and else like the first."""
    layers = {name: shapes for each in all_layers for name, shapes in each.items() if shapes}
    entries = []
    for name, look in LOOKS.items():
        if look.meaning and name in layers:
            shapes = layers[name]
            ink = ALARM if any(shape.ink == ALARM for shape in shapes) else shapes[0].ink
            entries.append(KeyEntry(name, ink, look.meaning))
    return entries


def key_to_communicators(badges: Badges) -> list[KeyEntry]:
    """Name each communicator, window and file. Those that one line made follow that line's name."""
    by_maker = defaultdict(list)
    for comm, badge in islice(badges.items(), len(BADGE_INKS)):
        by_maker[comm.name].append((comm, badge))
    entries = []
    for maker, siblings in by_maker.items():
        if len(siblings) > 1:
            entries.append(KeyEntry("", GREY, f"{maker}:", heading=True))
        for comm, (ink, letter) in siblings:
            origin = "" if len(siblings) > 1 else f" ({maker})"
            entries.append(KeyEntry("made", ink, f"{letter}: {_members(comm)}{origin}"))
    if (rest := len(badges) - len(BADGE_INKS)) > 0:
        entries.append(KeyEntry("", GREY, f"and {rest:,} more, whose colours repeat"))
    return entries


def _members(comm: Communicator) -> str:
    ranks = name_ranks(comm.members)
    if comm.is_file:
        return f"file {labels.file_name(comm)} on {ranks}"
    return f"window of {ranks}" if comm.is_window else ranks
