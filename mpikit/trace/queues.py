"""What each rank has outstanding as a run goes on.

A receive is "posted" until it meets its message. A message that arrives before its receive is
posted is "unexpected" until then. A request is "pending" until the call that completes it returns.
A message is "sent" while it is on its way: arrivals.py says for how long that is.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from mpikit.trace.arrivals import Moments, looks_for_message, taker_of
from mpikit.trace.events import NOBODY
from mpikit.trace.families import FILE_COLLECTIVES
from mpikit.trace.model import Operation, Trace

Queue = Literal["posted", "unexpected", "pending", "sent"]


@dataclass(frozen=True, slots=True)
class Stay:
    """The time that an operation spends in a rank's queue, from one moment to another.

    In an order of steps in which `end` comes first, it is never there.
    """

    rank: int
    queue: Queue
    operation: Operation | None  # the send, for a message; None: the queue is not known
    start: int
    end: int | None = None  # None: it never left
    matched: int | None = None  # from this moment on, a pending receive has its message


def is_request(op: Operation) -> bool:
    """Whether the program holds a request for this operation, or must end it as a split one."""
    on_window = op.kind in ("put", "get", "lock") or op.mode == "signal"
    is_split = op.kind in ("read", "write") and op.start.family in FILE_COLLECTIVES
    return not on_window and (op.nonblocking or is_split) and op.finish is not op.start


def stays(trace: Trace, moments: Moments) -> Iterator[Stay]:
    """Every stay of an operation in a queue."""
    points = moments.points
    for lane in trace.lanes:
        is_known = lane.rank not in moments.unsure
        if not is_known:
            yield Stay(lane.rank, "posted", None, points.begin(lane.rank))
            yield Stay(lane.rank, "unexpected", None, points.begin(lane.rank))
        for op in lane.operations:
            is_receive = op.kind == "receive"
            arrival = moments.arrivals.get(op.message) if is_receive and op.message else None
            if is_known and is_receive and looks_for_message(op):
                end = arrival or moments.withdrawals.get(op)
                if end or not op.completed:  # otherwise an earlier %%px cell has completed it
                    yield Stay(op.rank, "posted", op, points.entry(op.start), end)
            is_null = op.peer == NOBODY and op.kind in ("send", "receive")  # it is complete at once
            if is_request(op) and not is_null:
                end = points.exit(op.finish) if op.finish else None
                yield Stay(op.rank, "pending", op, points.exit(op.start), end, arrival)
    for message, arrival in moments.arrivals.items():
        send = message.send
        taker = taker_of(message)
        if taker and taker.kind == "receive":
            end = points.entry(taker.start)
        else:
            end = points.exit(taker.finish) if taker and taker.finish else None
        yield Stay(message.dest, "sent", send, points.entry(send.start), arrival)
        yield Stay(message.dest, "unexpected", send, arrival, end)
