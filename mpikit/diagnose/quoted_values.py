"""Add to a finding the values of the names on its lines, as they were when each line ran.

A rank's snapshot has them for the line at which it stopped, and its changes for an earlier call.
Where neither does, nothing is shown.
"""

import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby

from mpikit.diagnose.causes.cause import calls_of, failures
from mpikit.diagnose.finding import Finding, FindingRow
from mpikit.diagnose.quoted_names import QuotedNames, quoted_names
from mpikit.diagnose.whereabouts import polling_loop
from mpikit.prose import name_ranks
from mpikit.trace.events import Frame
from mpikit.trace.model import Call, Lane, Trace
from mpikit.trace.null_peers import null_peer_namer
from mpikit.trace.secret_values import secret_hider
from mpikit.trace.variables import ARRAY, Snapshot

Values = dict[str, str]
_Place = tuple[int, tuple[Frame, ...]]  # a line of the main text, and the way from there

_WITHOUT_VALUES = ("leak", "unchecked")  # kinds that are not about what a line was given
_OF_A_FAILURE = ("exception", "invalid-argument", "truncation", "crash")
_KINDS_OF_HANDLE = r"\w*[Cc]omm|Request|Prequest|Message|Win|File|Datatype|Group|Op|Info"
# A call that fails sets its request to null, which it was not when the line began.
_HANDLE = rf"(<({_KINDS_OF_HANDLE})>|MPI\.REQUEST_NULL)"
_ONLY_HANDLES = re.compile(rf"[\[(]?({_HANDLE}[, ]*)+(…. \(\d+ items)?[\])]?")
_LONGEST_ARRAY = 40  # characters of its values; a longer one would bury the finding
_WIDTH = 80  # characters of a line of values, unless one value is longer
_MOST_REPEATS = 4  # of a value that is the same in neighbouring rows
_MOST_LINES = 6  # for the values that differ between the ranks of one row


def with_values(trace: Trace, findings: Sequence[Finding]) -> list[Finding]:
    """The findings, each with the values on its rows, and on the last line of its traceback."""
    lookup = _Lookup(trace)
    return [each if each.kind in _WITHOUT_VALUES else lookup.fill(each) for each in findings]


def value_lines(by_rank: Mapping[int, Values], whole: bool = False) -> tuple[str, ...]:
    """Write first the values that all these ranks have, and then the others with their ranks.

    Unless they are to be `whole`, the latter take only a few lines.
    """
    if len(by_rank) > 1 and all(each.get("rank") == str(rank) for rank, each in by_rank.items()):
        # It differs on every rank, and says nothing new.
        by_rank = {rank: _without(values, "rank") for rank, values in by_rank.items()}
    common = _common(list(by_rank.values()))
    ranks_with: defaultdict[str, list[int]] = defaultdict(list)
    for rank, values in sorted(by_rank.items()):
        if own := _without(values, *common):
            ranks_with[", ".join(_equations(own))].append(rank)
    lines = _filled([f"{name_ranks(ranks)}: {text}" for text, ranks in ranks_with.items()], "; ")
    if len(lines) > _MOST_LINES and not whole:
        lines[_MOST_LINES - 1 :] = ["and so on"]
    return (*_filled(_equations(common), ", "), *lines)


def _rows_of_one_line(rows: Sequence[tuple[FindingRow, dict[int, Values]]]) -> list[FindingRow]:
    """Give these rows their values. If they are many, the last has those that all share."""
    everyones = [values for _, by_rank in rows for values in by_rank.values()]
    shared = _common(everyones) if len(rows) > _MOST_REPEATS else {}
    filled = []
    for row, by_rank in rows:
        own = {rank: _without(values, *shared) for rank, values in by_rank.items()}
        filled.append(replace(row, values=value_lines(own)))
    if shared:
        ranks = name_ranks(rank for row in filled for rank in row.ranks)
        line = f"{ranks}: {', '.join(_equations(shared))}"
        filled[-1] = replace(filled[-1], values=(*filled[-1].values, line))
    return filled


def _equations(values: Values) -> list[str]:
    return [f"{name} = {text}" for name, text in values.items()]


def _without(values: Values, *names: str) -> Values:
    return {name: text for name, text in values.items() if name not in names}


def _common(several: Sequence[Values]) -> Values:
    """The values that are the same in each of these."""
    first, *others = several or [{}]
    return {name: text for name, text in first.items() if all(e.get(name) == text for e in others)}


def _filled(parts: Sequence[str], separator: str) -> list[str]:
    """Put as many parts on each line as fit."""
    lines: list[str] = []
    for part in parts:
        if lines and len(lines[-1] + separator + part) <= _WIDTH:
            lines[-1] += separator + part
        else:
            lines.append(part)
    return lines


class _Lookup:
    """Finds values in one trace."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._histories: dict[int, dict[str, list[tuple[int, str]]]] = {}

    def fill(self, finding: Finding) -> Finding:
        """The finding with its values."""
        runs = self._runs(finding)
        rows_at = Counter((rank, _place(row)) for row in finding.rows for rank in row.ranks)
        rows: list[FindingRow] = []
        for place, neighbours in groupby(finding.rows, _place):
            values_of_rows = []
            for row in neighbours:
                # With more rows than known runs of the line, one row is about another time.
                known = {
                    rank: runs[rank, place]
                    if len(runs[rank, place]) >= rows_at[rank, place]
                    else []
                    for rank in row.ranks
                }
                values_of_rows.append((row, self._by_rank(place, known)))
            rows += _rows_of_one_line(values_of_rows)
        below_traceback: tuple[str, ...] = ()
        if finding.traceback and (lanes := [lane for lane, _ in failures(self._trace, finding)]):
            place = _place(lanes[0])
            ranks = [lane.rank for lane in lanes if not rows_at[lane.rank, _place(lane)]]
            below_traceback = value_lines(self._by_rank(place, {rank: [None] for rank in ranks}))
        return replace(finding, rows=tuple(rows), values=below_traceback)

    def _runs(self, finding: Finding) -> defaultdict[tuple[int, _Place], list[Call | None]]:
        """By rank and place, the times that the finding is about: calls, or None for the last."""
        calls = calls_of(self._trace, finding)
        lanes = [self._trace.lanes[rank] for rank in finding.ranks]
        stopped = []
        if finding.kind == "timeout":
            calls += [poll for lane in lanes for poll in polling_loop(lane)]
            stopped = [lane for lane in lanes if not polling_loop(lane)]
        elif finding.kind in _OF_A_FAILURE:
            stopped = [lane for lane in lanes if lane.state in ("raised", "aborted")]
        runs: defaultdict[tuple[int, _Place], list[Call | None]] = defaultdict(list)
        for call in calls:
            is_last = _is_stopped_in(self._trace.lanes[call.rank], call)
            runs[call.rank, _place(call)].append(None if is_last else call)
        for lane in stopped:
            times = runs[lane.rank, _place(lane)]
            if None not in times and not lane.current:
                times.append(None)
        return runs

    def _by_rank(self, place: _Place, runs: Mapping[int, list[Call | None]]) -> dict[int, Values]:
        """For each of these ranks, the values that hold in all of its runs of the line."""
        line, frames = place
        text = self._trace.source
        if frames:
            line = frames[-1].line
            text = self._trace.files.get(frames[-1].file, "")
        names = quoted_names(text, line) if any(runs.values()) else QuotedNames()
        by_rank = {}
        for rank, times in runs.items():
            lane = self._trace.lanes[rank]
            values = _common([self._values(lane, place, names, call) for call in times])
            by_rank[rank] = {
                name: self._shown(name, value, names)
                for name, value in values.items()
                if not _ONLY_HANDLES.fullmatch(value)
            }
        return by_rank

    def _values(self, lane: Lane, place: _Place, names: QuotedNames, call: Call | None) -> Values:
        """The values at a call's entry; or where the rank stopped, if that is at this place."""
        last = lane.variables
        if call is None:
            if not last or _place(last) != place:
                return {}
            known = set(last.values)
            if last.function.startswith("<"):
                known &= names.nested
            if lane.state == "raised":
                known -= names.cleaned_up
                if "self" in names.cleaned_up:  # a method such as `self.reset()` may change any
                    known = {name for name in known if not name.startswith("self.")}
            return {name: last.values[name] for name in names.read if name in known}
        moment = 2 * call.index
        if lane.changes_until is not None and moment >= lane.changes_until:
            return {}
        values = {name: text for name in names.read if (text := self._at(lane, name, moment))}
        if call.count > 1:  # they are those of the first of many polls
            return _common([values, last.values if last else {}])
        return values

    def _at(self, lane: Lane, name: str, moment: int) -> str:
        """The text of a variable at a moment; empty if it was out of sight."""
        if lane.rank not in self._histories:
            history = self._histories.setdefault(lane.rank, defaultdict(list))
            for change in lane.changes:
                for changed, value in change.values.items():
                    history[changed].append((change.moment, value.text if value else ""))
        texts = self._histories[lane.rank][name]
        index = bisect(texts, moment, key=lambda entry: entry[0])
        return texts[index - 1][1] if index else ""

    def _shown(self, name: str, text: str, names: QuotedNames) -> str:
        """A value as a finding has it. What was in a receive buffer before means nothing."""
        if array := ARRAY.fullmatch(text):
            is_left_out = name in names.filled or len(array["values"]) > _LONGEST_ARRAY
            text = f"{'[…]' if is_left_out else array['values']} ({array['kind']})"
        has_string = "'" in text or '"' in text
        return self._hide(name, text) if has_string else self._name_null(name, text)

    @cached_property
    def _name_null(self) -> Callable[[str, str], str]:
        return null_peer_namer(self._trace)

    @cached_property
    def _hide(self) -> Callable[[str, str], str]:
        return secret_hider(self._trace)


def _place(where: Lane | Snapshot | Call | FindingRow) -> _Place:
    return where.line, where.frames


def _is_stopped_in(lane: Lane, call: Call) -> bool:
    """Whether the rank's snapshot is from within this call, or from its polls or its exception."""
    last = lane.variables
    if not last or _place(last) != _place(call) or last.calls != call.index + 1:
        return False
    has_raised = bool(call.error and lane.ending and lane.ending.in_call)
    return has_raised or not call.returned or (lane.polling and not lane.ending)
