"""What the commands have in common."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from mpikit.errors import BadInput

OK, FAULT, COULD_NOT_RUN, INTERRUPTED = 0, 1, 2, 130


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
