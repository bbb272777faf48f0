"""Send a rank's standard output and error to the run's folder, where the kernel reads them."""

import faulthandler
import io
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Literal

from mpikit.record.job import MAX_OUTPUT, rank_file
from mpikit.record.patch import patched

_STREAMS: dict[int, Literal["stdout", "stderr"]] = {1: "stdout", 2: "stderr"}


class _Stream(io.FileIO):
    """Standard output or error, which a flood cannot make fill the disk."""

    muted = False
    written = 0

    def write(self, data: Any, /) -> int:
        if self.muted or self.written > MAX_OUTPUT:
            return len(data)
        count = super().write(data[: MAX_OUTPUT + 1 - self.written])
        self.written += count
        return count if self.written <= MAX_OUTPUT else len(data)


@contextmanager
def captured(folder: Path, rank: int) -> Iterator[None]:
    """Send the descriptors themselves to files, so that C code and child processes are heard."""
    with ExitStack() as stack:
        streams: dict[tuple[Any, str], Any] = {(sys, "stdin"): io.StringIO()}
        for number, name in _STREAMS.items():
            saved = os.dup(number)
            stack.callback(os.close, saved)
            stack.callback(os.dup2, saved, number)
            with rank_file(folder, rank, name).open("ab") as file:
                os.dup2(file.fileno(), number)
            raw = _Stream(number, "w", closefd=False)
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
