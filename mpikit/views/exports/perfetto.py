"""A trace in Chrome's Trace Event format, which ui.perfetto.dev opens."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, BinaryIO

import numpy as np
from msgspec import json

from mpikit.prose import plural
from mpikit.trace import arrays, clocks
from mpikit.trace.arrays import NONE, Ints, Times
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

_EVENTS_AT_ONCE = 10_000  # that are held in memory
_MOST_DESCRIBED = 50_000  # different calls; each needs its objects


def write_chrome_trace(trace: Trace, file: BinaryIO) -> None:
    """Write JSON with a thread for each rank, a slice for each call, and message flows."""
    times = clocks.wall(trace, clocks.walk(trace)) * 1e6  # microseconds
    parts = (_threads(trace), _slices(trace, times), _flows(trace, times), _remarks(trace, times))
    events = chain.from_iterable(parts)
    separator = b'{"displayTimeUnit":"ns","traceEvents":['
    while some := list(islice(events, _EVENTS_AT_ONCE)):
        file.write(separator + json.encode(some)[1:-1])
        separator = b","
    file.write(b"]}")


def _threads(trace: Trace) -> Iterator[_Event]:
    for rank in range(trace.size):
        yield _event(_METADATA, "thread_name", rank, args={"name": f"rank {rank}"})
        yield _event(_METADATA, "thread_sort_index", rank, args={"sort_index": rank})


def _slices(trace: Trace, times: Times) -> Iterator[_Event]:
    """Yield a slice for each call. Those with the same words are described only once."""
    table = trace.calls.table
    kinds = _alike_in_words(trace)
    described = np.sort(arrays.first_rows(kinds))[:_MOST_DESCRIBED]
    by_kind = {kinds.item(row): _slice(trace, table[row]) for row in described.tolist()}
    by_sort = {}
    clock = times.data
    for row, kind in enumerate(kinds.data):
        event = by_kind.get(kind)
        if event is None:
            sort = table.sorts.item(row)
            if sort not in by_sort:
                by_sort[sort] = _slice(trace, table[row])
                del by_sort[sort]["args"]["what"]
            event = by_sort[sort]
        start = clock[2 * row]
        yield event | {"ts": start, "dur": clock[2 * row + 1] - start}


def _alike_in_words(trace: Trace) -> Ints:
    """By call, a number that only calls with the same description share."""
    table = trace.calls.table
    operations = trace.columns.operations
    own = arrays.number_alike(trace.all_operations.sorts, operations.tag, operations.found_tag)
    columns = [table.sorts]
    for calls in (operations.start, operations.finish):
        ordered = calls.argsort(kind="stable")
        ordered = ordered[calls[ordered] != NONE]
        places = arrays.places_in_runs(calls[ordered])
        for place in range(min(tips.MOST_OPERATIONS, places.max(initial=NONE) + 1)):
            rows = ordered[places == place]
            columns.append(arrays.filled(len(trace.calls)))
            columns[-1][calls[rows]] = own[rows]
    # The sort of a call does not say what it only waited for, or how often it polled.
    is_unique = table.by_row(lambda call: bool(call.waits) and not (call.posts or call.completes))
    for lane in trace.columns.lanes:
        is_unique[lane.first_call + arrays.ints(lane.details)] = True
    return arrays.number_alike(*columns, is_unique * (trace.calls.rows + 1))


def _slice(trace: Trace, call: Call) -> _Event:
    """Return a call's slice, without its times."""
    operations = labels.operations_of(call)
    does_nothing = operations and all(map(labels.is_null, operations))
    name = f"{call.name} (PROC_NULL)" if does_nothing else call.name
    return _event(_SLICE, name, call.rank, cat=call.kind, args=_details(trace, call))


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


def _flows(trace: Trace, times: Times) -> Iterator[_Event]:
    """Yield the two ends of an arrow for each message that was received."""
    columns = trace.columns
    messages = trace.messages.where(lambda each: each.receive and each.receive.completed)
    firsts = messages.one_of_each_sort()
    facts = {
        sort: (first.source, first.dest, labels.size(first.nbytes))
        for sort, first in zip(firsts.sorts.tolist(), firsts, strict=True)
    }
    sends = messages.rows
    receives = columns.matching.partner[sends]
    rows = zip(
        messages.sorts.data,
        columns.operations.tag[sends].data,
        (times[2 * columns.operations.start[sends]] + _FLOW_INSET).data,
        (times[2 * columns.operations.finish[receives] + 1] - _FLOW_INSET).data,
        strict=True,
    )
    for index, (sort, tag, sent, received) in enumerate(rows):
        source, dest, size = facts[sort]
        name = f"tag {tag}, {size}"
        flow = {"cat": "message", "id": index, "bp": "e"}  # "e": bind to the enclosing slice
        yield _event(_FLOW_START, name, source, ts=sent, **flow)
        yield _event(_FLOW_END, name, dest, ts=received, **flow)


def _remarks(trace: Trace, clock: Times) -> Iterator[_Event]:
    """Yield what the calls do not show: what was not recorded, hangs, and one-sided targets."""
    points = clocks.Points(trace)
    times = clock.data
    for lane in trace.lanes:
        for gap in lane.gaps:
            name = f"{plural(gap.calls, 'call')} not kept"
            yield _event(
                _SLICE, name, lane.rank, ts=gap.start * 1e6, dur=(gap.end - gap.start) * 1e6
            )
        end = times[points.end(lane.rank)]
        if lane.raw or lane.cut:
            start = times[points.exit(lane.calls[-1]) if lane.calls else points.begin(lane.rank)]
            name = "raw run: calls were not recorded" if lane.raw else "calls were not recorded"
            yield _event(_SLICE, name, lane.rank, ts=start, dur=end - start)
        elif lane.current:
            yield _event(_INSTANT, f"{lane.current.name} never returned", lane.rank, ts=end)
        elif not lane.calls:
            yield _event(_INSTANT, "no MPI call was recorded", lane.rank, ts=end)
    # The target of an access makes no call for a flow to end in.
    accesses = trace.operations("put", "get").where(lambda op: op.completed)
    table = accesses.table
    finishes = trace.columns.operations.finish[accesses.rows]
    for sort, finish in zip(accesses.sorts.data, finishes.data, strict=True):
        op = table[table.samples[sort]]
        name = f"{op.start.name} by rank {op.rank} completed"
        yield _event(_INSTANT, name, op.peer, ts=times[2 * finish + 1])


def _event(phase: str, name: str, rank: int, **fields: Any) -> _Event:
    return {"ph": phase, "name": name, "pid": 1, "tid": rank + 1, **fields}
