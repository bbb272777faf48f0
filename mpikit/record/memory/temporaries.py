"""Find the buffers that only the recorder keeps alive.

mpi4py keeps no reference to the buffer of a one-sided call that returns no request, and a
freed request is soon dropped with its buffer. Without the recorder, Python would have freed such a
buffer while MPI still had its address.
"""

import array
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from mpikit.record.memory.holds import Hold


def kept_only_by(holds: Sequence[Hold], in_a_request: bool = False) -> list[Hold]:
    """Those of the holds whose memory nothing else refers to, directly or through a view."""
    objects, ours = _reachable(holds)
    if in_a_request:
        ours.update(id(hold.buffer.memory.obj) for hold in holds)
    probe = id(objects.setdefault(0, object()))  # to see what counting itself adds
    counts = {id(each): sys.getrefcount(each) for each in objects.values()}
    shared = {key for key in ours if counts[key] - counts[probe] > ours[key]}
    alive = {id(each) for key in shared for each in _chain(objects[key])}
    return [hold for hold in holds if (owner := _owner(hold)) and owner not in alive]


def _reachable(holds: Sequence[Hold]) -> tuple[dict[int, Any], Counter[int]]:
    """By `id`, the objects that lead to the holds' memory, and how often we refer to each."""
    objects: dict[int, Any] = {}
    ours: Counter[int] = Counter()
    for hold in holds:
        buffer = hold.buffer
        for root in (buffer.spec, buffer.memory.obj):
            for each in _chain(root):
                ours[id(each)] += 1
                if id(each) in objects:
                    break
                objects[id(each)] = each
    return objects, ours


def _chain(value: Any) -> Iterator[Any]:
    """A list such as `[view, count]`, then its view, then the array of which that is a view."""
    if type(value) in (list, tuple):
        yield value
        value = value[0]
    while value is not None:
        yield value
        value = value.base if isinstance(value, np.ndarray) else None


def _owner(hold: Hold) -> int | None:
    """The `id` of the object with which the hold's memory would be freed, if that is known."""
    low, high = hold.buffer.bounds
    if low == high or hold.buffer.array is None:
        return None
    *_, last = _chain(hold.buffer.array)
    if isinstance(last, np.ndarray):
        return id(last) if last.flags.owndata else None
    return id(last) if isinstance(last, bytes | bytearray | array.array | np.number) else None
