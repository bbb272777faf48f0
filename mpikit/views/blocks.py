"""A collective's data before and after, block by block, coloured by the rank it came from."""

from dataclasses import dataclass
from html import escape
from itertools import accumulate, islice, pairwise

from mpikit.diagnose.words import on
from mpikit.prose import name_ranks
from mpikit.trace.flows import transfers
from mpikit.trace.model import Collective, Operation, Trace, Transfer
from mpikit.views import markup
from mpikit.views.looks import GREY, colour
from mpikit.views.markup import caption, cell, table, tag, tile

_MOST = 8  # collectives
Values = tuple[str, ...]


@dataclass(frozen=True)
class Block:
    values: Values
    origin: int | None  # None: combined from several ranks, or not known
    note: str = ""


def before_and_after(trace: Trace) -> str:
    """The first collective of each line whose data the ranks kept."""
    shown: dict[tuple[str, int, int], Collective] = {}
    for collective in trace.collectives:
        operations = list(collective.operations.values())
        key = collective.name, collective.comm.id, operations[0].start.line
        if key not in shown and any(_given(op) or _taken(op) for op in operations):
            shown[key] = collective
    html = "".join(_collective(trace, c) for c in islice(shown.values(), _MOST))
    html = html and tag("div", html, "display:flex;flex-wrap:wrap;gap:10px 48px")
    return html + caption(f"{len(shown) - _MOST} more are left out." if len(shown) > _MOST else "")


def _given(op: Operation) -> Values:
    return (op.part and op.part.values) or ()


def _taken(op: Operation) -> Values:
    return (op.done and op.done.values) or ()


def before(op: Operation, moves: list[Transfer]) -> list[Block]:
    values, mine = _given(op), [move for move in moves if move.giver is op]
    name = op.part.name.lower() if op.part else ""
    pieces = _cut(values, mine) if "scatter" in name or "alltoall" in name else []
    if pieces and all(_explains(op, piece, move) for piece, move in pieces):
        return [Block(piece, op.rank, f"to {move.taker.rank}") for piece, move in pieces]
    return [Block(values, op.rank)]


def after(op: Operation, moves: list[Transfer]) -> list[Block]:
    values, mine = _taken(op), [move for move in moves if move.taker is op]
    if not values and op.part and "bcast" in op.part.name.lower():
        return [Block(_given(op), op.rank, "kept")]
    if op.part and op.part.reduction:
        givers = [move.giver.rank for move in mine]
        if "exscan" in op.part.name.lower():
            givers = [rank for rank in givers if rank != op.rank]
        note = f"{op.part.reduction} of {name_ranks(givers)}" if givers else "undefined"
        return [Block(values, None, note)]
    # Displacements are not recorded, so an origin is named only where the values bear it out.
    pieces = _cut(values, mine)
    if pieces and all(_within(piece, _given(move.giver) or piece) for piece, move in pieces):
        return [Block(piece, move.giver.rank, f"from {move.giver.rank}") for piece, move in pieces]
    return [Block(values, None)]


def _explains(op: Operation, piece: Values, move: Transfer) -> bool:
    return bool(op.part and op.part.reduction) or _within(piece, _taken(move.taker) or piece)


def _within(piece: Values, whole: Values) -> bool:
    return any(whole[i : i + len(piece)] == piece for i in range(len(whole) - len(piece) + 1))


def _cut(values: Values, moves: list[Transfer]) -> list[tuple[Values, Transfer]]:
    """Share the values among the transfers; nothing if they do not divide."""
    data = moves[0].giver.data if moves else None
    weights = [1 if data and data.dtype == "pickle" else move.sent for move in moves]
    total = sum(weights)
    if not total or any(weight * len(values) % total for weight in weights):
        return []
    edges = pairwise([0, *(weight * len(values) // total for weight in accumulate(weights))])
    return [(values[a:b], move) for (a, b), move in zip(edges, moves, strict=True) if b > a]


def _collective(trace: Trace, collective: Collective) -> str:
    moves = list(transfers(trace, collective))
    line = next(iter(collective.operations.values())).start.line
    head = f"<b>{escape(collective.name)}</b> at line {line}{escape(on(collective.comm))}"
    rows = ["".join(cell(text, markup.QUIET) for text in ("", "before", "", "after"))]
    for rank, op in sorted(collective.operations.items()):
        name = f"rank&nbsp;{rank}" + ("&nbsp;(root)" if rank == collective.root else "")
        sides = _blocks(before(op, moves)), "→", _blocks(after(op, moves))
        rows.append(
            cell(name, "vertical-align:top")
            + "".join(cell(side, "vertical-align:top") for side in sides)
        )
    code = tag("div", escape(trace.code(line)), f"{markup.MONO};{markup.QUIET}")
    return tag("div", head + code + table(rows))


def _blocks(blocks: list[Block]) -> str:
    def draw(block: Block) -> str:
        ink = GREY if block.origin is None else colour(block.origin)
        tiles = "".join(tile(escape(value), ink) for value in block.values)
        place = "margin-left:6px" if block.origin is None else "display:block;line-height:1.2"
        note = tag("span", escape(block.note), f"font-size:11px;{place};{markup.QUIET}")
        return tag("div", tiles + note, "display:inline-block;margin-right:6px;vertical-align:top")

    return "".join(draw(block) for block in blocks if block.values)
