"""Choose the clock on which a run is first shown.

The logical clock gives the clearest picture, but computing takes no time on it. So it misleads if
some ranks were idle while others computed. Such a run is shown on the wall clock.

A pause between two calls is not always computing. The rank may have waited for a core, or imported
a library, and neither may change the picture of a ring from one run to the next. So a short pause
counts only if it is usual between the same two lines.
"""

import re
import sys
from collections.abc import Hashable

import numpy as np

from mpikit.trace import arrays, clocks
from mpikit.trace.arrays import NONE, Ints, Times
from mpikit.trace.events import ANY
from mpikit.trace.model import Call, Lane, Trace
from mpikit.trace.walk import Walk

# The shortest pause that counts, in seconds:
_USUAL_WORK = 0.0008  # if it is usual
_SINGLE_SLEEP = 0.008  # if the program sleeps, and no usual pause accounts for that
_SINGLE_WORK = 0.025  # otherwise; on a busy machine it is more, up to the next
_SINGLE_WORK_WHEN_BUSY = 0.15

_LEAST_REPEATS = 3  # that make a pause usual
_USUAL_SPREAD = 3  # a pause counts for at most so many times that of other ranks, unless repeated
# By how much one rank may start later than the first, as a multiple of the first's own pause:
_START_SPREAD = 0.5
_IMPORT_SPREAD = 2

_CORE_WAIT = 0.001  # seconds; a call that returns later than this shows that ranks shared cores
_SHARED_CORE_SPREAD = 2  # equal work may then take so many times as long on one rank

_LEAST_WORK = 0.01  # seconds on one rank, for which a picture that is always the same is given up
_IDLE_SHARE = 0.25  # of the run, from which on a rank's idle time must be shown

_IMPORT = re.compile(r"(?:^|;)[ \t]*(?:import ([\w., ]+)|from (\w+))", re.MULTILINE)
_QUICK_IMPORTS = sys.stdlib_module_names | {"mpi4py", "numpy"}


def suitable_clock(trace: Trace, order: Walk) -> str:
    """Return "wall" if a rank was idle for long while others computed, and otherwise "logical"."""
    work = _work_before_calls(trace, order)
    tails = _work_after_last_calls(trace)
    between = clocks.between_polls(trace)
    busy = [tails[lane.rank] + work[lane.calls.rows].sum() for lane in trace.lanes if lane.calls]
    between_polls = [between[lane.calls.rows].sum() for lane in trace.lanes]
    is_noticeable = max(busy + between_polls) >= _LEAST_WORK
    if not is_noticeable and not (work.any() and any(map(_takes_first_comer, trace.lanes))):
        return "logical"
    # Play the run again, with only that work taking time. A rank that polls is not busy.
    times = clocks.played(trace, order, work, between)
    points = clocks.Points(trace)
    length = max(times[points.end(rank)] + tail for rank, tail in enumerate(tails))
    return "wall" if min(busy) < (1 - _IDLE_SHARE) * length else "logical"


def _takes_first_comer(lane: Lane) -> bool:
    """Whether a rank took messages from several others in whichever order they came."""
    senders = {
        op.message.source
        for op in lane.operations.one_of_each_sort()
        if op.message and op.finish and op.kind != "send"
        if op.peer == ANY or op.finish.kind in ("any", "poll")
    }
    return len(senders) > 1


def _work_before_calls(trace: Trace, order: Walk) -> Times:
    """By call, the seconds for which its rank surely computed just before it."""
    calls = trace.columns.calls
    follows = np.ones(len(trace.calls), np.bool_)  # straight after the call in the row before
    for lane in trace.lanes:
        for index in (0, *(gap.before for gap in lane.gaps)):
            follows[lane.calls[index:][:1].rows] = False
    rows = arrays.rows_with(follows)
    pauses = np.zeros(len(follows))
    pauses[rows] = calls.start[rows] - calls.end[rows - 1]
    text = _text(trace)
    sleeps = "sleep(" in text
    core_wait = _longest_core_wait(trace, order)
    shares_cores = core_wait > _CORE_WAIT and not sleeps  # a sleep needs no core
    work = np.zeros(len(follows))
    for alike in _between_the_same_lines(trace, rows, pauses):
        lane_starts = arrays.rows_with(arrays.run_starts(trace.columns.ranks_of(alike)))
        by_rank = np.split(pauses[alike], lane_starts[1:])
        usual = (shares_cores and _equal_work(by_rank, core_wait)) or _usual_work(by_rank)
        work[alike] = np.repeat(usual, [len(own) for own in by_rank])

    shortest = min(_SINGLE_WORK + core_wait, _SINGLE_WORK_WHEN_BUSY)
    if sleeps and not work.any():
        shortest = _SINGLE_SLEEP
    slowdown = _SHARED_CORE_SPREAD if shares_cores else 1
    work = np.where(pauses > slowdown * work + shortest, pauses, work)

    started = [lane for lane in trace.lanes if lane.calls]
    firsts = {lane.calls[0]: lane.calls[0].start - (lane.start or 0.0) for lane in started}
    common = min(firsts.values(), default=0.0)
    spread = _IMPORT_SPREAD if _imports_a_library(text) else _START_SPREAD
    for call, pause in firsts.items():
        if pause - common > spread * common + shortest:
            work[call.row] = pause - common
    return work


def _between_the_same_lines(trace: Trace, rows: Ints, pauses: Times) -> list[Ints]:
    """Group these calls by their site and the one before. Leave out groups of short pauses."""
    is_long = pauses[rows] >= _USUAL_WORK
    if not is_long.any():
        return []
    sites = sites_of(trace)
    groups = arrays.number_alike(sites[rows - 1], sites[rows])
    return [rows[groups == group] for group in arrays.distinct(groups[is_long])]


def _work_after_last_calls(trace: Trace) -> list[float]:
    """By rank, the seconds for which it surely computed at its end. Plotting is not computing."""
    tails = [lane.end - lane.calls[-1].end if lane.calls else 0.0 for lane in trace.lanes]
    if (
        max(tails) < _SINGLE_WORK_WHEN_BUSY
        or not trace.finished
        or _imports_a_library(_text(trace))
    ):
        return [0.0] * trace.size
    return tails


def _text(trace: Trace) -> str:
    return "\n".join([trace.source, *trace.files.values()])


def _imports_a_library(text: str) -> bool:
    """Whether the program imports a module that may take long to load."""
    modules = ",".join(names or name for names, name in _IMPORT.findall(text))
    return not _QUICK_IMPORTS.issuperset(re.findall(r"(?:^|,) *(\w+)", modules))


def sites_of(trace: Trace) -> Ints:
    """By call, a number for its name and its place, which is the same on all ranks."""
    numbers: dict[Hashable, int] = {}

    def number(call: Call) -> int:
        return numbers.setdefault((call.name, call.line, call.frames[-1:]), len(numbers))

    return trace.calls.table.by_row(number)


def _longest_core_wait(trace: Trace, order: Walk) -> float:
    """The longest time by which a call returned after all that it awaited."""
    calls = trace.columns.calls
    awaited = order.last_awaited(calls.start)
    delays = calls.end - np.maximum(calls.start, calls.start[awaited])
    return float(delays.max(initial=0.0, where=awaited != NONE))


def _equal_work(by_rank: list[Times], core_wait: float) -> list[float]:
    """Like `_usual_work`, if waits for a core explain how the ranks differ; otherwise empty.

    Such waits only add time, so a rank's shortest pause is nearest to its work.
    """
    least = min(own.min() for own in by_rank)
    if least < _USUAL_WORK or sum(map(len, by_rank)) < _LEAST_REPEATS:
        return []
    if any(own.min() > _SHARED_CORE_SPREAD * least + core_wait / len(own) for own in by_rank):
        return []
    return [least] * len(by_rank)


def _usual_work(by_rank: list[Times]) -> list[float]:
    """Given each rank's pauses between two lines, what it usually computes there."""
    pauses = np.concatenate(by_rank)
    overall = _quantile(pauses, 1 / 2) if len(pauses) >= _LEAST_REPEATS else 0.0
    usual = []
    for own in by_rank:
        lower_quartile = _quantile(own, 1 / 4) if len(own) >= _LEAST_REPEATS else 0.0
        like_others = min(_quantile(own, 1 / 2), _USUAL_SPREAD * overall)
        usual.append(max(lower_quartile, like_others if overall > _USUAL_WORK else 0.0))
    return [seconds if seconds > _USUAL_WORK else 0.0 for seconds in usual]


def _quantile(values: Times, share: float) -> float:
    """The value below which this share of the values lies."""
    place = int(share * (len(values) - 1))
    return float(np.partition(values, place)[place])
