"""Catch `rank - 1` on rank 0.

MPI's constants are small negative numbers: -1 is PROC_NULL in MPICH and ANY_SOURCE in Open MPI. So
the call works, differently on each, and only the learner's text shows that no constant was meant.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator

from mpikit.diagnose import advice
from mpikit.diagnose.assemble import Remark, about_calls
from mpikit.diagnose.causes.program import nodes_of, syntax_around
from mpikit.diagnose.finding import Finding
from mpikit.diagnose.syntax import Syntax
from mpikit.prose import name_ranks
from mpikit.trace.events import ANY, NOBODY
from mpikit.trace.families import Family
from mpikit.trace.model import Operation, Trace

_CONSTANTS = {ANY: "ANY_SOURCE", NOBODY: "PROC_NULL"}


def negative_ranks(trace: Trace) -> Iterator[Finding]:
    """Calls whose peer MPI took for one of its constants, though the text computes a number."""
    # By (place, method, parameter): each rank's first operation there with a constant for its peer.
    suspects: dict[tuple[str, str, str], dict[int, Operation]] = defaultdict(dict)
    for op in trace.all_operations.one_of_each_sort():
        if op.peer in _CONSTANTS and op.kind in ("send", "receive", "probe"):
            suspects[op.start.place, op.start.name, _parameter(op)].setdefault(op.rank, op)
    for by_rank in suspects.values():
        first = next(iter(by_rank.values()))
        syntax = syntax_around(trace, first.start)
        arguments = [_peer_argument(call, first) for call in nodes_of(trace, first.start)]
        if not arguments or not all(_is_difference(each, syntax) for each in arguments):
            continue
        note = f"this MPI reads this number as MPI.{_CONSTANTS[first.peer]}"
        yield about_calls(
            trace,
            "invalid-argument",
            f"the {_parameter(first)} is negative on {name_ranks(by_rank)}",
            [Remark(op.start, note) for op in by_rank.values()],
            advice.messages.NEGATIVE_RANK,
        )


def _parameter(op: Operation) -> str:
    """The name that mpi4py gives to this operation's peer."""
    return "dest" if op.kind == "send" else "source"


def _position(op: Operation) -> int:
    """Where this operation's peer stands among the arguments of its call."""
    if op.kind == "probe":
        return 0
    if op.kind == "send" or op.family is not Family.SENDRECV:
        return 1  # buf, peer
    if op.start.name in ("Sendrecv_replace", "Isendrecv_replace"):
        return 3  # buf, dest, sendtag, source
    return 4  # sendbuf, dest, sendtag, recvbuf, source


def _is_difference(node: ast.expr | None, syntax: Syntax) -> bool:
    """Whether it is a difference or a negative number, or a name that only ever holds one."""
    if not isinstance(node, ast.Name):
        return _subtracts(node)
    is_parameter = any(isinstance(each, ast.arg) and each.arg == node.id for each in syntax.nodes)
    values = [each.value for each in syntax.bindings(node.id)]
    return bool(values) and not is_parameter and all(map(_subtracts, values))


def _peer_argument(call: ast.Call, op: Operation) -> ast.expr | None:
    """The expression that a call passes as this operation's peer; None where that is not plain."""
    for keyword in call.keywords:
        if keyword.arg == _parameter(op):
            return keyword.value
    position = _position(op)
    if position >= len(call.args) or any(isinstance(each, ast.Starred) for each in call.args):
        return None
    return call.args[position]


def _subtracts(node: ast.expr | None) -> bool:
    """Whether it is `a - b` or `-a`, and mentions neither of MPI's constants."""
    if not isinstance(node, ast.BinOp | ast.UnaryOp) or not isinstance(node.op, ast.Sub | ast.USub):
        return False
    return not any(constant in ast.unparse(node) for constant in _CONSTANTS.values())
