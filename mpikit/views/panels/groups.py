"""The "Groups" panel: which rank each process has in each communicator."""

from html import escape

from mpikit.trace.model import Communicator, Trace
from mpikit.views.markup import QUIET, caption, cell, centred_cell, table, tile
from mpikit.views.palette import WORLD_BADGE, Badges
from mpikit.views.panels.pieces import ONE_LINE, comm_name, scrolling

_MOST_SHOWN = 40  # communicators


def groups_table(trace: Trace, badges: Badges) -> str:
    """Return a table with a row for each communicator, or "" if the run made none."""
    made = [comm for comm in badges if not (comm.is_self or comm.is_window or comm.is_file)]
    if not made:
        return ""
    numbers = "".join(centred_cell(str(rank)) for rank in range(trace.size))
    rows = [cell("world rank", QUIET) + numbers + cell("")]
    world = trace.communicators[0]
    for comm in [world, *made[:_MOST_SHOWN]]:
        rows += _rows(comm, trace.size, badges)
    note = "A column is one process; a tile is its rank there."
    if len(made) > _MOST_SHOWN:
        note += f" {len(made) - _MOST_SHOWN:,} more are left out."
    return scrolling(table(rows)) + caption(note)


def _rows(comm: Communicator, size: int, badges: Badges) -> list[str]:
    """Return a communicator's row, or one for each side of an intercommunicator."""
    ink = badges.get(comm, WORLD_BADGE).ink
    notes = ["an intercommunicator: one side"] if comm.remote else []
    if parent := comm.parent:
        notes.append(f"from {badges[parent].letter if parent in badges else escape(parent.name)}")

    def row(title: str, group: tuple[int, ...], note: str) -> str:
        tiles = [tile(str(group.index(rank)), ink) if rank in group else "" for rank in range(size)]
        remark = cell(f"&ensp;{note}", f"{QUIET};{ONE_LINE}")
        return cell(title, ONE_LINE) + "".join(map(centred_cell, tiles)) + remark

    rows = [row(comm_name(comm, badges), comm.ranks, ", ".join(notes))]
    if comm.remote:
        rows.append(row("", comm.remote, "the other side"))
    return rows
