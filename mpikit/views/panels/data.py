"""The "Data" panel: each collective's values before and after, coloured by where they came from."""

from collections import Counter
from collections.abc import Callable, Hashable
from functools import cache
from html import escape
from typing import NamedTuple

from mpikit.prose import listing, plural
from mpikit.trace.events import MOST_COLLECTIVES_WITH_VALUES, MOST_VALUES
from mpikit.trace.flows import received
from mpikit.trace.model import Call, Collective, Trace
from mpikit.trace.secret_values import HIDDEN, secret_hider
from mpikit.views.labels import not_kept
from mpikit.views.markup import MONO, QUIET, caption, cell, table, tag, tint
from mpikit.views.palette import GREY, Badges, series_ink
from mpikit.views.panels.blocks import Block, Blocks, given, taken
from mpikit.views.panels.brief import shorten
from mpikit.views.panels.pieces import ONE_LINE, comm_title, scrolling, side_by_side

_MOST_LINES = 8  # of the program
_MOST_GROUPS = 64  # for one line
_WIDEST = 90  # characters; if before and after are wider together, each gets a table of its own
_MOST_PADDED = 10  # characters, to which a shorter value is widened
_SMALL = f"font-size:11px;{QUIET}"
_NARROW = "padding:1px 2px"
_UNBROKEN = f"{_NARROW};{ONE_LINE}"
_STACK = "display:inline-block;vertical-align:top;margin-right:8px;line-height:1.2"

LIMITS = (
    f"Values are kept for NumPy arrays of up to {MOST_VALUES} elements and for Python objects, in "
    f"a rank's first {MOST_COLLECTIVES_WITH_VALUES} collectives, unless these are persistent."
)
_NOT_KEPT = "values not kept"
_MARKS = {
    "…": "… stands for a part that is left out.",
    " #": "Values with different numbers after # differ in a part that is not shown.",
}


class _Line(NamedTuple):
    """The collectives of one call in the program's text, by group."""

    firsts: dict[Hashable, Collective]
    counts: Counter[Hashable]


class _Side(NamedTuple):
    """The cells of one half of a table: before, or after."""

    headings: list[str]
    rows: list[list[str]]
    width: int  # about so many characters


def before_and_after(trace: Trace, badges: Badges) -> str:
    """Return tables for the first collective of each group on each line, or "" if none has data."""
    lines: dict[Hashable, _Line] = {}
    for collective, count in trace.collectives.counted():
        if collective.flow != "none":
            place = (collective.name, _first_call(collective).place)
            line = lines.get(place) or lines.setdefault(place, _Line({}, Counter()))
            group = (collective.comm.name, collective.comm.ranks)
            line.firsts.setdefault(group, collective)
            line.counts[group] += count
    with_values = [line for line in lines.values() if any(map(_values, line.firsts.values()))]
    if not with_values:
        return ""
    hider = cache(lambda: secret_hider(trace))  # made only if there are strings

    def hide(value: str) -> str:
        return hider()("", value) if "'" in value or '"' in value else value

    html = side_by_side([_section(trace, line, badges, hide) for line in with_values[:_MOST_LINES]])
    if extra := with_values[_MOST_LINES:]:
        html += caption(f"Only {_MOST_LINES} lines are shown. Left out: {_names(extra)}.")
    without = [line for line in lines.values() if not any(map(_values, line.firsts.values()))]
    if without:
        html += caption(f"No values were kept for {_names(without)}.")
    if without or _NOT_KEPT in html:
        html += caption(LIMITS)
    return html + caption(not_kept(trace))


def _first_call(collective: Collective) -> Call:
    """Return the call of a collective's first member."""
    return next(iter(collective.operations.values())).start


def _values(collective: Collective) -> list[str]:
    return [value for op in collective.operations.values() for value in given(op) + taken(op)]


def _name(line: _Line) -> str:
    collective = next(iter(line.firsts.values()))
    place = _first_call(collective).place
    return f"{collective.name} at {place}" if place else collective.name


def _names(lines: list[_Line]) -> str:
    more = [f"{len(lines) - _MOST_LINES:,} more"] if len(lines) > _MOST_LINES else []
    return listing([*map(_name, lines[:_MOST_LINES]), *more])


def _section(trace: Trace, line: _Line, badges: Badges, hide: Callable[[str], str]) -> str:
    """Return a line's heading and code, and a table for each group that ran it."""
    collectives = sorted(line.firsts.values(), key=lambda each: each.comm.id)[:_MOST_GROUPS]
    texts = shorten([value for collective in collectives for value in _values(collective)])
    texts |= {value: HIDDEN for value in texts if hide(value) == HIDDEN}
    call = _first_call(collectives[0])
    html = tag("b", escape(collectives[0].name)) + escape(f" at {call.place}" if call.place else "")
    if (calls := max(line.counts.values())) > 1:
        html += f", the first of {calls:,} calls"
    html += tag("div", escape(trace.quote(call.line, call.frames)), f"{MONO};{QUIET}")
    tables = []
    for collective in collectives:
        title = tag("div", comm_title(collective.comm, badges), "margin-top:6px")
        is_plain = collective.comm.is_world and len(collectives) == 1
        tables.append(("" if is_plain else title) + _tables(trace, collective, texts))
    notes = [note for mark, note in _MARKS.items() if _is_added(mark, texts)]
    if not all(collective.comm.is_world for collective in collectives):
        notes.append("Ranks are numbered as in COMM_WORLD, and listed in their group's order.")
    if len(line.firsts) > _MOST_GROUPS:
        notes.append(f"Left out: {plural(len(line.firsts) - _MOST_GROUPS, 'more group')}.")
    return html + side_by_side(tables) + tag("div", caption(" ".join(notes)), "max-width:600px")


def _is_added(mark: str, texts: dict[str, str]) -> bool:
    return any(mark in text and text != value for value, text in texts.items())


def _tables(trace: Trace, collective: Collective, texts: dict[str, str]) -> str:
    """Return a table with a row for each member, or two tables if that would be too wide."""
    blocks = Blocks(trace, collective)
    before = _side([_before(collective, blocks, rank) for rank in collective.ranks], texts)
    after = _side([_after(collective, blocks, rank) for rank in collective.ranks], texts)
    names = [_member_name(collective, rank) for rank in collective.ranks]
    if before.width + after.width <= _WIDEST:
        return _table(names, {"before": before, "after": after})
    return side_by_side([_table(names, {"before": before}), _table(names, {"after": after})])


def _before(collective: Collective, blocks: Blocks, rank: int) -> list[Block]:
    """Return a member's blocks, or one without values whose note says why there are none."""
    op = collective.operations.get(rank)
    if op is None:
        return [Block((), None, "did not call it")]
    if op.data and op.part and op.part.values is None:
        return [Block((), None, _NOT_KEPT)]
    return blocks.before(op)


def _after(collective: Collective, blocks: Blocks, rank: int) -> list[Block]:
    op = collective.operations.get(rank)
    if op is None:
        return []
    if not op.completed or (op.finish and op.finish.error):
        return [Block((), None, "not completed")]
    if received(op) and op.done and op.done.values is None:
        return blocks.after(op) or [Block((), None, _NOT_KEPT)]
    return blocks.after(op)


def _member_name(collective: Collective, rank: int) -> str:
    name = f"rank {rank} (root)" if rank == collective.root else f"rank {rank}"
    return cell(name, f"{ONE_LINE};padding:1px 10px 1px 0")


def _table(names: list[str], sides: dict[str, _Side]) -> str:
    """Put the sides beside each other, with arrows between them."""

    def joined(parts: list[list[str]], between: str) -> str:
        return cell(between, "padding:1px 10px").join("".join(part) for part in parts)

    titles = [
        [f'<td colspan="{len(side.rows[0])}" style="text-align:left;{_NARROW}">{title}</td>']
        for title, side in sides.items()
    ]
    rows = [cell("") + joined(titles, "")]
    # A side that stands alone always has this row, so that its ranks are level with the other's.
    if len(sides) == 1 or any(any(side.headings) for side in sides.values()):
        headings = [
            [
                cell(heading or "&nbsp;", f"{_UNBROKEN};padding-right:6px;{_SMALL}")
                for heading in side.headings
            ]
            for side in sides.values()
        ]
        rows.append(cell("") + joined(headings, ""))
    for index, name in enumerate(names):
        rows.append(name + joined([side.rows[index] for side in sides.values()], "→"))
    return scrolling(table(rows))


def _side(rows: list[list[Block]], texts: dict[str, str]) -> _Side:
    """Lay the blocks out with a column for each partner, or else with each row in one cell."""
    lengths = [len(texts[value]) for row in rows for block in row for value in block.values]
    longest = max(lengths, default=0)

    def tiles(block: Block) -> str:
        # Equally wide, so that values stand under each other.
        least = min(longest, _MOST_PADDED)
        padded = [texts[value].rjust(least).replace(" ", "\xa0") for value in block.values]
        return _tile(" ".join(padded), block.origin) if padded else ""

    if columns := _columns(rows):
        width = len(columns) * max(len(block.values) for row in rows for block in row)
        cells = []
        for row in rows:
            by_number = {block.number: tiles(block) for block in row}
            cells.append([cell(by_number.get(number, ""), _UNBROKEN) for number in columns])
        return _Side(list(columns.values()), cells, width * (longest + 2))
    width = max(sum(len(block.values) for block in row) for row in rows)
    if all(len(row) <= 1 for row in rows):
        lines = ["".join(f"{tiles(block)} {_note(block)}" for block in row) for row in rows]
        cells = [[cell(line, _NARROW)] for line in lines]
    else:
        stacks = [[f"{tiles(block)}<br>{_note(block)}" for block in row] for row in rows]
        lines = ["".join(tag("div", stack, _STACK) for stack in row) for row in stacks]
        cells = [[cell(line, _UNBROKEN)] for line in lines]
    return _Side([""], cells, width * (longest + 2))


def _columns(rows: list[list[Block]]) -> dict[int, str]:
    """Return the note of each block number, if the rows agree on them and have them in order."""
    found = sorted({(block.number, block.note) for row in rows for block in row})
    columns = dict(found)
    numbers = [[block.number for block in row] for row in rows]
    in_order = all(row == sorted(set(row)) for row in numbers)
    return columns if in_order and len(found) == len(columns) > 1 else {}


def _tile(text: str, origin: int | None) -> str:
    """Put values on the colour of their origin."""
    ink, opacity = (GREY, 0.1) if origin is None else (series_ink(origin), 0.4)
    style = (
        f"{MONO};display:inline-block;padding:1px 3px;"
        f"border:1px solid {tint(ink, 1)};background-color:{tint(ink, opacity)}"
    )
    return tag("span", escape(text), style)


def _note(block: Block) -> str:
    return tag("span", escape(block.note), f"{_SMALL};{ONE_LINE}") if block.note else ""
