"""A trace in Chrome's Trace Event format, which ui.perfetto.dev opens."""

from collections.abc import Iterator
from typing import Any

from mpikit.trace import clocks
from mpikit.trace.model import Call, Trace
from mpikit.trace.places import frame_name
from mpikit.views import labels, tips

_Event = dict[str, Any]

# The format's names for the kinds of event.
_METADATA = "M"
_SLICE = "X"
_INSTANT = "i"
_FLOW_START = "s"
_FLOW_END = "f"

_FLOW_INSET = 0.002  # microseconds: each end of a flow belongs to the slice that is around it


def chrome_trace(trace: Trace) -> dict[str, Any]:
    """Return JSON data with a thread for each rank, a slice for each call, and message flows."""
    microseconds = [time * 1e6 for time in clocks.wall(trace, clocks.walk(trace))]
    events = [*_threads(trace), *_slices(trace, microseconds), *_flows(trace, microseconds)]
    events += _remarks(trace, microseconds)
    return {"traceEvents": events, "displayTimeUnit": "ns"}


def _threads(trace: Trace) -> Iterator[_Event]:
    for rank in range(trace.size):
        yield _event(_METADATA, "thread_name", rank, args={"name": f"rank {rank}"})
        yield _event(_METADATA, "thread_sort_index", rank, args={"sort_index": rank})


def _slices(trace: Trace, times: list[float]) -> Iterator[_Event]:
    points = clocks.Points(trace)
    for call in trace.calls:
        start = times[points.entry(call)]
        length = times[points.exit(call)] - start
        details = _details(trace, call)
        operations = labels.operations_of(call)
        does_nothing = operations and all(map(labels.is_null, operations))
        name = f"{call.name} (PROC_NULL)" if does_nothing else call.name
        yield _event(_SLICE, name, call.rank, cat=call.kind, ts=start, dur=length, args=details)


def _details(trace: Trace, call: Call) -> dict[str, Any]:
    """Return what is shown for a slice. Its `line` and `code` are those of the main text."""
    details: dict[str, Any] = {
        "line": call.line,
        "code": trace.quote(call.line),
        "what": tips.call_tip(call, trace.main),
    }
    if call.frames:
        details["way"] = [f"{frame_name(frame, trace.main)}: {frame.code}" for frame in call.frames]
    return details


def _flows(trace: Trace, times: list[float]) -> Iterator[_Event]:
    """Yield the two ends of an arrow for each message that was received."""
    points = clocks.Points(trace)
    for index, message in enumerate(trace.messages):
        if message.receive and message.receive.finish and message.receive.completed:
            name = f"tag {message.tag}, {labels.size(message.nbytes)}"
            sent = times[points.entry(message.send.start)] + _FLOW_INSET
            received = times[points.exit(message.receive.finish)] - _FLOW_INSET
            flow = {"cat": "message", "id": index, "bp": "e"}  # "e": bind to the enclosing slice
            yield _event(_FLOW_START, name, message.source, ts=sent, **flow)
            yield _event(_FLOW_END, name, message.dest, ts=received, **flow)


def _remarks(trace: Trace, times: list[float]) -> Iterator[_Event]:
    """Yield what the calls do not show: what was not recorded, hangs, and one-sided targets."""
    points = clocks.Points(trace)
    for lane in trace.lanes:
        end = times[points.end(lane.rank)]
        if lane.raw or lane.cut:
            start = times[points.exit(lane.calls[-1]) if lane.calls else points.begin(lane.rank)]
            name = "raw run: calls were not recorded" if lane.raw else "calls were not recorded"
            yield _event(_SLICE, name, lane.rank, ts=start, dur=end - start)
        elif lane.current:
            yield _event(_INSTANT, f"{lane.current.name} never returned", lane.rank, ts=end)
        elif not lane.calls:
            yield _event(_INSTANT, "no MPI call was recorded", lane.rank, ts=end)
    for op in trace.operations("put", "get"):  # the target makes no call for a flow to end in
        if op.finish and op.completed:
            name = f"{op.start.name} by rank {op.rank} completed"
            yield _event(_INSTANT, name, op.peer, ts=times[points.exit(op.finish)])


def _event(phase: str, name: str, rank: int, **fields: Any) -> _Event:
    return {"ph": phase, "name": name, "pid": 1, "tid": rank + 1, **fields}
