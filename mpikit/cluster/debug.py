"""Show the log of the cluster's steps, for MPIKIT_DEBUG=1.

Modules log at the DEBUG level, to loggers under "mpikit". They never log a key or an environment.
"""

import contextlib
import logging
import sys
import time
from pathlib import Path

from mpikit.cluster import interrupts

_FIRST_REMINDER_SECONDS = 1.0
_MOST_SECONDS_BETWEEN_REMINDERS = 30.0


class _Printer(logging.Handler):
    """Writes each line to standard error, and to `file` if there is one."""

    file: Path | None = None

    @interrupts.deferred()
    def handle(self, record: logging.LogRecord) -> bool:
        """Take the handler's lock and emit. An interrupt could leave other threads locked out."""
        return bool(super().handle(record))

    def emit(self, record: logging.LogRecord) -> None:
        """Write one line. A failure to write must not disturb the cluster."""
        line = self.format(record) + "\n"
        with contextlib.suppress(OSError, ValueError):  # a closed stream or a full disk
            sys.stderr.write(line)  # looked up now, because Jupyter replaces it
            sys.stderr.flush()
        if path := self.file:
            with contextlib.suppress(OSError), path.open("ab") as file:
                file.write(line.encode(errors="backslashreplace"))


_printer = _Printer()
_printer.setFormatter(logging.Formatter("%(asctime)s.%(msecs)03d %(name)s: %(message)s", "%X"))


def show_log(wanted: bool) -> None:
    """Start or stop printing the log. If it was never wanted, the logger is left untouched."""
    logger = logging.getLogger("mpikit")
    if wanted == (_printer in logger.handlers):
        return
    with interrupts.deferred():
        if wanted:
            logger.addHandler(_printer)
            logger.setLevel(logging.DEBUG)
        else:
            logger.removeHandler(_printer)
            logger.setLevel(logging.NOTSET)
        logger.propagate = not wanted  # or a handler of the user's would print each line again


def copy_log_to(file: Path | None) -> None:
    """Append the lines that are printed to this file as well. None stops that."""
    _printer.file = file


class Reminders:
    """Tells a waiting loop when to log what it waits for, so that a hang's last line says it."""

    def __init__(self) -> None:
        self._interval = _FIRST_REMINDER_SECONDS
        self._next = time.monotonic() + self._interval

    def due(self) -> bool:
        """Whether to log now: after a second, and then at ever longer intervals."""
        now = time.monotonic()
        if now < self._next:
            return False
        self._interval = min(2 * self._interval, _MOST_SECONDS_BETWEEN_REMINDERS)
        self._next = now + self._interval
        return True
