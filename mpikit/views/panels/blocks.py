"""The "Data" panel: each collective's values before and after, coloured by the rank they came from.

Displacements are not recorded. So a buffer is cut into blocks, and a block is said to come from or
go to a rank, only where the values themselves confirm that.
"""

from collections.abc import Hashable
from html import escape
from itertools import islice
from typing import NamedTuple

from mpikit.diagnose.words import on
from mpikit.prose import name_ranks
from mpikit.trace.events import PICKLE
from mpikit.trace.families import Family
from mpikit.trace.flows import transfers
from mpikit.trace.model import Call, Collective, Operation, Trace, Transfer
from mpikit.views.markup import MONO, QUIET, caption, cell, table, tag, tile
from mpikit.views.palette import GREY, series_ink

Values = tuple[str, ...]

_MOST_SHOWN = 8  # collectives
_GIVE_EACH_A_BLOCK = (Family.SCATTER, Family.ALLTOALL, Family.REDUCE_SCATTER)


class Block(NamedTuple):
    """Neighbouring values of a buffer that have one origin or one destination."""

    values: Values
    origin: int | None  # a rank; None if they are combined from several, or it is not known
    note: str = ""


class _Share(NamedTuple):
    """The part of a buffer that one transfer would carry, if the blocks lie in order."""

    values: Values
    transfer: Transfer


def before_and_after(trace: Trace) -> str:
    """Return a table for the first collective on each line whose values the ranks kept, or ""."""
    firsts: dict[Hashable, Collective] = {}
    for collective in trace.collectives:
        place = (collective.name, collective.comm.id, _first_call(collective).place)
        operations = collective.operations.values()
        if place not in firsts and any(_given(op) or _taken(op) for op in operations):
            firsts[place] = collective
    if not firsts:
        return ""
    tables = [_table(trace, collective) for collective in islice(firsts.values(), _MOST_SHOWN)]
    html = tag("div", "".join(tables), "display:flex;flex-wrap:wrap;gap:10px 48px")
    if len(firsts) > _MOST_SHOWN:
        html += caption(f"{len(firsts) - _MOST_SHOWN} more are left out.")
    return html


def blocks_before(op: Operation, all_transfers: list[Transfer]) -> list[Block]:
    """Cut what a member gives into blocks, by the rank that each goes to."""
    values = _given(op)
    if op.family in _GIVE_EACH_A_BLOCK:
        shares = _share_out(values, [each for each in all_transfers if each.giver is op])
        reduced = op.family is Family.REDUCE_SCATTER  # then the values do not arrive as they are
        confirmed = reduced or all(_fits(part, _taken(each.taker)) for part, each in shares)
        if shares and confirmed:
            return [Block(part, op.rank, f"to {each.taker.rank}") for part, each in shares]
    return [Block(values, op.rank)]


def blocks_after(op: Operation, all_transfers: list[Transfer]) -> list[Block]:
    """Cut what a member ends with into blocks, by the rank that each came from."""
    values = _taken(op)
    incoming = [each for each in all_transfers if each.taker is op]
    if op.family is Family.BCAST and not values:  # the root
        return [Block(_given(op), op.rank, "kept")]
    if op.part and op.part.reduction:
        givers = [each.giver.rank for each in incoming]
        if op.family is Family.EXSCAN:
            givers = [rank for rank in givers if rank != op.rank]
        note = f"{op.part.reduction} of {name_ranks(givers)}" if givers else "undefined"
        return [Block(values, None, note)]
    shares = _share_out(values, incoming)
    if shares and all(_fits(part, _given(each.giver)) for part, each in shares):
        return [Block(part, each.giver.rank, f"from {each.giver.rank}") for part, each in shares]
    return [Block(values, None)]


def _first_call(collective: Collective) -> Call:
    """Return the call of a collective's first member."""
    return next(iter(collective.operations.values())).start


def _given(op: Operation) -> Values:
    """Return the values that a member sent, if they were few enough to be recorded."""
    return op.part.values if op.part and op.part.values else ()


def _taken(op: Operation) -> Values:
    """Return the values that a member received, if they were few enough to be recorded."""
    return op.done.values if op.done and op.done.values else ()


def _fits(part: Values, whole: Values) -> bool:
    """Tell whether some values occur together in a buffer, or that buffer was not recorded."""
    starts = range(len(whole) - len(part) + 1)
    return not whole or any(whole[start : start + len(part)] == part for start in starts)


def _share_out(values: Values, own_transfers: list[Transfer]) -> list[_Share]:
    """Divide values among transfers by their sizes. Return nothing if they do not divide evenly."""
    if not own_transfers:
        return []
    data = own_transfers[0].giver.data
    pickled = data is not None and data.dtype == PICKLE  # then each carries one object
    weights = [1 if pickled else each.sent for each in own_transfers]
    total = sum(weights)
    if not total or any(weight * len(values) % total for weight in weights):
        return []
    shares = []
    start = 0
    for transfer, weight in zip(own_transfers, weights, strict=True):
        count = weight * len(values) // total
        if count > 0:
            shares.append(_Share(values[start : start + count], transfer))
        start += count
    return shares


def _table(trace: Trace, collective: Collective) -> str:
    """Return one collective's heading, its line of code, and a row for each member."""
    all_transfers = list(transfers(trace, collective))
    call = _first_call(collective)
    where = f" at {call.place}" if call.place else ""
    heading = f"<b>{escape(collective.name)}</b>{escape(where + on(collective.comm))}"
    code = tag("div", escape(trace.quote(call.line, call.frames)), f"{MONO};{QUIET}")
    rows = ["".join(cell(title, QUIET) for title in ("", "before", "", "after"))]
    for rank, op in sorted(collective.operations.items()):
        name = f"rank&nbsp;{rank}"
        if rank == collective.root:
            name += "&nbsp;(root)"
        before = "".join(map(_tiles, blocks_before(op, all_transfers)))
        after = "".join(map(_tiles, blocks_after(op, all_transfers)))
        rows.append(
            "".join(cell(html, "vertical-align:top") for html in (name, before, "→", after))
        )
    return tag("div", heading + code + table(rows))


def _tiles(block: Block) -> str:
    """Return a tile for each value of a block, with its note under or beside them."""
    if not block.values:
        return ""
    if block.origin is None:
        ink = GREY
        note_place = "margin-left:6px"
    else:
        ink = series_ink(block.origin)
        note_place = "display:block;line-height:1.2"
    tiles = "".join(tile(escape(value), ink) for value in block.values)
    note = tag("span", escape(block.note), f"font-size:11px;{note_place};{QUIET}")
    return tag("div", tiles + note, "display:inline-block;margin-right:6px;vertical-align:top")
