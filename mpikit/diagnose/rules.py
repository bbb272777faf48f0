"""Apply every rule to a trace, and keep the causes rather than their echoes."""

from collections.abc import Iterator
from dataclasses import replace

from mpikit.diagnose import collectives, deadlock, endings, local, messages, negative, races, words
from mpikit.diagnose.endings import Stop
from mpikit.diagnose.finding import KINDS, Finding
from mpikit.trace.events import End
from mpikit.trace.foreign import may_call_c
from mpikit.trace.match import takes
from mpikit.trace.model import Trace

_ORDER = list(KINDS)
_SLIPS = ("NameError", "UnboundLocalError", "ImportError", "ModuleNotFoundError", "SyntaxError")


def diagnose(trace: Trace, stop: Stop | None = None, strict: bool = False) -> list[Finding]:
    """The findings, cause first. Without a `stop`, those that the logs so far already prove."""
    stopped = stop is not None
    stop = stop or Stop()
    foreign = _foreign(trace)
    found = list(local.faults(trace)) if foreign and not trace.blind else causes(trace)
    endings_found = list(_endings(trace, stop, strict))
    if found:
        found, endings_found = _absorb(trace, found, endings_found)
    found += endings_found
    if trace.finished and not trace.blind:
        whole = not foreign and not any(lane.cut for lane in trace.lanes)
        found += messages.unreceived(trace) if whole else ()
        found += local.lost_requests(trace)
        found += deadlock.needs_buffering(trace) if whole and not found else ()
        found += races.races(trace) if whole else ()
        found += local.leaks(trace)
    if stopped and not trace.finished and not found:
        # A call that seemed stuck returned as the ranks were killed.
        found.append(endings.timeout(trace, stop))
    found += _unchecked(trace, foreign)
    return sorted(found, key=lambda finding: _ORDER.index(finding.kind))


def causes(trace: Trace) -> list[Finding]:
    """The mistakes that may lead to an exception, a crash or a hang."""
    if trace.blind:
        return []
    rules = (
        collectives.mismatches,
        messages.mismatches,
        local.faults,
        local.outside_window,
        messages.ready_too_soon,
        negative.negative_ranks,
    )
    return [finding for rule in rules for finding in rule(trace)]


def _endings(trace: Trace, stop: Stop, strict: bool) -> Iterator[Finding]:
    found = [*endings.exceptions(trace), *endings.crashes(trace, stop.deaths)]
    if not found and stop.reason in ("stuck", "killed"):
        found += deadlock.deadlock(trace, strict)
    if not found and stop.reason != "stuck" and not trace.finished:
        found.append(endings.timeout(trace, stop))
    yield from found


def _absorb(
    trace: Trace, found: list[Finding], later: list[Finding]
) -> tuple[list[Finding], list[Finding]]:
    """Mention under the cause how the run then ended. Returns the causes, and what is no echo."""
    echoes = [finding for finding in later if not _stands_alone(trace, finding)]
    cause = found[0]
    mentions = [
        f"The run ended: {echo.title}" + (f" (line {echo.lines[0]})." if echo.lines else ".")
        for echo in echoes
        if _raised_by_program(trace, echo)
        or (cause.kind != "collective-mismatch" and not set(echo.lines) & set(cause.lines))
    ]
    found = [replace(cause, why=" ".join([cause.why, *mentions])), *found[1:]]
    return found, [finding for finding in later if finding not in echoes]


def _stands_alone(trace: Trace, ending: Finding) -> bool:
    """Whether no mistake with MPI can explain it: wrong data never causes a NameError."""
    if ending.kind == "timeout":
        return True
    ends = _raised_by_program(trace, ending)
    return any(end.error.partition(":")[0] in _SLIPS for end in ends)


def _raised_by_program(trace: Trace, ending: Finding) -> list[End]:
    """The exceptions behind a finding that came from the program's own lines, and not from MPI."""
    ends = [trace.lanes[rank].ending for rank in ending.ranks] if ending.kind == "exception" else []
    return [end for end in ends if end and not end.in_call]


def _foreign(trace: Trace) -> bool:
    """Whether code that we cannot see, such as a C extension, sent or received messages."""
    if not trace.finished or any(lane.cut for lane in trace.lanes):
        return False
    if any(collective.missing for collective in trace.collectives) and may_call_c(trace.source):
        return True
    if any(op.completed and not op.message for op in trace.operations("receive", "probe")):
        return True
    return any(
        not message.receive
        and message.comm in trace.lanes[message.dest].empty
        and not any(map(takes, message.probes))
        for message in trace.messages
    )


def _unchecked(trace: Trace, foreign: bool) -> Iterator[Finding]:
    notes = [(lane.rank, note) for lane in trace.lanes for note in lane.unchecked]
    whats = list(dict.fromkeys(note.what for _, note in notes))
    if foreign and not trace.blind:
        whats.append("messages that code outside Python sent or received")
    if not whats:
        return
    why = "This ran as it always does, but mpikit cannot say whether it is right."
    if trace.blind or foreign:
        why += " Without it the calls cannot be paired, so the others were not checked either."
    yield Finding(
        "unchecked",
        "not checked: " + "; ".join(whats),
        tuple(sorted({rank for rank, _ in notes})),
        tuple(dict.fromkeys(note.line for _, note in notes if note.line)),
        words.rows(trace, ((rank, note.line, note.what) for rank, note in notes if note.line)),
        why=why,
    )
