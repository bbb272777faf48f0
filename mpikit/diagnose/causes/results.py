"""Results that are dropped, or assigned though they are None, where nothing raises at once."""

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mpikit.diagnose import advice
from mpikit.diagnose.assemble import Remark, about_calls, group_repeats
from mpikit.diagnose.causes.cause import Cause, calls_of
from mpikit.diagnose.causes.program import written
from mpikit.diagnose.causes.stale import stale_variable
from mpikit.diagnose.finding import Finding
from mpikit.diagnose.syntax import Syntax
from mpikit.trace.families import COLLECTIVES, Family
from mpikit.trace.model import Call, Trace
from mpikit.trace.table import ROWS

_WITH_DATA = (COLLECTIVES - {Family.BARRIER}) | {Family.RECEIVE, Family.SENDRECV}
_NAMES = {row.name for row in ROWS if row.family in _WITH_DATA and row.style == "blocking"}


class _Misuse(NamedTuple):
    """A line whose result the program looks for in a variable that does not have it."""

    calls: list[Call]  # the first that each rank made there
    variable: str

    @property
    def is_dropped(self) -> bool:
        return self.calls[0].name.islower()

    def as_cause(self) -> Cause:
        name = self.calls[0].name
        if self.is_dropped:
            note = f"does not change `{self.variable}`"
            chosen = advice.causes.RESULT_DROPPED.fill(call=name, keep=f"{self.variable} =")
        else:
            note = f"puts None into `{self.variable}`"
            chosen = advice.causes.RESULT_IS_IN_BUFFER.fill(call=name)
        return Cause(chosen, [Remark(call, note) for call in self.calls])


def misused(trace: Trace, errors: Iterable[Finding]) -> Iterator[Finding]:
    """A note for each line that misuses a result, unless one of these errors names its call."""
    named = {call.place for error in errors for call in calls_of(trace, error)}
    for misuse in _misuses(trace):
        call = misuse.calls[0]
        if call.place in named:
            continue
        if misuse.is_dropped:
            title = f"the result of {call.name} is thrown away"
        else:
            title = f"{call.name} returns None, which is used in place of its data"
        cause = misuse.as_cause()
        yield about_calls(trace, "suspicious", title, cause.remarks, cause.advice)


def never_shared(trace: Trace, finding: Finding) -> Cause | None:
    """A dropped bcast of a variable on which the finding's calls depend, such as a count."""
    calls = {call.place: call for call in calls_of(trace, finding)}.values()
    places = list(filter(None, (written(trace, call) for call in calls)))
    for misuse in _misuses(trace):
        bcast = written(trace, misuse.calls[0])
        if not bcast or misuse.calls[0].name != "bcast":
            continue
        dependent = _dependent_nodes(bcast.syntax, bcast.node, misuse.variable)
        if any(not dependent.isdisjoint(_deciding_nodes(*place)) for place in places):
            return misuse.as_cause()
    return None


def _misuses(trace: Trace) -> Iterator[_Misuse]:
    first_calls = {
        (call.rank, call.line, call.frames and call.place, call.name): call
        for call in reversed(trace.calls.one_of_each_sort())
        if call.name in _NAMES and call.completes
    }
    variables = {call: stale_variable(trace, call) for call in first_calls.values()}
    calls = sorted(filter(variables.get, variables), key=lambda call: (call.rank, call.index))
    for repeats in group_repeats(calls, lambda call: call.place):
        yield _Misuse(repeats, variables[repeats[0]])


def _dependent_nodes(syntax: Syntax, start: ast.Call, variable: str) -> set[ast.AST]:
    """The later mentions of a variable, and of those that are assigned from it, and so on."""
    nodes: set[ast.AST] = set()
    variables = [variable]
    for each in variables:  # which grows
        for mention in syntax.mentions(each):
            if not syntax.may_follow(start, mention):
                continue
            nodes.add(mention)
            assignments = (node for node in syntax.ancestors(mention) if type(node) is ast.Assign)
            targets = (ast.unparse(target) for node in assignments for target in node.targets)
            variables += [target for target in targets if target not in variables]
    return nodes


def _deciding_nodes(syntax: Syntax, call: ast.Call) -> Iterator[ast.AST]:
    """The nodes of a call, and of the heads of the loops and the tests around it."""
    yield from ast.walk(call)
    for node in syntax.ancestors(call):
        if isinstance(node, ast.For):
            yield from ast.walk(node.iter)
        elif isinstance(node, ast.If | ast.While):
            yield from ast.walk(node.test)
