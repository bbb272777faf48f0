"""A short cut for the calls in a program's inner loop.

Describing a call costs many times more than making it. So a blocking call on plain arrays that has
been described once is logged from memory the next time. Whatever needs more goes the long way.
"""

from collections.abc import Hashable
from typing import Any

import numpy as np
from mpi4py import MPI

from mpikit.record.calls.requests import consumed
from mpikit.record.failures import tell
from mpikit.record.recorder import Recorder
from mpikit.record.table import Row
from mpikit.record.values import MOST_COLLECTIVES
from mpikit.trace.events import ANY

_HANDLERS = ("p2p.send", "p2p.receive", "p2p.exchange", "collectives.call")
_MOST_REMEMBERED = 4096
_ARRAY, _OP, _IN_PLACE = np.ndarray, MPI.Op, MPI.IN_PLACE


def may_repeat(row: Row) -> bool:
    plain = row.style == "blocking" and not row.pickled and row.mode != "buffered"
    return plain and row.handler in _HANDLERS


def likeness(
    name: str, comm: MPI.Comm, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Hashable | None:
    """Equal for calls that have the same description; None if that is not quick to tell."""
    key: list[Any] = [name, comm.handle, *kwargs]
    first = None
    for value in (*args, *kwargs.values()) if kwargs else args:
        kind = type(value)
        if kind is int:
            key.append(value)
        elif kind is _ARRAY:
            if first is not None and np.may_share_memory(first, value):
                return None
            first = value
            key.append((value.dtype, value.size))
        elif kind is _OP:
            key.append((value.handle,))
        elif value is None or value is _IN_PLACE:
            key.append(kind)
        else:
            return None
    return tuple(key)


def remember(rec: Recorder, key: Hashable) -> None:
    """Keep the description of the call just made, unless it has more to tell each time."""
    for post in rec.posts:
        if post.peer == ANY:  # only the status says who sent; order alone settles ANY_TAG
            return
        if post.part and post.part.flow != "none" and rec.counts["collectives"] <= MOST_COLLECTIVES:
            return
    if len(rec.described) == _MOST_REMEMBERED:
        rec.described.clear()
    rec.described[key] = rec.posts


def failed(rec: Recorder, error: BaseException) -> None:
    """Close a repeated call that raised after it had taken effect."""
    if consumed(error, pickled=False) or (rec.posts[0].part and isinstance(error, MPI.Exception)):
        rec.reusable = False
        rec.leave((), tell(error))
