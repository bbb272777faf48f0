"""Report a mistake, and not the exception, crash or hang that followed from it."""

from dataclasses import replace

from mpikit.diagnose.exceptions import error_name
from mpikit.diagnose.finding import Finding
from mpikit.trace.events import End
from mpikit.trace.model import Trace
from mpikit.trace.places import place_name

# No mistake with MPI, such as wrong data, can lead to one of these.
_UNRELATED_TO_MPI = (
    "NameError",
    "UnboundLocalError",
    "ImportError",
    "ModuleNotFoundError",
    "SyntaxError",
)


def fold(trace: Trace, causes: list[Finding], endings: list[Finding]) -> list[Finding]:
    """The causes, with the run's endings mentioned under the first; then any unrelated ending."""
    if not causes:
        return endings
    first, *others = causes
    why = [first.why]
    unrelated = []
    for ending in endings:
        if _is_unrelated(trace, ending):
            unrelated.append(ending)
        elif _is_worth_mentioning(trace, ending, first):
            why.append(f"The run ended: {ending.title}{_first_place(ending)}.")
    return [replace(first, why=" ".join(why)), *others, *unrelated]


def _first_place(finding: Finding) -> str:
    """Words to append to a finding's title, such as " (line 4)"; or nothing."""
    place = place_name(next(iter(finding.lines), 0), finding.places[:1])
    return f" ({place})" if place else ""


def _is_unrelated(trace: Trace, ending: Finding) -> bool:
    """Whether no mistake with MPI can explain this ending."""
    if ending.kind == "timeout":
        return True
    ends = _raised_by_program(trace, ending)
    return any(error_name(end.error) in _UNRELATED_TO_MPI for end in ends)


def _is_worth_mentioning(trace: Trace, ending: Finding, cause: Finding) -> bool:
    """Whether the ending tells more than its cause does."""
    if _raised_by_program(trace, ending):
        return True
    if cause.kind == "collective-mismatch":
        return False
    if ending.places:
        return set(ending.places).isdisjoint(cause.places)
    return set(ending.lines).isdisjoint(cause.lines)


def _raised_by_program(trace: Trace, ending: Finding) -> list[End]:
    """The exceptions behind a finding that came from the program's own lines, and not from MPI."""
    if ending.kind != "exception":
        return []
    ends = [trace.lanes[rank].ending for rank in ending.ranks]
    return [end for end in ends if end and not end.in_call]
