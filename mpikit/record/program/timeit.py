"""`%timeit` on the ranks: all repeat equally often, and only the first repeat is recorded."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from itertools import repeat
from pathlib import Path
from typing import Any

from mpikit.cell_syntax.inlining import TIMED_FUNCTION
from mpikit.record import wrappers
from mpikit.record.program.meetings import Meeting
from mpikit.record.recorder import Recorder
from mpikit.trace.garbage import collector_paused

_Clock = Callable[[], float]
_Timed = Callable[[Iterable[None], _Clock], float]  # runs the code for each item, and times that
_Measure = Callable[[int], float]  # the seconds that so many loops take

_RUNS = 7  # these three are as in IPython
_PRECISION = 3
_LONG_ENOUGH = 0.2  # seconds, for one run
_WAIT_FOR_OTHERS = 0.5  # seconds
_LOOPS_UNLESS_AGREED = 10
_WARM_UPS = 2  # the recorded loop, and one that brings the ranks into step again

# What the ranks find out after the first loop.
_TOGETHER = "together"  # all have ended it, and some have communicated
_LATE = "late"  # all have begun it
_SILENT = "silent"  # those that are here have not communicated
_APART = "apart"  # some are elsewhere, perhaps in another %timeit that talks to this one

_visits: Counter[Path] = Counter()  # to each %timeit, by the folder of its meetings


def timeit(
    timed: _Timed,
    line: int,
    loops: int = 0,
    runs: int = _RUNS,
    precision: int = _PRECISION,
    processor_time: bool = False,
    quiet: bool = False,
    returns: bool = False,
    variable: str = "",
) -> Any:
    """Time the code as IPython does. The arguments after `line` are the magic's options."""
    from IPython.core.magics.execution import TimeitResult

    timed.__globals__.pop(TIMED_FUNCTION, None)
    timed.__code__ = timed.__code__.replace(co_name="<module>")  # findings show no call of ours
    clock = time.process_time if processor_time else time.perf_counter

    def measure(loops: int) -> float:
        with collector_paused():
            return timed(repeat(None, loops), clock)

    history = Recorder.current.log.history if Recorder.current else None
    with history.paused() if history else nullcontext():
        loops, seconds = _time_runs(measure, line, loops, runs)
    per_loop = [each / loops for each in seconds]
    result = TimeitResult(loops, runs, min(per_loop), max(per_loop), seconds, 0.0, precision)  # type: ignore[no-untyped-call]
    if not quiet:
        print(result)
    if variable:
        timed.__globals__[variable] = result
    return result if returns else None


def _time_runs(measure: _Measure, line: int, loops: int, runs: int) -> tuple[int, list[float]]:
    """Return the loops in a run, which are chosen if they are 0, and the seconds of each run."""
    recorder = Recorder.current
    if recorder is None or loops * runs == 1:
        loops = loops or _LOOPS_UNLESS_AGREED
        return loops, [measure(loops) for _ in range(runs)]

    meeting = _meet(recorder, line)
    calls_before = recorder.log.calls
    first = measure(1)
    has_called = recorder.log.calls > calls_before
    company = _roll_call(recorder, meeting, has_called or recorder.job.raw)
    # `strict` changes what calls do, so it must see all of them. Its times mean little anyway.
    may_pause = not recorder.strict and not recorder.job.raw
    if company == _APART and not loops:
        may_pause = False  # there are few loops, and a partner may leave this rank waiting
    with ExitStack() as stack:
        if may_pause and (has_called or company == _TOGETHER):
            stack.enter_context(_unrecorded(recorder, company))
        if loops:
            seconds = [_rest_of_first_run(measure, loops, first)]
        else:
            loops = _choose_loops(measure, meeting, company)
            seconds = []
        seconds += [measure(loops) for _ in range(runs - len(seconds))]
    return loops, seconds


def _meet(recorder: Recorder, line: int) -> Meeting:
    """Join the ranks that reach this line for the same time in this run."""
    place = recorder.folder / f"timeit-{line}"
    _visits[place] += 1
    return Meeting(place / str(_visits[place]), recorder.rank)


def _roll_call(recorder: Recorder, meeting: Meeting, communicates: bool) -> str:
    """Find out whether all ranks run this %timeit."""
    everyone = recorder.job.n - len(recorder.job.idle)

    def rule(votes: list[bool]) -> str:
        if len(votes) == everyone:
            return _TOGETHER if any(votes) else _SILENT
        if meeting.present() == everyone:
            return _LATE
        return _APART if any(votes) else _SILENT

    return meeting.decide(communicates, everyone, _WAIT_FOR_OTHERS, rule)


def _rest_of_first_run(measure: _Measure, loops: int, first: float) -> float:
    """Complete the run whose first loop took `first`, and return its time without the warm-ups."""
    if loops == 1:
        return first
    if loops == _WARM_UPS:
        return measure(1) * loops
    measure(1)
    return measure(loops - _WARM_UPS) * loops / (loops - _WARM_UPS)


def _choose_loops(measure: _Measure, meeting: Meeting, company: str) -> int:
    """Return the first power of ten for which the slowest rank takes long enough."""
    if company == _APART:
        print(
            f"Not all ranks are in this %timeit, so it makes only {_LOOPS_UNLESS_AGREED} loops,"
            " and its times are rough. Give -n for exact ones."
        )
        measure(1)
        return _LOOPS_UNLESS_AGREED

    def rule(votes: list[bool]) -> str:
        return "enough" if any(votes) or len(votes) < voters else "more"

    loops = 1
    while True:
        voters = meeting.present()
        is_enough = measure(loops) >= _LONG_ENOUGH
        if meeting.decide(is_enough, voters, _LONG_ENOUGH, rule) == "enough":
            return loops
        loops *= 10


@contextmanager
def _unrecorded(recorder: Recorder, company: str) -> Iterator[None]:
    """Take the wrappers off, and say so in the log.

    The other calls can still be checked if every rank has recorded the same whole loop.
    """
    is_pending = any(pending.is_active for pending in recorder.requests.live.values())
    if company == _TOGETHER and not is_pending:
        recorder.log.unchecked("the loops of %timeit after the first")
    else:
        recorder.log.unchecked("the later loops of %timeit", blind=True)
    recorder.lines.pause()  # a store in a window is ordered by calls that the log will lack
    with wrappers.removed():
        yield
