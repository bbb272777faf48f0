"""The choices that MPI made in a run, and how `explore` makes one of them come out otherwise.

There are three sorts: the sender that a wildcard matches, the request that Waitany or a relative
completes, and whether a poll succeeds.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mpikit.diagnose import advice, polling
from mpikit.diagnose.assemble import Remark
from mpikit.diagnose.finding import Finding
from mpikit.diagnose.races import Race, RaceFinder, wildcards
from mpikit.trace.families import Family
from mpikit.trace.model import Call, Lane, Operation, Trace

_MOST_POLLS = 4  # lines whose polls are made to fail, each in a rerun of its own
_MOST_RIVALS = 16  # that are considered for one call, which may have thousands of requests


@dataclass(frozen=True)
class Steering:
    """What a rerun forces. The attributes are those of `Job`."""

    forced: dict[int, dict[int, int]] = field(default_factory=dict)
    forced_requests: dict[int, dict[int, tuple[int, ...]]] = field(default_factory=dict)
    failing_poll: tuple[int, str] | None = None

    @property
    def choices(self) -> set[Hashable]:
        """Each thing that it forces."""
        return {
            (rank, number, outcome)
            for by_rank in (self.forced, self.forced_requests)
            for rank, outcomes in by_rank.items()
            for number, outcome in outcomes.items()
        } | ({self.failing_poll} if self.failing_poll else set())


class OrderRace(NamedTuple):
    """A call such as Waitany could have completed a rival, in place of what it did complete."""

    call: Call
    rival: Operation


Alternative = Race | OrderRace | Call  # a call is a poll that succeeded


def selections(lane: Lane) -> Sequence[Call]:
    """A rank's calls such as Waitany that completed something, as the recorder numbers them."""
    families = (Family.COMPLETE_ANY, Family.COMPLETE_SOME)
    return lane.calls.where(lambda call: call.family in families and call.completes)


def lucky_polls(trace: Trace) -> list[Call]:
    """A poll that succeeded, for each line. Those that never failed there come first."""
    polls = [call for call in trace.calls.one_of_each_sort() if call.kind == "poll" and call.line]
    failed = {(call.line, call.name) for call in polls if not call.completes}
    first = {(call.line, call.name): call for call in reversed(polls) if call.completes}
    keys = sorted(first, key=lambda key: (key in failed, key))
    return [first[key] for key in keys[:_MOST_POLLS]]


class Choices:
    """The choices in one run, which was steered so."""

    def __init__(self, trace: Trace, steering: Steering) -> None:
        self._trace = trace
        self._steering = steering
        self._finder = RaceFinder(trace)
        self._selections = [selections(lane) for lane in trace.lanes]

    def made(self) -> set[Hashable]:
        """How each of them came out."""
        senders = {
            rank: {
                number: op.message.source
                for number, op in enumerate(wildcards(self._trace, rank))
                if op.message
            }
            for rank in range(self._trace.size)
        }
        requests = {
            rank: {number: self._places(number, call) for number, call in enumerate(calls)}
            for rank, calls in enumerate(self._selections)
        }
        return Steering(senders, requests).choices

    def races(self) -> list[Race | OrderRace]:
        """Each pair of lines comes once before any comes again, so that a loop cannot fill it."""
        seen: Counter[tuple[str, str]] = Counter()
        turns: dict[Race | OrderRace, int] = {}
        races: list[Race | OrderRace] = [*self._finder.races(), *self._order_races()]
        for race in races:
            if isinstance(race, Race):
                lines = (race.wildcard.start.place, race.rival.send.start.place)
            else:
                lines = (race.call.place, race.rival.start.place)
            turns[race] = seen[lines]
            seen[lines] += 1
        return sorted(turns, key=lambda race: turns[race])

    def steering_for(self, alternative: Alternative) -> Steering:
        """What makes it happen: one choice changes, and all that lead up to it stay."""
        if isinstance(alternative, Call):
            return Steering(failing_poll=(alternative.line, alternative.name))
        if isinstance(alternative, Race):
            goals = [alternative.wildcard.start, alternative.rival.send.start]
        else:
            goals = [alternative.call, *_calls_needed(alternative.rival)]
        return Steering(self._senders(alternative, goals), self._requests(alternative, goals))

    def _senders(self, race: Race | OrderRace, goals: list[Call]) -> dict[int, dict[int, int]]:
        changed = race.wildcard if isinstance(race, Race) else None
        forced: dict[int, dict[int, int]] = defaultdict(dict)
        for rank in range(self._trace.size):
            for number, op in enumerate(wildcards(self._trace, rank)):
                is_posted_earlier = changed and changed.rank == rank and op.index < changed.index
                if isinstance(race, Race) and op is changed:
                    forced[rank][number] = race.rival.source
                elif op.message and (is_posted_earlier or self._leads_up_to(op.finish, goals)):
                    forced[rank][number] = op.message.source
        return dict(forced)

    def _requests(
        self, race: Race | OrderRace, goals: list[Call]
    ) -> dict[int, dict[int, tuple[int, ...]]]:
        forced: dict[int, dict[int, tuple[int, ...]]] = defaultdict(dict)
        for rank, calls in enumerate(self._selections):
            for number, call in enumerate(calls):
                if isinstance(race, OrderRace) and call is race.call:
                    forced[rank][number] = (call.waits.index(race.rival),)
                elif self._leads_up_to(call, goals):
                    forced[rank][number] = self._places(number, call)
        return dict(forced)

    def _leads_up_to(self, call: Call | None, goals: list[Call]) -> bool:
        return any(self._finder.returned_before(call, goal) for goal in goals)

    def _forced_places(self, number: int, call: Call) -> tuple[int, ...] | None:
        """What this call was made to complete. It then logged only that as what it waits for."""
        return self._steering.forced_requests.get(call.rank, {}).get(number)

    def _places(self, number: int, call: Call) -> tuple[int, ...]:
        """What the call completed, by the places among all that it was asked to wait for."""
        completed = set(call.completes)
        places = tuple(place for place, op in enumerate(call.waits) if op in completed)
        return self._forced_places(number, call) or places

    def _order_races(self) -> Iterator[OrderRace]:
        for calls in self._selections:
            for number, call in enumerate(calls):
                if self._forced_places(number, call):
                    continue
                for op in reversed(call.waits[-_MOST_RIVALS:]):
                    needed = _calls_needed(op)
                    is_other = call.completes != (op,)
                    if needed and is_other and not self._leads_up_to(call, needed):
                        yield OrderRace(call, op)


def _calls_needed(op: Operation) -> list[Call]:
    """The calls after which an operation can complete; none if it never did, or that is unknown."""
    if op.collective and not op.collective.missing:
        return [member.start for member in op.collective.operations.values()]
    if op.message and op.message.receive and not op.cancelling:
        return [op.message.send.start, op.message.receive.start]
    return []


def blame(trace: Trace, finding: Finding, alternative: Alternative) -> Finding:
    """The finding of a rerun that has this trace, with the choice that led to it."""
    if isinstance(alternative, Race):
        call = alternative.wildcard.start
        rival = alternative.rival.source
        note = f"matches rank {rival}"
        how = advice.messages.RIVAL_WON.format(
            place=call.place, rank=call.rank, rival=rival, winner=alternative.winner.source
        )
        chosen = advice.Advice(how)
    elif isinstance(alternative, OrderRace):
        call = alternative.call
        first = polling.describe(alternative.rival)
        note = f"completes {first} first"
        chosen = advice.polling.OTHER_REQUEST_FIRST.fill(name=call.name, place=call.place)
    else:
        call = next(steered_polls(trace, alternative))
        if advice.polling.POLL_MAY_FAIL.why in finding.why:
            return finding
        note = polling.FINDS_NOTHING
        chosen = advice.polling.POLL_MAY_FAIL
    return polling.with_cause(trace, finding, Remark(call, note), chosen)


def steered_polls(trace: Trace, like: Call) -> Iterator[Call]:
    """The polls with this one's line and name that were made to fail."""
    for lane in trace.lanes:
        yield from (
            call for call in lane.steered if (call.line, call.name) == (like.line, like.name)
        )
