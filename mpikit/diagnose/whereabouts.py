"""Where each rank is, in words: for a time-out, and for a run that is still going."""

from collections.abc import Sequence
from itertools import takewhile

from mpikit.diagnose.assemble import Place, Remark, rows
from mpikit.diagnose.deadlock import find_near_misses, waits_for
from mpikit.diagnose.finding import FindingRow
from mpikit.diagnose.stuck_calls import DeadlockedCalls, Moment, Need
from mpikit.diagnose.unchecked import timeit_lines
from mpikit.prose import name_ranks, verb
from mpikit.trace.families import Family
from mpikit.trace.model import Call, Lane, Trace

_OUTSIDE_THE_PROGRAM = {"starting": "starting", "finished": "finished", "aborted": "called Abort"}
_MANY_CALLS = 100  # from which a rank's row gives their number, since it may be in a loop


def whereabouts(trace: Trace) -> tuple[FindingRow, ...]:
    """Each rank's line, and what it is doing there."""
    return rows(trace, places(trace))


def places(trace: Trace) -> list[Place]:
    """Where each rank is; then the messages that nearly fit what a loop polls for."""
    strays = near_misses(trace, _needs_of_loops(trace))
    return [
        *(_with_count(_place_of(trace, lane), lane) for lane in trace.lanes),
        *(Place(call.rank, call.line, note, call.frames) for call, note in strays),
    ]


def polling_loop(lane: Lane) -> list[Call]:
    """The polls that the rank keeps making in vain, if it does."""
    if lane.state != "polling" or lane.cut:
        return []
    latest = takewhile(lambda call: call.kind == "poll", reversed(lane.calls))
    failed = list(takewhile(lambda call: not call.completes, latest))
    return [call for call in reversed(failed) if call.count > 1]


def near_misses(trace: Trace, needs: DeadlockedCalls) -> list[Remark]:
    """The unreceived messages that nearly fit these needs."""
    if not needs or trace.blind:
        return []
    return find_near_misses(trace, needs, [need for each in needs.values() for need in each])


def _needs_of_loops(trace: Trace) -> DeadlockedCalls:
    return {poll: _needs(poll) for lane in trace.lanes for poll in polling_loop(lane)}


def _place_of(trace: Trace, lane: Lane) -> Place:
    """One rank's line, and what it is doing there."""
    if lane.state in _OUTSIDE_THE_PROGRAM:
        note = _OUTSIDE_THE_PROGRAM[lane.state]
    elif lane.ending:
        note = f"raised {lane.ending.error}"
    elif lane.cut:
        note = "is here, and no longer recorded"
    elif call := lane.current:
        awaited = _awaited(call)
        note = f"waits {awaited}" if awaited else f"in {call.name}"
        return Place(lane.rank, call.line, note, call.frames)
    elif lane.polling:
        polls = polling_loop(lane) or lane.calls[-1:]
        return Place(lane.rank, polls[0].line, _what_it_polls_for(trace, polls), polls[0].frames)
    elif _keeps_probing(lane):
        call = lane.calls[-1]
        note = "keeps finding the same message, which a probe does not receive"
        return Place(lane.rank, call.line, note, call.frames)
    elif lane.line in timeit_lines(lane):
        note = "in a loop of %timeit that is not recorded"
    else:
        note = "computing" if lane.calls else "running"
    return Place(lane.rank, lane.line, note, lane.frames)


def _with_count(place: Place, lane: Lane) -> Place:
    if lane.calls_made < _MANY_CALLS or lane.ending or lane.cut:
        return place
    return place._replace(note=f"{place.note} ({lane.calls_made:,} MPI calls so far)")


def _keeps_probing(lane: Lane) -> bool:
    """Whether the rank's latest call is a probe that it has repeated although it succeeded."""
    return any(call.family is Family.PROBE and call.count > 1 for call in lane.calls[-1:])


def _awaited(call: Call) -> str:
    """The first thing that a call still lacks, such as "for rank 1 to send"; or nothing."""
    return next(map(waits_for, _needs(call)), "")


def _needs(call: Call) -> list[Need]:
    moment = Moment()
    return [need for op in call.waits if (need := moment.need(op, call))]


def _what_it_polls_for(trace: Trace, polls: Sequence[Call]) -> str:
    """Words such as "polls for rank 1 to send, but rank 1 has finished"."""
    needs = [need for poll in polls for need in _needs(poll)]
    if not needs:
        return f"polls with {polls[0].name}"
    first, *others = dict.fromkeys(map(waits_for, needs))
    more = f" (and for {len(others)} more)" if others else ""
    return f"polls {first}{more}{_hindrance(trace, needs[0])}"


def _hindrance(trace: Trace, need: Need) -> str:
    """Words to append if the awaited ranks have all finished, or wait themselves."""
    awaited = [trace.lanes[rank] for rank in need.ranks if rank != need.op.rank]
    if not awaited or trace.blind:
        return ""
    ranks = name_ranks(lane.rank for lane in awaited)
    if all(lane.made_last_call for lane in awaited):
        return f", but {ranks} {verb(awaited, 'has', 'have')} finished"
    if all(lane.state == "blocked" or polling_loop(lane) for lane in awaited):
        return f", but {ranks} {verb(awaited, 'is', 'are')} waiting too"
    return ""
