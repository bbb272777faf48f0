"""The "Grid" panel: the ranks of each Cartesian communicator on their grid, with their traffic.

A grid is a table with arrows of text, and no drawing. So it says the same in a notebook that is
not trusted, where Jupyter removes SVG, and on GitHub, which removes styles.
"""

from collections import Counter, defaultdict
from html import escape
from itertools import product

from mpikit.prose import listing, name_ranks, plural
from mpikit.trace.events import NOBODY
from mpikit.trace.grids import Coordinates, Grid, grids
from mpikit.trace.model import Communicator, Trace
from mpikit.views import labels
from mpikit.views.markup import QUIET, caption, cell, table, tag, tint
from mpikit.views.palette import GREY, Badges
from mpikit.views.panels.pieces import ONE_LINE, comm_name, scrolling, side_by_side
from mpikit.views.panels.traffic import Stream, first_alike, streams, uncounted

_Side = tuple[int, int]  # a direction of the grid, and a step along it: -1 or 1

_MOST_GRIDS = 20
_MOST_DRAWN_DIRECTIONS = 3
_LONGEST_ROW = 6  # a longer 1-D grid is drawn downwards
_MOST_ROWS = 64  # of the traffic that is not drawn
_CENTRED = f"text-align:center;vertical-align:middle;padding:3px 5px;{ONE_LINE}"
_SMALL = "font-size:11px;line-height:1.35"


def grid_tables(trace: Trace, badges: Badges) -> str:
    """Return a picture of each grid, or "" if the run has none."""
    all_grids = grids(trace)
    if not all_grids:
        return ""
    comms = {grid.comm for grid in all_grids}
    firsts = first_alike(trace)  # lacks the grids of earlier %%px cells that this one does not use
    times_made = Counter(firsts.values())
    traffic = streams(trace)
    pictures: list[str] = []
    idle = []
    for grid in sorted(all_grids, key=lambda grid: grid.comm.parent in comms):
        if firsts.get(grid.comm, grid.comm) != grid.comm or len(pictures) > _MOST_GRIDS:
            continue
        own = [stream for stream in traffic if _belongs(stream, grid, comms)]
        if own or (grid.comm in firsts and grid.comm.parent not in comms):
            pictures.append(_Picture(trace, grid, own, badges).html(times_made[grid.comm]))
        elif grid.comm in firsts:
            idle.append(grid.comm.name)
    if not pictures:
        return ""
    html = side_by_side(pictures[:_MOST_GRIDS])
    if len(pictures) > _MOST_GRIDS:
        html += caption(f"Only the first {_MOST_GRIDS} grids are shown.")
    if idle:
        names = listing(dict.fromkeys(idle))
        html += caption(f"Grids from {names} are not drawn where they carried no messages.")
    return html + caption(_explanation(trace, comms))


def _belongs(stream: Stream, grid: Grid, all_grids: set[Communicator]) -> bool:
    """Whether a grid shows a stream: its own, or one on what was made from it.

    Unless it is a Dup or a Sub itself, it also shows those on communicators that come from no grid.
    """
    if stream.source not in grid.coordinates or stream.dest not in grid.coordinates:
        return False
    if sources := all_grids.intersection(_lineage(stream.comm)):
        return grid.comm in sources
    return grid.comm.parent not in all_grids


def _lineage(comm: Communicator) -> list[Communicator]:
    """Return a communicator or a window, and all that it was made from."""
    line = [comm]
    while parent := line[-1].parent:
        line.append(parent)
    return line


def _explanation(trace: Trace, comms: set[Communicator]) -> str:
    """Say what the figures count, and what they leave out."""
    notes = ["An arrow gives the totals that went that way. Ranks are numbered as in COMM_WORLD."]
    moving = [each for each in trace.collectives.one_of_each_sort() if each.flow != "none"]
    if names := dict.fromkeys(each.name for each in moving if each.flow == "neighbours"):
        notes.append(f"A block is what one neighbour gets in one {' or '.join(names)}.")
    if names := dict.fromkeys(each.name for each in moving if each.flow != "neighbours"):
        notes.append(f"The data of {listing(names)} is in the view Bytes, and not here.")
    sends = trace.all_operations.where(lambda op: op.kind == "send" and op.comm in comms)
    if count := len(sends.where(lambda op: op.peer == NOBODY)):
        notes.append(f"{plural(count, 'send')} to PROC_NULL moved nothing.")
    return " ".join([*notes, uncounted(trace)]).rstrip()


class _Picture:
    """One grid. Each stream is written once: beside its sender, or in a list under the grid."""

    def __init__(self, trace: Trace, grid: Grid, traffic: list[Stream], badges: Badges) -> None:
        self._size = trace.size
        self._grid = grid
        self._badges = badges
        self._ranks = {place: rank for rank, place in grid.coordinates.items()}
        self._traffic = traffic
        self._is_drawn = len(grid.dims) <= _MOST_DRAWN_DIRECTIONS
        self._leaving: dict[tuple[int, _Side], list[Stream]] = defaultdict(list)  # by sender
        self._others = []
        for stream in traffic:
            if self._is_drawn and (side := self._side_of(stream)):
                self._leaving[stream.source, side].append(stream)
            else:
                self._others.append(stream)

    def html(self, times_made: int) -> str:
        """Return the title, the ranks, and the traffic that has no place among them."""
        grid = self._grid
        title = comm_name(grid.comm, self._badges)
        title += f": dims={list(grid.dims)}, periods={list(grid.periods)}"
        if times_made > 1:
            title += f", made {times_made:,} times and counted together"
        ranks = self._drawing() if self._is_drawn else self._list_of_ranks()
        notes = tag("div", caption(" ".join(self._notes())), "max-width:760px")
        return tag("div", title) + ranks + notes + self._list_of_others()

    def _neighbour(self, rank: int, side: _Side) -> int | None:
        """Return the rank one step away, or None past an edge that does not wrap around."""
        direction, step = side
        place = list(self._grid.coordinates[rank])
        place[direction] += step
        if self._grid.periods[direction]:
            place[direction] %= self._grid.dims[direction]
        return self._ranks.get(tuple(place))

    def _wraps(self, rank: int, side: _Side) -> bool:
        direction, step = side
        place = self._grid.coordinates[rank][direction] + step
        return not 0 <= place < self._grid.dims[direction]

    def _side_of(self, stream: Stream) -> _Side | None:
        """Return the side on which the sender has the receiver; the inner one if it has two."""
        sides = product(range(len(self._grid.dims)), (-1, 1))
        found = [side for side in sides if self._neighbour(stream.source, side) == stream.dest]
        if stream.source == stream.dest or not found:
            return None
        return min(found, key=lambda side: self._wraps(stream.source, side))

    def _drawing(self) -> str:
        """Draw a row, a column, a plane, or a plane for each place along direction 0."""
        dims = self._grid.dims
        if len(dims) == 1:
            if dims[0] <= _LONGEST_ROW:
                return self._plane([[(i,) for i in range(dims[0])]], down=None, across=0)
            return self._plane([[(i,)] for i in range(dims[0])], down=0, across=None)
        *outer, height, width = dims
        planes = []
        for first in product(*map(range, outer)):
            places = [[(*first, i, j) for j in range(width)] for i in range(height)]
            title = tag("b", f"slice ({first[0]}, ·, ·)") if first else ""
            planes.append(title + self._plane(places, down=len(outer), across=len(outer) + 1))
        return side_by_side(planes)

    def _plane(self, places: list[list[Coordinates]], down: int | None, across: int | None) -> str:
        """Draw ranks with the links around them. `down` and `across` are directions of the grid."""
        ranks = [[self._ranks[place] for place in row] for row in places]
        gap = "" if across is None else cell("", "padding:0")

        def links_between(upper: list[int], lower: list[int]) -> list[str]:
            if down is None:
                return []
            blank = [None] * len(ranks[0])
            pairs = zip(upper or blank, lower or blank, strict=True)
            return [gap + "".join(self._link(a, b, down, "↓↑") + gap for a, b in pairs)]

        rows = links_between([], ranks[0])
        for row, below in zip(ranks, [*ranks[1:], []], strict=True):
            cells = ""
            for left, right in zip([None, *row], [*row, None], strict=True):
                cells += "" if across is None else self._link(left, right, across, "→←")
                cells += "" if right is None else self._tile(right)
            rows += [cells, *links_between(row, below)]
        return scrolling(table(rows))

    def _link(self, first: int | None, second: int | None, direction: int, arrows: str) -> str:
        """Return the cell between two ranks. At an edge of the grid, one of them is None."""
        lines = []
        for rank, step, arrow in zip((first, second), (1, -1), arrows, strict=True):
            if rank is not None:
                lines += self._lines(rank, (direction, step), arrow)
        return cell("<br>".join(lines), f"{_CENTRED};{_SMALL}")

    def _lines(self, rank: int, side: _Side, arrow: str) -> list[str]:
        """Say what leaves a rank on one side, and at an edge what lies beyond it."""
        lines = [
            f"<b>{arrow}</b> {self._amount(stream)}"
            for stream in self._leaving.get((rank, side), [])
        ]
        if self._wraps(rank, side):
            beyond = self._neighbour(rank, side)
            words = "PROC_NULL" if beyond is None else f"wraps to rank {beyond}"
            lines.append(tag("i", words, QUIET))
        return lines

    def _tile(self, rank: int) -> str:
        """Return a rank's cell. In 3-D, it also has the traffic to the other slices."""
        comm = self._grid.comm
        lines = [f"({', '.join(map(str, self._grid.coordinates[rank]))})"]
        if comm.ranks != tuple(range(len(comm.ranks))):
            lines.append(f"grid rank {comm.ranks.index(rank)}")
        if len(self._grid.dims) == _MOST_DRAWN_DIRECTIONS:
            for step in (-1, 1):
                for stream in self._leaving.get((rank, (0, step)), []):
                    other = self._grid.coordinates[stream.dest][0]
                    lines.append(f"<b>to slice {other}:</b> {self._amount(stream)}")
        ink = self._badges[comm].ink if comm in self._badges else GREY
        style = f"border:1px solid {tint(ink, 1)};background-color:{tint(ink, 0.2)}"
        html = f"<b>rank {rank}</b>" + tag("div", "<br>".join(lines), _SMALL)
        return cell(html, f"{_CENTRED};padding:6px 8px;{style}")

    def _amount(self, stream: Stream) -> str:
        """Say how much a stream carried, and on what if that is not the grid itself."""
        text = f"{plural(stream.count, stream.noun)}, {labels.size(stream.nbytes)}"
        if stream.unreceived:
            text += f" (<b>{stream.unreceived:,} not received</b>)"
        if stream.comm != self._grid.comm:
            badge = self._badges.get(stream.comm)
            text += f" on {badge.letter if badge else escape(stream.comm.name)}"
        return text

    def _list_of_ranks(self) -> str:
        rows = ["".join(cell(title, QUIET) for title in ("rank", "grid rank", "coordinates"))]
        for own, (rank, place) in enumerate(self._grid.coordinates.items()):
            rows.append(cell(str(rank)) + cell(str(own)) + cell(str(place), ONE_LINE))
        return scrolling(table(rows))

    def _list_of_others(self) -> str:
        """List the traffic that is not drawn. A sender's equal streams share a row."""
        receivers: dict[tuple[int, str, str], list[int]] = defaultdict(list)
        for stream in self._others:
            receivers[stream.source, self._relation(stream), self._amount(stream)].append(
                stream.dest
            )
        rows = []
        for (source, relation, amount), ranks in list(receivers.items())[:_MOST_ROWS]:
            each = " each" if len(ranks) > 1 else ""
            texts = (f"rank {source} → {name_ranks(ranks)}:", amount + each, f"({relation})")
            rows.append("".join(cell(text, ONE_LINE) for text in texts))
        if not rows:
            return ""
        title = "Other traffic" if self._is_drawn else "Traffic"
        html = tag("div", tag("b", title), "margin-top:6px") + scrolling(table(rows))
        if len(receivers) > _MOST_ROWS:
            html += caption(f"Left out: {plural(len(receivers) - _MOST_ROWS, 'more row')}.")
        return html

    def _relation(self, stream: Stream) -> str:
        """Say where a stream's receiver lies from its sender."""
        grid = self._grid
        steps = []
        ends = (grid.coordinates[stream.source], grid.coordinates[stream.dest])
        for start, end, length, wraps in zip(*ends, grid.dims, grid.periods, strict=True):
            apart = abs(end - start)
            steps.append(min(apart, length - apart) if wraps else apart)
        if max(steps) != 1:
            return "further away" if any(steps) else "to itself"
        return "neighbour" if sum(steps) == 1 else "diagonal"

    def _notes(self) -> list[str]:
        """Explain the letters, and whatever the drawing cannot show."""
        grid = self._grid
        notes = []
        if len(grid.dims) == _MOST_DRAWN_DIRECTIONS:
            beyond = "wraps around" if grid.periods[0] else "ends in PROC_NULL"
            notes.append(f"Direction 0 goes from slice to slice, and {beyond}.")
        for direction, (length, wraps) in enumerate(zip(grid.dims, grid.periods, strict=True)):
            if wraps and length == 1:
                notes.append(f"In direction {direction}, each rank is its own neighbour.")
            elif wraps and length == 2 and self._is_drawn:
                notes.append(
                    f"In direction {direction}, both neighbours are the same rank, so one arrow "
                    "counts what went to either side."
                )
        carriers = {stream.comm for stream in self._traffic if stream.comm in self._badges}
        letters: dict[str, list[str]] = defaultdict(list)
        for comm in sorted(carriers - {grid.comm}, key=lambda comm: comm.id):
            letters[comm.name].append(self._badges[comm].letter)
        notes += [f"{', '.join(each)}: {name}." for name, each in letters.items()]
        outside = set(range(self._size)) - set(grid.coordinates)
        if outside:
            notes.append(f"Not in this grid: {name_ranks(outside)}.")
        if not self._traffic:
            notes.append("Its ranks sent each other no messages.")
        return notes
