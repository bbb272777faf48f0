"""Count the polls that find nothing new, so that a polling loop does not fill the log."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from time import monotonic
from typing import NamedTuple

from mpikit.trace.events import EndlessLoop, Polls, Post

_FIRST_REPORT = 0.05  # seconds
_FIRST_EXAMINATION = 0.08  # seconds

# A longer pause between two polls is work or sleep, if it comes before at least this share of them.
# Rarer ones are those of an empty loop that had to wait for a core.
_LONGEST_EMPTY_PAUSE = 1.5e-5  # seconds
_LEAST_SHARE_OF_PAUSES = 0.05


class Poll(NamedTuple):
    """What a poll asks. Its key is a plain tuple of these, which is quicker to make."""

    name: str
    position: tuple[int, int]
    posts: tuple[Post, ...]
    waits: tuple[int, ...]
    saw: Hashable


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


class PollCounter(dict[Hashable, _Series]):
    """The polls of the loop that a rank is in, each under a key that says what it asks.

    Attributes:
        examine: Is called now and then from within a poll, while the loop goes on.
        endless: What that has proved the last time.
    """

    def __init__(self) -> None:
        self.examine: Callable[[], None] = lambda: None
        self.endless: EndlessLoop | None = None
        self._latest_new = 0.0  # when a poll was made that is not a repeat
        self._next_examination = 0.0
        self._left = 0.0  # when the latest call went back to the program
        self._pause = 0.0  # the seconds from then to the current call

    def leave_mpi(self) -> None:
        """Note that a call goes back to the program."""
        self._left = monotonic()

    def enter_mpi(self) -> None:
        """Note that the program makes its next call."""
        self._pause = monotonic() - self._left

    def begin(self, key: Hashable, call: int) -> None:
        """Note the first poll of its kind, which has this index among the calls."""
        now = monotonic()
        self[key] = _Series(call, now, now + _FIRST_REPORT)
        self.endless = None
        self._latest_new = now
        self._next_examination = now + _FIRST_EXAMINATION

    def count(self, key: Hashable) -> Polls | None:
        """Count a repeat, and return an event if one is due.

        The gaps between events double, which is enough to draw a loop that is killed.
        """
        series = self[key]
        now = monotonic()
        series.unreported += 1
        series.last_time = now
        if self._pause > _LONGEST_EMPTY_PAUSE:
            series.pauses += 1
            series.paused += self._pause
        if now > self._next_examination:
            self.examine()
            self._next_examination = monotonic() + (now - self._latest_new)
        if now <= series.report_time:
            return None
        series.report_time = now + (now - series.first_time)
        return series.report()

    def calls(self) -> Iterator[tuple[Poll, int]]:
        """Each poll that has been described, with the index of its call."""
        for key, series in self.items():
            if isinstance(key, tuple) and len(key) == len(Poll._fields):
                yield Poll(*key), series.call

    def reports(self) -> Iterator[Polls]:
        """The events for all repeats that have not been reported."""
        return (series.report() for series in self.values() if series.unreported)
