"""Follow the value that made an expression raise back to an MPI call.

The rank says which operand held None, a request or nothing. The text says which lines assign that
variable, and the trace says which of their calls the rank made, and what they gave it. Unless all
three agree, no call is named.
"""

import ast
import re
from collections.abc import Iterator
from functools import cached_property

from mpikit.diagnose import advice
from mpikit.diagnose.assemble import Remark
from mpikit.diagnose.causes.cause import Cause, failures, merged
from mpikit.diagnose.causes.program import (
    delivery,
    file_and_line,
    first_argument,
    operands,
    payloads,
    syntax_in,
    variable_in,
)
from mpikit.diagnose.causes.returned import attribute_asked, returned
from mpikit.diagnose.exceptions import error_name
from mpikit.diagnose.finding import Finding
from mpikit.diagnose.syntax import Binding, Function, Syntax, line_of
from mpikit.expressions import called_name, is_variable, span_of
from mpikit.trace.events import End, ValueKind
from mpikit.trace.families import Family
from mpikit.trace.model import Call, Lane, Trace

# How the text of an error names a value that it could not work with.
_NAMED_IN_ERROR: dict[ValueKind, re.Pattern[str]] = {
    "none": re.compile(r"\bNone(Type)?\b|unsized object|\b(0|zero)-d"),
    "true": re.compile(r"\bbool\b"),
    "request": re.compile(r"Request\b"),
}
_MOST_STEPS = 60  # of one search, which is recursive


def origin(trace: Trace, finding: Finding) -> Cause | None:
    """The call that gave the ranks the value on which they failed, or whose result they dropped."""
    causes: list[Cause] = []
    for lane, end in failures(trace, finding):
        for syntax, node, operand in operands(trace, end):
            for value in _values_to_blame(end, syntax, node, operand.value):
                search = _Search(trace, lane, value, attribute_asked(syntax.parents[node]))
                causes += filter(None, [search.expression(syntax, node)])
    return merged(causes)


def dropped_result(trace: Trace, lane: Lane, syntax: Syntax, name: ast.expr) -> Cause | None:
    """The call that brought a rank the value for a name which is unset, if it dropped that."""
    return _Search(trace, lane, "unset").expression(syntax, name)


def _values_to_blame(end: End, syntax: Syntax, node: ast.expr, held: ValueKind) -> list[ValueKind]:
    """What an operand held or may have held, if that explains the error."""
    name = error_name(end.error)
    if held == "unknown":  # such as the result of a call
        return [value for value, words in _NAMED_IN_ERROR.items() if words.search(end.error)]
    if name == "AssertionError":
        return [held]
    parent = syntax.parents[node]
    if held == "empty":
        is_searched = isinstance(parent, ast.Subscript) and parent.value is node
        is_divisor = isinstance(parent, ast.BinOp | ast.AugAssign) and _right(parent) is node
        fits = {
            "KeyError": is_searched,
            "IndexError": is_searched,
            "ZeroDivisionError": is_divisor,
            "ValueError": bool(re.search("empty|zero-size|at least one|got 0", end.error)),
        }
        return [held] if fits.get(name) else []
    if held not in _NAMED_IN_ERROR:
        return []
    is_refused_as_array = name in ("TypeError", "ValueError") and (
        _is_given_to_numpy(parent, node) or (end.in_call and "buffer" in end.error)
    )
    return [held] if is_refused_as_array or _NAMED_IN_ERROR[held].search(end.error) else []


def _right(operation: ast.BinOp | ast.AugAssign) -> ast.expr:
    return operation.right if isinstance(operation, ast.BinOp) else operation.value


def _is_given_to_numpy(parent: ast.AST, node: ast.expr) -> bool:
    """Whether it is the array of a NumPy function. Those seldom say what they were given."""
    if not isinstance(parent, ast.Call) or parent.args[:1] != [node]:
        return False
    return ast.unparse(parent.func).startswith(("np.", "numpy."))


class _Search:
    """Looks backwards through the program for where one rank got one value."""

    def __init__(self, trace: Trace, lane: Lane, value: ValueKind, attribute: str = "") -> None:
        self._trace = trace
        self._lane = lane
        self._value = value
        self._attribute = attribute
        self._seen: set[ast.AST] = set()

    def expression(self, syntax: Syntax, node: ast.expr | None) -> Cause | None:
        """Why an expression had the value."""
        if node is None or node in self._seen or len(self._seen) > _MOST_STEPS:
            return None
        self._seen.add(node)
        if isinstance(node, ast.IfExp):
            return self.expression(syntax, node.body) or self.expression(syntax, node.orelse)
        if isinstance(node, ast.Call) and node.args and called_name(node) in ("array", "asarray"):
            return self.expression(syntax, node.args[0])
        if isinstance(node, ast.Call):
            return self._result(syntax, node)
        return self._variable(syntax, node) if is_variable(node) else None

    # Calls

    @cached_property
    def _calls(self) -> dict[tuple[Syntax, int, str], Call]:
        """The rank's latest call that returned, for each line and name."""
        latest = {
            (*file_and_line(call), call.name): call
            for call in self._lane.calls[::-1].one_of_each_sort()[::-1]
            if call.returned and not call.error
        }
        return {
            (syntax_in(self._trace, file), line, name): call
            for (file, line, name), call in latest.items()
        }

    def _made(self, syntax: Syntax, node: ast.Call) -> Call | None:
        """The MPI call that the rank made at this node, if it made one."""
        line = line_of(node)
        name = called_name(node)
        return self._calls.get((syntax, line, name)) if syntax.call_at(line, name) else None

    def _functions(self, node: ast.Call) -> Iterator[tuple[Syntax, Function]]:
        """The learner's functions that a node may call."""
        for file in ("", *self._trace.files):
            syntax = syntax_in(self._trace, file)
            for function in syntax.functions.get(called_name(node), ()):
                yield syntax, function

    def _result(self, syntax: Syntax, node: ast.Call) -> Cause | None:
        if call := self._made(syntax, node):
            result = returned(call, self._attribute)
            if result and result.value == self._value:
                return Cause(result.advice, [Remark(call, result.note)])
            return None
        causes = (self._function_result(*function) for function in self._functions(node))
        return next(filter(None, causes), None)

    def _function_result(self, syntax: Syntax, function: Function) -> Cause | None:
        returns = [node for node in ast.walk(function) if isinstance(node, ast.Return)]
        match function.body[-1]:
            case ast.Expr(value=ast.Call() as last) if not returns and self._value == "none":
                if call := self._delivering(syntax, last):
                    return _dropped(call, "return")
        return next(filter(None, (self.expression(syntax, each.value) for each in returns)), None)

    def _delivering(self, syntax: Syntax, node: ast.Call) -> Call | None:
        """The lowercase call that the rank made at this node, if that returned data to it."""
        call = self._made(syntax, node)
        op = delivery(call) if call and call.name.islower() and call.kind != "poll" else None
        return call if op and op.start.name.islower() else None

    # Variables

    def _variable(self, syntax: Syntax, use: ast.expr) -> Cause | None:
        variable = ast.unparse(use)
        scope = syntax.scope(use)
        bindings = syntax.bindings(variable, scope)
        earlier = [each for each in bindings if syntax.may_follow(each.value or each.target, use)]
        # What stands further down in a loop ran before, in the round before.
        looped = [
            each
            for each in bindings
            if each not in earlier and syntax.share_a_loop(each.target, use)
        ]
        start = next((each for each in reversed(earlier) if _decides(syntax, each, use)), None)
        reaching = earlier[earlier.index(start) :] if start else earlier
        for binding in (*looped, *reversed(reaching)):
            if cause := self.expression(syntax, binding.value):
                return cause
        if cause := self._dropped_before(syntax, use, start):
            return cause
        return None if start else self._from_outside(syntax, use, is_local=bool(bindings))

    def _from_outside(self, syntax: Syntax, use: ast.expr, is_local: bool) -> Cause | None:
        """Follow a variable that its scope has not assigned: such as a parameter or a global."""
        scope = syntax.scope(use)
        variable = ast.unparse(use)
        if isinstance(scope, Function) and variable in _parameters(scope):
            causes = (self.expression(*argument) for argument in self._passed(scope, variable))
            return next(filter(None, causes), None)
        if self._value == "unset" or (is_local and isinstance(use, ast.Name)):
            return None
        is_global = isinstance(use, ast.Name)
        mentions = syntax.mentions(variable)
        if isinstance(use, ast.Attribute):  # the object's own methods know it by another name
            mentions = [*syntax.mentions(f"self.{use.attr}"), *mentions]
        for mention in reversed(mentions):
            there = syntax.scope(mention)
            if there is scope or (is_global and not _sees_global(there, variable)):
                continue
            if cause := self._mention(syntax, mention):
                return cause
        return None

    def _mention(self, syntax: Syntax, mention: ast.expr) -> Cause | None:
        """The cause, if a variable is assigned here, or given to a call that drops its result."""
        parent = syntax.parents[mention]
        if isinstance(parent, ast.Assign) and mention in parent.targets:
            return self.expression(syntax, parent.value)
        if isinstance(parent, ast.Call) and syntax.is_dropped(parent):
            return self._dropped_for(syntax, parent, ast.unparse(mention))
        return None

    def _passed(self, function: Function, parameter: str) -> Iterator[tuple[Syntax, ast.expr]]:
        """What the lines on the way to the exception pass for this parameter."""
        assert self._lane.ending
        for step in reversed(self._lane.ending.way):
            syntax = syntax_in(self._trace, step.file)
            call = syntax.call_at(step.line, function.name)
            if call and (argument := _arguments(call, function).get(parameter)):
                yield syntax, argument

    # Results that were dropped

    def _dropped_before(self, syntax: Syntax, use: ast.expr, start: Binding | None) -> Cause | None:
        """A call between `start` and the use, whose result the variable should have got."""
        if self._value in ("request", "true"):
            return None
        variable = ast.unparse(use)
        between = [
            node
            for nodes in syntax.calls.values()
            for node in nodes
            if syntax.may_follow(node, use)
            and (start is None or syntax.may_follow(start.value or start.target, node))
        ]
        between.sort(key=span_of, reverse=True)
        for node in between:
            if cause := self._dropped_for(syntax, node, variable):
                return cause
        if self._value not in ("none", "empty") or not _awaits_a_value(syntax, use):
            return None
        calls = [self._delivering(syntax, node) for node in between if syntax.is_dropped(node)]
        with_data = [call for call in calls if call and self._brings_data(call)]
        return _dropped(with_data[0], f"{variable} =") if len(with_data) == 1 else None

    def _brings_data(self, call: Call) -> bool:
        """Whether a call is more than a signal, such as `allreduce(0)` or the receive of "go"."""
        op = delivery(call)
        assert op
        return not all(isinstance(each, ast.Constant) for each in payloads(self._trace, op))

    def _dropped_for(self, syntax: Syntax, node: ast.Call, variable: str) -> Cause | None:
        """The cause, if this call brought a value for the variable, and did not assign it."""
        call = self._delivering(syntax, node)
        if call is None:
            return self._dropped_within(syntax, node, variable)
        op = delivery(call)
        assert op
        if variable not in map(variable_in, payloads(self._trace, op)):
            return None
        is_own_data = op.part is not None and op.part.flow != "from-root"
        if is_own_data and self._value != "other":  # it had this value to give
            return None
        if syntax.is_dropped(node):
            return _dropped(call, f"{variable} =")
        target = syntax.target_of(node)
        if target and op.family is Family.BCAST and ast.unparse(target) != variable:
            names = {"call": call.name, "name": variable, "result": ast.unparse(target)}
            remark = Remark(call, f"does not change `{variable}`")
            return Cause(advice.causes.ARGUMENT_FOR_RESULT.fill(**names), [remark])
        return None

    def _dropped_within(self, syntax: Syntax, node: ast.Call, variable: str) -> Cause | None:
        """The same, if the node calls a function that broadcasts the variable for itself only."""
        for there, function in self._functions(node) if syntax.is_dropped(node) else ():
            passed = _arguments(node, function)
            for inner in there.calls.get("bcast", ()):
                name = variable_in(first_argument(inner))
                is_global = there is syntax and not there.bindings(name, function)
                if name in passed or not is_global:
                    name = variable_in(passed.get(name))
                is_for_it = there.scope(inner) is function and name == variable
                if is_for_it and (call := self._delivering(there, inner)):
                    names = {"name": variable, "function": function.name}
                    remark = Remark(call, f"does not change the caller's `{variable}`")
                    return Cause(advice.causes.RESULT_STAYS_IN_FUNCTION.fill(**names), [remark])
        return None


def _dropped(call: Call, keep: str) -> Cause:
    """`keep` is what to write before the call."""
    chosen = advice.causes.RESULT_DROPPED.fill(call=call.name, keep=keep)
    return Cause(chosen, [Remark(call, "throws its result away")])


def _awaits_a_value(syntax: Syntax, use: ast.expr) -> bool:
    """Whether a variable is only ever set to None, [] or {}, and this is its first use."""
    variable = ast.unparse(use)
    match syntax.bindings(variable):
        case [
            Binding(value=ast.Constant(value=None) | ast.List(elts=[]) | ast.Dict(keys=[])) as one
        ]:
            return syntax.mentions(variable)[:2] == [one.target, use]
    return False


def _decides(syntax: Syntax, binding: Binding, use: ast.expr) -> bool:
    """Whether a binding may have replaced all earlier ones, on a rank that comes to this use."""
    conditions = syntax.conditions(binding.target, use)
    return not syntax.is_for_some_ranks(conditions)


def _parameters(function: Function) -> list[str]:
    parameters = function.args
    return [
        each.arg for each in (*parameters.posonlyargs, *parameters.args, *parameters.kwonlyargs)
    ]


def _arguments(call: ast.Call, function: Function) -> dict[str, ast.expr]:
    """What a call passes for each of a function's parameters."""
    names = [name for name in _parameters(function) if name not in ("self", "cls")]
    by_name = {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
    return dict(zip(names, call.args, strict=False)) | by_name


def _sees_global(scope: Function | ast.Module, name: str) -> bool:
    """Whether assigning to a name in this scope sets the global one."""
    declared = (node.names for node in ast.walk(scope) if isinstance(node, ast.Global))
    return isinstance(scope, ast.Module) or any(name in names for names in declared)
