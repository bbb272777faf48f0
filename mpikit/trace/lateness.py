"""Whom a call waited for, going by the measured times.

A call can wait for more than its causes. A collective may pass its data along a tree, and
some transfers move only while the other rank is in MPI. So every call that could have held it up is
a candidate, and the one that counts is the last that was entered while it lasted.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mpikit.trace import arrays
from mpikit.trace.arrays import NONE, Ints, Times
from mpikit.trace.clocks import Points
from mpikit.trace.columns import listed_waits
from mpikit.trace.model import Operation, Trace
from mpikit.trace.walk import is_ended

WAYS_TO_WAIT = ("late sender", "late receiver", "waiting in a collective", "waiting for a window")
_FOR_SENDER, _FOR_RECEIVER, _IN_COLLECTIVE, _FOR_WINDOW = range(len(WAYS_TO_WAIT))

_ALWAYS_BUFFERED = 4016  # bytes of a standard send that neither MPI lets wait for the other rank


class Lateness(NamedTuple):
    """By call, its last candidate, and which of `WAYS_TO_WAIT` it is to wait for that.

    The call has waited only if that candidate was entered after the call itself.
    """

    late: Ints  # NONE if it has none
    way: Ints


def lateness_of(trace: Trace, wall: Times) -> Lateness:
    """For each call, find the last candidate of another rank that came before it returned."""
    entered = wall[Points(trace).entries]
    latest = np.full(len(entered), -np.inf)
    found = Lateness(arrays.filled(len(entered)), arrays.filled(len(entered)))
    ranks = trace.columns.ranks
    for calls, candidates, way in _Candidates(trace, wall).all():
        counts = (candidates != NONE) & (ranks[candidates] != ranks[calls])
        counts &= entered[candidates] > latest[calls]
        calls = calls[counts]
        candidates = candidates[counts]
        np.maximum.at(latest, calls, entered[candidates])
        is_last = entered[candidates] == latest[calls]
        found.late[calls[is_last][::-1]] = candidates[is_last][::-1]  # of equals, the first
        found.way[calls[is_last]] = way
    return found


class _Candidates:
    """Finds, for each operation of a call, the last call that could have held it up."""

    def __init__(self, trace: Trace, wall: Times) -> None:
        points = Points(trace)
        self._trace = trace
        self._columns = trace.columns.operations
        self._entered = wall[points.entries]
        self._returned = wall[points.exits]

    def all(self) -> Iterator[tuple[Ints, Ints, int]]:
        """Yield some calls, a candidate or NONE for each, and the way in which they would wait."""
        ended = self._trace.all_operations.where(is_ended)
        if self._trace.messages:
            for way, awaits in ((_FOR_SENDER, _awaits_sender), (_FOR_RECEIVER, _awaits_receiver)):
                if waiting := ended.where(awaits):
                    yield *self._of_partners(waiting.rows), way
        if self._trace.collectives:
            members = ended.where(lambda op: op.collective).rows
            yield *self._of_members(self._columns.finish[members], members), _IN_COLLECTIVE
        if self._trace.windows:
            yield from self._on_windows()

    def _of_partners(self, operations: Ints) -> tuple[Ints, Ints]:
        """The call that started the partner, or the one that ended it, if that matters too."""
        calls = self._columns.finish[operations]
        partners = self._trace.columns.matching.partner[operations]
        needs_both = self._trace.all_operations.table.by_row(_needs_partner_in_mpi)[operations]
        candidates = arrays.filled(len(calls))
        finishes = np.where(needs_both, self._columns.finish[partners], NONE)
        for each in (self._columns.start[partners], finishes):
            in_time = (each != NONE) & (self._entered[each] <= self._returned[calls])
            candidates[in_time] = each[in_time]
        return calls, candidates

    def _of_members(self, calls: Ints, operations: Ints) -> tuple[Ints, Ints]:
        """The last call that started or ended a part of the same collective."""
        matching = self._trace.columns.matching
        members = matching.members
        starts = self._columns.start[members]
        finishes = self._columns.finish[members]
        is_apart = (finishes != NONE) & (finishes != starts)
        candidates = np.concatenate([starts, finishes[is_apart]])
        groups = matching.joins[np.concatenate([members, members[is_apart]])]
        return calls, self._last_in(candidates, groups, calls, matching.joins[operations])

    def _on_windows(self) -> Iterator[tuple[Ints, Ints, int]]:
        """A call on a window may wait for its target to be in MPI, or for a lock to be free."""
        trace = self._trace
        table = trace.all_operations.table
        calls, operations = self._window_calls()
        is_member = table.by_row(lambda op: bool(op.collective))[operations] > 0
        yield *self._of_members(calls[is_member], operations[is_member]), _IN_COLLECTIVE
        peers = table.by_row(lambda op: NONE if op.collective else max(op.peer, NONE))
        has_target = (peers[operations] != NONE) & (peers[operations] < trace.size)
        calls = calls[has_target]
        operations = operations[has_target]
        rows = trace.calls.rows
        ranks = trace.columns.ranks_of(rows)
        yield calls, self._last_in(rows, ranks, calls, peers[operations]), _FOR_WINDOW
        targets = table.by_row(lambda op: op.comm.id) * trace.size + peers
        locks = trace.operations("lock").where(lambda op: op.finish and op.peer >= 0).rows
        unlocks = self._columns.finish[locks]
        yield calls, self._last_in(unlocks, targets[locks], calls, targets[operations]), _FOR_WINDOW

    def _window_calls(self) -> tuple[Ints, Ints]:
        """Each call that starts, flushes or ends an operation on a window, and that operation."""
        columns = self._trace.columns
        on_windows = self._trace.all_operations.where(lambda op: op.comm.is_window)
        ended = on_windows.where(is_ended).rows
        started = on_windows.where(lambda op: op.finish is not op.start).rows
        calls = [self._columns.finish[ended], self._columns.start[started]]
        operations = [ended, started]
        is_on_window = np.zeros(len(self._columns.start), np.bool_)
        is_on_window[on_windows.rows] = True
        for lane, own in zip(self._trace.lanes, columns.lanes, strict=True):
            rows = lane.calls.rows
            entries = columns.calls.entry[rows]
            numbers = listed_waits(own.log, entries, columns.calls.entry_numbers[rows])
            indices = own.operations.indices_of(numbers)
            waiters = rows.repeat(arrays.ints(form.waits for form in own.log.forms)[entries])
            awaited = own.first_operation + indices[indices != NONE]
            calls.append(waiters[indices != NONE][is_on_window[awaited]])
            operations.append(awaited[is_on_window[awaited]])
        return np.concatenate(calls), np.concatenate(operations)

    def _last_in(self, candidates: Ints, groups: Ints, calls: Ints, wanted: Ints) -> Ints:
        """For each call, the last candidate of the group that it wants, before it returned."""
        keys = _keys(groups, self._entered[candidates])
        order = keys.argsort(kind="stable")
        places = keys[order].searchsorted(_keys(wanted, self._returned[calls]), "right") - 1
        is_found = arrays.look_up(groups[order], places) == wanted
        return np.where(is_found, arrays.look_up(candidates[order], places), NONE)


def _keys(groups: Ints, times: Times) -> NDArray[np.complex128]:
    """Numbers that NumPy sorts by group, and then by time."""
    return np.asarray(groups + 1j * times, np.complex128)


def _awaits_sender(op: Operation) -> bool:
    return bool(op.message) and op.kind != "send" and not op.comm.is_window


def _awaits_receiver(op: Operation) -> bool:
    is_received = op.message and op.message.receive and not op.comm.is_window
    return op.kind == "send" and bool(is_received) and _needs_partner_in_mpi(op)


def _needs_partner_in_mpi(op: Operation) -> bool:
    """Whether its message may move only while the other rank is in an MPI call."""
    is_large = bool(op.message and op.message.nbytes > _ALWAYS_BUFFERED)
    if op.kind == "send":
        return op.mode != "buffered" and (is_large or op.mode == "synchronous")
    return is_large and op.kind == "receive"
