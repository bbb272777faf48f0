"""One-sided calls that reach outside their window, and epochs that are never closed."""

from collections.abc import Iterator

from mpikit.diagnose import advice, window_types
from mpikit.diagnose.assemble import Remark, about_calls, group_repeats
from mpikit.diagnose.finding import Finding
from mpikit.prose import byte_range, name_ranks, verb
from mpikit.trace.families import Family
from mpikit.trace.model import Call, Lane, Operation, Trace
from mpikit.trace.window_addresses import is_dynamic, puts_and_gets, reach


def outside_window(trace: Trace) -> Iterator[Finding]:
    """Puts and gets that reach outside the memory which their target offers."""
    outside = [(op, note) for op in puts_and_gets(trace) if (note := _overreach(trace, op))]
    if outside:  # a type that is too wide is the cause, and has its own finding
        mistyped = {aim.op for aim in window_types.aims(trace) if aim.has_other_type}
        outside = [(op, note) for op, note in outside if op not in mistyped]
    for repeats in group_repeats(outside, lambda each: each[0].start.place):
        is_unattached = is_dynamic(trace, repeats[0][0])
        yield about_calls(
            trace,
            "invalid-argument",
            "a one-sided call reaches outside the window",
            [Remark(op.start, note) for op, note in repeats],
            advice.windows.NOT_ATTACHED if is_unattached else advice.windows.OUTSIDE_WINDOW,
        )


def _overreach(trace: Trace, op: Operation) -> str:
    """Which bytes a put or a get reaches, if some are outside the window; otherwise nothing."""
    first, end = reach(trace, op)
    lane = trace.lanes[op.peer]
    regions = lane.regions[op.comm]
    if is_dynamic(trace, op):
        is_known = op.access and not op.comm.is_earlier and not lane.cut
        if not is_known or (regions.at(first) and regions.at(end - 1)):
            return ""
        return f"reaches addresses {first:,} to {end - 1:,}, which rank {op.peer} has not attached"
    size, _ = lane.windows[op.comm]
    base = regions[0].address if regions else 0
    if base <= first and end <= base + size:
        return ""
    return f"reaches {byte_range(first - base, end - base)} of rank {op.peer}'s {size:,}"


def open_epochs(trace: Trace) -> Iterator[Finding]:
    """Epochs that are open when the program has finished. Only the first of them is named."""
    if not (trace.windows and trace.finished):
        return
    remarks = [each for lane in trace.lanes if not lane.cut for each in _left_open(lane)]
    for repeats in group_repeats(remarks, lambda remark: remark.call.place)[:1]:
        ranks = {call.rank for call, _ in repeats}
        title = f"{name_ranks(ranks)} {verb(ranks, 'ends', 'end')} with an epoch still open"
        closer = _closer(repeats[0].call)
        its_advice = advice.windows.EPOCH_NEVER_CLOSED.fill(closer=closer)
        yield about_calls(trace, "lost-request", title, repeats, its_advice)


def _left_open(lane: Lane) -> Iterator[Remark]:
    for op in lane.operations.where(lambda op: not op.done and op.comm.is_window and op.peer >= 0):
        if op.kind == "lock":
            yield Remark(op.start, "takes a lock, and never gives it back")
        elif op.mode == "signal":
            yield Remark(op.start, "exposes the window, and never waits for its origins")
        elif op.kind in ("put", "get"):
            yield Remark(op.start, "is never completed")


def _closer(call: Call) -> str:
    """The call that would close the epoch which this one opens, or lies in."""
    if call.family is Family.LOCK:
        return call.name.replace("Lock", "Unlock")
    if call.family is Family.WINDOW_POST:
        return "Wait"
    access = call.posts[0].access
    return "Complete" if access and access.epoch == "start" else "Fence"
