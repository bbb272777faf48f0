"""Faults that Python reports: exceptions on the ranks, syntax errors, outputs that nobody set."""

import traceback
import warnings
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from mpikit.diagnose import advice, refusals
from mpikit.diagnose.advice import Advice
from mpikit.diagnose.assemble import (
    Place,
    distinct_lines,
    group_repeats,
    references,
    rows,
    with_advice,
)
from mpikit.diagnose.finding import Finding
from mpikit.prose import name_ranks, verb
from mpikit.trace.events import End
from mpikit.trace.model import Lane, Trace


class _Raised(NamedTuple):
    """A rank that ended with an exception."""

    lane: Lane
    end: End


def error_name(error: str) -> str:
    """The class of an error: "KeyError" for "KeyError: 'x'"."""
    return error.partition(":")[0]


def raised(trace: Trace) -> Iterator[Finding]:
    """The ranks' exceptions, earliest first. Those of one class at one line are one finding."""
    failures = [
        _Raised(lane, lane.ending) for lane in trace.lanes if lane.ending and lane.state == "raised"
    ]
    failures.sort(key=lambda each: each.lane.end)
    for group in group_repeats(failures, lambda each: (each.end.line, error_name(each.end.error))):
        yield _exception(trace, sorted(group, key=lambda each: each.lane.rank))


def _exception(trace: Trace, group: list[_Raised]) -> Finding:
    """The finding for the same exception on these ranks, with the first one's traceback."""
    end = group[0].end
    ranks = tuple(each.lane.rank for each in group)
    places = [Place(each.lane.rank, end.line, _error_text(each)) for each in group]
    texts_differ = len({place.note for place in places}) > 1
    refusal = refusals.refusal(trace.code(end.line), end.error) if end.in_call else None
    if refusal:
        kind = "invalid-argument"
        title = f"MPI refuses a call on {name_ranks(ranks)}"
    else:
        name = error_name(end.error)
        kind = "truncation" if end.in_call and name == "ERR_TRUNCATE" else "exception"
        title = f"{name_ranks(ranks)} raised {name if texts_differ else places[0].note}"
    rows_say_it_all = refusal and end.traceback.count('  File "') <= 1
    last_calls = [each.lane.calls[-1] for each in group if each.lane.calls]
    finding = Finding(
        kind,
        title,
        ranks=ranks,
        lines=distinct_lines([end.line]),
        rows=rows(trace, places) if refusal or texts_differ else (),
        traceback="" if rows_say_it_all else end.traceback,
        calls=references(call for call in last_calls if call.error),
    )
    return with_advice(finding, refusal or _others_were_stopped(trace))


def _error_text(failure: _Raised) -> str:
    """The error in the recorder's words where it has some, for they are better than MPI's."""
    lane, end = failure
    if end.in_call and lane.calls:
        call = lane.calls[-1]
        if call.line == end.line and error_name(call.error) == error_name(end.error):
            return call.error
    return end.error


def _others_were_stopped(trace: Trace) -> Advice:
    others = [lane.rank for lane in trace.lanes if not lane.ending]
    if not others:
        return Advice()
    return advice.OTHERS_WERE_STOPPED.fill(
        ranks=name_ranks(others).capitalize(), were=verb(others, "was", "were")
    )


def syntax_error(source: str, filename: str, setup: Sequence[str]) -> Finding | None:
    """The finding for a program, or a set-up text before it, that Python cannot compile."""
    texts = [("<set-up>", text) for text in setup]
    for name, text in [*texts, (filename, source)]:
        try:
            with warnings.catch_warnings(action="ignore"):  # the ranks will give them
                compile(text, name, "exec", dont_inherit=True)
        except (SyntaxError, ValueError) as error:
            line = getattr(error, "lineno", None) if name == filename else None
            if isinstance(error, SyntaxError) and line and not error.text:
                error.text = text.split("\n")[line - 1]
            finding = Finding(
                "exception",
                f"{type(error).__name__}: {getattr(error, 'msg', error)}",
                lines=(line,) if line else (),
                traceback="".join(traceback.format_exception_only(error)),
            )
            return with_advice(finding, advice.SYNTAX_ERROR)
    return None


def with_unset_outputs(findings: list[Finding], unset: Collection[str]) -> list[Finding]:
    """The findings, led by one for outputs that no rank set, unless an error explains that."""
    if not unset or any(finding.severity == "error" for finding in findings):
        return findings
    finding = Finding("exception", f"no rank set the output {', '.join(unset)}")
    return [with_advice(finding, advice.UNSET_OUTPUT), *findings]
