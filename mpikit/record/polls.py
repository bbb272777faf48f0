"""Count the polls that find nothing new, so that a polling loop does not fill the log."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from time import monotonic

from mpikit.trace.events import Polls

_FIRST_REPORT = 0.05  # seconds


@dataclass(slots=True)
class _Series:
    """The repeats of one poll."""

    call: int  # the index of the first, which is logged in full
    first_time: float
    report_time: float
    last_time: float = 0.0
    unreported: int = 0

    def report(self) -> Polls:
        """The event for the repeats since the last report."""
        event = Polls(self.last_time, self.call, self.unreported)
        self.unreported = 0
        return event


class PollCounter(dict[Hashable, _Series]):
    """The polls of the loop that a rank is in, each under a key that says what it asks."""

    def begin(self, key: Hashable, call: int) -> None:
        """Note the first poll of its kind, which has this index among the calls."""
        now = monotonic()
        self[key] = _Series(call, now, now + _FIRST_REPORT)

    def count(self, key: Hashable) -> Polls | None:
        """Count a repeat, and return an event if one is due.

        The gaps between events double, which is enough to draw a loop that is killed.
        """
        series = self[key]
        now = monotonic()
        series.unreported += 1
        series.last_time = now
        if now <= series.report_time:
            return None
        series.report_time = now + (now - series.first_time)
        return series.report()

    def reports(self) -> Iterator[Polls]:
        """The events for all repeats that have not been reported."""
        return (series.report() for series in self.values() if series.unreported)
