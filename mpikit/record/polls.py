"""Count the polls that find nothing new, so that a polling loop does not fill the log."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from time import monotonic
from typing import TYPE_CHECKING, NamedTuple

from mpikit.trace.events import EndlessLoop, Event, Polls

if TYPE_CHECKING:  # it needs an MPI library
    from mpikit.record.spots import Spot

_FIRST_REPORT = 0.05  # seconds
_FIRST_EXAMINATION = 0.08  # seconds

# A longer pause between two polls is work or sleep, if it comes before at least this share of them.
# Rarer ones are those of an empty loop that had to wait for a core.
_LONGEST_EMPTY_PAUSE = 1.5e-5  # seconds
_LEAST_SHARE_OF_PAUSES = 0.05


class Poll(NamedTuple):
    """What a poll asks. Its key may be a plain tuple of these, which is quicker to make."""

    spot: "Spot"
    subject: tuple[int, ...]  # what a test waits for; a probe's communicator, source and tag
    saw: Hashable  # what it found and left in place


@dataclass(slots=True)
class _Series:
    """The repeats of one poll."""

    call: int  # the index of the first, which is logged in full
    first_time: float
    report_time: float
    last_time: float = 0.0
    unreported: int = 0
    pauses: int = 0  # how many of those came after a long pause
    paused: float = 0.0  # the seconds of those pauses

    def report(self) -> Polls:
        """The event for the repeats since the last report."""
        is_work = self.pauses >= _LEAST_SHARE_OF_PAUSES * self.unreported
        event = Polls(self.last_time, self.call, self.unreported, self.paused if is_work else 0.0)
        self.unreported = self.pauses = 0
        self.paused = 0.0
        return event


class PollCounter:
    """The polls of the loop that a rank is in.

    Attributes:
        series: By a key that says what the poll asks. Empty unless the rank may be in such a loop.
        loop: How many such loops have ended.
        made_at: When the latest poll was made.
        left_at: When the program went on after it.
        examine: Is called now and then from within a poll, while the loop goes on.
        endless: What that has proved the last time.
    """

    def __init__(self, write: Callable[[Event], None]) -> None:
        self.series: dict[Hashable, _Series] = {}
        self.loop = 0
        self.made_at = 0.0
        self.left_at = 0.0
        self.examine: Callable[[], None] = lambda: None
        self.endless: EndlessLoop | None = None
        self._write = write
        self._unreported: list[_Series] = []  # those that may have such repeats
        self._latest_new = 0.0  # when a poll was made that is not a repeat
        self._next_examination = 0.0

    def begin(self, key: Hashable, call: int) -> None:
        """Note the first poll of its kind, which has this index among the calls."""
        now = monotonic()
        self.series[key] = _Series(call, now, now + _FIRST_REPORT)
        self.endless = None
        self._latest_new = now
        self._next_examination = now + _FIRST_EXAMINATION

    def count(self, key: Hashable) -> bool:
        """Count a poll that changed nothing if it is a repeat, and say whether it is.

        The gaps between the events for it double, which is enough to draw a loop that is killed.
        """
        series = self.series.get(key)
        if series is None:
            return False
        pause = self.made_at - self.left_at
        if pause > _LONGEST_EMPTY_PAUSE:
            series.pauses += 1
            series.paused += pause
        if not series.unreported:
            self._unreported.append(series)
        series.unreported += 1
        now = self.left_at = series.last_time = monotonic()
        if now > self._next_examination:
            self.examine()
            self.left_at = monotonic()
            self._next_examination = self.left_at + (now - self._latest_new)
        if now > series.report_time:
            series.report_time = now + (now - series.first_time)
            self._write(series.report())
        return True

    def calls(self) -> Iterator[tuple[Poll, int]]:
        """Each poll that has been described, with the index of its call."""
        for key, series in self.series.items():
            if isinstance(key, tuple) and len(key) == len(Poll._fields):
                yield Poll(*key), series.call

    def report(self) -> None:
        """Log all repeats that have not been reported."""
        for series in self._unreported:
            if series.unreported:
                self._write(series.report())
        self._unreported.clear()

    def end(self) -> None:
        """Log the counts so far, and let the next poll start a new call."""
        self.report()
        self.series.clear()
        self.loop += 1
