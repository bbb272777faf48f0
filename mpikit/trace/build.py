"""Turn the ranks' logs, whole or so far, into a trace."""

import gc
from collections.abc import Iterator, Sequence
from dataclasses import fields
from itertools import accumulate
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from mpikit.trace import skew
from mpikit.trace.arrays import NONE, Ints, Times, narrowed
from mpikit.trace.columns import (
    CallColumns,
    Columns,
    LaneColumns,
    Matching,
    OperationColumns,
    Posted,
)
from mpikit.trace.events import WORLD, Begin, Done, Enter, Event, Leave, Resume
from mpikit.trace.garbage import collector_paused
from mpikit.trace.lane_events import LaneReader, Shared
from mpikit.trace.match import Matcher
from mpikit.trace.model import Communicator, Lane, Trace
from mpikit.trace.numbering import Numbering
from mpikit.trace.objects import Objects
from mpikit.trace.packed import PackedLog, Recording
from mpikit.trace.rows import Rows
from mpikit.trace.unpack import Unpacker

_MANY_EVENTS = 400_000

C = TypeVar("C", CallColumns, OperationColumns)


@collector_paused()
def build(
    source: str, logs: Sequence[Sequence[Event]], until: float = 0.0, settled: bool = False
) -> Trace:
    """Read each log into a lane, put the lanes on one clock, and match their operations.

    Args:
        source: the learner's text.
        logs: each rank's events. They need not have been read at the same moment.
        until: the time to which unfinished calls are known to have lasted: see `logfile.time_now`.
        settled: nothing is in flight, so a pending wildcard has taken any message that it can.
    """
    if sum(map(len, logs)) > _MANY_EVENTS:
        gc.collect()  # a trace is full of cycles, and an earlier one of this run may still be there
    packed = [log if isinstance(log, PackedLog) else PackedLog(log) for log in logs]
    origin = origin_of(packed, until)
    shared = Shared(source, {"world": Communicator(WORLD, "COMM_WORLD", tuple(range(len(logs))))})
    objects = _read_lanes(packed, origin, shared)
    columns = objects.columns
    trace = Trace(
        source,
        objects.lanes,
        packed,
        columns,
        calls=Rows(objects.calls, range(len(columns.calls.start))),
        all_operations=Rows(objects.operations, range(len(columns.operations.post))),
        messages=Rows(objects.messages, range(0)),
        signals=Rows(objects.messages, range(0)),
        collectives=Rows(objects.collectives, range(0)),
        files=shared.files,
        main=shared.main,
    )
    comms = _in_use(columns, objects.comms) if trace.continues else objects.comms
    trace.communicators = [comm for comm in comms if not (comm.is_window or comm.is_file)]
    trace.windows = [comm for comm in comms if comm.is_window]
    trace.open_files = [comm for comm in comms if comm.is_file]
    trace.settled = settled or trace.finished
    skew.align_starts(trace)  # before matching, which prefers the message that was sent first
    sends, signals, received = Matcher(objects).match(trace.settled)
    skew.align_messages(trace, received)
    _extend_unfinished(trace, until - origin)
    trace.messages = Rows(
        objects.messages, sends[_entry_times(columns, sends).argsort(kind="stable")]
    )
    trace.signals = Rows(objects.messages, signals)
    trace.collectives = Rows(objects.collectives, _collectives_in_order(columns))
    return trace


def trace_of(recording: Recording) -> Trace:
    """Build the trace of a run that is over."""
    return build(recording.source, recording.logs, recording.until, recording.settled)


def origin_of(logs: Sequence[PackedLog], default: float) -> float:
    """The time in the logs from which a trace counts: when the first rank began, if one has."""
    first_events = [log[0] for log in logs if log]
    return min((event.time for event in first_events if type(event) is Begin), default=default)


def _read_lanes(logs: list[PackedLog], origin: float, shared: Shared) -> Objects:
    """Make the lanes and the columns, in which nothing is matched yet."""
    objects = Objects()
    objects.lanes = []
    lanes: list[LaneColumns] = []
    calls: list[CallColumns] = []
    operations: list[OperationColumns] = []
    posts: list[Posted] = []
    outcomes: dict[Done, int] = {}
    first_call = first_operation = 0
    for rank, log in enumerate(map(_with_earlier_calls, logs)):
        unpacker = Unpacker(log, origin)
        call_rows = range(first_call, first_call + len(unpacker.calls.start))
        operation_rows = range(first_operation, first_operation + unpacker.operation_count)
        lane = Lane(rank, Rows(objects.calls, call_rows), Rows(objects.operations, operation_rows))
        numberings = (Numbering(len(call_rows)), Numbering(len(operation_rows)))
        own = LaneColumns(log, first_call, first_operation, *numberings, shift=-origin)
        reader = LaneReader(shared, lane, own, unpacker)
        reader.read()

        its = unpacker.operations(own.operations, outcomes)
        its.cancelling[reader.cancelling] = True
        its.dropped[reader.dropped] = True
        its.post += len(posts)
        its.start += first_call
        its.finish[its.finish != NONE] += first_call
        its.claim[its.claim != NONE] += first_operation
        for name in ("post", "outcome", "found_tag", "claim"):
            setattr(its, name, narrowed(getattr(its, name)))
        posts += [Posted(rank, post, reader.comm(post.comm).id) for post in unpacker.posts]

        objects.lanes.append(lane)
        lanes.append(own)
        calls.append(unpacker.calls)
        operations.append(its)
        first_call = call_rows.stop
        first_operation = operation_rows.stop
    objects.comms = list(shared.comms.values())
    objects.columns = Columns(
        lanes,
        _joined(calls),
        _joined(operations),
        Matching.none(first_operation),
        posts,
        list(outcomes),
        list(accumulate((len(lane.calls) for lane in objects.lanes), initial=0)),
    )
    return objects


def _with_earlier_calls(log: PackedLog) -> PackedLog:
    """The log of a %%px cell, with events for the calls that its `Resume` lists."""
    if len(log) < 2:
        return log
    begin = log[0]
    resume = log[1]
    if type(begin) is not Begin or type(resume) is not Resume or not resume.earlier:
        return log
    return log.with_start(2, [begin, resume, *_earlier_calls(resume, begin.time)])


def _earlier_calls(resume: Resume, time: float) -> Iterator[Event]:
    for call in resume.earlier:
        posts = tuple(op.post for op in call.operations)
        yield Enter(time, call.name, 0, call.kind, posts, family=call.family)
        ended = (replace(op.done, operation=op.number) for op in call.operations if op.done)
        yield Leave(time, tuple(ended))


def _joined(parts: list[C]) -> C:
    """The columns of all lanes. Each lane gives its own up, so that only one is held twice."""
    joined = [
        np.concatenate([vars(part).pop(each.name) for part in parts]) for each in fields(parts[0])
    ]
    return type(parts[0])(*joined)


def _in_use(columns: Columns, comms: list[Communicator]) -> list[Communicator]:
    """The communicators that a %%px cell made or used, and those that they were made from."""
    unused = {comm for comm in comms if comm.is_earlier}
    unused -= {comms[posted.comm] for posted in columns.posts}
    for comm in reversed(comms):
        if comm not in unused:
            unused.discard(comm.parent)
    return [comm for comm in comms if comm not in unused]


def _extend_unfinished(trace: Trace, until: float) -> None:
    """Set the trace's duration, and have the lanes and calls that never ended last so long."""
    last_event = max((lane.end for lane in trace.lanes), default=0.0)
    trace.duration = max(last_event, 0.0 if trace.finished else until)
    calls = trace.columns.calls
    for lane, stop in zip(trace.lanes, trace.columns.first_calls[1:], strict=True):
        if not lane.ending:
            lane.end = trace.duration
        if lane.calls and calls.leave[stop - 1] == NONE:
            calls.end[stop - 1] = lane.end


def _entry_times(columns: Columns, operations: Ints) -> Times:
    return columns.calls.start[columns.operations.start[operations]]


def _collectives_in_order(columns: Columns) -> Ints:
    """The rows of the collectives, in the order in which their first members came."""
    members = columns.matching.members
    firsts = columns.matching.first_member[:-1]
    times = np.minimum.reduceat(_entry_times(columns, members), firsts)
    return np.lexsort((members[firsts], times)).astype(np.int32)
