"""Pieces of HTML that several panels use."""

from html import escape

from mpikit.prose import name_ranks
from mpikit.trace.model import Communicator
from mpikit.views.markup import tag, tile
from mpikit.views.palette import Badges

ONE_LINE = "white-space:nowrap"


def scrolling(inner: str) -> str:
    """Let a wide table scroll by itself, so that its title and its notes stay in view."""
    return tag("div", inner, "overflow-x:auto;max-width:100%")


def side_by_side(parts: list[str]) -> str:
    """Put parts beside each other as far as there is room, and the rest under them."""
    items = "".join(tag("div", part, "max-width:100%") for part in parts if part)
    return tag("div", items, "display:flex;flex-wrap:wrap;gap:8px 40px")


def comm_name(comm: Communicator, badges: Badges) -> str:
    """Name a communicator by the call that made it, after its letter on its colour."""
    if comm not in badges:
        return escape(comm.name)
    ink, letter = badges[comm]
    return f"{tile(f'<b>{letter}</b>', ink)}&nbsp;{escape(comm.name)}"


def comm_title(comm: Communicator, badges: Badges) -> str:
    """Name a communicator, and the world ranks of its members."""
    groups = ", with ".join(name_ranks(group) for group in (comm.ranks, comm.remote) if group)
    return f"{comm_name(comm, badges)}: {groups}"
