"""A short cut for the calls in a program's inner loop.

Describing a call costs many times more than making it. So a blocking call on plain arrays that has
been described once is logged from memory the next time. Whatever needs more goes the long way.
"""

from _thread import _count, get_ident
from collections.abc import Callable, Hashable
from inspect import signature
from sys import _getframe
from typing import Any

from mpi4py import MPI
from numpy import may_share_memory, ndarray

from mpikit.record.calls.requests import consumed
from mpikit.record.failures import tell
from mpikit.record.recorder import TALLY, Recorder, active
from mpikit.record.table import Row
from mpikit.record.tracebacks import hide_own_frames
from mpikit.record.values import MOST_COLLECTIVES
from mpikit.trace.events import ANY, Enter, Leave
from mpikit.trace.logfile import form_of

_HANDLERS = ("p2p.send", "p2p.receive", "p2p.exchange", "collectives.call")
_MOST_REMEMBERED = 4096
_OP, _IN_PLACE = MPI.Op, MPI.IN_PLACE
_RETURNED = form_of(Leave(0.0, None))


def with_short_cut(row: Row, long_way: Callable[..., Any]) -> Callable[..., Any]:
    """`long_way` is the row's wrapper. The result stands in for it."""
    plain = row.style == "blocking" and not row.pickled and row.mode != "buffered"
    if not plain or row.handler not in _HANDLERS:
        return long_way
    name, real = row.name, row.real
    _, *parameters = signature(real).parameters

    # All in one function: between calls a solver empties the processor's caches, and each
    # further function or object then costs about as much as the MPI call itself.
    def wrapper(comm: Any, /, *args: Any, **kwargs: Any) -> Any:
        try:
            rec = active[-1] if active else None
            if not rec or rec.strict or rec.inside or rec.holding or rec.polls:
                return long_way(comm, *args, **kwargs)
            alone = get_ident() == rec.thread and _count() <= rec.threads
            frame: Any = _getframe(1) if alone else None
            while frame and frame.f_code.co_filename != rec.filename:
                frame = frame.f_back
            if not frame:
                return long_way(comm, *args, **kwargs)
            likeness, first = [name, line := frame.f_lineno or 0, comm.handle, *kwargs], None
            for value in (*args, *kwargs.values()) if kwargs else args:
                kind = type(value)
                if kind is int:
                    likeness.append(value)
                elif kind is ndarray and (first is None or not may_share_memory(first, value)):
                    first = value
                    likeness.append(value.dtype)
                    likeness.append(value.size)
                elif kind is _OP:
                    likeness.append((value.handle,))
                elif value is None or value is _IN_PLACE:
                    likeness.append(kind)
                else:
                    return long_way(comm, *args, **kwargs)
            known = rec.described.get(key := tuple(likeness))
            if not known or rec.calls % TALLY == TALLY - 1:
                result = long_way(comm, *args, **kwargs)
                if _only_buffers_are_arrays(
                    [*zip(parameters, args, strict=False), *kwargs.items()]
                ):
                    _remember(rec, key, name, line)
                return result
            entry, rec.posts = known
            rec.calls += 1
            rec.operations += len(rec.posts)
            rec.log.stamp(entry)
            rec.inside = True
            try:
                real(comm, *args, **kwargs)
            except BaseException as error:
                _failed(rec, error)
                raise
            finally:
                rec.inside = False
            return rec.log.stamp(_RETURNED)
        except BaseException as error:
            hide_own_frames(error)
            raise

    return wrapper


def _only_buffers_are_arrays(arguments: list[tuple[str, Any]]) -> bool:
    """A likeness leaves out what an array holds, which matters if it is a rank, a tag or counts."""
    return all(name.endswith("buf") for name, value in arguments if type(value) is ndarray)


def _remember(rec: Recorder, key: Hashable, name: str, line: int) -> None:
    """Keep the description of the call just made, unless it has more to tell each time."""
    if rec.cut or not rec.posts:
        return
    for post in rec.posts:
        if post.peer == ANY:  # only the status says who sent; order alone settles ANY_TAG
            return
        if post.part and post.part.flow != "none" and rec.counts["collectives"] <= MOST_COLLECTIVES:
            return
    if len(rec.described) == _MOST_REMEMBERED:
        rec.described.clear()
    rec.described[key] = form_of(Enter(0.0, name, line, "all", rec.posts)), rec.posts


def _failed(rec: Recorder, error: BaseException) -> None:
    """Close a repeated call that raised, whether it had taken effect or not."""
    if consumed(error, pickled=False) or (rec.posts[0].part and isinstance(error, MPI.Exception)):
        rec.reusable = False
        rec.leave((), tell(error))
    else:
        rec.void(error)
