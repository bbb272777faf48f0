"""Find the request that a copy such as `MPI.Request(original)` stands for, by its handle."""

import threading
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from typing import Any

from mpi4py import MPI

from mpikit.record.state import Pending


class Originals:
    """A rank's live requests by their handles. Any thread may use it.

    Attributes:
        is_on: Whether it must be told of each request that comes or goes. Few programs copy a
            request, so that is only once a copy has been seen.
    """

    def __init__(self, live: dict[int, Pending]) -> None:
        self.is_on = False
        self._live = live
        self._lock = threading.RLock()
        self._by_handle: dict[int, OrderedDict[Pending, None]] = {}  # ordered sets
        self._handles: dict[Pending, int] = {}
        self._ambiguous: set[Pending] = set()

    def add(self, pending: Pending) -> None:
        """Take in a request that is new, or has a new handle."""
        with self._lock:
            self.remove(pending)
            handle = self._handles[pending] = pending.request.handle
            self._by_handle.setdefault(handle, OrderedDict())[pending] = None

    def remove(self, pending: Pending) -> None:
        """Drop a request that is no longer live."""
        with self._lock:
            if pending in self._handles:
                del self._by_handle[self._handles.pop(pending)][pending]
                self._ambiguous.discard(pending)

    def resolve(self, requests: Sequence[Any]) -> list[Pending | None]:
        """What each of these requests stands for, if that is known."""
        pendings = [self._live.get(id(request)) for request in requests]
        copies: dict[int, list[int]] = {}  # their places, by handle
        for i, request in enumerate(requests):
            if not pendings[i] and isinstance(request, MPI.Request) and request:
                copies.setdefault(request.handle, []).append(i)
        passed_itself = set(pendings)
        with self._lock:
            if not self.is_on:
                self.is_on = True
                for pending in list(self._live.values()):
                    self.add(pending)
            for handle, places in copies.items():
                unclaimed = (each for each in self._with(handle) if each not in passed_itself)
                for i, pending in zip(places, unclaimed, strict=False):
                    pendings[i] = pending
        return pendings

    def _with(self, handle: int) -> Iterable[Pending]:
        """The requests that have this handle, from the oldest.

        All sends that completed at once have one handle. Any of them will do, but it is then
        unknown whose buffer the learner may use again.
        """
        alike = self._by_handle.get(handle) or OrderedDict()
        for pending in reversed(alike) if len(alike) > 1 else ():
            if pending in self._ambiguous:  # and so are all before it
                break
            self._ambiguous.add(pending)
            for hold in pending.holds:
                hold.stop_watching()
        return (pending for pending in alike if pending.request.handle == handle)
