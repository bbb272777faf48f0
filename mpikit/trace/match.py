"""Pair sends with receives, and collective calls with each other, by MPI's own rules."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from mpikit.trace import arrays
from mpikit.trace.arrays import NONE, Flags, Ints
from mpikit.trace.events import ANY
from mpikit.trace.mailboxes import Envelopes, Mailboxes
from mpikit.trace.model import Operation
from mpikit.trace.objects import Objects


def requested_source(op: Operation) -> int:
    """The source that a receive or probe gave MPI: its own, or the one that `explore` chose."""
    return op.peer if op.forced == ANY else op.forced


def takes_message(op: Operation) -> bool:
    """Whether a receive or probe removes its message from the mailbox. A plain probe only looks."""
    return op.kind == "receive" or op.mode == "matched"


def is_undecided(op: Operation) -> bool:
    """Whether the logs leave open which message, if any, a receive or probe will match."""
    if op.completed:
        return op.done is not None and op.done.source == ANY
    return op.cancelling or requested_source(op) == ANY


def _source_to_look_for(op: Operation) -> int:
    """The source that a receive found, or else the one that it asks for. ANY if undecided."""
    if is_undecided(op):
        return ANY
    return op.done.source if op.done and op.completed else requested_source(op)


class Matched(NamedTuple):
    """The rows of some operations that a matching has used."""

    sends: Ints  # of messages
    signals: Ints  # the sends of those
    received: Ints  # the receives that have completed with a message


class Matcher:
    """Fills in the `matching` of a trace's columns."""

    def __init__(self, objects: Objects) -> None:
        self._columns = objects.columns
        self._matching = objects.columns.matching
        self._sorts = arrays.narrowed(objects.sorts.of_unmatched_operations())
        self._samples = list(map(objects.unmatched, arrays.first_rows(self._sorts).tolist()))

    def match(self, settled: bool) -> Matched:
        """Do so. If the run has `settled`, pending wildcards take what they can."""
        sends = self._rows(lambda op: op.kind == "send")
        self._matching.joins[sends] = sends
        self._match_receives(sends, settled)
        self._follow_claims()
        self._list_partners()
        self._match_collectives()
        is_signal = self._flags(sends, lambda op: op.mode == "signal")
        received = self._rows(
            lambda op: op.kind == "receive" and op.completed and op.mode != "signal"
        )
        has_message = self._matching.partner[received] != NONE
        return Matched(sends[~is_signal], sends[is_signal], received[has_message])

    def _rows(self, test: Callable[[Operation], object]) -> Ints:
        """The operations that take effect, and pass the test."""
        passes = arrays.flags(op.takes_effect and test(op) for op in self._samples)
        return arrays.rows_with(passes[self._sorts])

    def _numbers(self, rows: Ints, function: Callable[[Operation], int]) -> Ints:
        return arrays.narrowed(arrays.ints(map(function, self._samples)))[self._sorts[rows]]

    def _flags(self, rows: Ints, test: Callable[[Operation], object]) -> Flags:
        return arrays.flags(map(test, self._samples))[self._sorts[rows]]

    # Messages

    def _match_receives(self, sends: Ints, settled: bool) -> None:
        """Give the receives and probes their messages, in the order of their posting."""
        operations = self._columns.operations
        rows = self._rows(lambda op: op.kind in ("receive", "probe"))
        rows = rows[operations.claim[rows] == NONE]
        if not len(rows) or not len(sends):
            return
        messages = Envelopes(
            comm=self._numbers(sends, lambda op: op.comm.id),
            dest=self._numbers(sends, lambda op: op.peer),
            source=self._numbers(sends, lambda op: op.rank),
            tag=operations.tag[sends],
        )
        has_found = self._flags(rows, lambda op: op.completed and not is_undecided(op))
        questions = Envelopes(
            comm=self._numbers(rows, lambda op: op.comm.id),
            dest=self._numbers(rows, lambda op: op.rank),
            source=self._numbers(rows, _source_to_look_for),
            tag=np.where(has_found, operations.found_tag[rows], operations.tag[rows]),
        )
        mailboxes = Mailboxes(messages, questions)
        takes = self._flags(rows, takes_message)
        is_open = questions.source == ANY
        found = arrays.filled(len(rows))
        _match_decided(arrays.rows_with(~is_open), takes, mailboxes, found)
        if is_open.any():
            unsure = _contested(questions, messages, found)
            self._matching.unsure[sends[found[unsure]]] = True
            if settled:
                pending = arrays.rows_with(is_open & ~operations.cancelling[rows])
                guessing = set(questions.dest[unsure].tolist())
                self._guess(pending, questions.dest, takes, mailboxes, found, sends, guessing)
        self._matching.joins[rows] = arrays.look_up(sends, found)

    def _guess(
        self,
        pending: Ints,
        ranks: Ints,
        takes: Flags,
        mailboxes: Mailboxes,
        found: Ints,
        sends: Ints,
        guessing: set[int],
    ) -> None:
        """Give each pending wildcard its likeliest message. A rank that guesses is unsure after."""
        for question in pending.tolist():
            candidates = mailboxes.candidates(question)
            if not candidates:
                continue
            rank = ranks.item(question)
            if len(candidates) > 1:
                guessing.add(rank)
            message = min(candidates, key=lambda each: self._likeliest_first(sends.item(each)))
            found[question] = message
            self._matching.unsure[sends[message]] = rank in guessing
            if takes[question]:
                mailboxes.take(message)

    def _likeliest_first(self, row: int) -> tuple[bool, bool, float]:
        """A key that sorts sends by how likely it is that a wildcard has taken their messages.

        A synchronous send that has completed was surely received, and a large one very likely.
        """
        send = self._samples[self._sorts[row]]
        surely = send.completed and send.mode == "synchronous"
        time = self._columns.calls.start.item(self._columns.operations.start[row])
        return not surely, not send.completed, time

    def _follow_claims(self) -> None:
        """Give each Message.Recv the message that its probe took."""
        rows = self._rows(lambda op: op.kind == "receive" and op.mode == "matched")
        claims = self._columns.operations.claim[rows]
        is_known = claims != NONE
        self._matching.joins[rows[is_known]] = self._matching.joins[claims[is_known]]

    def _list_partners(self) -> None:
        matching = self._matching
        receives = self._with_message(self._rows(lambda op: op.kind == "receive"))
        matching.partner[receives] = matching.joins[receives]
        matching.partner[matching.joins[receives]] = receives
        probes = self._with_message(self._rows(lambda op: op.kind == "probe"))
        matching.partner[probes] = matching.joins[probes]
        matching.probes = probes[matching.joins[probes].argsort(kind="stable")]
        matching.probed = matching.joins[matching.probes]

    def _with_message(self, rows: Ints) -> Ints:
        return np.compress(self._matching.joins[rows] != NONE, rows)

    # Collectives

    def _match_collectives(self) -> None:
        """Join each member's n-th collective on a communicator with the others' n-th."""
        rows = self._rows(lambda op: op.kind == "collective")
        if not len(rows):
            return
        known: dict[Hashable, int] = {}
        scopes = self._numbers(rows, lambda op: known.setdefault(_scope(op), len(known)))
        series = arrays.number_alike(scopes, self._numbers(rows, lambda op: op.rank))
        order = series.argsort(kind="stable")
        turns = np.empty_like(series)
        turns[order] = arrays.places_in_runs(series[order])
        collectives = arrays.number_alike(scopes, turns)
        self._matching.joins[rows] = collectives
        self._matching.members = rows[collectives.argsort(kind="stable")]
        self._matching.first_member = arrays.offsets(np.bincount(collectives))


def _scope(op: Operation) -> Hashable:
    """Collectives match in order among those with the same scope."""
    if op.kind != "collective":
        return None
    assert op.part
    # Sorted: members who list the group in different orders still meet, and then disagree.
    return op.comm.id, tuple(sorted(op.part.members)), op.part.scope


def _match_decided(questions: Ints, takes: Flags, mailboxes: Mailboxes, found: Ints) -> None:
    """Put the first message that fits each of these questions into `found`."""
    results = found.data
    for question, is_taken in zip(questions.data, takes[questions].data, strict=True):
        message = results[question] = mailboxes.first(question)
        if is_taken and message != NONE:
            mailboxes.take(message)


def _contested(questions: Envelopes, messages: Envelopes, found: Ints) -> Ints:
    """The questions whose message an earlier, undecided receive may have taken."""
    undecided = arrays.rows_with(questions.source == ANY)
    matched = arrays.rows_with(found != NONE)
    both = np.concatenate([undecided, matched])
    is_contested = np.zeros(len(matched), np.bool_)
    for tags in (messages.tag[found[matched]], arrays.filled(len(matched), ANY)):
        all_tags = np.concatenate([questions.tag[undecided], tags])
        boxes = arrays.number_alike(questions.comm[both], questions.dest[both], all_tags)
        earliest = both[arrays.first_rows(boxes)[boxes[len(undecided) :]]]
        is_contested |= (questions.source[earliest] == ANY) & (earliest < matched)
    return matched[is_contested]
