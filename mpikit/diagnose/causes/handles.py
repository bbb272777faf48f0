"""Errors that come from a handle: it is freed, is never freed, or is of the wrong sort."""

import ast
import re
from collections import Counter

from mpikit.diagnose import advice
from mpikit.diagnose.assemble import Place, Remark
from mpikit.diagnose.causes.cause import Cause, failures, merged
from mpikit.diagnose.causes.program import file_and_line, operands, syntax_in
from mpikit.diagnose.exceptions import error_name
from mpikit.diagnose.finding import Finding
from mpikit.diagnose.syntax import is_target
from mpikit.expressions import arguments_of
from mpikit.trace.families import CONSTRUCTORS, Family
from mpikit.trace.model import Call, Lane, Trace
from mpikit.trace.places import place_name

# MPICH has room for 2,048 communicators, and some calls take two or three. Open MPI has more.
_MANY_HANDLES = 500
_ERRORS_WITHOUT_ROOM = ("ERR_OTHER", "ERR_INTERN", "ERR_NO_MEM", "ERR_UNKNOWN", "ERR_WIN")
_FREEING_METHODS = ("Free", "Disconnect", "Close")
_MAKERS = CONSTRUCTORS | {Family.CREATE_WINDOW}
_NEEDS_TOPOLOGY = re.compile(
    r"AttributeError: '(?:mpi4py\.MPI\.)?Intracomm' object has no attribute"
    r" '((?:[Nn]|[Ii]n)eighbor_all\w+|Shift|Sub|Get_(?:coords|cart_rank|topo)|coords|dims)'"
)
_BAD_ACCESSES = ("Segmentation fault", "Bus error")


def freed(trace: Trace, finding: Finding) -> Cause | None:
    """The line that freed a handle which MPI refuses."""
    causes = []
    for lane, end in failures(trace, finding):
        for syntax, node, operand in operands(trace, end):
            if operand.value != "freed":
                continue
            name = ast.unparse(node)
            frames = lane.sites.get(operand.site, ())
            where = operand.place or place_name(operand.line, frames) or "an earlier line"
            is_again = getattr(syntax.parents[node], "attr", "") in _FREEING_METHODS
            chosen = advice.causes.FREED_TWICE if is_again else advice.causes.USED_AFTER_FREE
            places = [Place(lane.rank, operand.line, f"frees `{name}`", frames)]
            is_shown = operand.line or frames
            causes.append(
                Cause(chosen.fill(name=name, place=where), (), places if is_shown else ())
            )
    return merged(causes)


def predefined(trace: Trace, finding: Finding) -> Cause | None:
    """An attempt to free COMM_WORLD or COMM_SELF, under any name."""
    for _, end in failures(trace, finding):
        for syntax, node, operand in operands(trace, end):
            method = getattr(syntax.parents[node], "attr", "")
            if operand.value == "predefined" and method in _FREEING_METHODS:
                return Cause(advice.causes.PREDEFINED_FREED.fill(comm=operand.place))
    return None


def without_topology(trace: Trace, finding: Finding) -> Cause | None:
    """A method of a grid, called on a plain communicator."""
    for _, end in failures(trace, finding):
        if match := _NEEDS_TOPOLOGY.match(end.error):
            return Cause(advice.causes.NO_TOPOLOGY.fill(name=match[1]))
    return None


def freed_memory(trace: Trace, finding: Finding) -> Cause | None:
    """The Free of an allocated window, if a rank crashed at a line that uses its memory."""
    causes = []
    for row in finding.rows:
        if row.note not in _BAD_ACCESSES:
            continue
        used = re.findall(r"\w+", row.frames[-1].code if row.frames else row.code)
        for op in trace.all_operations.where(lambda op: op.family is Family.FREE_WINDOW):
            if op.rank not in row.ranks or "Allocate" not in op.comm.name:
                continue
            views = _views_freed_by(trace, op.start) if op.completed else set()
            if name := next((name for name in used if name in views), ""):
                remark = Remark(op.start, f"frees the memory of `{name}`")
                causes.append(Cause(advice.causes.WINDOW_MEMORY_FREED.fill(name=name), [remark]))
    return merged(causes)


def _views_freed_by(trace: Trace, free: Call) -> set[str]:
    """The variables that are assigned a view of the window's memory, or a view of such a one."""
    file, line = file_and_line(free)
    syntax = syntax_in(trace, file)
    call = syntax.call_at(line, "Free")
    if not call or not isinstance(call.func, ast.Attribute):
        return set()
    window = ast.unparse(call.func.value)
    names = {window}
    assignments = (node for node in syntax.nodes if isinstance(node, ast.Assign))
    for node in sorted(assignments, key=lambda node: node.lineno):
        if _is_view(node.value, names):
            parts = (part for target in node.targets for part in ast.walk(target))
            names.update(ast.unparse(part) for part in parts if is_target(part))
    return names - {window}


def _is_view(node: ast.expr, names: set[str]) -> bool:
    """Whether an expression plainly shares the memory of one of these variables."""
    match node:
        case ast.Subscript(value=whole):
            return _is_view(whole, names)
        case ast.Call(func=ast.Attribute(attr="tomemory" | "Shared_query" | "reshape") as method):
            return _is_view(method.value, names)
        case ast.Call(func=ast.Attribute(attr="frombuffer" | "ndarray" | "asarray")):
            return any(_is_view(argument, names) for argument in arguments_of(node))
    return ast.unparse(node) in names


def used_up(trace: Trace, finding: Finding) -> Cause | None:
    """The line that made most of the handles, if MPI fails while a rank has very many."""
    causes = []
    for rank in finding.ranks:
        calls = _unfreed(trace.lanes[rank])
        if len(calls) < _MANY_HANDLES:
            continue
        ((place, count),) = Counter(call.place for call in calls).most_common(1)
        maker = next(call for call in calls if call.place == place)
        noun = "window" if maker.family is Family.CREATE_WINDOW else "communicator"
        remark = Remark(maker, f"has made {count:,} {noun}s that were never freed")
        causes.append(Cause(advice.causes.HANDLES_USED_UP.fill(noun=noun), [remark]))
    return merged(causes)


def _unfreed(lane: Lane) -> list[Call]:
    """The calls that made what a rank still had, if it may have failed for lack of room."""
    end = lane.ending
    if end is None:  # MPICH crashes when it has no room for a window
        in_constructor = lane.current and lane.current.family is Family.CREATE_WINDOW
        return _unfreed_windows(lane) if in_constructor else []
    if not end.in_call or error_name(end.error) not in _ERRORS_WITHOUT_ROOM or lane.cut:
        return []
    calls = (lane.calls[index] for index in end.leaks)
    return [call for call in calls if call.family in _MAKERS]


def _unfreed_windows(lane: Lane) -> list[Call]:
    makers = [
        call
        for call in lane.calls
        if call.family is Family.CREATE_WINDOW and call.returned and not call.error
    ]
    windows = [window for window in lane.windows if not window.is_earlier]
    gone = {op.comm for op in lane.operations if op.family is Family.FREE_WINDOW}
    return [call for call, window in zip(makers, windows, strict=False) if window not in gone]
