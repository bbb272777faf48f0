"""Show what an exercise's helper functions do in the trace, among the MPI calls."""

import functools
from collections.abc import Callable
from threading import get_ident
from typing import ParamSpec, TypeVar

from mpikit.record.recorder import active

P = ParamSpec("P")
R = TypeVar("R")


def mark(name: str) -> None:
    """Log a call of this name, at the learner's line, that takes no time and makes no progress."""
    for rec in active[-1:]:
        if get_ident() == rec.thread and not rec.inside:
            rec.enter(name, "local")
            rec.leave()
            rec.inside = False


def traced(function: Callable[P, R]) -> Callable[P, R]:
    """Mark each call of the function. Only its start: MPI calls may be made within it."""

    @functools.wraps(function)
    def marked(*args: P.args, **kwargs: P.kwargs) -> R:
        mark(function.__name__)
        return function(*args, **kwargs)

    return marked
