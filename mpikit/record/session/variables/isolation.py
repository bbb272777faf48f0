"""Keep the learner's code from communicating while variables are copied or loaded.

A `__getstate__`, or a module as it is imported, may make an MPI call that no other rank makes. That
call would wait for ever, or be matched with one of the program's own.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

from mpikit.record.internals.cpython import patched
from mpikit.record.methods import METHODS
from mpikit.record.session.variables import reasons
from mpikit.trace.families import Family

_LOCAL = (Family.COMMIT, Family.FREE_DATATYPE, Family.ATTACH_BUFFER)


def refusing_to_communicate(applies: Callable[[], bool]) -> AbstractContextManager[None]:
    """Within the block, a wrapped call raises `Lost` in any thread where `applies()` is true."""

    def make(real: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if applies():
            raise reasons.Lost(reasons.CALLS_MPI)
        return real(*args, **kwargs)

    methods = [method for method in METHODS.values() if method.family not in _LOCAL]
    return patched({(method, "real"): partial(make, method.real) for method in methods})
