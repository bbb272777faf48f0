"""What a rank leaves behind when it finishes: requests not completed, and handles not freed."""

from collections.abc import Iterator

from mpikit.diagnose import advice, words
from mpikit.diagnose.advice.model import joined
from mpikit.diagnose.assemble import Remark, about_calls, about_places, group_repeats
from mpikit.diagnose.early_use import early_uses, place_of
from mpikit.diagnose.finding import Finding
from mpikit.diagnose.unstarted import NEVER_STARTED
from mpikit.prose import name_ranks, plural, verb
from mpikit.trace.events import NOBODY
from mpikit.trace.families import Family
from mpikit.trace.model import Lane, Operation, Trace

# What a call of this family makes. Any other call that can leak makes a communicator.
_HANDLES = {Family.COMMIT: "datatype", Family.CREATE_WINDOW: "window", Family.OPEN_FILE: "file"}


def lost_requests(trace: Trace) -> Iterator[Finding]:
    """Nonblocking operations that were started and never completed.

    In a %%px cell, only those that no later cell can complete.
    """
    lost = trace.all_operations.where(lambda op: is_lost(trace, op))
    lost = lost.where(lambda op: op.dropped or not op.comm.is_window)  # see windows.open_epochs
    uses = list(early_uses(trace))
    for repeats in group_repeats(lost, lambda op: op.start.place):
        ranks = [op.rank for op in repeats]
        count = plural(len(repeats), "request")
        places = [
            place_of(op.start, f"starts {_describe(op)}, which is never completed")
            for op in repeats
        ]
        these = set(repeats)
        places += [use.place for use in uses if use.op in these]
        yield about_places(
            trace,
            "lost-request",
            f"{name_ranks(ranks)} never {verb(ranks, 'completes', 'complete')} {count}",
            places,
            advice.buffers.LOST_REQUEST,
            [op.start for op in repeats],
        )


def dropped_receives(trace: Trace) -> Iterator[Finding]:
    """Receives whose requests were dropped, where that is why their rank does not finish."""
    guilty = [
        (op, lane.calls[-1])
        for lane in trace.lanes
        if lane.faults and lane.state != "finished"
        for op in _dropped_with_effect(lane)
    ]
    for repeats in group_repeats(guilty, lambda each: each[0].start.place):
        ranks = [op.rank for op, _ in repeats]
        remarks = [
            Remark(op.start, f"starts {_describe(op)}, whose request is dropped")
            for op, _ in repeats
        ]
        remarks += [
            Remark(last, "waits for a message that the dropped receive has taken")
            for _, last in repeats
            if not last.returned
        ]
        title = f"{name_ranks(ranks)} {verb(ranks, 'drops', 'drop')} a request that is pending"
        yield about_calls(trace, "lost-request", title, remarks, advice.buffers.DROPPED_RECEIVE)


def _dropped_with_effect(lane: Lane) -> list[Operation]:
    """Those that a loop kept making, or that took the message for which the rank now waits."""
    starts = [fault.calls[0] for fault in lane.faults if fault.problem == "dropped" and fault.calls]
    dropped = [op for index in starts for op in lane.calls[index].posts if op.done is None]
    if any(fault.problem == "keeps-dropping" for fault in lane.faults):
        return dropped
    awaited = lane.current.waits if lane.current else ()
    unmatched = [op for op in awaited if op.kind in ("receive", "probe") and not op.message]
    return [
        op
        for op in dropped
        if not op.start.earlier  # parts.py explains that of an earlier %%px cell
        if op.message and any(other.accepts(op.message.send) for other in unmatched)
    ]


def is_lost(trace: Trace, op: Operation) -> bool:
    """Whether the program has finished, and nothing has completed this operation or ever can."""
    is_open = op.done is None and op.nonblocking and (op.dropped or not trace.continues)
    return is_open and trace.lanes[op.rank].made_last_call and trace.finished


def _describe(op: Operation) -> str:
    """An operation in words: "a send to rank 1", "Ibcast"."""
    if op.part:
        return op.part.name
    if op.file:
        return f"a {op.kind}"
    direction = "to" if op.kind in ("send", "put") else "from"
    peer = "PROC_NULL" if op.peer == NOBODY else words.peer(op)
    return f"a {op.kind} {direction} {peer}"


def leaks(trace: Trace) -> Iterator[Finding]:
    """One note on the handles and persistent requests never freed, and the files never closed."""
    calls = [
        lane.calls[index]
        for lane in trace.lanes
        if lane.ending and not lane.cut
        for index in lane.ending.leaks
    ]
    if not calls:
        return
    handles = {call: _HANDLES.get(call.family, "communicator") for call in calls}
    starts = {each.made: each.starts for lane in trace.lanes for each in lane.persistent}
    handles |= {call: "persistent request" for call in calls if call in starts}
    nouns = [noun for noun in dict.fromkeys(handles.values()) if noun != "file"]
    titles = {}  # by their advice
    if "file" in handles.values():
        titles[advice.files.NEVER_CLOSED] = "a file was never closed"
    if nouns:
        were = verb(nouns, "was", "were")
        titles[advice.buffers.LEAK] = f"a {' and a '.join(nouns)} {were} never freed"
    notes = {
        call: "opens a file" if noun == "file" else f"makes a {noun}"
        for call, noun in handles.items()
    }
    notes |= {call: NEVER_STARTED for call in calls if call in starts and not starts[call]}
    remarks = [Remark(call, note) for call, note in notes.items()]
    yield about_calls(trace, "leak", ", and ".join(titles.values()), remarks, joined(titles))
