"""Leave some calls out of a run's logs, so that the rest is still a true trace.

A message or a collective is left out whole, or the others would be matched wrongly. What is still
open is always kept. So an excerpt of a run that goes on can take the rest of its events, and shows
the same deadlock as the whole run would. But it lacks some of the order among its calls.
"""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from mpikit.trace import arrays
from mpikit.trace.arrays import NONE, Flags, Ints
from mpikit.trace.build import build, origin_of
from mpikit.trace.events import (
    At,
    Done,
    EndlessLoop,
    Enter,
    Event,
    HarmlessThreads,
    Leave,
    Polls,
    Result,
    Skipped,
    Steered,
    Touch,
)
from mpikit.trace.garbage import collector_paused
from mpikit.trace.model import Lane, Operation, Trace
from mpikit.trace.packed import PackedLog

# These are left out with the call that comes last before them.
_OF_A_CALL = (Enter, Leave, Result, Polls, EndlessLoop, HarmlessThreads, Steered, At, Touch)


def excerpt(trace: Trace, wanted: Flags) -> Trace:
    """A trace with the calls that have a true flag, and those that they need. Times stay the same.

    `Lane.gaps` says where the others were.
    """
    origin = origin_of(trace.logs, 0.0)
    return build(trace.source, excerpt_logs(trace, wanted), origin + trace.duration, trace.settled)


@collector_paused()
def excerpt_logs(trace: Trace, wanted: Flags) -> list[PackedLog]:
    """The logs of such a trace."""
    calls, operations = _with_partners(trace, wanted | _always_kept(trace))
    return [PackedLog(_Copier(trace, lane, calls, operations).events()) for lane in trace.lanes]


def thinned(trace: Trace, count: int) -> list[PackedLog]:
    """Logs in which a long run can go on being checked, without the repeats of its loops.

    They have its first calls, its latest, and some of each sort: about `count` of each.
    """
    wanted = np.zeros(len(trace.calls), np.bool_)
    at_each_end = max(1, count // trace.size)
    for lane in trace.lanes:
        wanted[lane.calls[: 2 * at_each_end].rows] = True
        wanted[lane.calls[-at_each_end:].rows] = True
        wanted[lane.calls[::-1].one_of_each_sort()[:at_each_end].rows] = True
        wanted[lane.calls.one_of_each_sort()[:at_each_end].rows] = True
        samples = lane.operations.one_of_each_sort()[:at_each_end].rows
        wanted[trace.columns.operations.start[samples]] = True
    wanted[_furthest_accesses(trace)[:count]] = True
    return excerpt_logs(trace, wanted)


def _furthest_accesses(trace: Trace) -> Ints:
    """For each sort of put or get, the calls with the least and the greatest displacement."""
    accesses = trace.operations("put", "get")
    columns = trace.columns.operations
    ordered = accesses.only(columns.tag[accesses.rows].argsort(kind="stable"))
    rows = [ordered.one_of_each_sort().rows, ordered[::-1].one_of_each_sort().rows]
    return columns.start.take(np.concatenate(rows))


def _always_kept(trace: Trace) -> Flags:
    """The calls that are not over, and those to which other events refer."""
    kept = np.zeros(len(trace.calls), np.bool_)
    is_blind = trace.blind  # then nothing follows from the matching
    still_open = trace.all_operations.where(lambda op: not (op.done if is_blind else _is_over(op)))
    kept[trace.columns.operations.start[still_open.rows]] = True
    for lane, own in zip(trace.lanes, trace.columns.lanes, strict=True):
        indices = [index for index, each in own.details.items() if each.made or each.earlier]
        indices += [index for fault in lane.faults for index in fault.calls]
        indices += [index for misuse in lane.misuses for index in misuse.calls]
        indices += lane.ending.leaks if lane.ending else ()
        kept[own.first_call + arrays.ints(indices)] = True
        kept[lane.calls[-1:].rows] = True
        kept[[call.row for call in lane.endless_loop.polls] if lane.endless_loop else []] = True
        kept[[each.made.row for each in lane.persistent if each.made and not each.starts]] = True
    return kept


def _is_over(op: Operation) -> bool:
    """Whether an operation has ended, and so have all its partners.

    A send is over once its message is received, since a program may never wait for its sends.
    """
    if op.collective:
        members = op.collective.operations.values()
        return not op.collective.missing and all(member.done for member in members)
    if op.kind not in ("send", "receive", "probe") or not op.takes_effect:
        return bool(op.done)
    message = op.message
    is_received = message and message.certain and message.receive and message.receive.done
    return bool(is_received and (op.done or op.kind == "send"))


def _with_partners(trace: Trace, wanted: Flags) -> tuple[Flags, Flags]:
    """The calls and the operations to keep.

    A partner's call may have further operations, as a Sendrecv has, and that chain may run through
    the whole program. It is followed for a few links. The operations beyond become "skipped".
    """
    columns = trace.columns.operations
    meetings = trace.columns.matching.meetings()
    calls = np.append(wanted, False)  # the last is for NONE
    operations = calls[columns.start] | calls[columns.finish]
    for links_left in reversed(range(trace.size + 1)):
        kept_meetings = np.zeros(len(meetings), np.bool_)
        kept_meetings[meetings[operations]] = True
        operations = kept_meetings[meetings]
        calls[columns.start[operations]] = True
        calls[columns.finish[operations]] = True
        calls[NONE] = False
        further = (calls[columns.start] | calls[columns.finish]) & ~operations
        if not links_left or not further.any():
            break
        operations |= further
    return calls[:-1], operations


class _Copier:
    """Gives the events of one lane's excerpt."""

    def __init__(self, trace: Trace, lane: Lane, calls: Flags, operations: Flags) -> None:
        self._lane = lane
        self._own = own = trace.columns.lanes[lane.rank]
        self._columns = trace.columns.calls
        self._is_kept = calls[own.first_call :][: len(lane.calls)].copy()
        self._is_whole = operations[own.first_operation :][: len(lane.operations)]
        for request in lane.persistent:
            uses = (call.row for call in (*request.starts[-1:], *request.idle_waits[-1:]))
            if request.made and any(calls[row] for row in uses):
                self._is_kept[request.made.index] = True

    def events(self) -> Iterator[Event]:
        """The events that are kept, with a `Skipped` before each call that follows a gap."""
        gap = None
        next_call = 0
        for event, index in self._kept_events():
            if type(event) is Skipped:
                gap = _joined(gap, event)
                continue
            if type(event) is Enter:
                if index > next_call:
                    gap = _joined(gap, self._skipped(next_call, index))
                if gap:
                    yield gap
                gap = None
                next_call = index + 1
            if not isinstance(event, Enter | Leave):
                yield event
            elif not self._lane.calls[index].earlier:  # those are in its `Resume`
                yield (
                    self._entry(event, index)
                    if isinstance(event, Enter)
                    else self._leave(event, index)
                )

    def _kept_events(self) -> Iterator[tuple[Event, int]]:
        """Each with the index of the latest call."""
        log = self._own.log
        codes = np.array(log.codes, np.int32)
        latest = (
            arrays.offsets(arrays.flags(type(form.event) is Enter for form in log.forms)[codes])[1:]
            - 1
        )
        is_of_a_call = arrays.flags(type(form.event) in _OF_A_CALL for form in log.forms)[codes]
        positions = arrays.rows_with(~is_of_a_call | arrays.look_up(self._is_kept, latest, True))
        first_numbers = log.first_numbers()[positions]
        events = map(log.event_at, positions.tolist(), first_numbers.tolist())
        return zip(events, latest[positions].tolist(), strict=True)

    def _skipped(self, first: int, stop: int) -> Skipped:
        """The event for the calls with these indices."""
        columns = self._columns
        first_row = self._own.first_call + first
        stop_row = self._own.first_call + stop
        return Skipped(
            calls=stop - first,
            operations=int(columns.first_operation[stop_row] - columns.first_operation[first_row]),
            start=columns.start.item(first_row) - self._own.shift,
            end=columns.end.item(stop_row - 1) - self._own.shift,
        )

    def _entry(self, event: Enter, index: int) -> Enter:
        """The entry, with all its waits if it refers to a call that is left out."""
        since = self._own.calls.index_of(event.waits_since)
        if since is None or self._is_kept[since]:
            return event
        call = self._lane.calls[index]
        waits = tuple(self._own.operations.number_at(op.index) for op in call.waits)
        return replace(event, waits=waits, waits_since=-1, doubt=call.doubt)

    def _leave(self, event: Leave, index: int) -> Leave:
        """The return, in which the operations whose partners are left out end as "skipped"."""
        numbering = self._own.operations
        posts = self._lane.calls[index].posts
        logged = event.done
        if logged is None:
            logged = tuple(op.done for op in posts if op.done)
        indices = (numbering.index_of(done.operation) for done in logged)
        whole = [
            done
            for done, each in zip(logged, indices, strict=True)
            if each is not None and self._is_whole[each]
        ]
        loose = [op for op in posts if not self._is_whole[op.index]]
        skipped = [Done(numbering.number_at(op.index), how="skipped") for op in loose]
        return replace(event, done=(*whole, *skipped)) if event.done or loose else event


def _joined(earlier: Skipped | None, other: Skipped) -> Skipped:
    if earlier is None:
        return other
    return Skipped(
        earlier.calls + other.calls,
        earlier.operations + other.operations,
        min(earlier.start, other.start),
        max(earlier.end, other.end),
    )
