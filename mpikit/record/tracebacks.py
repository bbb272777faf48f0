"""Show exceptions and warnings at the learner's lines, with nothing of mpikit's in between."""

import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from time import monotonic
from traceback import walk_stack
from types import FrameType, TracebackType
from typing import Any

from mpi4py import MPI

from mpikit import origins
from mpikit.record.failures import printable, tell
from mpikit.record.recorder import Recorder, innermost_line
from mpikit.trace.events import End

_LONGEST_TRACEBACK = 20_000  # characters


def ending(error: BaseException, filename: str) -> End:
    """How a program ends that this exception stops. Its lines are those of `filename`."""
    hide_own_frames(error)
    report = traceback.TracebackException.from_exception(error)
    own = [frame for frame in report.stack if frame.filename == filename]
    files = [frame.filename for frame in report.stack]
    below_learner = list(takewhile(origins.is_library, reversed(files)))
    from_mpi = bool(below_learner) or isinstance(error, MPI.Exception)
    _keep_learners_frames(report)
    lines = list(report.format())
    if isinstance(error, MPI.Exception):  # MPICH's own text goes on for a page
        lines[-1] = f"MPI.Exception: {tell(error)}\n"
    return End(
        monotonic(),
        "raised",
        tell(error),
        printable("".join(lines)[-_LONGEST_TRACEBACK:]),
        line=(own[-1].lineno or 0) if own else 0,
        in_call=from_mpi and all(map(origins.is_mpi4py, below_learner)),
        missing=(error.name or "") if isinstance(error, NameError) else "",
    )


def _keep_learners_frames(report: traceback.TracebackException) -> None:
    report.stack[:] = [frame for frame in report.stack if not origins.is_library(frame.filename)]
    for linked in (report.__cause__, report.__context__, *(report.exceptions or ())):
        if linked:
            _keep_learners_frames(linked)


def hide_own_frames(error: BaseException) -> None:
    """Take mpikit's frames out of a traceback, which the program may print.

    A bare `raise` afterwards does not put the caller's frame back.
    """
    entries, entry = [], error.__traceback__
    while entry:
        if not origins.is_own(entry.tb_frame.f_code.co_filename):
            entries.append(entry)
        entry = entry.tb_next
    chain: TracebackType | None = None
    for entry in reversed(entries):
        entry.tb_next, chain = chain, entry
    error.__traceback__ = chain


@contextmanager
def stacks_from_the_program() -> Iterator[None]:
    """Let `traceback.print_stack` and its like begin at the program, and not in the engine."""

    def walk(frame: FrameType | None) -> Iterator[tuple[FrameType, int]]:
        stack = list(walk_stack(frame or sys._getframe(1)))
        while stack and origins.is_library(stack[-1][0].f_code.co_filename):
            stack.pop()
        return (entry for entry in stack if not origins.is_own(entry[0].f_code.co_filename))

    traceback.walk_stack = walk  # type: ignore[assignment]
    try:
        yield
    finally:
        traceback.walk_stack = walk_stack


@contextmanager
def warnings_at_learners_lines(rec: Recorder) -> Iterator[None]:
    """Move a warning that names mpikit's code to the learner's line; drop the recorder's own."""
    real_show = warnings.showwarning

    def show(message: Any, category: Any, filename: str, lineno: int, *rest: Any) -> None:
        if not origins.is_own(filename):
            real_show(message, category, filename, lineno, *rest)
            return
        stack = [frame for frame, _ in walk_stack(sys._getframe(1))]
        stack = [frame for frame in stack if frame.f_globals is not vars(warnings)]
        if origins.is_own(stack[0].f_code.co_filename) and not rec.inside:
            return
        real_show(message, category, rec.filename, innermost_line(stack[0], rec.filename))

    with warnings.catch_warnings():
        # Python 3.12 warns of a fork beside threads, and the engine has some.
        warnings.filterwarnings("ignore", "This process .* is multi-threaded", DeprecationWarning)
        warnings.showwarning = show  # type: ignore[assignment]
        yield
