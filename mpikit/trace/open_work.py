"""What a %%px cell leaves open, which the trace of the next cell must begin with."""

from collections.abc import Container, Iterable
from itertools import groupby, islice

from msgspec.structs import replace

from mpikit.trace.events import NOBODY, EarlierCall, EarlierOperation, Frame, Post, Resume
from mpikit.trace.model import Call, Lane, Operation, Trace
from mpikit.trace.packed import PackedLog
from mpikit.trace.rows import Rows

OpenWork = dict[int, tuple[EarlierCall, ...]]  # by rank

# A program may never wait for its sends, and each later cell would pay for them all.
_MOST_DELIVERED = 200


def open_operations(trace: Trace) -> Rows[Operation]:
    """The operations that are not over, or that wait for a call which another rank has not made."""
    return trace.all_operations.where(_is_open)


def open_work(trace: Trace, cell_name: str) -> OpenWork:
    """The open operations and their partners, for the next cell's `Resume`.

    `cell_name` is what that cell will call this one.
    """
    still_open = open_operations(trace)
    delivered = [op for op in still_open if _is_delivered(op)]
    delivered.sort(key=lambda op: op.start.start)
    forgotten = set(delivered[:-_MOST_DELIVERED])
    kept = _with_partners(op for op in still_open if op not in forgotten)
    return {lane.rank: _earlier_calls(trace, lane, kept, cell_name) for lane in trace.lanes}


def without_bystanders(trace: Trace) -> list[PackedLog] | None:
    """Its logs without the earlier calls that play no part in this cell; None if there are none.

    If a rank is blocked, all that is still on its way stays, because it may be the cause.
    """
    earlier = trace.all_operations.where(lambda op: op.start.earlier)
    if not earlier:
        return None
    is_waited_for = trace.columns.waited_for()
    used = {op for op in earlier if is_waited_for[op.row] or (op.finish and not op.finish.earlier)}
    faulty = {lane.calls[i] for lane in trace.lanes for fault in lane.faults for i in fault.calls}
    is_stuck = any(lane.state in ("blocked", "polling") for lane in trace.lanes)
    accesses_windows = trace.all_operations.where(lambda op: op.access and not op.start.earlier)
    involved = _with_partners(
        op
        for op in earlier
        if op in used
        or op.dropped
        or (op.kind == "lock" and accesses_windows)
        or op.start in faulty
        or any(not partner.start.earlier for partner in _partners(op))
        or (is_stuck and _is_open(op) and not _is_delivered(op))
    )
    if involved.issuperset(earlier):
        return None
    return [_only(involved, lane, log) for lane, log in zip(trace.lanes, trace.logs, strict=True)]


def _is_open(op: Operation) -> bool:
    if op.done is None:
        return True
    if op.withdrawn:
        return False
    if op.collective:
        return len(op.collective.operations) < len(op.collective.ranks)
    if op.kind == "receive" and op.done.how == "freed":
        return op.message is None and op.peer != NOBODY
    return op.kind == "send" and op.message is not None and op.message.receive is None


def _is_delivered(op: Operation) -> bool:
    """Whether it is a send whose message has been received."""
    receive = op.message.receive if op.kind == "send" and op.message else None
    return receive is not None and receive.completed


def _partners(op: Operation) -> Iterable[Operation]:
    """All operations of its message or its collective."""
    if op.collective:
        return op.collective.operations.values()
    if message := op.message:
        return filter(None, (message.send, message.receive, *message.probes))
    return ()


def _with_partners(operations: Iterable[Operation]) -> set[Operation]:
    return {each for op in operations for each in (op, *_partners(op))}


def _earlier_calls(
    trace: Trace, lane: Lane, kept: set[Operation], cell_name: str
) -> tuple[EarlierCall, ...]:
    """Describe this lane's operations that are kept, in the rank's own numbers."""
    if not lane.numbers:  # it never began
        return ()
    operations = sorted((op for op in kept if op.rank == lane.rank), key=lambda op: op.index)
    return tuple(
        EarlierCall(
            lane.numbers.calls.number_at(call.index),
            call.name,
            call.kind,
            call.family,
            _frames(trace, call, cell_name),
            tuple(_earlier_operation(lane, op) for op in posted),
        )
        for call, posted in groupby(operations, lambda op: op.start)
    )


def _earlier_operation(lane: Lane, op: Operation) -> EarlierOperation:
    assert lane.numbers
    number_at = lane.numbers.operations.number_at
    claim = number_at(op.claim.index) if op.claim else None
    comm = next(number for number, each in lane.numbers.comms.items() if each is op.comm)
    post = Post(
        op.kind, comm, op.peer, op.tag, op.data, op.mode, op.part, claim=claim, file=op.file
    )
    return EarlierOperation(number_at(op.index), post, op.done, op.cancelling)


def _frames(trace: Trace, call: Call, cell_name: str) -> tuple[Frame, ...]:
    """The way to a call, with this cell's lines named as those of another file."""
    frames = call.frames or (Frame("", call.line, trace.quote(call.line)),)
    return tuple(frame if frame.file else replace(frame, file=cell_name) for frame in frames)


def _only(involved: Container[Operation], lane: Lane, log: PackedLog) -> PackedLog:
    """The log, with only these among the operations of earlier cells."""
    if not lane.numbers:
        return log
    begin, resume = islice(log, 2)
    assert isinstance(resume, Resume)
    in_lane = iter(lane.operations)  # which begin with those of earlier cells
    calls = []
    for call in resume.earlier:
        if kept := tuple(op for op in call.operations if next(in_lane) in involved):
            calls.append(replace(call, operations=kept))
    return log.with_start(2, [begin, replace(resume, earlier=tuple(calls))])
