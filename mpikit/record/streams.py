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
from mpikit.record.patch import patched

_STREAMS: dict[int, Literal["stdout", "stderr"]] = {1: "stdout", 2: "stderr"}


class _Stream(io.FileIO):
    """Standard output or error, which a flood cannot make fill the disk."""

    muted = False
    room = math.inf  # for bytes; one more than the kernel keeps tells it that some were dropped

    def write(self, data: Any, /) -> int:
        view = memoryview(data if isinstance(data, bytes) else memoryview(data).tobytes())
        rest = view[: 0 if self.muted else int(min(len(view), self.room))]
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
            streams[sys, name] = streams[sys, f"__{name}__"] = text
        stack.enter_context(patched(streams))
        faulthandler.enable(stack.enter_context(rank_file(folder, rank, "fault").open("w")), False)
        stack.callback(faulthandler.disable)
        yield


@contextmanager
def muted() -> Iterator[None]:
    stream = sys.stdout.buffer
    assert isinstance(stream, _Stream)
    stream.muted = True
    try:
        yield
    finally:
        stream.muted = False
