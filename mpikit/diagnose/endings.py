"""Runs that crashed or were stopped, and what the caller of `diagnose` knows about that."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from mpikit.diagnose import advice, deadlock_reasons, whereabouts
from mpikit.diagnose.advice import Advice
from mpikit.diagnose.assemble import Place, about_places
from mpikit.diagnose.finding import Finding
from mpikit.diagnose.stuck_calls import deadlocked_with
from mpikit.diagnose.unchecked import timeit_lines
from mpikit.prose import name_ranks
from mpikit.trace.events import Step
from mpikit.trace.model import Lane, Trace
from mpikit.trace.places import frames_of

_NO_MEMORY = "because memory ran short"  # how the title of such a `timeout` ends


@dataclass(frozen=True)
class Death:
    """A rank's process ended in the middle of the program."""

    rank: int
    cause: str  # "Segmentation fault", "exit status 3"; empty if unknown
    line: int = 0
    way: tuple[Step, ...] = ()  # if it died in another file than the main text
    texts: Mapping[str, str] = field(default_factory=dict)  # of those files, if they are known
    main: str = ""  # then also the name of the main text


@dataclass(frozen=True)
class Shortage:
    """The ranks were about to use up the memory. Sizes are in bytes."""

    size: int  # what they had taken
    limit: int
    place: str  # that has this limit: "this machine"


StopReason = Literal[
    "ended",  # the ranks finished, or one of them raised, aborted or died
    "stuck",  # they were killed, since they could not go on
    "timeout",
    "interrupt",
    "killed",  # unknown: the logs are those of a job that ran elsewhere
    "memory",
]


@dataclass(frozen=True)
class Stop:
    """Why a run's logs end where they do."""

    reason: StopReason
    seconds: float = 0.0  # how long it had run, if it was stopped from outside
    deaths: tuple[Death, ...] = ()
    shortage: Shortage | None = None


def crashes(trace: Trace, deaths: tuple[Death, ...]) -> Iterator[Finding]:
    """The ranks that called Abort, or else those that died."""
    places = [
        Place(lane.rank, lane.line, f"calls {lane.ending.error}", lane.frames)
        for lane in trace.lanes
        if lane.ending and lane.state == "aborted"
    ]
    if places:
        happened = "aborted the program"
        chosen = advice.endings.ABORTED
    elif deaths:
        places = [_place_of_death(trace, death) for death in deaths]
        happened = f"died ({deaths[0].cause})" if deaths[0].cause else "died"
        chosen = advice.endings.DIED
    else:
        return
    ranks = [place.rank for place in places]
    calls = [trace.lanes[rank].current for rank in ranks]
    finding = about_places(trace, "crash", f"{name_ranks(ranks)} {happened}", places, chosen, calls)
    # The trace lacks this name if the rank died in the first other file that it entered.
    if main := next((death.main for death in deaths if death.way), ""):
        finding = replace(finding, rows=tuple(replace(row, main=main) for row in finding.rows))
    yield finding


def _place_of_death(trace: Trace, death: Death) -> Place:
    """Where the rank died, or else where it was last seen."""
    note = death.cause or "died"
    if not death.line and not death.way:
        lane = trace.lanes[death.rank]
        return Place(death.rank, lane.line, note, lane.frames)
    frames = frames_of(death.way, trace.source, {**death.texts, **trace.files})
    return Place(death.rank, death.line, note, frames)


def timeout(trace: Trace, stop: Stop) -> Finding:
    """The finding for a run that was stopped with no proved deadlock: where each rank was."""
    unfinished = [lane for lane in trace.lanes if not lane.ending]
    chosen = _timeout_advice(trace, stop, unfinished)
    if stop.reason != "timeout":  # more time would not have helped
        chosen = replace(chosen, cure=chosen.cure.removesuffix(f" {advice.endings.MORE_TIME}"))
    finding = about_places(
        trace,
        "timeout",
        _timeout_title(stop),
        whereabouts.places(trace),
        chosen,
        calls=[lane.current for lane in unfinished],
    )
    return replace(finding, ranks=tuple(lane.rank for lane in unfinished))


def memory_ran_short(finding: Finding) -> bool:
    """Whether this is the `timeout` of a run that was stopped before it used up the memory."""
    return finding.kind == "timeout" and finding.title.endswith(_NO_MEMORY)


def _timeout_title(stop: Stop) -> str:
    """Say why the run was stopped. `Finding.label` reads these words."""
    match stop.reason:
        case "timeout":
            return f"the program was still running after {stop.seconds:g} s"
        case "interrupt":
            return f"the program was interrupted after {stop.seconds:.1f} s"
        case "memory":
            return f"the program was stopped after {stop.seconds:.1f} s, {_NO_MEMORY}"
        case _:
            return "the program was stopped before its end"


def _timeout_advice(trace: Trace, stop: Stop, unfinished: list[Lane]) -> Advice:
    if shortage := stop.shortage:
        return advice.endings.RANKS_FILL_MEMORY.fill(
            size=_megabytes(shortage.size), limit=_megabytes(shortage.limit), place=shortage.place
        )
    if any(lane.cut for lane in unfinished):
        return advice.endings.STILL_RUNNING_UNRECORDED
    if any(map(timeit_lines, unfinished)):
        return advice.endings.STILL_RUNNING_IN_TIMEIT
    waiting = [lane.current for lane in unfinished if lane.current and lane.state == "blocked"]
    if len(waiting) == len(unfinished) and any(call.doubt for call in waiting):
        return advice.endings.ALL_WAIT
    return _advice_for_polls(trace) or advice.endings.STILL_RUNNING


def _advice_for_polls(trace: Trace) -> Advice | None:
    """The advice for the deadlock that there is, if the loops of polls have no other way out."""
    loops = list(filter(None, map(whereabouts.polling_loop, trace.lanes)))
    stuck = deadlocked_with(trace, loops)
    if not any(call.kind == "poll" for call in stuck):
        return None
    needs = [need for its_needs in stuck.values() for need in its_needs]
    has_near_miss = bool(whereabouts.near_misses(trace, stuck))
    reason = deadlock_reasons.for_deadlock(trace, needs, has_near_miss, strict=False)
    return replace(reason, why=f"{advice.endings.POLLS_IN_VAIN} {reason.why}")


def _megabytes(nbytes: int) -> str:
    return f"{nbytes / 1e6:,.0f} MB"
