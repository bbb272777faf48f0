"""Choose the clock on which a run is first shown.

The logical clock gives the clearest picture, but computing takes no time on it. So it misleads if
some ranks were idle while others computed. Such a run is shown on the wall clock.

A pause between two calls is not always computing. A rank may also have waited for a core, or
imported a library, and neither may change the picture of a ring from one run to the next.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Hashable
from itertools import pairwise
from statistics import median_low

from mpikit.trace.clocks import Walk
from mpikit.trace.model import Call, Trace

# The shortest pause that counts as computing, in seconds:
_REGULAR_WORK = 0.0008  # if most pauses between the same two lines are so long
_SINGLE_SLEEP = 0.008  # any one pause, in a program that sleeps
_SINGLE_WORK = 0.15  # any one pause; on a busy machine, a rank can wait nearly so long for a core

_LEAST_REPEATS = 4  # of a pause, for it to be regular
_IMPORT_SPREAD = 3  # an import can take so many times as long on one rank as on another
_IDLE_SHARE = 0.25  # of the run, from which on a rank's idle time must be shown

_IMPORT = re.compile(r"^\s*(?:import|from)\s+(\w+)", re.MULTILINE)
_QUICK_IMPORTS = sys.stdlib_module_names | {"mpi4py", "numpy"}


def suitable_clock(trace: Trace, order: Walk) -> str:
    """Return "wall" if a rank was idle for long while others computed, and otherwise "logical"."""
    work = _work_before_calls(trace)
    if not work:
        return "logical"
    # Play the run again, with only that work taking time.
    now = [0.0] * trace.size
    busy = [0.0] * trace.size
    entered: dict[Call, float] = {}
    for call, awaited in order:
        if awaited is None:
            busy[call.rank] += work.get(call, 0.0)
            now[call.rank] += work.get(call, 0.0)
            entered[call] = now[call.rank]
        else:
            now[call.rank] = max(entered.get(other, 0.0) for other in (call, *awaited))
    least_busy = min(busy[lane.rank] for lane in trace.lanes if lane.calls)
    return "wall" if least_busy < (1 - _IDLE_SHARE) * max(now) else "logical"


def _work_before_calls(trace: Trace) -> dict[Call, float]:
    """The seconds for which a rank surely computed just before a call, for each that has any."""
    text = "\n".join([trace.source, *trace.files.values()])
    shortest_single = _SINGLE_SLEEP if "sleep(" in text else _SINGLE_WORK
    pauses_by_lines: dict[Hashable, dict[Call, float]] = defaultdict(dict)
    for lane in trace.lanes:
        for before, call in pairwise(lane.calls):
            pauses_by_lines[before.line, call.line][call] = call.start - before.end
    work: dict[Call, float] = {}
    for pauses in pauses_by_lines.values():
        is_regular = len(pauses) >= _LEAST_REPEATS and median_low(pauses.values()) > _REGULAR_WORK
        shortest = _REGULAR_WORK if is_regular else shortest_single
        work |= {call: pause for call, pause in pauses.items() if pause > shortest}
    firsts = {
        lane.calls[0]: lane.calls[0].start - (lane.start or 0) for lane in trace.lanes if lane.calls
    }
    if firsts and not _QUICK_IMPORTS.issuperset(_IMPORT.findall(text)):
        shortest_single += _IMPORT_SPREAD * min(firsts.values())
    return work | {call: pause for call, pause in firsts.items() if pause > shortest_single}
