"""Wildcards that could have matched another sender."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from mpikit.diagnose import words
from mpikit.diagnose.finding import Finding
from mpikit.prose import name_ranks
from mpikit.trace.events import ANY
from mpikit.trace.match import Mailboxes, takes
from mpikit.trace.model import Call, Message, Operation, Trace
from mpikit.trace.order import knowledge


@dataclass(frozen=True)
class Race:
    wildcard: Operation
    won: Message
    rival: Message


def wildcards(trace: Trace, rank: int) -> list[Operation]:
    """A rank's wildcards, numbered as the recorder numbers them."""
    return [
        op
        for op in trace.lanes[rank].operations
        if op.peer == ANY and not (op.kind == "probe" and op.withdrawn)
    ]


def _matched_by(ops: list[Operation]) -> dict[Operation, Call]:
    """For each wildcard, the first call by whose return it had surely matched.

    That may be before its own Wait: a later receive got a message that it would have taken first.
    """
    matched: dict[Operation, Call] = {}
    later: dict[tuple[int, int, int], Call] = {}
    for op in reversed(ops):
        if op.message and op.finish and op.completed and not op.claim:
            for tag in (op.message.tag, ANY):
                key = op.rank, op.comm.id, tag
                later[key] = min(later.get(key, op.finish), op.finish, key=lambda call: call.index)
            if op.peer == ANY:
                matched[op] = later[op.rank, op.comm.id, op.tag]
    return matched


class Races:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._wildcards = [wildcards(trace, rank) for rank in range(trace.size)]
        self._known = knowledge(trace) if any(self._wildcards) else []

    def __iter__(self) -> Iterator[Race]:
        if not self._known:
            return
        mailboxes = Mailboxes(op.message for op in self._trace.operations("send") if op.message)
        ops = [op for op in self._trace.operations("receive", "probe") if op.message]
        matched = _matched_by(ops)
        for op in ops:
            if op.message and op in matched:
                for rival in mailboxes.candidates(op, ANY):
                    if rival.source != op.message.source and self._in_time(
                        matched[op], op.message, rival
                    ):
                        yield Race(op, op.message, rival)
            if op.message and takes(op):
                mailboxes.taken.add(op.message)

    def _after(self, later: Call, earlier: Call | None) -> bool:
        """Whether `earlier` must have returned before `later` was entered."""
        if earlier is None or later.rank == earlier.rank:
            return earlier is not None and later.index > earlier.index
        return self._known[later.rank][later.index][earlier.rank] > earlier.index

    def _in_time(self, matched: Call, won: Message, rival: Message) -> bool:
        """A message that is sent only once the wildcard has matched is no rival."""
        sent = rival.send.start
        told = won.send.mode == "synchronous" and self._after(sent, won.send.finish)
        return not told and not self._after(sent, matched)

    def script(self, race: Race) -> dict[int, dict[int, int]]:
        """For each rank, the sender that its n-th wildcard must match so that the rival wins."""
        forced: dict[int, dict[int, int]] = {}
        target, sent = race.wildcard, race.rival.send.start
        for rank, ops in enumerate(self._wildcards):
            for n, op in enumerate(ops):
                before = self._after(sent, op.finish) or self._after(target.start, op.finish)
                if op is target:
                    forced.setdefault(rank, {})[n] = race.rival.source
                elif op.message and (before or (rank == target.rank and op.index < target.index)):
                    forced.setdefault(rank, {})[n] = op.message.source
        return forced


def races(trace: Trace) -> Iterator[Finding]:
    for group in words.alike(Races(trace), lambda race: race.wildcard.start.line):
        first = group[0]
        rivals = [race.rival for race in group if race.wildcard is first.wildcard]
        count = len({race.wildcard for race in group})
        yield words.finding(
            trace,
            "message-race",
            f"rank {first.wildcard.rank}'s wildcard could have matched another sender"
            + words.times(count),
            [
                (first.wildcard.start, f"matched rank {first.won.source}"),
                *((rival.send.start, "could have come first") for rival in rivals),
            ],
            why=f"MPI.ANY_SOURCE takes whichever message comes first, and that of"
            f" {name_ranks(rival.source for rival in rivals)} might. That is fine if the program"
            " works in any order.",
            advice="Run it with explore to try other orders, or name the source.",
            lesson="01_send_recv",
        )


def blame(finding: Finding, race: Race) -> Finding:
    """The finding of a rerun in which the rival won this race, reworded to say so."""
    call = race.wildcard.start
    how = (
        f"This happens when the wildcard at line {call.line} on rank {call.rank} matches rank"
        f" {race.rival.source} instead of rank {race.won.source}, as it may on any run."
    )
    lines = tuple(dict.fromkeys((*finding.lines, call.line)))
    return replace(finding, why=f"{how} {finding.why}".strip(), lines=lines)
