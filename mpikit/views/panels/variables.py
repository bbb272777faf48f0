"""The "Variables" panel: the ranks side by side, where they stopped and at each breakpoint.

It shows values, so it belongs to a scene's private part: see views/private.py.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from html import escape
from itertools import zip_longest

from mpikit.prose import name_ranks, plural
from mpikit.trace.model import Lane, Trace
from mpikit.trace.places import place_name
from mpikit.trace.variables import ARRAY, Snapshot
from mpikit.views.breakpoints import visits
from mpikit.views.markup import caption, tag

NOT_SAVED = "The values of variables are not saved with a notebook. Run the cell again to see them."

_MOST_ROWS = 200  # of one table
_MOST_VALUES = 40_000  # in all the tables of breakpoints
_MOST_OPEN = 6  # visits to breakpoints; of more, only the first is unfolded
_CHARACTERS_ACROSS = 128  # that the ranks' columns share
_NARROWEST = 20  # characters of a column in which a text wraps
_FEW_RANKS = 4  # whose values stand side by side however long they are
_UNSET = "—"
_ROW = re.compile(r"\[([^][]*)\]|…")  # of an array, or those that are left out
_TWO_AXES = re.compile(r"\[\[[^]['\"]*\](, (…|\[[^]['\"]*\]))*\]")
_UNSET_MEANS = "A dash means that the rank has no such variable there."
_ARRIVING_MEANS = "A question mark stands for an item that a pending receive may still write."
_MARK_MEANS = "A marked value differs from the one that most ranks have."

_Texts = Mapping[int, str]  # by rank


def has_variables(trace: Trace) -> bool:
    """Whether `variables_tables` has anything to show."""
    return any(lane.variables or lane.breakpoints for lane in trace.lanes)


def variables_tables(trace: Trace) -> str:
    """Return a table of where the ranks stopped, and one for each breakpoint; or ""."""
    if not has_variables(trace):
        return ""
    all_visits = visits(trace)
    at_breakpoints = ""
    room = _MOST_VALUES
    for index, visit in enumerate(all_visits):
        room -= sum(min(len(each.values), _MOST_ROWS) for each in visit.snapshots.values())
        if room < 0:
            at_breakpoints += caption(f"{plural(len(all_visits) - index, 'more visit')} left out.")
            break
        is_open = not index or len(all_visits) <= _MOST_OPEN
        at_breakpoints += _section(visit.title, _table(visit.snapshots), is_open)
    if not trace.finished:
        return _section("Where the ranks stopped", _last_table(trace), True) + at_breakpoints
    return at_breakpoints + _section("At the end", _last_table(trace), not all_visits)


def _section(title: str, inner: str, is_open: bool) -> str:
    state = " open" if is_open else ""
    summary = tag("summary", escape(title))
    return f'<details class="mpikit-variables"{state}>{summary}{inner}</details>'


def _last_table(trace: Trace) -> str:
    snapshots = {lane.rank: lane.variables for lane in trace.lanes if lane.variables}
    failed = [rank for rank in snapshots if trace.lanes[rank].state in ("raised", "aborted")]
    snapshots = {
        rank: snapshots[rank] for rank in [*failed, *snapshots]
    }  # in sight, however narrow
    places = {rank: _whereabouts(trace.lanes[rank], each) for rank, each in snapshots.items()}
    html = _table(snapshots, None if trace.finished else places) if snapshots else ""
    if unknown := [lane.rank for lane in trace.lanes if not lane.variables]:
        html += caption(
            f"The variables of {name_ranks(unknown)} could not be read. That happens after a crash,"
            " and during a long call into compiled code."
        )
    return html


def _whereabouts(lane: Lane, snapshot: Snapshot) -> str:
    """Words such as "waits in Recv at line 4, in step()"."""
    if lane.state == "finished":
        return "finished"
    if not snapshot.line and not snapshot.frames:
        return "at the end of its code" if lane.ending or lane.current else "running"
    if lane.ending:
        doing = "called Abort" if lane.state == "aborted" else "raised"
    elif lane.current and not lane.cut:
        doing = f"in {lane.current.name}"
    else:
        doing = "running"
    function = f", in {snapshot.function}()" if snapshot.function else ""
    return f"{doing} at {place_name(snapshot.line, snapshot.frames)}{function}"


def _table(snapshots: Mapping[int, Snapshot], places: _Texts | None = None) -> str:
    """Return a column for each rank and a row for each variable, first those that differ."""
    names = list(dict.fromkeys(name for each in snapshots.values() for name in each.values))
    left_out = len(names) - _MOST_ROWS
    del names[_MOST_ROWS // 2 : -_MOST_ROWS // 2]  # a function's own come first, the newest last
    variables = {
        name: {rank: each.values.get(name, _UNSET) for rank, each in snapshots.items()}
        for name in names
    }
    if len(variables) > 1 and variables.get("rank") == {rank: str(rank) for rank in snapshots}:
        del variables["rank"]  # the heading has it
    differing = [name for name, texts in variables.items() if len(set(texts.values())) > 1]
    listed = [name for name in differing if not _fit_in_columns(variables[name])]
    in_columns = [name for name in differing if name not in listed]
    alike = [name for name in variables if name not in differing]

    is_narrow = len(snapshots) > 2 * _FEW_RANKS
    heads = [tag("th", str(rank) if is_narrow else f"rank {rank}") for rank in snapshots]
    rows = []
    if in_columns or not listed or (places and _fit_in_columns(places)):
        rows.append(tag("tr", tag("th", "rank" if is_narrow else "") + "".join(heads)))
    if places:
        rows.append(f'<tr class="mpikit-where">{tag("th", "where")}{_cells(places)}</tr>')
    rows += [_row(name, variables[name]) for name in in_columns]
    if listed and in_columns:
        rows.append(_divider("These are listed rank by rank", len(snapshots)))
    rows += [_row(name, variables[name]) for name in listed]
    if alike and len(snapshots) > 1:
        rows.append(_divider("These look the same on all the ranks above", len(snapshots)))
    rows += [_row(name, variables[name]) for name in alike]

    html = "".join(rows)
    texts = [text for each in variables.values() for text in each.values()]
    notes = {
        _MARK_MEANS: '"mpikit-odd"' in html,
        _UNSET_MEANS: _UNSET in texts,
        _ARRIVING_MEANS: any("[?" in text or " ?" in text for text in texts if "'" not in text),
        f"{left_out:,} more variables are left out.": left_out > 0,
    }
    legend = " ".join(note for note, applies in notes.items() if applies)
    return tag("div", tag("table", html)) + caption(legend)


def _divider(words: str, ranks: int) -> str:
    return f'<tr class="mpikit-divider">{_spanning(words, ranks + 1)}</tr>'


def _row(name: str, texts: _Texts) -> str:
    return tag("tr", tag("th", escape(name)) + _cells(texts))


def _cells(texts: _Texts) -> str:
    """Return a cell for each rank; or one for all, if they agree or their texts need the room."""
    counts = Counter(texts.values())
    usual, count = counts.most_common(1)[0]
    if len(counts) == 1:
        return _spanning(_value(usual), len(texts))

    def element(name: str, text: str) -> str:
        inner = _value(text)
        is_odd = text != usual and 2 * count > len(texts)
        return f'<{name} class="mpikit-odd">{inner}</{name}>' if is_odd else tag(name, inner)

    if _fit_in_columns(texts):
        return "".join(element("td", text) for text in texts.values())
    ranks_with = defaultdict(list)
    for rank, text in texts.items():
        ranks_with[text].append(rank)
    entries = [
        tag("dt", name_ranks(ranks)) + element("dd", text) for text, ranks in ranks_with.items()
    ]
    return _spanning(tag("dl", "".join(entries)), len(texts))


def _value(text: str) -> str:
    """Return a text that may wrap, but not into a column too narrow to read."""
    if " " not in text:
        return escape(text)
    if (array := ARRAY.fullmatch(text)) and _TWO_AXES.fullmatch(array["values"]):
        grid = tag("div", escape(_aligned(array["values"])), "white-space:pre")
        return grid + caption(array["kind"])
    return tag("div", escape(text), f"min-width:{min(len(text), _NARROWEST)}ch")


def _aligned(values: str) -> str:
    """Write a 2-D array with one row to a line. static/values.js does the same."""
    rows = [(row or "⋮").split(", ") for row in _ROW.findall(values[1:-1])]
    widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
    return "\n".join(" ".join(map(str.rjust, row, widths)) for row in rows)


def _fit_in_columns(texts: _Texts) -> bool:
    width = max(map(len, texts.values())) * len(texts)
    return len(texts) <= _FEW_RANKS or width <= _CHARACTERS_ACROSS


def _spanning(inner: str, columns: int) -> str:
    return f'<td colspan="{columns}">{inner}</td>'
