"""Read a rank's log without keeping more calls than there is memory for."""

from pathlib import Path

from mpikit.trace.events import At, Display, End, Enter, Event, Site, Swept, Unchecked, Variables
from mpikit.trace.logfile import LogReader

_CUT = Unchecked("the later calls, for lack of memory", cut=True)


class RankLog(LogReader):
    """A log that can be cut, with the same result as when the rank reaches MAX_CALLS.

    Attributes:
        limit: The number of events after which no call is kept. None until `cut` is called.
        is_cut: Whether a call has been dropped.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.limit: int | None = None
        self.is_cut = False

    def read(self, most: int | None = None) -> list[Event]:
        """Return the new events, and add to `events` those that are kept."""
        new = super().read(most)
        if new and self.limit is not None:
            self.cut(self.limit)
        return new

    def cut(self, limit: int) -> None:
        """Keep no call that starts after this many events, whether it has been read or not.

        What the rank displayed, its latest line, its variables, and how it ended are still kept.
        """
        self.limit = limit if self.limit is None else min(limit, self.limit)
        start = self._first_call_from(self.limit)
        if start is None:
            return
        tail = self.events[start:]
        latest = next(event for event in reversed(tail) if isinstance(event, At | Enter))
        kept = [
            event
            for event in tail
            if isinstance(event, Display | End | Site | Swept | Unchecked | Variables)
            and event is not _CUT
        ]
        sites = [event for event in kept if isinstance(event, Site)]
        others = [event for event in kept if not isinstance(event, Site)]
        self.replace_from(start, [_CUT, *sites, At(latest.line, latest.site), *others])
        self.is_cut = True

    def _first_call_from(self, start: int) -> int | None:
        """Return the index of the first call from there on, or of an earlier cut's mark."""
        for index in range(start, len(self.events)):
            if type(self.events[index]) is Enter or self.events[index] is _CUT:
                return index
        return None
