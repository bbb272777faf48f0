"""Follow a long list of requests that a loop passes again and again, as to Waitany.

Looking each request up at each call, and logging its operations, would take quadratic time. So only
the changes to the list are looked up, and the log names the earlier call: see `Enter.waits_since`.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from mpikit.record.state import Pending

# A list of this length is long. Its operations are logged in the order in which they were posted,
# so that later ones can be added at the end.
LONG = 64

_MOST_CHANGES = 32  # if more requests have gone, the whole list is looked up again

_Ids = NDArray[np.intp]


class LookUp(Struct, gc=False):
    """What each request of a list stands for, by its place. Each is looked up only on demand."""

    requests: Sequence[Any]
    by_id: dict[int, Pending]

    def __getitem__(self, place: int) -> Pending | None:
        return self.by_id.get(id(self.requests[place]))


class WaitList:
    """The list that was last passed at one spot.

    It keeps each request alive, so that no other gets its `id`. It does so through the `Pending`,
    since a further reference would hide that the program has dropped the request.

    Attributes:
        pendings: What the list's requests stand for, by their ids.
    """

    def __init__(self, live: dict[int, Pending]) -> None:
        self.pendings: dict[int, Pending] = {}
        self._live = live
        self._nulls: dict[int, Any] = {}  # the other requests, some of which may have gone
        self._persistent: dict[int, Pending] = {}  # of `pendings`; they may be started again
        self._added: dict[int, Pending] = {}  # of `pendings`, since the latest logged call
        self._ids = b""  # of the requests, in their order
        self._length = 0
        self._logged_call = -1  # the index of the latest, unless the next must list all
        self._links_left = 0  # how many more calls may name an earlier one
        self._newest = -1  # of the operations that are logged
        self._operations: tuple[int, ...] = ()
        self._loop_of_operations = -1

    def update(self, requests: Sequence[Any]) -> bool:
        """Take in the list of the current call. Returns whether each request is known or null."""
        ids = np.fromiter(requests, object, len(requests)).tobytes()  # far faster than `id`
        if ids == self._ids:
            return True
        gone, places = _changes(np.frombuffer(self._ids, np.intp), np.frombuffer(ids, np.intp))
        self._ids = ids
        self._length = len(requests)
        self._loop_of_operations = -1
        is_cluttered = len(self._nulls) > 2 * self._length
        if len(gone) > _MOST_CHANGES or is_cluttered or not all(map(self._remove, gone.tolist())):
            self._clear()
            added = requests
        else:
            added = [requests[place] for place in places.tolist()]
        if all(map(self._add, added)):
            return True
        self._ids = b""
        self._clear()
        return False

    def let_go(self, request: Any) -> None:
        """Stop keeping an inactive request. If the next list still has it, it counts as new."""
        key = id(request)
        if key in self.pendings:
            self._remove(key)
            ids = np.frombuffer(self._ids, np.intp)
            self._ids = ids[ids != key].tobytes()
            self._loop_of_operations = -1

    def operations(self, loop: int) -> tuple[int, ...]:
        """All the active ones. They stay so within one polling loop, which has this number."""
        if loop != self._loop_of_operations:
            self._loop_of_operations = loop
            self._operations = _operations_of(self.pendings)
        return self._operations

    def to_log(self, call: int) -> tuple[tuple[int, ...], int]:
        """The `waits` and the `waits_since` of the current call, which gets this index."""
        since = self._logged_call
        started_again = {
            key: pending
            for key, pending in self._persistent.items()
            if pending.first is not None and pending.first > self._newest
        }
        waits = _operations_of(self._added | started_again)
        self._links_left = min(self._links_left, self._length) - 1
        if since < 0 or self._links_left < 0 or (waits and waits[0] <= self._newest):
            since = self._newest = -1
            waits = _operations_of(self.pendings)
            self._links_left = len(waits) - 1
        self._newest = waits[-1] if waits else self._newest
        self._logged_call = call
        self._added.clear()
        return waits, since

    def _add(self, request: Any) -> bool:
        """Take in a request, and return whether it is known or null."""
        key = id(request)
        if pending := self._live.get(key):
            self.pendings[key] = self._added[key] = pending
            if pending.made_by is not None:
                self._persistent[key] = pending
        elif request:
            return False
        else:
            self._nulls[key] = request
        return True

    def _remove(self, key: int) -> bool:
        """Drop a request, and return whether its operations have ended."""
        self._persistent.pop(key, None)
        self._added.pop(key, None)
        pending = self.pendings.pop(key, None)
        return pending is None or not pending.is_active

    def _clear(self) -> None:
        self._logged_call = -1
        self.pendings.clear()
        self._nulls.clear()
        self._persistent.clear()
        self._added.clear()


def _operations_of(pendings: dict[int, Pending]) -> tuple[int, ...]:
    return tuple(sorted([number for each in pendings.values() for number in each.operations]))


def _changes(before: _Ids, after: _Ids) -> tuple[_Ids, NDArray[np.intp]]:
    """The ids that have gone, and the places of those that have come."""
    start = _common_start(before, after)
    end = _common_start(before[start:][::-1], after[start:][::-1])
    before = before[start : len(before) - end]
    after = after[start : len(after) - end]
    return before[_are_lacking(before, after)], start + _are_lacking(after, before).nonzero()[0]


def _common_start(one: _Ids, other: _Ids) -> int:
    """How many of their first items are equal."""
    length = min(len(one), len(other))
    differences = (one[:length] != other[:length]).nonzero()[0]
    return int(differences[0]) if len(differences) else length


def _are_lacking(these: _Ids, those: _Ids) -> NDArray[np.bool_]:
    """For each of these, whether it is not among those. `np.isin` takes several times as long."""
    if not len(those):
        return np.ones(len(these), bool)
    those = np.sort(those)
    lacking: NDArray[np.bool_] = those.take(those.searchsorted(these), mode="clip") != these
    return lacking
