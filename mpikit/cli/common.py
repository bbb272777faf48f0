"""What the commands share: exit statuses, and the handling of output and signals."""

import codecs
import io
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from mpikit.errors import BadInput

OK = 0
FAULT = 1  # the command ran, and found something wrong
COULD_NOT_RUN = 2
INTERRUPTED = 128 + signal.SIGINT  # as a shell reports it


def escape_unprintable_text() -> None:
    """Print a character that the terminal's encoding lacks as an escape, instead of raising."""
    codecs.register_error("mpikit", _bytes_or_escape)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="mpikit")


def _bytes_or_escape(error: UnicodeError) -> tuple[bytes, int]:
    """Encode the characters that a stream could not, and say where it should go on.

    A surrogate stands for a byte of a file's name or of a rank's output, so it becomes that byte.
    """
    assert isinstance(error, UnicodeEncodeError)
    encoded = bytearray()
    for character in error.object[error.start : error.end]:
        is_surrogate = "\udc80" <= character <= "\udcff"
        handler = "surrogateescape" if is_surrogate else "backslashreplace"
        encoded += character.encode("ascii", handler)
    return bytes(encoded), error.end


@contextmanager
def sigterm_as_interrupt() -> Iterator[None]:
    """Treat SIGTERM as Ctrl-C, so that `kill`, `timeout` and batch systems stop it tidily."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def explain_write_errors(place: object) -> Iterator[None]:
    """Turn an OSError into a message that names the file, or else `place`."""
    try:
        yield
    except OSError as error:
        raise BadInput(f"Cannot write {error.filename or place}: {error.strerror}.") from None
