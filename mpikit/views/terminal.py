"""Follow a run in a terminal: all of its output, labelled by rank, and where stalled ranks are."""

import io
from collections import defaultdict
from math import inf

from mpikit.diagnose.finding import table
from mpikit.diagnose.whereabouts import whereabouts
from mpikit.errors import MpikitError
from mpikit.observer import Observer
from mpikit.stopwatch import Stopwatch
from mpikit.trace.model import Trace
from mpikit.views.rank_output import write_to_console

LONGEST_HELD = 16_000_000  # characters of an unfinished line
_STALL = 5  # seconds without a change, before the terminal says where the ranks are


class LabelledStream:
    """Puts a rank's label before each of its lines, and changes nothing in them.

    A line is held until it ends, so that ranks never mix in one. One that is too long to hold is
    written as it comes, and continues under a new label if another rank writes meanwhile.
    """

    def __init__(self, name: str) -> None:
        self._name = name  # "stdout" or "stderr"
        self._held: defaultdict[int, io.StringIO] = defaultdict(io.StringIO)  # by rank
        self._unfinished: int | None = None  # the rank whose line is written in part

    def add(self, rank: int, text: str) -> None:
        """Take more of what a rank wrote."""
        lines, newline, rest = text.rpartition("\n")
        if newline:
            self._write(rank, self._take_held(rank) + lines + newline)
        self._held[rank].write(rest)
        if self._held[rank].tell() > LONGEST_HELD:
            self._write(rank, self._take_held(rank))

    def flush(self) -> None:
        """End the lines that the ranks never ended, first the one that is written in part."""
        if self._unfinished is not None:
            self._write(self._unfinished, self._take_held(self._unfinished) + "\n")
        for rank in sorted(self._held):
            if rest := self._take_held(rank):
                self._write(rank, rest + "\n")

    def _take_held(self, rank: int) -> str:
        return self._held.pop(rank, io.StringIO()).getvalue()

    def _write(self, rank: int, text: str) -> None:
        label = f"[{rank}] "
        if self._unfinished is None:
            start = label
        elif self._unfinished == rank:
            start = ""
        else:
            start = "\n" + label
        lines = text.removesuffix("\n")
        ending = text[len(lines) :]
        self._unfinished = None if ending else rank
        _print(self._name, start + lines.replace("\n", "\n" + label) + ending)


def _print(stream: str, text: str) -> None:
    try:
        write_to_console(stream, text)
    except BrokenPipeError:
        raise
    except OSError as error:  # otherwise a full disk here would be reported as the cluster's
        raise MpikitError(f"Cannot write the program's output: {error.strerror}.") from None


class TerminalObserver(Observer):
    """Prints output as it comes, and where the ranks are if they stall. Call `close` afterwards."""

    whole_output = True

    def __init__(self) -> None:
        self._streams = {name: LabelledStream(name) for name in ("stdout", "stderr")}
        self._stopwatch = Stopwatch()
        self._last_seen: list[tuple[int, str]] = []  # each rank's number of calls, and its state
        self._report_after = inf  # unless something changes; inf once the stall is reported

    def output(self, rank: int, stream: str, text: str) -> None:
        """Print each line that the rank has now ended."""
        self._streams[stream].add(rank, text)

    def display(self, rank: int, bundle: dict[str, str]) -> None:
        """Print the plain text of a trailing expression or a figure."""
        self.output(rank, "stdout", bundle.get("text/plain", "") + "\n")

    def progress(self, trace: Trace) -> None:
        """Say where the ranks are, once, if one is blocked and nothing has changed for a while."""
        now = self._stopwatch.elapsed()
        seen: list[tuple[int, str]] = [(lane.calls_made, lane.state) for lane in trace.lanes]
        if seen != self._last_seen:
            self._last_seen = seen
            self._report_after = now + _STALL
        blocked = any(lane.state == "blocked" for lane in trace.lanes)
        if blocked and now > self._report_after:
            self._report_after = inf
            _print("stderr", f"mpikit: after {trace.duration:.0f} s\n{table(whereabouts(trace))}\n")

    def close(self) -> None:
        """Print the lines that were never ended."""
        for stream in self._streams.values():
            stream.flush()
