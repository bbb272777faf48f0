"""Send a rank's standard output and error to the run's folder, where the kernel reads them."""

import builtins
import faulthandler
import io
import math
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar, Literal

from mpikit.job import MAX_OUTPUT, WHOLE_OUTPUT, rank_file
from mpikit.record.internals.cpython import patched
from mpikit.record.recorder import Recorder
from mpikit.stamps import Stamp

_STREAMS: dict[int, Literal["stdout", "stderr"]] = {1: "stdout", 2: "stderr"}
_STDOUT = 1
_NEWLINE = ord("\n")
_pythons_input = builtins.input
_PAUSE = 1_000_000  # nanoseconds, after which the next line is stamped again


class _Stamper:
    """Stamps a rank's output wherever its order among the other output may matter.

    That is after an MPI call, a change of stream or a pause. Lines with none of these in between
    share a stamp, so that they stay together. An MPI call does nothing for this: it is found by
    the count of calls.

    Attributes:
        current: The stamper of the output that is being captured. A stream may outlive its own.
        descriptors: Of the files, by the stream's number. The program may redirect its own.
        displays: For the next stamps.
        muted: Whether standard output and displays are dropped.
    """

    current: ClassVar["_Stamper | None"] = None

    def __init__(self) -> None:
        self.descriptors: dict[int, int] = {}
        self.displays = 0
        self.muted = False
        self._time = 0
        self._context: tuple[int, int] | None = None  # at the last stamp: the stream, the calls

    def before_writing(self, number: int, starts_line: bool) -> None:
        """Stamp the stream, if what comes next needs it."""
        recorder = Recorder.current
        context = (number, recorder.log.calls if recorder else 0)
        if context != self._context or (starts_line and self._may_have_waited(recorder)):
            self.stamp(number)
            self._context = context

    def _may_have_waited(self, recorder: Recorder | None) -> bool:
        """Whether there was a pause since the last stamp, or perhaps a call that is not counted."""
        if recorder is None or recorder.job.raw or recorder.log.unchecked_notes:
            return True
        return recorder.log.has_other_threads() or time.time_ns() > self._time + _PAUSE

    def stamp(self, number: int) -> None:
        """Stamp the stream now."""
        self._time = max(time.time_ns(), self._time + 1)
        self._context = None
        with suppress(OSError):  # the program has closed all descriptors, or the disk is full
            os.write(self.descriptors[number], Stamp(self._time, self.displays).encode())


class _Stream(io.FileIO):
    """Standard output or error, which a flood cannot make fill the disk."""

    at_line_start = True
    room = math.inf  # for bytes; one more than the kernel keeps tells it that some were dropped

    def write(self, data: Any, /) -> int:
        """Write as much as there is room for, and report that all was written."""
        view = memoryview(data if isinstance(data, bytes) else memoryview(data).tobytes())
        number = self.fileno()
        if number == _STDOUT and is_muted():
            return len(view)
        rest = view[: int(min(len(view), self.room))]
        self.room -= len(rest)
        if rest and _Stamper.current:
            _Stamper.current.before_writing(number, self.at_line_start)
            self.at_line_start = rest[-1] == _NEWLINE
        while rest:  # a signal can cut a write to a pipe short
            rest = rest[super().write(rest) :]
        return len(view)


class _NoKeyboard(io.StringIO):
    """A rank's standard input, which is empty."""


def _input(prompt: object = "", /) -> str:
    """Read a line as `input` does, if the program has a standard input of its own."""
    if isinstance(sys.stdin, _NoKeyboard):
        raise EOFError(
            "input() cannot work on a rank, which has no keyboard. Set the value in the program."
        )
    return _pythons_input(prompt)


@contextmanager
def captured(folder: Path, rank: int) -> Iterator[None]:
    """Send the descriptors themselves to files, so that C code and child processes are heard."""
    room = math.inf if (folder / WHOLE_OUTPUT).exists() else MAX_OUTPUT + 1
    stamper = _Stamper()
    with ExitStack() as stack:
        streams: dict[tuple[Any, str], Any] = {(sys, "stdin"): _NoKeyboard()}
        streams[builtins, "input"] = _input
        for number, name in _STREAMS.items():
            saved = os.dup(number)
            stack.callback(os.close, saved)
            stack.callback(os.dup2, saved, number)
            file = stack.enter_context(rank_file(folder, rank, name).open("ab"))
            os.dup2(file.fileno(), number)
            stamper.descriptors[number] = file.fileno()
            raw = _Stream(number, "w", closefd=False)
            raw.room = room
            text = io.TextIOWrapper(raw, "utf-8", "backslashreplace", write_through=True)
            streams[sys, name] = text
            streams[sys, f"__{name}__"] = text
        stack.enter_context(patched({**streams, (_Stamper, "current"): stamper}))
        yield


@contextmanager
def reporting_crashes(folder: Path, rank: int) -> Iterator[None]:
    """Have Python write where it was to the rank's "fault" file, if a signal kills it."""
    with rank_file(folder, rank, "fault").open("w") as report:
        faulthandler.enable(report, all_threads=False)
        try:
            yield
        finally:
            faulthandler.disable()


@contextmanager
def muted() -> Iterator[None]:
    """Drop what Python code prints or displays within the block. Use it within `captured`."""
    stamper = _Stamper.current
    assert stamper
    stamper.muted = True
    try:
        yield
    finally:
        stamper.muted = False


def is_muted() -> bool:
    """Whether this is within `muted`."""
    return _Stamper.current is not None and _Stamper.current.muted


def mark_displays(count: int) -> None:
    """Tell the kernel that the rank's first `count` displays belong here in its output."""
    if stamper := _Stamper.current:
        stamper.displays = count
        stamper.stamp(_STDOUT)
