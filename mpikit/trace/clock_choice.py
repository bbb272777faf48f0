"""Choose the clock on which a run is first shown.

The logical clock gives the clearest picture, but computing takes no time on it. So it misleads if
some ranks were idle while others computed. Such a run is shown on the wall clock.

A pause between two calls is not always computing. The rank may have waited for a core, or imported
a library, and neither may change the picture of a ring from one run to the next. So a short pause
counts only if it is usual between the same two lines.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Collection, Hashable
from itertools import pairwise
from operator import add

from mpikit.trace.clocks import Walk
from mpikit.trace.events import ANY
from mpikit.trace.model import Call, Lane, Trace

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
    busy = [
        tails[lane.rank] + sum(work.get(call, 0.0) for call in lane.calls)
        for lane in trace.lanes
        if lane.calls
    ]
    between_polls = [sum(call.between for call in lane.calls) for lane in trace.lanes]
    is_noticeable = max(busy + between_polls) >= _LEAST_WORK
    if not is_noticeable and not (work and any(map(_takes_first_comer, trace.lanes))):
        return "logical"
    # Play the run again, with only that work taking time. A rank that polls is not busy.
    now = [0.0] * trace.size
    entered: dict[Call, float] = {}
    for call, awaited in order:
        if awaited is None:
            now[call.rank] += work.get(call, 0.0)
            entered[call] = now[call.rank]
        else:
            now[call.rank] = max(entered.get(other, 0.0) for other in (call, *awaited))
            now[call.rank] += call.between
    length = max(map(add, now, tails))
    return "wall" if min(busy) < (1 - _IDLE_SHARE) * length else "logical"


def _takes_first_comer(lane: Lane) -> bool:
    """Whether a rank took messages from several others in whichever order they came."""
    senders = {
        op.message.source
        for op in lane.operations
        if op.message and op.finish and op.kind != "send"
        if op.peer == ANY or op.finish.kind in ("any", "poll")
    }
    return len(senders) > 1


def _work_before_calls(trace: Trace, order: Walk) -> dict[Call, float]:
    """The seconds for which a rank surely computed just before a call, for each that has any."""
    pauses = {}
    by_lines: dict[Hashable, list[Call]] = defaultdict(list)
    for lane in trace.lanes:
        for before, call in pairwise(lane.calls):
            pauses[call] = call.start - before.end
            by_lines[_site(before), _site(call)].append(call)
    text = _text(trace)
    sleeps = "sleep(" in text
    core_wait = _longest_core_wait(order)
    shares_cores = core_wait > _CORE_WAIT and not sleeps  # a sleep needs no core
    work: dict[Call, float] = {}
    for calls in by_lines.values():
        alike = {call: pauses[call] for call in calls}
        work |= (shares_cores and _equal_work(alike, core_wait)) or _usual_work(alike)

    shortest = min(_SINGLE_WORK + core_wait, _SINGLE_WORK_WHEN_BUSY)
    if sleeps and not work:
        shortest = _SINGLE_SLEEP
    slowdown = _SHARED_CORE_SPREAD if shares_cores else 1
    for call, pause in pauses.items():
        if pause > slowdown * work.get(call, 0.0) + shortest:
            work[call] = pause

    started = [lane for lane in trace.lanes if lane.calls]
    firsts = {lane.calls[0]: lane.calls[0].start - (lane.start or 0.0) for lane in started}
    common = min(firsts.values(), default=0.0)
    spread = _IMPORT_SPREAD if _imports_a_library(text) else _START_SPREAD
    for call, pause in firsts.items():
        if pause - common > spread * common + shortest:
            work[call] = pause - common
    return work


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


def _site(call: Call) -> Hashable:
    """A key for the place of a call, which is the same on all ranks."""
    return call.name, call.line, call.frames[-1:]


def _longest_core_wait(order: Walk) -> float:
    """The longest time by which a call returned after all that it awaited."""
    delays = (
        call.end - max(other.start for other in (call, *awaited))
        for call, awaited in order
        if awaited
    )
    return max(delays, default=0.0)


def _equal_work(pauses: dict[Call, float], core_wait: float) -> dict[Call, float]:
    """Like `_usual_work`, if waits for a core explain how the ranks differ; otherwise empty.

    Such waits only add time, so a rank's shortest pause is nearest to its work.
    """
    least = min(pauses.values())
    if least < _USUAL_WORK or len(pauses) < _LEAST_REPEATS:
        return {}
    for own in _by_rank(pauses).values():
        if min(own) > _SHARED_CORE_SPREAD * least + core_wait / len(own):
            return {}
    return dict.fromkeys(pauses, least)


def _by_rank(pauses: dict[Call, float]) -> dict[int, list[float]]:
    by_rank = defaultdict(list)
    for call, pause in pauses.items():
        by_rank[call.rank].append(pause)
    return by_rank


def _usual_work(pauses: dict[Call, float]) -> dict[Call, float]:
    """Given the pauses between two lines, what each call's rank usually computes there."""
    if max(pauses.values()) < _USUAL_WORK:
        return {}
    overall = _quantile(pauses.values(), 1 / 2) if len(pauses) >= _LEAST_REPEATS else 0.0
    usual = {}
    for rank, own in _by_rank(pauses).items():
        lower_quartile = _quantile(own, 1 / 4) if len(own) >= _LEAST_REPEATS else 0.0
        like_others = min(_quantile(own, 1 / 2), _USUAL_SPREAD * overall)
        usual[rank] = max(lower_quartile, like_others if overall > _USUAL_WORK else 0.0)
    return {call: usual[call.rank] for call in pauses if usual[call.rank] > _USUAL_WORK}


def _quantile(values: Collection[float], share: float) -> float:
    """The value below which this share of the values lies. Importing `statistics` is slow."""
    return sorted(values)[int(share * (len(values) - 1))]
