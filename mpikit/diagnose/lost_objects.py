"""An uppercase Wait or Test that completes a lowercase irecv, and so throws its object away.

That is right if the message is only a signal. So something must show that the object was wanted.
"""

import ast
from collections.abc import Iterator

from mpikit.diagnose import advice
from mpikit.diagnose.assemble import Remark, about_calls, group_repeats
from mpikit.diagnose.causes.program import nodes_of, syntax_around
from mpikit.diagnose.finding import Finding
from mpikit.trace.events import PICKLE
from mpikit.trace.model import Call, Lane, Operation, Trace

_PICKLED_NONE = 4  # bytes; True and False have as many
_LONGEST_SIGNAL = 32  # bytes of a pickle, which is enough for a word such as "finished"
_ALWAYS_TRUE = ("Wait", "Waitall")
_ASKS_FOR_EACH = ("wait", "waitall")  # a test may be made for its flag alone
# What the lowercase twin of each uppercase call returns.
_RESULTS = {
    "Wait": "the object",
    "Waitall": "a list of the objects",
    "Waitany": "(index, object)",
    "Waitsome": "(indices, objects)",
    "Test": "(done, object)",
    "Testall": "(done, objects)",
    "Testany": "(index, done, object)",
    "Testsome": "(indices, objects)",
}


def lost_objects(trace: Trace) -> Iterator[Finding]:
    """The calls that threw away an object which the program wanted."""
    lost = [
        (op, op.finish)
        for op in trace.operations("receive").one_of_each_sort()
        if op.finish and op.finish.name in _RESULTS and op.completed and _is_of_an_object(op)
    ]
    if not lost:
        return
    last_asked = [_last_asked_in_vain(lane, trace) for lane in trace.lanes]
    unpickles_itself = any("loads(" in text for text in (trace.source, *trace.files.values()))
    for repeats in group_repeats(lost, lambda pair: pair[1].place):
        _, first = repeats[0]
        asked = [
            late
            for op, call in repeats
            if (late := last_asked[op.rank]) and late.index > call.index
        ]
        longest = max(op.done.nbytes for op, _ in repeats if op.done)
        is_data = longest > _LONGEST_SIGNAL and not unpickles_itself
        is_wanted = asked or (first.name in _ALWAYS_TRUE and _result_is_used(first, trace))
        if is_data or (is_wanted and longest > _PICKLED_NONE):
            yield _finding(trace, repeats, asked)


def _is_of_an_object(op: Operation) -> bool:
    return op.data is not None and op.data.dtype == PICKLE


def _last_asked_in_vain(lane: Lane, trace: Trace) -> Call | None:
    """The rank's last call that asks for the objects of requests which are all complete."""
    if lane.calls.where(lambda call: call.name.lower().startswith("get_status")):
        return None  # after that, a complete request still has its object
    for call in reversed(lane.calls.where(lambda call: call.name in _ASKS_FOR_EACH)):
        if not call.waits:
            return call if _result_is_used(call, trace) else None
    return None


def _result_is_used(call: Call, trace: Trace) -> bool:
    """Whether the program takes the call's result for a value, and does not just test it."""
    unused: set[ast.AST] = set()
    for node in syntax_around(trace, call).nodes:
        match node:
            case ast.Expr(ast.ListComp(value)) | ast.Expr(value) | ast.Lambda(body=value):
                unused.add(value)
            case ast.Assert(test) | ast.If(test) | ast.While(test):
                unused.update(ast.walk(test))
    return any(node not in unused for node in nodes_of(trace, call))


def _finding(trace: Trace, lost: list[tuple[Operation, Call]], asked: list[Call]) -> Finding:
    _, first = lost[0]
    remarks = [Remark(op.start, "starts to receive an object") for op, _ in lost]
    remarks += [Remark(call, "completes it, and returns no object") for _, call in lost]
    remarks += [Remark(call, "comes too late") for call in asked]
    return about_calls(
        trace,
        "suspicious",
        f"{first.name} throws away the object that irecv received",
        remarks,
        advice.misuses.OBJECT_IS_LOST.fill(
            call=first.name, lowercase=first.name.lower(), result=_RESULTS[first.name]
        ),
    )
