"""Runs that did not reach their end: exceptions, crashes, time-outs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from mpikit.diagnose import refusals, words
from mpikit.diagnose.finding import Finding
from mpikit.diagnose.whereabouts import whereabouts
from mpikit.diagnose.words import alike
from mpikit.prose import name_ranks, verb
from mpikit.trace.events import End
from mpikit.trace.model import Lane, Trace

NO_MEMORY = "because memory ran short"  # how the title of such a `timeout` ends


@dataclass(frozen=True)
class Death:
    rank: int
    cause: str  # "Segmentation fault", "exit status 3"; empty if unknown
    line: int = 0


@dataclass(frozen=True)
class Shortage:
    """What was about to use up the memory. Sizes are in bytes."""

    cause: Literal["ranks", "logs"]
    size: int  # what the ranks had taken, or what analysing the logs would take
    limit: int
    place: str  # that has this limit: "this machine"


@dataclass(frozen=True)
class Stop:
    """Why the logs end where they do. "stuck" also stands for a run that is still going on."""

    reason: Literal["ended", "stuck", "timeout", "interrupt", "killed", "memory"] = "stuck"
    seconds: float = 0.0
    deaths: tuple[Death, ...] = ()
    shortage: Shortage | None = None


def _error(lane: Lane, end: End) -> str:
    """The recorder may have had better words for it than MPI."""
    said = lane.calls[-1].error if lane.calls and lane.calls[-1].line == end.line else ""
    return said if end.in_call and said.split(":")[0] == end.error.split(":")[0] else end.error


def exceptions(trace: Trace) -> Iterator[Finding]:
    raised = [(lane, lane.ending) for lane in trace.lanes if lane.ending and lane.state == "raised"]
    raised.sort(key=lambda item: item[0].end)
    for group in alike(raised, lambda item: (item[1].line, item[1].error.split(":")[0])):
        group.sort(key=lambda item: item[0].rank)
        end = group[0][1]
        ranks = tuple(lane.rank for lane, _ in group)
        errors = [_error(lane, end) for lane, end in group]
        refusal = refusals.refusal(trace.code(end.line), end.error) if end.in_call else None
        name = end.error.split(":")[0]
        truncated = end.in_call and name == "ERR_TRUNCATE"
        if refusal:
            kind, title = "invalid-argument", f"MPI refuses a call on {name_ranks(ranks)}"
        else:
            kind = "truncation" if truncated else "exception"
            title = f"{name_ranks(ranks)} raised {errors[0] if len(set(errors)) == 1 else name}"
        why, advice, lesson = refusal or (_bystanders(trace), "", "")
        failed = [lane.calls[-1] for lane, _ in group if lane.calls and lane.calls[-1].error]
        places = [(rank, end.line, error) for rank, error in zip(ranks, errors, strict=True)]
        yield Finding(
            kind,
            title,
            ranks,
            (end.line,) if end.line else (),
            words.rows(trace, places) if refusal or len(set(errors)) > 1 else (),
            "" if refusal and end.traceback.count('  File "') < 2 else end.traceback,
            why,
            advice,
            lesson,
            tuple((call.rank, call.index) for call in failed),
        )


def _bystanders(trace: Trace) -> str:
    others = [lane.rank for lane in trace.lanes if not lane.ending]
    if not others:
        return ""
    were = verb(others, "was", "were")
    return f"{name_ranks(others).capitalize()} had not finished, and {were} stopped."


def crashes(trace: Trace, deaths: tuple[Death, ...]) -> Iterator[Finding]:
    aborted = [lane for lane in trace.lanes if lane.state == "aborted"]
    if aborted:
        places = [
            (lane.rank, lane.line, f"calls {lane.ending.error}") for lane in aborted if lane.ending
        ]
        did, why = "aborted the program", "Abort ends every rank at once, wherever it is."
        advice = "Look at the test that leads to this line."
    elif deaths:
        places = [(d.rank, d.line or trace.lanes[d.rank].line, d.cause or "died") for d in deaths]
        did = "died" + (f" ({deaths[0].cause})" if deaths[0].cause else "")
        why = (
            "The process ended without a Python exception: by a bad memory access, a signal,"
            " os._exit, or because the machine ran out of memory."
        )
        advice = "Check the counts, datatypes and array sizes at and before this line."
    else:
        return
    ranks = tuple(rank for rank, _, _ in places)
    inside = [trace.lanes[rank].current for rank in ranks]
    yield Finding(
        "crash",
        f"{name_ranks(ranks)} {did}",
        ranks,
        tuple(dict.fromkeys(line for _, line, _ in places if line)),
        words.rows(trace, places),
        why=why,
        advice=advice,
        calls=tuple((call.rank, call.index) for call in inside if call),
    )


def timeout(trace: Trace, stop: Stop) -> Finding:
    titles = {"timeout": f"the program was still running after {stop.seconds:g} s"}
    titles["interrupt"] = f"interrupted after {stop.seconds:.1f} s"
    titles["memory"] = f"the program was stopped after {stop.seconds:.1f} s, {NO_MEMORY}"
    going = [lane for lane in trace.lanes if not lane.ending]
    rows = whereabouts(trace)
    longer = " A %%mpi cell that only needs longer takes --timeout."
    if stop.shortage:
        why, advice = _explain_shortage(stop.shortage)
    elif any(lane.cut for lane in going):
        why = "It made more calls than mpikit records, so a deadlock after those would not show."
        advice = "Try it with fewer rounds." + longer
    else:
        why = "No deadlock could be proved: a rank that computes or polls might yet have gone on."
        advice = (
            "Look for a loop that never ends, such as one that polls for a rank that is waiting"
            " itself." + longer
        )
    return Finding(
        "timeout",
        titles.get(stop.reason, "the program was stopped before its end"),
        tuple(lane.rank for lane in going),
        tuple(dict.fromkeys(row.line for row in rows if row.line)),
        rows,
        why=why,
        advice=advice,
        calls=tuple((lane.rank, lane.current.index) for lane in going if lane.current),
    )


def _explain_shortage(shortage: Shortage) -> tuple[str, str]:
    """Why the run was stopped, and what to try."""
    size = f"{shortage.size / 1e6:,.0f} MB"
    limit = f"{shortage.limit / 1e6:,.0f} MB that {shortage.place} has"
    earlier = " Large variables and runs that a notebook keeps use the same memory."
    if shortage.cause == "ranks":
        return (
            f"The ranks had taken {size}, and almost nothing was left of the {limit}.",
            "Look for a loop that never ends, a list that only grows, or messages that are sent and"
            " never received. Otherwise use smaller arrays or fewer ranks." + earlier,
        )
    return (
        f"Checking the MPI calls that it had made would take about {size}, which is more than is"
        f" left of the {limit}.",
        "Look for a loop that never ends. Otherwise use fewer rounds, or --raw, which records"
        " nothing." + earlier,
    )


def unset_outputs(names: Iterable[str]) -> Finding:
    """The one `exception` of a run in which every rank finished."""
    title = f"no rank set the output {', '.join(names)}"
    advice = "Assign to that name at the top level of the program, on at least one rank."
    return Finding("exception", title, advice=advice)
