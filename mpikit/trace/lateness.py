"""Whom a call waited for, going by the measured times.

A call can wait for more than its causes. A collective may pass its data along a tree, and
some transfers move only while the other rank is in MPI. So every call that could have held it up is
a candidate, and the one that counts is the last that was entered while it lasted.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mpikit.trace.clocks import Points
from mpikit.trace.model import Call, Collective, Communicator, Operation, Trace

_ALWAYS_BUFFERED = 4016  # bytes of a standard send that neither MPI lets wait for the other rank


class Wait(NamedTuple):
    """A call of another rank that was waited for, and which kind of waiting that is."""

    late: Call
    use: str


class Lateness:
    """Finds the late rank for the calls of one trace."""

    def __init__(self, trace: Trace, wall: list[float]) -> None:
        self._lanes = trace.lanes
        self._points = Points(trace)
        self._wall = wall
        self._members: dict[Collective, list[Call]] = {}
        self._unlocks: dict[tuple[Communicator, int], list[Call]] = defaultdict(list)  # by target
        for lock in trace.operations("lock") if trace.windows else ():
            if lock.finish:
                self._unlocks[lock.comm, lock.peer].append(lock.finish)
        for unlocks in self._unlocks.values():
            unlocks.sort(key=self.entered)

    def entered(self, call: Call) -> float:
        """When a call was entered, on the wall clock."""
        return self._wall[self._points.entry(call)]

    def wait_of(self, call: Call, since: float) -> Wait | None:
        """The last candidate that was entered after `since`, and before this call returned."""
        end = self._wall[self._points.exit(call)]
        wait = None
        for op in (*call.completes, *_window_operations(call)):
            for candidates, use in self._candidates(op):
                if count := bisect_right(candidates, end, key=self.entered):
                    late = candidates[count - 1]
                    if self.entered(late) > since and late.rank != call.rank:
                        since = self.entered(late)
                        wait = Wait(late, use)
        return wait

    def _candidates(self, op: Operation) -> Iterator[tuple[Sequence[Call], str]]:
        """The calls that could hold up an operation, in lists that are in order of time."""
        message = op.message
        if op.collective:
            if op.collective not in self._members:
                members = op.collective.operations.values()
                calls = [call for member in members for call in _calls_of(member)]
                self._members[op.collective] = sorted(calls, key=self.entered)
            yield self._members[op.collective], "waiting in a collective"
        elif op.comm.is_window:
            if 0 <= op.peer < len(self._lanes):
                yield self._lanes[op.peer].calls, "waiting for a window"
                yield self._unlocks.get((op.comm, op.peer), ()), "waiting for a window"
        elif message:
            is_large = message.nbytes > _ALWAYS_BUFFERED
            if op.kind != "send":
                needs_sender = is_large and op.kind == "receive"
                yield (
                    _calls_of(message.send) if needs_sender else [message.send.start],
                    "late sender",
                )
            elif (
                message.receive and op.mode != "buffered" and (is_large or op.mode == "synchronous")
            ):
                yield _calls_of(message.receive), "late receiver"


def _window_operations(call: Call) -> list[Operation]:
    """The locks and accesses that a call starts or flushes. MPI may wait in any such call."""
    return [op for op in (*call.posts, *call.waits) if op.comm.is_window and op.finish is not call]


def _calls_of(op: Operation) -> list[Call]:
    """The call that started an operation, and the one that ended it, which may be the same."""
    return [op.start, op.finish or op.start]
