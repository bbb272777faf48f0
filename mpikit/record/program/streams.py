"""Send a rank's standard output and error to the run's folder, where the kernel reads them."""

import faulthandler
import io
import math
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Literal

from mpikit.job import MAX_OUTPUT, WHOLE_OUTPUT, rank_file
from mpikit.record.internals.cpython import patched

_STREAMS: dict[int, Literal["stdout", "stderr"]] = {1: "stdout", 2: "stderr"}


class _Stream(io.FileIO):
    """Standard output or error, which a flood cannot make fill the disk."""

    muted = False
    room = math.inf  # for bytes; one more than the kernel keeps tells it that some were dropped

    def write(self, data: Any, /) -> int:
        """Write as much as there is room for, and report that all was written."""
        view = memoryview(data if isinstance(data, bytes) else memoryview(data).tobytes())
        if self.muted:
            return len(view)
        rest = view[: int(min(len(view), self.room))]
        self.room -= len(rest)
        while rest:  # a signal can cut a write to a pipe short
            rest = rest[super().write(rest) :]
        return len(view)


@contextmanager
def captured(folder: Path, rank: int) -> Iterator[None]:
    """Send the descriptors themselves to files, so that C code and child processes are heard."""
    room = math.inf if (folder / WHOLE_OUTPUT).exists() else MAX_OUTPUT + 1
    with ExitStack() as stack:
        streams: dict[tuple[Any, str], Any] = {(sys, "stdin"): io.StringIO()}
        for number, name in _STREAMS.items():
            saved = os.dup(number)
            stack.callback(os.close, saved)
            stack.callback(os.dup2, saved, number)
            with rank_file(folder, rank, name).open("ab") as file:
                os.dup2(file.fileno(), number)
            raw = _Stream(number, "w", closefd=False)
            raw.room = room
            text = io.TextIOWrapper(raw, "utf-8", "backslashreplace", write_through=True)
            streams[sys, name] = text
            streams[sys, f"__{name}__"] = text
        stack.enter_context(patched(streams))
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
    """Drop what Python code prints within the block. Use it within `captured`."""
    stream = sys.stdout.buffer
    assert isinstance(stream, _Stream)
    stream.muted = True
    try:
        yield
    finally:
        stream.muted = False
