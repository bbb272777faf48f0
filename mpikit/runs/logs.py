"""Keep the logs of a run, however long it is, in a bounded amount of memory."""

import logging
from pathlib import Path

from mpikit.runs.budget import MemoryBudget
from mpikit.trace.build import build
from mpikit.trace.events import (
    At,
    Display,
    End,
    Enter,
    Event,
    Leave,
    NewComm,
    Site,
    Swept,
    Unchecked,
    Variables,
)
from mpikit.trace.excerpts import thinned
from mpikit.trace.log_reader import LogReader
from mpikit.trace.packed import PackedLog

_log = logging.getLogger(__name__)

_CUT = Unchecked("the later calls, for lack of memory", cut=True)
_KEPT_AFTER_A_CUT = (Display, End, Site, Swept, Unchecked, Variables)

# These are numbers of calls, on all ranks together.
_KEPT_AT_EACH_END = 4_000
_BETWEEN_THINNINGS = 300_000
_BETWEEN_MEMORY_CHECKS = 5_000
# A call such as Startall may have any number of operations. See packed.py for its numbers.
_NUMBERS_LIKE_A_CALL = 8

# The most that the kernel needs for a trace and its findings, beside the logs. The search for races
# in windows and files makes objects for every call, and every rule does for each form.
_BYTES_FOR_A_CALL = 100
_BYTES_FOR_A_CALL_WITH_ACCESSES = 1_400
_BYTES_FOR_A_NUMBER = 80
_BYTES_FOR_A_FORM = 2_000
_MOST_BYTES = 1_500_000_000  # on any machine, so that the ranks fit in 2 GB too


class RankLog:
    """One rank's log while it is read.

    Attributes:
        file: Reads it.
        is_cut: Whether later calls are dropped, with the same result as if they were not logged.
    """

    def __init__(self, path: Path) -> None:
        self.file = LogReader(path, takes_turns=True)
        self.is_cut = False
        self._up_to_the_cut = PackedLog()

    @property
    def events(self) -> PackedLog:
        """Those that are kept."""
        return self._up_to_the_cut if self.is_cut else self.file.events

    def read(self, most: int) -> list[Event]:
        """Take in up to this many events, and return those of them that are no calls."""
        others = self.file.read(most)
        if self.is_cut and self.file.events:
            kept: list[Event] = [event for event in others if isinstance(event, _KEPT_AFTER_A_CUT)]
            lines = (each for each in reversed(self.file.events) if isinstance(each, At | Enter))
            if latest := next(lines, None):
                sites = [event for event in kept if isinstance(event, Site)]
                rest = [event for event in kept if not isinstance(event, Site)]
                kept = [*sites, At(latest.line, latest.site), *rest]
            self._up_to_the_cut.extend(kept)
            self.file.go_on_with(PackedLog())
        return others

    def cut(self) -> None:
        """Keep no later call. What it displays, its line, its variables and its end still count."""
        events = self.file.events
        calls = (event for event in reversed(events) if isinstance(event, Enter | Leave))
        if isinstance(next(calls, None), Enter):  # its end would never be known
            events.append(Leave(events.latest_time, ()))
        events.append(_CUT)
        self._up_to_the_cut = events
        self.is_cut = True
        self.file.go_on_with(PackedLog())


class Thinner:
    """Drops the repeats from the logs of a run that has too many calls to keep them all."""

    def __init__(self, logs: list[RankLog], most_calls: float, budget: MemoryBudget) -> None:
        self._logs = logs
        self._most_calls = most_calls
        self._budget = budget
        self._limit = most_calls
        self._next_memory_check = _BETWEEN_MEMORY_CHECKS

    def is_due(self) -> bool:
        """Whether the logs have too many calls, for the cap or for the memory."""
        calls = self._calls()
        if calls >= self._next_memory_check:
            self._next_memory_check = calls + max(_BETWEEN_MEMORY_CHECKS, calls // 10)
            if not self._has_room():
                self._limit = 0
        return calls > self._limit and not self._logs[0].is_cut

    def thin_out(self) -> None:
        """Do so. If too much is still open, cut the logs. Read them all equally far before."""
        _log.debug("leaving out the repeats among %d calls", self._calls())
        trace = build("", [log.events for log in self._logs])
        at_each_end = min(_KEPT_AT_EACH_END, self._most_calls / 50)
        thin_logs = thinned(trace, int(at_each_end * len(trace.calls) / self._calls()))
        for log, events in zip(self._logs, thin_logs, strict=True):
            log.file.go_on_with(events)
        kept = self._calls()
        self._limit = 2 * kept + min(_BETWEEN_THINNINGS, self._most_calls / 2)
        self._next_memory_check = 2 * kept + _BETWEEN_MEMORY_CHECKS
        if 2 * kept > self._most_calls or not self._has_room():
            for log in self._logs:
                log.cut()

    def _calls(self) -> int:
        """How many calls the logs have. One with many operations counts as several."""
        logs = [log.events for log in self._logs]
        return sum(max(log.calls, len(log.numbers) // _NUMBERS_LIKE_A_CALL) for log in logs)

    def _has_room(self) -> bool:
        """Whether there is memory for the trace of the logs as they are."""
        logs = [log.events for log in self._logs]
        made = (event for log in logs for event in log.other_events() if type(event) is NewComm)
        with_accesses = any(event.window or event.path for event in made)
        size = sum(_bytes_to_analyse(log, with_accesses) for log in logs)
        return size < _MOST_BYTES and self._budget.can_hold(size)


def _bytes_to_analyse(log: PackedLog, with_accesses: bool) -> int:
    for_a_call = _BYTES_FOR_A_CALL_WITH_ACCESSES if with_accesses else _BYTES_FOR_A_CALL
    return (
        for_a_call * log.calls
        + _BYTES_FOR_A_NUMBER * len(log.numbers)
        + _BYTES_FOR_A_FORM * len(log.forms)
    )
