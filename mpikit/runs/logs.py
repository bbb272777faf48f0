"""Read a rank's log without keeping more calls than there is memory for."""

from pathlib import Path

from mpikit.trace.events import At, Display, End, Enter, Event, Swept, Unchecked
from mpikit.trace.logfile import LogReader

_CUT = Unchecked("the later calls, for lack of memory", cut=True)


class RankLog(LogReader):
    """A log that can be cut, with the same result as when the rank reaches MAX_CALLS."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.is_cut = False
        self.limit: int | None = None

    @property
    def decoded(self) -> int:
        """The bytes that have been read."""
        return self._at

    @property
    def written(self) -> int:
        """The bytes that the rank is known to have written."""
        return max(self._at, self._seen)

    def read(self, most: int | None = None) -> list[Event]:
        """Return the new events, and add to `events` those that are kept."""
        new = super().read(most)
        if new and self.limit is not None:
            self.cut(self.limit)
        return new

    def cut(self, limit: int) -> None:
        """Keep no call that starts after this many events, whether it has been read or not."""
        self.limit = limit if self.limit is None else min(limit, self.limit)
        events = self.events
        later = range(self.limit, len(events))
        start = next((i for i in later if type(events[i]) is Enter or events[i] is _CUT), None)
        if start is None:
            return
        tail = events[start:]
        line = next(event.line for event in reversed(tail) if isinstance(event, At | Enter))
        kept = [event for event in tail if isinstance(event, Display | End | Swept | Unchecked)]
        events[start:] = [_CUT, At(line), *(event for event in kept if event is not _CUT)]
        self.is_cut = True
        self._latest = b""  # LogReader must not take back an event other than the last one read
