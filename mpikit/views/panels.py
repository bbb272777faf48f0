"""The views of a trace that are tables: groups, bytes and time. blocks.py has the fourth."""

from collections import Counter
from collections.abc import Iterator
from html import escape

from mpikit.trace.events import WORLD
from mpikit.trace.flows import transfers
from mpikit.trace.model import Collective, Communicator, Trace
from mpikit.trace.time_use import USES
from mpikit.views import blocks, markup, words
from mpikit.views.looks import ALARM, GREY, colour
from mpikit.views.markup import caption, cell, table, tag, tile, tint

# What each says when it has nothing to show.
NAMES = {
    "data": "No collective of this run had small enough data to show.",
    "groups": "This run made no communicator of its own.",
    "bytes": "No data passed between the ranks of this run.",
    "time": "This run made no MPI call.",
}
_MOST_GROUPS = 40
_USE_COLOURS = dict(zip(USES, [GREY, *map(colour, (0, 1, 2, 3, 4)), ALARM], strict=True))
Pairs = Counter[tuple[int, int]]


def panels(
    trace: Trace, spent: list[dict[str, float]], letters: dict[Communicator, str]
) -> dict[str, str]:
    """HTML for each view that has something to show."""
    views = {
        "data": blocks.before_and_after(trace),
        "groups": groups(trace, letters),
        "bytes": traffic(trace),
        "time": time_table(spent) if trace.calls else "",
    }
    return {name: html for name, html in views.items() if html}


def groups(trace: Trace, letters: dict[Communicator, str]) -> str:
    made = [comm for comm in letters if comm.name != "COMM_SELF" and comm not in trace.windows]
    if not made:
        return ""
    inks = {comm.id: colour(index + 1) for index, comm in enumerate(letters)} | {WORLD: colour(0)}
    world = Communicator(WORLD, "COMM_WORLD", tuple(range(trace.size)))
    head = [cell("world rank", markup.QUIET), *(_centred(str(r)) for r in world.ranks), cell("")]
    rows = ["".join(head)]
    for comm in [world, *made[:_MOST_GROUPS]]:
        rows += _group_rows(comm, trace.size, inks[comm.id], letters)
    more = f" {len(made) - _MOST_GROUPS:,} more are left out." if len(made) > _MOST_GROUPS else ""
    return table(rows) + caption("A column is one process; a tile is its rank there." + more)


def _group_rows(
    comm: Communicator, size: int, ink: int, letters: dict[Communicator, str]
) -> Iterator[str]:
    name = (f"<b>{letters[comm]}</b>&ensp;" if comm in letters else "") + escape(comm.name)
    origin = [f"from {letters.get(comm.parent, escape(comm.parent.name))}"] if comm.parent else []
    sides = [(name, comm.ranks, origin)]
    if comm.remote:
        sides = [(name, comm.ranks, ["an intercommunicator: one side", *origin])]
        sides += [("", comm.remote, ["the other side"])]
    for title, group, notes in sides:
        tiles = [tile(str(group.index(r)), ink) if r in group else "" for r in range(size)]
        note = cell("&ensp;" + ", ".join(notes), markup.QUIET)
        yield cell(title) + "".join(map(_centred, tiles)) + note


def _centred(inner: str) -> str:
    return cell(inner, "text-align:center;padding:2px")


def traffic(trace: Trace) -> str:
    sent, given = message_bytes(trace), collective_bytes(trace)
    matrices = [
        _matrix(trace.size, sent, "Messages", ""),
        _matrix(trace.size, given, "Collectives", "What they mean, not how MPI carried them out."),
    ]
    inner = "".join(matrices)
    return inner and tag("div", inner, "display:flex;flex-wrap:wrap;gap:8px 48px")


def message_bytes(trace: Trace) -> Pairs:
    """Bytes by (from, to), one-sided access included."""
    pairs: Pairs = Counter()
    for message in trace.messages:
        pairs[message.source, message.dest] += message.nbytes
    for op in trace.operations("put", "get"):
        if op.data:
            pairs[(op.rank, op.peer) if op.kind == "put" else (op.peer, op.rank)] += op.data.nbytes
    return pairs


def collective_bytes(trace: Trace) -> Pairs:
    alike: dict[object, list[Collective]] = {}  # a solver repeats a few, thousands of times
    for c in trace.collectives:
        data = frozenset((rank, op.data) for rank, op in c.operations.items())
        alike.setdefault((c.name, c.comm.id, c.root, data), []).append(c)
    pairs: Pairs = Counter()
    for same in alike.values():
        for transfer in transfers(trace, same[0]):
            pairs[transfer.giver.rank, transfer.taker.rank] += transfer.sent * len(same)
    return +pairs


def _matrix(size: int, pairs: Pairs, title: str, note: str) -> str:
    if not pairs:
        return ""
    most, ranks = max(pairs.values()) or 1, range(size)

    def entry(pair: tuple[int, int]) -> str:
        style = "text-align:center;padding:4px 7px;white-space:nowrap;min-width:30px"
        if pair not in pairs:
            return cell("·", style)
        shade = tint(colour(0), 0.12 + 0.45 * pairs[pair] / most)
        return cell(words.size(pairs[pair]), f"{style};background-color:{shade}")

    rows = [cell("") + "".join(_centred(f"to {rank}") for rank in ranks)]
    for source in ranks:
        name = cell(f"from&nbsp;{source}", "padding-right:8px")
        rows.append(name + "".join(entry((source, dest)) for dest in ranks))
    total = f"<b>{title}</b>: {words.size(sum(pairs.values()))} in all"
    return tag("div", total + table(rows) + caption(note))


def time_table(spent: list[dict[str, float]]) -> str:
    longest = max(sum(uses.values()) for uses in spent) or 1
    used = [use for use in USES if any(uses[use] for uses in spent)]
    head = "".join(cell(_strip(use, 12) + f" {use}", "max-width:110px") for use in used)
    rows = [cell("") * 2 + head]
    for rank, uses in enumerate(spent):
        bar = "".join(_strip(use, 280 * uses[use] / longest) for use in used)
        figures = "".join(cell(words.seconds(uses[use]), "white-space:nowrap") for use in used)
        rows.append(cell(f"rank&nbsp;{rank}") + cell(bar, "white-space:nowrap") + figures)
    note = "Measured in this run. A call counts as waiting until its last partner's call began."
    return table(rows) + caption(note)


def _strip(use: str, width: float) -> str:
    shade = tint(_USE_COLOURS[use], 0.85)
    box = "display:inline-block;height:12px;vertical-align:middle"
    return f'<span title="{use}" style="{box};width:{width:.1f}px;background-color:{shade}"></span>'
