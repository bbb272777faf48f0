"""Turn the calls and operations of one rank's log into columns. Rows count from 0 in each lane."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mpikit.trace import arrays
from mpikit.trace.arrays import NONE, Ints
from mpikit.trace.columns import CallColumns, OperationColumns, listed_waits
from mpikit.trace.events import Done, Enter, Event, Leave, Post
from mpikit.trace.families import Family
from mpikit.trace.numbering import Numbering
from mpikit.trace.packed import NUMBERS_OF_A_DONE, PackedLog, numbers_of_post
from mpikit.trace.table import family_of


class Visit(NamedTuple):
    """An event that is no call, or that has a note; and where in the log it stands.

    Attributes:
        position: its index.
        call: the index of the latest call that was entered, or NONE.
    """

    position: int
    call: int


class Unpacker:
    """Reads the calls of a log at once, and its operations on demand.

    Attributes:
        calls: their columns.
        operation_count: how many operations they post.
        posts: the posts of each form, one form after another.
        visits: in order; and last, one just after the log's end.
    """

    def __init__(self, log: PackedLog, origin: float) -> None:
        """`origin` is the time in the log that becomes 0."""
        self._log = log
        codes = arrays.narrowed(np.array(log.codes))
        is_used = np.zeros(len(log.forms), np.bool_)
        is_used[codes] = True
        self._events: list[Event | None] = [
            form.event if used else None for form, used in zip(log.forms, is_used, strict=True)
        ]
        self._posts = [event.posts if type(event) is Enter else () for event in self._events]
        self.posts = [post for posts in self._posts for post in posts]
        self._post_counts = arrays.ints(map(len, self._posts))

        is_entry = arrays.flags(type(event) is Enter for event in self._events)[codes]
        is_return = arrays.flags(type(event) is Leave for event in self._events)[codes]
        calls_before = arrays.offsets(is_entry)
        self.calls = self._read_calls(codes, arrays.rows_with(is_entry), is_return, calls_before)
        self.calls.start -= origin
        self.calls.end -= origin

        is_visited = np.append(~(is_entry | is_return), True)
        is_visited[list(log.notes)] = True
        positions = is_visited.nonzero()[0]
        latest = calls_before[np.minimum(positions + 1, len(log))] - 1
        self.visits: Iterator[Visit] = map(Visit, positions.tolist(), latest.tolist())

    def _read_calls(
        self, codes: Ints, entries: Ints, is_return: arrays.Flags, calls_before: Ints
    ) -> CallColumns:
        returns = arrays.rows_with(is_return)
        returned = calls_before[returns] - 1
        if len(returned) and returned[0] < 0:
            raise ValueError("a call returns before any is entered")
        leaves = arrays.filled(len(entries))  # the position of each call's Leave
        leaves[returned] = returns
        first_numbers = self._log.first_numbers()
        entry_codes = codes[entries]
        first_operations = arrays.offsets(self._post_counts[entry_codes])
        self.operation_count = int(first_operations[-1])
        return CallColumns(
            start=np.asarray(self._log.times)[entries],
            end=np.asarray(self._log.times)[np.maximum(entries, leaves)],
            entry=entry_codes,
            leave=arrays.look_up(codes, leaves),
            entry_numbers=first_numbers[entries],
            leave_numbers=first_numbers[leaves],
            first_operation=first_operations[:-1],
        )

    def calls_by_form(self, test: Callable[[Enter], object]) -> Iterator[tuple[Enter, Ints]]:
        """Each form that passes the test, with its calls, in the order of their first calls."""
        for code, event in enumerate(self._events):
            if type(event) is Enter and test(event):
                order, firsts = self._in_order_of_forms
                yield event, order[firsts[code] : firsts[code + 1]]

    @cached_property
    def _in_order_of_forms(self) -> tuple[Ints, Ints]:
        entry = self.calls.entry
        counts = np.bincount(entry, minlength=len(self._events))
        return entry.argsort(kind="stable").astype(np.int32), arrays.offsets(counts)

    def operations(self, numbering: Numbering, outcomes: dict[Done, int]) -> OperationColumns:
        """The columns of the operations. `outcomes` numbers each Done, and gets the new ones."""
        numbers = arrays.narrowed(np.asarray(self._log.numbers))
        start, post = arrays.expand(self.calls.entry, self._post_counts)
        places = arrays.ints(place for posts in self._posts for place in _places_of_tags(posts))
        tags_at = self.calls.entry_numbers[start] + places[post]
        count = len(post)
        operations = OperationColumns(
            post=post,
            tag=arrays.narrowed(numbers[tags_at]),
            start=start,
            finish=arrays.filled(count),
            outcome=arrays.filled(count),
            found_tag=arrays.filled(count, 0),
            claim=arrays.filled(count),
            cancelling=np.zeros(count, np.bool_),
            dropped=np.zeros(count, np.bool_),
        )
        if any(each.claim is not None for each in self.posts):
            has_claim = arrays.flags(each.claim is not None for each in self.posts)[post]
            operations.claim[has_claim] = numbering.indices_of(numbers[tags_at[has_claim] + 1])
        self._end_as_asked(operations, outcomes)
        self._end_as_logged(operations, numbers, numbering, outcomes)
        self._mark_cancelling(operations, numbering)
        return operations

    def _end_as_asked(self, operations: OperationColumns, outcomes: dict[Done, int]) -> None:
        """End the operations of each call whose Leave lists none."""
        is_plain = arrays.flags(type(each) is Leave and each.done is None for each in self._events)
        if not is_plain.any():
            return
        ended = arrays.look_up(is_plain, self.calls.leave, False)[operations.start]
        as_asked = (Done(0, post.peer, post.tag) for post in self.posts)
        codes = arrays.ints(outcomes.setdefault(done, len(outcomes)) for done in as_asked)
        operations.finish[ended] = operations.start[ended]
        operations.outcome[ended] = codes[operations.post[ended]]
        operations.found_tag[ended] = operations.tag[ended]

    def _end_as_logged(
        self,
        operations: OperationColumns,
        numbers: Ints,
        numbering: Numbering,
        outcomes: dict[Done, int],
    ) -> None:
        by_form = [event.done or () if type(event) is Leave else () for event in self._events]
        by_form.append(())  # for NONE
        finish, items = arrays.expand(self.calls.leave, arrays.ints(map(len, by_form)))
        places = arrays.ints(place for dones in by_form for place in range(len(dones)))
        numbers_at = self.calls.leave_numbers[finish] + NUMBERS_OF_A_DONE * places[items]
        if len(items) and int(numbers[numbers_at].max()) >= numbering.number_at(numbering.count):
            raise IndexError("a call completes an operation that was never started")
        ended = numbering.indices_of(numbers[numbers_at])
        is_known = ended != NONE
        ended = ended[is_known]
        logged = (done for dones in by_form for done in dones)
        codes = arrays.ints(outcomes.setdefault(done, len(outcomes)) for done in logged)
        operations.finish[ended] = finish[is_known]
        operations.outcome[ended] = codes[items[is_known]]
        operations.found_tag[ended] = numbers[numbers_at[is_known] + 1]

    def _mark_cancelling(self, operations: OperationColumns, numbering: Numbering) -> None:
        for _, calls in self.calls_by_form(_is_cancel):
            numbers = listed_waits(
                self._log, self.calls.entry[calls], self.calls.entry_numbers[calls]
            )
            cancelled = numbering.indices_of(numbers)
            operations.cancelling[cancelled[cancelled != NONE]] = True


def _is_cancel(event: Enter) -> bool:
    return not event.posts and (event.family or family_of(event.name)) is Family.CANCEL


def _places_of_tags(posts: tuple[Post, ...]) -> Iterator[int]:
    """Where each post's tag stands among the numbers of their call."""
    place = 0
    for post in posts:
        yield place
        place += numbers_of_post(post)
