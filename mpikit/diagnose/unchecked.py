"""How much of a run was recorded, and the note on what was not."""

from collections.abc import Iterator
from dataclasses import replace
from enum import IntEnum, auto

from mpikit.diagnose import advice
from mpikit.diagnose.assemble import Place, about_places, rows
from mpikit.diagnose.finding import Finding
from mpikit.trace.foreign import may_call_c
from mpikit.trace.match import takes_message
from mpikit.trace.model import Lane, Trace


class Coverage(IntEnum):
    """How far a trace can be trusted, from least to most."""

    NOTHING = auto()  # a call that was not recorded may have sent, received or completed anything
    PYTHON_CALLS = auto()  # each rank's own calls, but not their matching: C code made others
    FIRST_CALLS = auto()  # and their matching, though there were too many to log the later ones
    EACH_SORT = auto()  # some calls of each sort, and all that is open; but not their order
    ALL_CALLS = auto()


def coverage(trace: Trace) -> Coverage:
    """How far this trace can be trusted."""
    if trace.blind:
        return Coverage.NOTHING
    if trace.cut:
        return Coverage.FIRST_CALLS
    if trace.finished and _c_code_communicated(trace):
        return Coverage.PYTHON_CALLS
    return Coverage.EACH_SORT if trace.has_gaps else Coverage.ALL_CALLS


def _c_code_communicated(trace: Trace) -> bool:
    """Whether a finished run shows that code outside Python sent or received messages."""
    texts = (trace.source, *trace.files.values())
    if trace.collectives.where(lambda each: each.missing) and any(map(may_call_c, texts)):
        return True
    # A message came, though no send was recorded.
    if trace.operations("receive", "probe").where(lambda op: op.completed and not op.message):
        return True
    # A message is gone, though no receive was recorded.
    return any(
        not message.receive
        and message.comm in trace.lanes[message.dest].empty
        and not any(map(takes_message, message.probes))
        for message in trace.messages.one_of_each_sort()
    )


def timeit_lines(lane: Lane) -> list[int]:
    """The lines of the `%timeit` loops in which a rank's calls were not recorded."""
    return [event.line for event in lane.unchecked if "%timeit" in event.what]


def unchecked(trace: Trace, covered: Coverage) -> Iterator[Finding]:
    """One note on all that was not recorded, if there is any."""
    places = [
        Place(lane.rank, event.line, event.what, lane.sites.get(event.site, ()))
        for lane in trace.lanes
        for event in lane.unchecked
    ]
    subjects = list(dict.fromkeys(place.note for place in places))
    if covered is Coverage.PYTHON_CALLS:
        subjects.append("messages that code outside Python sent or received")
    if covered is Coverage.EACH_SORT:
        calls = sum(lane.calls_made for lane in trace.lanes)
        subjects.append(f"the order of this run's {calls:,} calls")
    if not subjects:
        return
    title = "mpikit could not check " + "; ".join(subjects)
    chosen = (
        advice.unchecked.UNCHECKED
        if covered >= Coverage.FIRST_CALLS
        else advice.unchecked.NOTHING_CHECKED
    )
    if covered is Coverage.EACH_SORT:
        chosen = advice.unchecked.TOO_LONG
    if any(map(timeit_lines, trace.lanes)):
        chosen = replace(chosen, cure=advice.endings.RECORD_ALL_LOOPS)
    finding = about_places(trace, "unchecked", title, places, chosen)
    known = [place for place in places if place.line or place.frames]
    yield replace(finding, rows=rows(trace, known))
