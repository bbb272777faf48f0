"""Make the calls, operations, messages and collectives of a trace from its columns."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import fields
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
from msgspec.structs import astuple

from mpikit.trace.arrays import NONE, Ints
from mpikit.trace.columns import CallDetails, Columns, LaneColumns
from mpikit.trace.events import NOBODY, Done, Enter, Leave, Post
from mpikit.trace.model import Call, Collective, Communicator, Lane, Message, Operation
from mpikit.trace.packed import NUMBERS_OF_A_DONE
from mpikit.trace.rows import Rows, Table
from mpikit.trace.sorts import Sorts
from mpikit.trace.table import family_of

_NO_DETAILS = CallDetails()
_WAITS_FOR_ITS_OWN = ("all", "poll", "opaque")


class Objects:
    """The four tables of one trace. Set the attributes before any item is filled."""

    lanes: list[Lane]
    comms: list[Communicator]  # by id
    columns: Columns

    def __init__(self) -> None:
        self.calls = Table(Call, self._call, lambda: self.sorts.of_calls)
        self.operations = Table(Operation, self._operation, lambda: self.sorts.of_operations)
        self.messages = Table(Message, self._message, lambda: self.sorts.of_operations)
        self.collectives = Table(Collective, self._collective, lambda: self.sorts.of_collectives)
        # For a call with `waits_since`, by its row: it waits for the first so many of these rows.
        self._chains: dict[int, tuple[array[int], int]] = {}

    @cached_property
    def sorts(self) -> Sorts:
        """The sorts of the items."""
        return Sorts(self.columns)

    def unmatched(self, row: int) -> Operation:
        """A passing copy of an operation, for use before the matching. Use none of its links."""
        return Operation(*self._operation(row))

    # Python reads single numbers from a memoryview several times faster than from an array.

    @cached_property
    def _calls(self) -> Any:
        return _as_views(self.columns.calls)

    @cached_property
    def _operations(self) -> Any:
        return _as_views(self.columns.operations)

    def _call(self, row: int) -> tuple[Any, ...]:
        calls = self._calls
        rank = bisect_right(self.columns.first_calls, row) - 1
        lane = self.lanes[rank]
        own = self.columns.lanes[rank]
        index = row - own.first_call
        form = own.log.forms[calls.entry[row]]
        entry = form.event
        leave = None if calls.leave[row] == NONE else own.log.forms[calls.leave[row]].event
        assert type(entry) is Enter and (leave is None or type(leave) is Leave)
        details = own.details.get(index, _NO_DETAILS)

        first = own.first_operation + calls.first_operation[row]
        posts = self._links(range(first, first + len(entry.posts))) if entry.posts else ()
        waits: Sequence[Operation] = ()
        lacks_waits = False
        if form.waits or entry.waits_since >= 0:
            waits, lacks_waits = self._waits(row, own)
        if posts and entry.kind in _WAITS_FOR_ITS_OWN and not details.earlier:
            waits = (*waits, *posts) if waits else posts
        completes: tuple[Operation, ...] = ()
        if leave and not details.earlier:
            completes = posts if leave.done is None else self._completed(row, own, leave.done)
        return (
            rank,
            index,
            entry.name,
            entry.line,
            entry.kind,
            calls.start[row],
            calls.end[row],
            leave is not None,
            leave.error if leave else "",
            details.count,
            (entry.doubt and not details.is_cleared) or (lacks_waits and entry.kind == "any"),
            entry.family or family_of(entry.name),
            lane.host,
            lane.sites.get(entry.site, ()) if entry.site else details.frames,
            details.earlier,
            posts,
            waits,
            posts if completes == posts else completes,
            details.between,
            None if details.made is None else self.comms[details.made],
        )

    def _links(self, rows: Iterable[int]) -> tuple[Operation, ...]:
        return tuple(map(self.operations.link, rows))

    def _completed(
        self, row: int, own: LaneColumns, outcomes: tuple[Done, ...]
    ) -> tuple[Operation, ...]:
        """The operations that a call ended, except those that failed to start."""
        place = self._calls.leave_numbers[row]
        ended = []
        for done in outcomes:
            index = own.operations.index_of(own.log.numbers[place])
            if index is not None and done.how not in ("void", "skipped"):
                ended.append(self.operations.link(own.first_operation + index))
            place += NUMBERS_OF_A_DONE
        return tuple(ended)

    def _waits(self, row: int, own: LaneColumns) -> tuple[Sequence[Operation], bool]:
        """The earlier operations that a call waits for, and whether the lane lacks some."""
        listed, since = self._listed_waits(row, own)
        if since is None:
            known = [each for each in listed if each != NONE]
            return self._links(known), len(known) < len(listed)
        chain, length = self._chain(row, own)
        rows = np.array(chain[:length], np.int32)
        known_rows = rows[rows != NONE]
        finish = self.columns.operations.finish[known_rows]
        is_open = (finish == NONE) | (finish >= row)
        return Rows(self.operations, known_rows[is_open]), len(known_rows) < length

    def _listed_waits(self, row: int, own: LaneColumns) -> tuple[list[int], int | None]:
        """The rows of a call's `waits`, and that of its `waits_since`. NONE: it is not there."""
        form = own.log.forms[self._calls.entry[row]]
        entry, _, count = form
        assert type(entry) is Enter
        first = self._calls.entry_numbers[row] + form.first_wait
        indices = map(own.operations.index_of, own.log.numbers[first : first + count])
        # One that is missing has ended, unless an earlier %%px cell started it.
        may_be_open = bool(self.lanes[bisect_right(self.columns.first_calls, row) - 1].numbers)
        listed = [
            NONE if index is None else own.first_operation + index
            for index in indices
            if index is not None or may_be_open
        ]
        if entry.waits_since < 0:
            return listed, None
        index = own.calls.index_of(own.log.numbers[first + count])
        is_missing = index is None or own.first_call + index >= row
        return listed, NONE if is_missing else own.first_call + (index or 0)

    def _chain(self, row: int, own: LaneColumns) -> tuple["array[int]", int]:
        """All that a call and those of its `waits_since` list. A series of calls shares them."""
        unread = []
        earlier: int | None = row
        while earlier is not None and earlier != NONE and earlier not in self._chains:
            listed, since = self._listed_waits(earlier, own)
            unread.append((earlier, listed))
            earlier = since
        missing = array("i", [NONE] if earlier == NONE else [])
        chain, length = self._chains.get(
            NONE if earlier is None else earlier, (missing, len(missing))
        )
        for call, listed in reversed(unread):
            if listed and length < len(chain):
                chain = chain[:length]
            chain.extend(listed)
            length += len(listed)
            self._chains[call] = (chain, length)
        return chain, length

    def _operation(self, row: int) -> tuple[Any, ...]:
        columns = self.columns
        operations = self._operations
        rank, post, comm = columns.posts[operations.post[row]]
        own = columns.lanes[rank]
        index = row - own.first_operation
        finish = done = None
        data = post.data
        if operations.outcome[row] != NONE:
            finish = self.calls.link(operations.finish[row])
            _, source, _, nbytes, how, sent, values = astuple(
                columns.outcomes[operations.outcome[row]]
            )
            number = own.operations.number_at(index)
            done = Done(number, source, operations.found_tag[row], nbytes, how, sent, values)
            data = sent or data
        meeting = columns.matching.joins.item(row)
        is_matched = meeting != NONE
        claim = operations.claim[row]
        return (
            rank,
            index,
            post.kind,
            self.comms[comm],
            post.peer,
            operations.tag[row],
            data,
            post.mode,
            post.part,
            post.forced,
            self.calls.link(operations.start[row]),
            finish,
            done,
            self.messages.link(meeting) if is_matched and post.kind != "collective" else None,
            self.collectives.link(meeting) if is_matched and post.kind == "collective" else None,
            operations.cancelling[row],
            None if claim == NONE else self.operations.link(claim),
            operations.dropped[row],
            post.access,
            post.promises,
            post.file,
        )

    def _message(self, row: int) -> tuple[Any, ...]:
        matching = self.columns.matching
        send = self.operations[row]
        receive = matching.partner.item(row)
        probes: tuple[Operation, ...] = ()
        if len(matching.probes):
            first, stop = matching.probed.searchsorted(np.array([row, row + 1], np.int32))
            probes = self._links(matching.probes[first:stop].tolist())
        return (
            send.rank,
            send.peer,
            send.tag,
            send.data.nbytes if send.data else 0,
            send.comm,
            send,
            None if receive == NONE else self.operations.link(receive),
            probes,
            not matching.unsure.item(row),
        )

    def _collective(self, row: int) -> tuple[Any, ...]:
        members = list(map(self.operations.__getitem__, self.members_of(row).tolist()))
        first = members[0]
        assert first.part
        return (
            first.part.name,
            first.part.members or first.comm.members,
            next((op.peer for op in members if op.peer != NOBODY), None),
            first.comm,
            first.part.flow,
            first.family,
            {op.rank: op for op in members},
        )

    def members_of(self, collective: int) -> Ints:
        """The rows of a collective's operations."""
        matching = self.columns.matching
        first, stop = matching.first_member[collective : collective + 2].tolist()
        return matching.members[first:stop]


def planned_operation(rank: int, post: Post, comm: Communicator, call: Call) -> Operation:
    """An operation that a persistent request would start. It is in no lane."""
    return Operation(
        rank,
        NONE,
        post.kind,
        comm,
        post.peer,
        post.tag,
        post.data,
        post.mode,
        post.part,
        post.forced,
        call,
    )


def _as_views(columns: Any) -> SimpleNamespace:
    return SimpleNamespace(
        **{each.name: getattr(columns, each.name).data for each in fields(columns)}
    )
