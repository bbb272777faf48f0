"""Mistakes of one rank with a file: an access that is still pending, and data of the wrong type."""

from collections import defaultdict
from collections.abc import Iterator

from mpikit.diagnose import advice, basic_types, words
from mpikit.diagnose.assemble import Remark, about_calls, group_repeats
from mpikit.diagnose.finding import Finding
from mpikit.diagnose.leftovers import is_lost
from mpikit.trace.events import FileAccess
from mpikit.trace.families import Family
from mpikit.trace.file_bytes import accesses
from mpikit.trace.model import Call, Communicator, Lane, Operation, Trace

_NEED_COMPLETION = (Family.CLOSE_FILE, Family.SET_VIEW, Family.SYNC_FILE)


def still_pending(trace: Trace) -> Iterator[Finding]:
    """Reads and writes that are pending at a call that does not allow it, or that never end."""
    if not trace.open_files:
        return
    pairs = (pair for lane in trace.lanes for pair in _pending_too_long(trace, lane))
    for repeats in group_repeats(pairs, lambda pair: pair[0].start.place):
        first, too_soon = repeats[0]
        remarks = []
        for op, call in repeats:
            remarks.append(Remark(op.start, f"starts a {words.file_action(op)}"))
            if call:
                remarks.append(Remark(call, "comes before that is completed"))
        completion = words.file_completion(first)
        if too_soon:
            title = f"{too_soon.name} is called while a {words.file_action(first)} is pending"
            chosen = advice.files.COMPLETE_FIRST.fill(name=too_soon.name, completion=completion)
        else:
            title = f"{first.start.name} is never followed by {completion}"
            chosen = advice.files.SPLIT_NEVER_ENDED.fill(completion=completion)
        yield about_calls(trace, "lost-request", title, remarks, chosen)


def _pending_too_long(trace: Trace, lane: Lane) -> Iterator[tuple[Operation, Call | None]]:
    """Each such access, with the call that comes too soon if there is one."""
    pending: dict[Communicator, list[Operation]] = defaultdict(list)
    for op in lane.operations.where(lambda op: op.comm.is_file):
        if op.file and op.finish is not op.start:
            if not is_lost(trace, op):  # which has a finding of its own
                pending[op.comm].append(op)
        elif op.comm.is_file and op.family in _NEED_COMPLETION:
            for earlier in pending.pop(op.comm, ()):
                if not earlier.finish or earlier.finish.index > op.start.index:
                    yield earlier, op.start
    if trace.finished and lane.made_last_call and not trace.continues:
        yield from ((op, None) for left in pending.values() for op in left if not op.done)


def wrong_etypes(trace: Trace) -> Iterator[Finding]:
    """Reads and writes whose data does not consist of the view's etypes."""
    ending_in_error = [op for lane in trace.lanes if lane.state == "raised" for op in _last(lane)]
    wrong = (op for op in (*accesses(trace), *ending_in_error) if op.file and _misfits(op.file))
    for repeats in group_repeats(wrong, lambda op: op.start.place):
        remarks = []
        for op in {op.rank: op for op in repeats}.values():
            assert op.file
            if view := latest_view(trace, op):
                remarks.append(Remark(view, f"sets the etype {op.file.etype.dtype}"))
            note = f"{words.file_action(op)}s {words.contents(op.file.data)}"
            remarks.append(Remark(op.start, note))
        title = "the data does not fit the etype of the file's view"
        yield about_calls(trace, "type-mismatch", title, remarks, advice.files.ETYPE_DIFFERS)


def _last(lane: Lane) -> tuple[Operation, ...]:
    """The operations of a rank's last call, if that was refused."""
    return lane.calls[-1].posts if lane.calls and lane.calls[-1].error else ()


def _misfits(access: FileAccess) -> bool:
    """Whether the data is no whole number of etypes, or the two have no basic type in common."""
    if not access.data.nbytes or access.etype.nbytes <= 1:
        return False
    if access.data.nbytes % access.etype.nbytes:
        return True
    given = basic_types.in_data(access.data) - basic_types.ANY_BYTES
    expected = basic_types.in_data(access.etype) - basic_types.ANY_BYTES
    return bool(given and expected) and given.isdisjoint(expected)


def latest_view(trace: Trace, access: Operation) -> Call | None:
    """The Set_view that applies to a read or a write, if the trace has one."""
    before = reversed(trace.lanes[access.rank].operations[: access.index])
    views = (op for op in before if op.comm is access.comm and op.family is Family.SET_VIEW)
    return next((op.start for op in views), None)
