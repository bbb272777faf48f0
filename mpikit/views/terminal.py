"""A run in a terminal: all of its output, labelled by rank, and where stalled ranks are."""

import io
import sys
from collections import defaultdict
from math import inf

from mpikit.diagnose.finding import table
from mpikit.diagnose.whereabouts import whereabouts
from mpikit.errors import MpikitError
from mpikit.observer import Observer
from mpikit.stopwatch import Stopwatch
from mpikit.trace.model import Trace

LONGEST_HELD = 16_000_000  # characters of an unfinished line
_QUIET = 5  # seconds without a change, before the terminal says where the ranks are


class LabelledStream:
    """Puts a rank's label before each of its lines, and changes nothing in them.

    A line is held until it ends, so that ranks never mix in one. One that is too long to hold is
    written as it comes, and continues under a new label if another rank writes meanwhile.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._held: defaultdict[int, io.StringIO] = defaultdict(io.StringIO)
        self._unfinished: int | None = None  # the rank whose line is written in part

    def add(self, rank: int, text: str) -> None:
        lines, newline, rest = text.rpartition("\n")
        if newline:
            self._write(rank, self._release(rank) + lines + newline)
        self._held[rank].write(rest)
        if self._held[rank].tell() > LONGEST_HELD:
            self._write(rank, self._release(rank))

    def flush(self) -> None:
        """End the lines that the ranks never ended."""
        for rank in sorted(self._held, key=lambda rank: (rank != self._unfinished, rank)):
            if (rest := self._release(rank)) or rank == self._unfinished:
                self._write(rank, rest + "\n")

    def _release(self, rank: int) -> str:
        return self._held.pop(rank, io.StringIO()).getvalue()

    def _write(self, rank: int, text: str) -> None:
        label = f"[{rank}] "
        starts = {None: label, rank: ""}
        start = starts.get(self._unfinished, "\n" + label)
        self._unfinished = None if text.endswith("\n") else rank
        _print(self._name, start + text[:-1].replace("\n", "\n" + label) + text[-1])


def _print(stream: str, text: str) -> None:
    try:
        print(text, end="", file=getattr(sys, stream), flush=True)
    except BrokenPipeError:
        raise
    except OSError as error:  # or a full disk here would be taken for the cluster's
        raise MpikitError(f"Cannot write the program's output: {error.strerror}.") from None


class TerminalObserver(Observer):
    """Prints output as it comes, and where the ranks are if they stall. Call `close` afterwards."""

    whole_output = True

    def __init__(self) -> None:
        self._streams = {name: LabelledStream(name) for name in ("stdout", "stderr")}
        self._state: object = None
        self._stopwatch = Stopwatch()
        self._since = inf

    def output(self, rank: int, stream: str, text: str) -> None:
        self._streams[stream].add(rank, text)

    def display(self, rank: int, bundle: dict[str, str]) -> None:
        self.output(rank, "stdout", bundle.get("text/plain", "") + "\n")

    def progress(self, trace: Trace) -> None:
        now = self._stopwatch.elapsed()
        state = [(len(lane.calls), lane.state) for lane in trace.lanes]
        if state != self._state:
            self._state, self._since = state, now
        elif now - self._since > _QUIET and any(s == "blocked" for _, s in state):
            self._since = inf
            _print("stderr", f"mpikit: after {trace.duration:.0f} s\n{table(whereabouts(trace))}\n")

    def close(self) -> None:
        for stream in self._streams.values():
            stream.flush()
