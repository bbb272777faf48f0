"""Choose the calls that the picture of a long run shows. The others are folded.

The picture shows where something changes: where each line of the program makes its first call and
its last. That gives both ends of every loop, whether loops follow each other, are nested, or differ
from rank to rank. Around each such *landmark*, all ranks are shown for the same steps.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from operator import itemgetter

import numpy as np

from mpikit.diagnose.finding import Finding
from mpikit.trace import arrays
from mpikit.trace.arrays import Flags, Ints
from mpikit.trace.model import Lane, Trace
from mpikit.views.timeline.part import series
from mpikit.views.timeline.timings import Timings

_Window = tuple[float, float]  # from one step to another

# In steps of the logical clock
_REPEATED = 8  # the rounds next to a landmark are shown as far as they fit into this
_AROUND = 3  # before and after a call that is not a part of a short loop
_LONGEST_ROUND = 40  # of a short loop

# Landmarks are added until the picture has one of these:
_MOST_STEPS = 120
_MOST_FOLDS = 8  # on one lane
_MOST_WINDOWS = 400

_MOST_AT_ONCE = 32  # calls of a rank in one window; polls that find nothing take no step
_NAMED_AT_EACH_END = 3  # of a rank's calls that one finding names; it may name a whole loop
_SHORTEST_FOLD = 6  # calls
_LONG_SHARE = 0.1  # of the run; a call or a pause that lasts so long is always shown
_MOST_REPEATS_IN_A_ROUND = 32  # of its rarest line


def overview(timings: Timings, findings: Sequence[Finding]) -> Flags:
    """Return, by call, whether it is shown."""
    trace = timings.trace
    shown = np.zeros(len(trace.calls), np.bool_)
    named = [_named(trace, finding) for finding in findings]
    named += [[row] for row in _long_lasting(timings)]
    shown[[row for rows in named for row in rows]] = True
    for start, end in _windows(timings, named):
        for rows in timings.rows_during(timings.exact["logical"], start, end):
            most = _MOST_AT_ONCE + int(end - start)
            shown[rows[:most]] = shown[rows[-most:]] = True
    return tidied(timings, shown)


def tidied(timings: Timings, shown: Flags) -> Flags:
    """Return these flags, with each lane's ends and the calls that even out its folds."""
    shown = shown.copy()
    for first, stop in pairwise(timings.trace.columns.first_calls):
        own = shown[first:stop]
        own[:1] = own[-1:] = True
        _tidy(own, timings.sites[first:stop])
    return shown


def period_of(sites: Ints) -> int | None:
    """Return after how many calls these sites repeat exactly, if they do so at least twice."""
    counts = np.bincount(sites)
    rarest = np.where(counts, counts, len(sites) + 1).argmin()
    places = arrays.rows_with(sites == rarest)
    for period in (places[1 : _MOST_REPEATS_IN_A_ROUND + 1] - places[0]).tolist():
        if 2 * period <= len(sites) and np.array_equal(sites[period:], sites[:-period]):
            return int(period)
    return None


def _named(trace: Trace, finding: Finding) -> list[int]:
    """Return the rows of the first and the last calls that a finding names on each rank."""
    rows = []
    for rank, calls in groupby(sorted(finding.calls), itemgetter(0)):
        own = [trace.columns.first_calls[rank] + index for _, index in calls]
        rows += own[:_NAMED_AT_EACH_END] + own[-_NAMED_AT_EACH_END:]
    return rows


def _tidy(shown: Flags, sites: Ints) -> None:
    """Change one lane's flags so that no fold is tiny, and a short loop's has whole rounds."""
    for first, stop in series(~shown):
        period = period_of(sites[first:stop])
        if period and period <= _LONGEST_ROUND:
            shown[first : first + (stop - first) % period] = True
        if stop - first < _SHORTEST_FOLD:
            shown[first:stop] = True


def _windows(timings: Timings, named: list[list[int]]) -> list[_Window]:
    """Choose the stretches of steps that are shown, the most important first."""
    length = timings.exact["logical"].max()
    wanted = [(0, _AROUND), (length - _AROUND, length)]
    wanted += [_around(timings, row) for rows in named for row in rows[:1] + rows[-1:]]
    landmarks = {each for lane in timings.trace.lanes for each in _landmarks(timings, lane)}
    wanted += sorted(landmarks, key=lambda window: min(window[0], length - window[1]))
    chosen: list[_Window] = []
    for window in wanted[:_MOST_WINDOWS]:
        joined = _joined([*chosen, window])
        steps = sum(end - start for start, end in joined)
        if steps <= _MOST_STEPS and len(joined) <= _MOST_FOLDS + 1:
            chosen = joined
    return chosen


def _landmarks(timings: Timings, lane: Lane) -> Iterator[_Window]:
    """Yield a window for the first call of each line on a lane, and one for the last."""
    steps = timings.exact["logical"]
    for rows, direction in ((lane.calls.rows, 1), (lane.calls.rows[::-1], -1)):
        sites = timings.sites[rows]
        firsts = arrays.first_rows(sites)
        for place in firsts[firsts >= 0].tolist():
            row = int(rows[place])
            repeats = arrays.rows_with(sites[place:][: _LONGEST_ROUND + 1] == sites[place])
            step = steps.item(2 * row + 1)
            pace = abs(steps[2 * rows[place + repeats[1]] + 1] - step) if len(repeats) > 1 else 0
            if 0 < pace <= _LONGEST_ROUND:
                other = step + direction * (max(1, _REPEATED // pace) - 1) * pace
                yield min(step, other) - 1, max(step, other)
            else:
                yield _around(timings, row)


def _long_lasting(timings: Timings) -> list[int]:
    """Return the rows of the calls that last long in measured time, or follow a long pause."""
    wall = timings.exact["wall"]
    lasted = np.diff(wall[: timings.points.first[-1]], prepend=0)  # by the point at its end
    for lane, first in zip(timings.trace.lanes, timings.points.first, strict=False):
        lasted[[first + 2 * gap.before for gap in lane.gaps if gap.before < len(lane.calls)]] = 0
    rows: list[int] = (arrays.rows_with(lasted > _LONG_SHARE * wall.max()) // 2).tolist()
    return rows[:_MOST_WINDOWS]


def _around(timings: Timings, row: int) -> _Window:
    step = timings.exact["logical"].item(2 * row + 1)
    return step - 1 - _AROUND, step + _AROUND


def _joined(windows: list[_Window]) -> list[_Window]:
    """Join the windows between which too little is left to be folded."""
    joined: list[_Window] = []
    for start, end in sorted(windows):
        if joined and start < joined[-1][1] + _SHORTEST_FOLD:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined
