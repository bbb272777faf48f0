"""What the commands have in common."""

import codecs
import io
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from mpikit.errors import BadInput

OK, FAULT, COULD_NOT_RUN, INTERRUPTED = 0, 1, 2, 130


def print_any_text() -> None:
    """Have a character that the terminal's encoding lacks printed as an escape, and not raise."""
    codecs.register_error("mpikit", _bytes_or_escape)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="mpikit")


def _bytes_or_escape(error: UnicodeError) -> tuple[bytes, int]:
    """A surrogate stands for a byte of a file name or of a rank's output, which is given back."""
    assert isinstance(error, UnicodeEncodeError)
    escapes = (
        character.encode(
            "ascii", "surrogateescape" if "\udc80" <= character <= "\udcff" else "backslashreplace"
        )
        for character in error.object[error.start : error.end]
    )
    return b"".join(escapes), error.end


@contextmanager
def term_interrupts() -> Iterator[None]:
    """`kill`, `timeout` and batch systems then stop a command as tidily as Ctrl-C does."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def writing(place: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(f"Cannot write {error.filename or place}: {error.strerror}.") from None
