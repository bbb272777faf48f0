"""Polls such as `request.test()` whose result is used as a flag, although it is a tuple."""

import ast
from typing import NamedTuple

from mpikit.diagnose import advice
from mpikit.diagnose.advice import Advice
from mpikit.diagnose.assemble import Remark, about_calls
from mpikit.diagnose.causes.program import written
from mpikit.diagnose.finding import Finding
from mpikit.diagnose.syntax import Function, Syntax, is_target
from mpikit.trace.model import Call, Trace

# What each of these polls returns, and the part that says whether it has succeeded.
_RESULTS = {
    "test": ("done, message", "done"),
    "testall": ("done, messages", "done"),
    "testany": ("index, done, message", "done"),
    "testsome": ("indices, messages", "indices"),
    "Testany": ("index, done", "done"),
    "Get_status_any": ("index, done", "done"),
    "get_status_any": ("index, done", "done"),
}


class MisreadPoll(NamedTuple):
    """A poll whose result is used as a flag."""

    call: Call
    advice: Advice

    @property
    def remark(self) -> Remark:
        """What a finding says about its line."""
        return Remark(self.call, "returns a tuple, which is used as a flag")


def misread_polls(trace: Trace) -> list[MisreadPoll]:
    """The first such poll of each line."""
    polls = trace.calls.where(lambda call: call.name in _RESULTS).one_of_each_sort()[::-1]
    first = {(call.place, call.name): call for call in polls}
    found = []
    for call in reversed(first.values()):
        place = written(trace, call)
        if place and _is_misread(place.syntax, place.node):
            parts, flag = _RESULTS[call.name]
            chosen = advice.polling.TUPLE_AS_FLAG.fill(
                name=call.name, parts=parts, flag=flag, call=ast.unparse(place.node)
            )
            found.append(MisreadPoll(call, chosen))
    return found


def note(trace: Trace, poll: MisreadPoll) -> Finding:
    """The note for such a poll that has led to no error."""
    title = f"the result of {poll.call.name} is always true"
    return about_calls(trace, "suspicious", title, [poll.remark], poll.advice)


def _is_misread(syntax: Syntax, node: ast.expr) -> bool:
    """Whether the value is used only as a flag: at once, or through a variable or a `return`."""
    match syntax.parents[node]:
        case ast.Assign(targets=[ast.Name() | ast.Attribute() as target]):
            scope = syntax.scope(node) if isinstance(target, ast.Name) else None
            mentions = syntax.mentions(ast.unparse(target), scope)
            uses: list[ast.expr] = [each for each in mentions if not is_target(each)]
        case ast.Return() if isinstance(function := syntax.scope(node), Function):
            returns = [each for each in ast.walk(function) if isinstance(each, ast.Return)]
            uses = list(syntax.calls.get(function.name, ())) if len(returns) == 1 else []
        case ast.BoolOp() as both if isinstance(syntax.parents[both], ast.Assign):
            return _is_misread(syntax, both)
        case _:
            uses = [node]
    uses = [use for use in uses if not _is_printed(syntax, use)]
    return bool(uses) and all(_is_flag(syntax, use) for use in uses)


def _is_flag(syntax: Syntax, node: ast.expr) -> bool:
    """Whether only the truth of this expression matters."""
    parent = syntax.parents[node]
    match parent:
        case ast.If(test) | ast.While(test) | ast.IfExp(test):
            return test is node
        case ast.comprehension(ifs=tests):
            return node in tests
        case ast.UnaryOp(ast.Not()):
            return True
        case ast.BoolOp(values=operands):
            return node is not operands[-1] or _is_flag(syntax, parent)
        case ast.Compare(comparators=[ast.Constant(bool())]):
            return True
        case ast.GeneratorExp() | ast.ListComp():
            return _is_argument_of(syntax, parent, "all", "any")
    return False


def _is_printed(syntax: Syntax, node: ast.expr) -> bool:
    is_formatted = isinstance(syntax.parents[node], ast.FormattedValue)
    return is_formatted or _is_argument_of(syntax, node, "print")


def _is_argument_of(syntax: Syntax, node: ast.expr, *functions: str) -> bool:
    parent = syntax.parents[node]
    return isinstance(parent, ast.Call) and ast.unparse(parent.func) in functions
