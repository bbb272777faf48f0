"""Wildcards that could have matched another sender."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mpikit.diagnose import advice, words
from mpikit.diagnose.assemble import MOST_GROUPS, Remark, about_calls
from mpikit.diagnose.finding import Finding
from mpikit.prose import name_ranks
from mpikit.trace import arrays
from mpikit.trace.arrays import NONE, Flags, Ints
from mpikit.trace.events import ANY
from mpikit.trace.mailboxes import Envelopes, Mailboxes
from mpikit.trace.match import takes_message
from mpikit.trace.model import Call, Message, Operation, Trace
from mpikit.trace.order import VectorClocks
from mpikit.trace.rows import Rows
from mpikit.trace.window_order import clocks_with_signals


@dataclass(frozen=True)
class Race:
    """A wildcard matched one message, and could have matched a rival from another sender."""

    wildcard: Operation
    winner: Message
    rival: Message


def races(trace: Trace) -> Iterator[Finding]:
    """A note for each line with a wildcard that could have matched another sender."""
    finder = RaceFinder(trace)
    by_place: dict[str, list[tuple[Operation, int]]] = {}
    for wildcard, count in finder.racing_wildcards().counted():
        by_place.setdefault(wildcard.start.place, []).append((wildcard, count))
    for repeats in list(by_place.values())[:MOST_GROUPS]:
        wildcard, _ = repeats[0]
        its_races = finder.races_of(wildcard)
        rivals = [race.rival for race in its_races]
        times = words.times(sum(count for _, count in repeats))
        remarks = [Remark(wildcard.start, f"matched rank {its_races[0].winner.source}")]
        remarks += [Remark(rival.send.start, "could have come first") for rival in rivals]
        yield about_calls(
            trace,
            "message-race",
            f"rank {wildcard.rank}'s wildcard could have matched another sender{times}",
            remarks,
            advice.messages.RACE.fill(rivals=name_ranks(rival.source for rival in rivals)),
        )


def after_exploring(findings: list[Finding]) -> list[Finding]:
    """The findings of a run with `explore`, whose notes must not recommend that option."""
    cure = advice.messages.RACE_EXPLORED.cure
    return [
        replace(each, advice=cure) if each.kind == "message-race" else each for each in findings
    ]


def wildcards(trace: Trace, rank: int) -> Rows[Operation]:
    """A rank's receives and probes from ANY_SOURCE, numbered as the recorder numbers them."""
    return trace.lanes[rank].operations.where(
        lambda op: op.peer == ANY and not (op.kind == "probe" and op.withdrawn)
    )


class RaceFinder:
    """Finds the races in a trace."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._columns = trace.columns
        self._operations = trace.all_operations

    def racing_wildcards(self) -> Rows[Operation]:
        """The wildcards that have a rival, in order."""
        rows, _ = self._pairs
        return self._operations.only(rows[arrays.run_starts(rows)])

    def races_of(self, wildcard: Operation) -> list[Race]:
        """The races of one wildcard."""
        rows, rivals = self._pairs
        first, stop = rows.searchsorted(arrays.ints([wildcard.row, wildcard.row + 1]))
        messages = Rows(self._trace.messages.table, rivals[first:stop])
        return [Race(wildcard, wildcard.message, rival) for rival in messages if wildcard.message]

    def races(self) -> Iterator[Race]:
        """All races, in the order of their wildcards."""
        return (race for wildcard in self.racing_wildcards() for race in self.races_of(wildcard))

    def returned_before(self, earlier: Call | None, later: Call) -> bool:
        """Whether `earlier` must have returned before `later` was entered."""
        if earlier is None:
            return False
        return bool(self._returned_before(arrays.ints([earlier.row]), arrays.ints([later.row]))[0])

    @cached_property
    def _clocks(self) -> VectorClocks:
        return clocks_with_signals(self._trace)

    @cached_property
    def _pairs(self) -> tuple[Ints, Ints]:
        """The rows of a wildcard and of a rival, for each race.

        A rival is from another sender, who need not wait until the wildcard has matched.
        """
        if not self._operations.where(_is_decided_wildcard):
            return arrays.filled(0), arrays.filled(0)
        takers = self._trace.operations("receive", "probe").where(lambda op: op.message)
        rows, others = self._other_candidates(takers)
        columns = self._columns.operations
        sent = columns.start[others]
        is_too_late = self._returned_before(self._matched_by(takers)[rows], sent)
        # A synchronous send that has returned also shows that the wildcard has matched.
        winners = self._columns.matching.partner[rows]
        shows = self._operations.table.by_row(
            lambda op: op.mode == "synchronous" and bool(op.finish)
        )
        telling = shows[winners].nonzero()[0]
        is_too_late[telling] |= self._returned_before(
            columns.finish[winners[telling]], sent[telling]
        )
        return rows[~is_too_late], others[~is_too_late]

    def _other_candidates(self, takers: Rows[Operation]) -> tuple[Ints, Ints]:
        """Do the matching again, and see which other messages each wildcard could have had."""
        by_row = self._operations.table.by_row
        comms = by_row(lambda op: op.comm.id)
        ranks = by_row(lambda op: op.rank)
        tags = self._columns.operations.tag
        sends = self._trace.operations("send").rows
        asking = takers.where(_is_decided_wildcard).rows
        mailboxes = Mailboxes(
            Envelopes(comms[sends], by_row(lambda op: op.peer)[sends], ranks[sends], tags[sends]),
            Envelopes(comms[asking], ranks[asking], arrays.filled(len(asking), ANY), tags[asking]),
        )
        del comms, tags
        rows = takers.rows
        winners = sends.searchsorted(self._columns.matching.partner[rows])
        questions = arrays.filled(len(rows))
        questions[rows.searchsorted(asking)] = np.arange(len(asking))
        takes = by_row(takes_message)[rows]
        sources = ranks[sends].data
        found = array("i")  # a question and a message, again and again
        for question, winner, is_taken in zip(
            questions.data, winners.data, takes.data, strict=True
        ):
            if question != NONE:
                for other in mailboxes.candidates(question):
                    if sources[other] != sources[winner]:
                        found.extend((question, other))
            if is_taken:
                mailboxes.take(winner)
        pairs = np.frombuffer(found, np.int32)
        return asking[pairs[::2]], sends[pairs[1::2]]

    def _matched_by(self, takers: Rows[Operation]) -> Ints:
        """By the row of a completed wildcard, the first call by whose return it had surely matched.

        That may be before its own Wait: a later receive got a message that it would have taken.
        """
        columns = self._columns.operations
        rows = takers.where(lambda op: op.completed and not op.claim).rows[::-1]
        mailboxes = self._operations.table.by_row(
            lambda op: op.comm.id * self._trace.size + op.rank
        )[rows]
        finish = columns.finish[rows]
        tags = columns.tag[self._columns.matching.partner[rows]]
        matched_by = arrays.filled(len(columns.finish))
        matched_by[rows] = np.where(
            columns.tag[rows] == ANY,
            arrays.least_so_far(finish, arrays.number_alike(mailboxes)),
            arrays.least_so_far(finish, arrays.number_alike(mailboxes, tags)),
        )
        return matched_by

    def _returned_before(self, earlier: Ints, later: Ints) -> Flags:
        """For pairs of rows of calls, whether one must have returned before the other began."""
        columns = self._columns
        ranks = columns.ranks_of(earlier)
        result: Flags = later > earlier
        apart = (ranks != columns.ranks_of(later)).nonzero()[0]
        if len(apart):
            known = self._clocks.latest_known(later[apart], ranks[apart])
            result[apart] = known + np.array(columns.first_calls)[ranks[apart]] > earlier[apart]
        return result


def _is_decided_wildcard(op: Operation) -> bool:
    """Whether it asked for any source, and has completed with a message."""
    return bool(op.peer == ANY and op.message and op.completed and not op.claim)
