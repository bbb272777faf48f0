"""A trace's calls and operations as columns of numbers. objects.py makes the objects from these.

Both are in the order of `Trace.calls`: rank by rank. A column that names a row has NONE for none.
Codes and tags are `arrays.narrowed`.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mpikit.trace import arrays
from mpikit.trace.arrays import NONE, Flags, Ints, Times
from mpikit.trace.events import Done, Frame, Post
from mpikit.trace.numbering import Numbering
from mpikit.trace.packed import PackedLog


def _no_rows() -> Ints:
    return arrays.filled(0)


@dataclass(eq=False)
class CallColumns:
    """One row for each call.

    Attributes:
        start: when it was entered.
        end: when it returned.
        entry: the code of its `Enter` in its rank's log.
        leave: that of its `Leave`, or NONE.
        entry_numbers: where the numbers of its `Enter` begin in that log.
        leave_numbers: the same for its `Leave`.
        first_operation: the index in its lane of the first operation that it started.
    """

    start: Times
    end: Times
    entry: Ints
    leave: Ints
    entry_numbers: Ints
    leave_numbers: Ints
    first_operation: Ints


@dataclass(eq=False)
class OperationColumns:
    """One row for each operation.

    Attributes:
        post: an index into `Columns.posts`.
        tag: as it was asked for.
        start: the row of the call that started it.
        finish: the row of the call that ended it.
        outcome: an index into `Columns.outcomes`, or NONE.
        found_tag: that of its `Done`.
        claim: for Message.Recv, the row of the matched probe.
        cancelling: Cancel was called on it.
        dropped: this %%px cell let its request go.
    """

    post: Ints
    tag: Ints
    start: Ints
    finish: Ints
    outcome: Ints
    found_tag: Ints
    claim: Ints
    cancelling: Flags
    dropped: Flags


@dataclass(eq=False)
class Matching:
    """Which operations belong together. A message has the row of its send.

    Attributes:
        joins: by operation, the row of its message or its collective.
        partner: by operation. For a send, its receive. For a receive or a probe, its send.
        unsure: by operation. It is a send whose message is not `certain`.
        probes: the probes that saw a message, in the order of their sends' rows.
        probed: the send of each of those.
        members: the operations of one collective after another, each in the order of ranks.
        first_member: by collective, where its members begin; and last, where they all end.
    """

    joins: Ints
    partner: Ints
    unsure: Flags
    probes: Ints = field(default_factory=_no_rows)
    probed: Ints = field(default_factory=_no_rows)
    members: Ints = field(default_factory=_no_rows)
    first_member: Ints = field(default_factory=lambda: arrays.filled(1, 0))

    @classmethod
    def none(cls, operations: int) -> "Matching":
        """A matching of this many operations, in which none belong together yet."""
        return cls(
            arrays.filled(operations), arrays.filled(operations), np.zeros(operations, np.bool_)
        )

    def meetings(self) -> Ints:
        """By operation, the first row of its message or collective. If it has neither, its own."""
        meetings = np.where(
            self.joins == NONE, np.arange(len(self.joins), dtype=np.int32), self.joins
        )
        meetings[self.members] = self.members[self.first_member[self.joins[self.members]]]
        return meetings


class Posted(NamedTuple):
    """A post of one form of one rank's log, with the id of its communicator."""

    rank: int
    post: Post
    comm: int


@dataclass(eq=False)
class LaneColumns:
    """What belongs to one rank's rows.

    Attributes:
        log: from which they come. For a %%px cell, the calls of earlier cells are in it too.
        first_call: the row of its first call.
        first_operation: the row of its first operation.
        calls: the rank's numbers for its calls.
        operations: those for its operations.
        shift: the seconds to add to a time in its log.
        details: by the index of a call, those of its fields that other events have set.
    """

    log: PackedLog
    first_call: int
    first_operation: int
    calls: Numbering
    operations: Numbering
    shift: float
    details: dict[int, "CallDetails"] = field(default_factory=dict)


@dataclass(slots=True)
class CallDetails:
    """Fields of a `Call` that few calls need."""

    count: int = 1
    between: float = 0.0
    made: int | None = None  # the id of a communicator
    is_cleared: bool = False  # of the doubt that its rank's threads gave
    earlier: bool = False
    frames: tuple[Frame, ...] = ()  # of an earlier call, which has no site


@dataclass(eq=False)
class Columns:
    """All the rows of a trace.

    Attributes:
        posts: without their numbers: see packed.py.
        outcomes: likewise.
        first_calls: by rank, the row of its first call; and last, the number of all calls.
    """

    lanes: list[LaneColumns]
    calls: CallColumns
    operations: OperationColumns
    matching: Matching
    posts: list[Posted]
    outcomes: list[Done]
    first_calls: list[int]

    @cached_property
    def ranks(self) -> Ints:
        """The rank of each call, narrowed."""
        return arrays.narrowed(np.arange(len(self.lanes))).repeat(np.diff(self.first_calls))

    def ranks_of(self, calls: Ints) -> Ints:
        """The rank of the call in each of these rows."""
        return self.ranks[calls].astype(np.int32)

    def waited_for(self) -> Flags:
        """By operation, whether a call lists it among its `waits`."""
        result = np.zeros(len(self.operations.post), np.bool_)
        for own in self.lanes:
            rows = slice(own.first_call, own.first_call + own.calls.count)
            numbers = listed_waits(own.log, self.calls.entry[rows], self.calls.entry_numbers[rows])
            indices = own.operations.indices_of(numbers)
            result[own.first_operation + indices[indices != NONE]] = True
        return result


def listed_waits(log: PackedLog, entries: Ints, first_numbers: Ints) -> Ints:
    """The numbers in the `waits` of the calls with these codes, whose own numbers begin there."""
    counts = arrays.ints(form.waits for form in log.forms)
    calls, items = arrays.expand(entries, counts)
    # Where each form's waits begin among its numbers, less the number of its first item.
    shifts = arrays.ints(form.first_wait for form in log.forms) - arrays.offsets(counts)[:-1]
    numbers: Ints = np.asarray(log.numbers)[first_numbers[calls] + shifts[entries[calls]] + items]
    return numbers
