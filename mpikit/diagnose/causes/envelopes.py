"""A rank or a tag that looks wrong, though the mistake is on another line."""

import ast

from mpikit.diagnose import advice, words
from mpikit.diagnose.causes.cause import Cause, calls_of, failures
from mpikit.diagnose.causes.program import Written, operands, written
from mpikit.diagnose.exceptions import error_name
from mpikit.diagnose.finding import Finding
from mpikit.diagnose.syntax import Syntax, is_target, last_name
from mpikit.trace.model import Operation, Trace

_SENDS = ("send", "isend", "Send", "Isend")
_RECEIVES = ("recv", "irecv", "Recv", "Irecv")
_POSITIONS = {"source": 1, "tag": 2}  # among the arguments of those calls
_OF_A_STATUS = ("source", "tag", "Get_source", "Get_tag")


def unfilled_status(trace: Trace, finding: Finding) -> Cause | None:
    """A refused rank or tag that comes from a status which no call is given."""
    for _, end in failures(trace, finding):
        if error_name(end.error) not in ("ERR_RANK", "ERR_TAG"):
            continue
        for syntax, node, _ in operands(trace, end):
            values = [value for _, value in syntax.bindings(ast.unparse(node))]
            name = _status_read_by(values[0] if len(values) == 1 else node)
            if name and _is_never_filled(syntax, name):
                return Cause(advice.causes.STATUS_NEVER_FILLED.fill(name=name))
    return None


def _status_read_by(node: ast.expr | None) -> str:
    """The `s` of an expression such as `s.source` or `s.Get_tag()`; or nothing."""
    match node.func if isinstance(node, ast.Call) else node:
        case ast.Attribute(value=ast.Name(id=name), attr=field) if field in _OF_A_STATUS:
            return name
    return ""


def _is_never_filled(syntax: Syntax, name: str) -> bool:
    """Whether the variable only ever holds a new Status, and is only read from."""
    values = [value for _, value in syntax.bindings(name)]
    if not values or not all(value and last_name(value) == "Status" for value in values):
        return False
    uses = (syntax.parents[node] for node in syntax.mentions(name) if not is_target(node))
    return all(isinstance(use, ast.Attribute) and not is_target(use) for use in uses)


def meant_for_later_receive(trace: Trace, finding: Finding) -> Cause | None:
    """The receive that would take a message whose tag does not fit the receive that waits."""
    if finding.advice != advice.deadlock.NEAR_MISS.cure:
        return None
    waiting = [op for call in calls_of(trace, finding) for op in call.waits if op.kind == "receive"]
    strays = [message.send for message in trace.messages.where(lambda each: not each.receive)]
    for receive in waiting:
        for send in strays:
            if receive.message or send.tag == receive.tag or receive.tag < 0:
                continue
            if words.near_miss(send, receive) and (later := _later_receive(trace, send, receive)):
                chosen = advice.deadlock.MEANT_FOR_LATER_RECEIVE
                return Cause(chosen.fill(tag=send.tag, line=later.lineno))
    return None


def _later_receive(trace: Trace, send: Operation, receive: Operation) -> ast.Call | None:
    """A receive further on that fits the send, if the waiting receive also has a send that fits."""
    sent, waits = written(trace, send.start), written(trace, receive.start)
    if not sent or not waits or send.start.name not in _SENDS:
        return None
    sent_tag, awaited_tag = _argument(sent.node, "tag"), _argument(waits.node, "tag")
    answers = [_argument(node, "tag") for node in _calls(waits, _SENDS)]
    if receive.start.name not in _RECEIVES or sent_tag == awaited_tag or awaited_tag not in answers:
        return None
    for node in _calls(waits, _RECEIVES):
        source = _argument(node, "source")
        fits_source = source in ("", "MPI.ANY_SOURCE", _argument(waits.node, "source"))
        fits = fits_source and _argument(node, "tag") == sent_tag
        if fits and waits.syntax.may_follow(waits.node, node):
            return node
    return None


def _calls(near: Written, names: tuple[str, ...]) -> list[ast.Call]:
    return [node for name in names for node in near.syntax.calls.get(name, ())]


def _argument(call: ast.Call, name: str) -> str:
    """The text of an argument of a send or a receive; nothing if it is left out."""
    by_name = [keyword.value for keyword in call.keywords if keyword.arg == name]
    return next(map(ast.unparse, by_name or call.args[_POSITIONS[name] :]), "")
