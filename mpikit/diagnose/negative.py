"""Catch `rank - 1` on rank 0.

MPI's constants are small negative numbers: -1 is PROC_NULL in MPICH and ANY_SOURCE in Open MPI. So
the call works, differently on each, and only the learner's text shows that no constant was meant.
"""

import ast
import warnings
from collections import defaultdict
from collections.abc import Iterator

from mpikit.diagnose import words
from mpikit.diagnose.finding import Finding
from mpikit.prose import name_ranks
from mpikit.trace.events import ANY, NOBODY
from mpikit.trace.model import Operation, Trace

_CONSTANTS = ("PROC_NULL", "ANY_SOURCE")


def negative_ranks(trace: Trace) -> Iterator[Finding]:
    suspects: dict[tuple[int, str, str], dict[int, Operation]] = defaultdict(dict)
    for lane in trace.lanes:
        for op in lane.operations:
            if op.peer in (ANY, NOBODY) and op.kind in ("send", "receive", "probe"):
                parameter = "dest" if op.kind == "send" else "source"
                suspects[op.start.line, op.start.name, parameter].setdefault(op.rank, op)
    text = _Text(trace.source if suspects else "")
    for (line, name, parameter), ops in suspects.items():
        given = text.arguments(line, name, parameter)
        if not given or not all(each and text.is_arithmetic(each) for each in given):
            continue
        constant = "ANY_SOURCE" if next(iter(ops.values())).peer == ANY else "PROC_NULL"
        yield words.finding(
            trace,
            "invalid-argument",
            f"the {parameter} is negative on {name_ranks(ops)}",
            [(op.start, f"this MPI takes it for MPI.{constant}") for op in ops.values()],
            why="Ranks do not wrap around as Python's indices do. A negative one may happen to"
            " equal one of MPI's constants, but those differ from one MPI to the next.",
            advice="Use % size for a ring, or MPI.PROC_NULL where there is no neighbour.",
            lesson="02_deadlock",
        )


def _position(name: str, parameter: str) -> int:
    name = name.lower()
    if "sendrecv" in name and parameter == "source":
        return 3 if name.endswith("replace") else 4
    return 0 if "probe" in name else 1


class _Text:
    def __init__(self, source: str) -> None:
        try:
            with warnings.catch_warnings(action="ignore"):
                nodes = list(ast.walk(ast.parse(source)))
        except (SyntaxError, ValueError):
            nodes = []
        self._calls = [node for node in nodes if isinstance(node, ast.Call)]
        assigned: dict[ast.AST, ast.expr] = {}
        for node in nodes:
            for target in node.targets if isinstance(node, ast.Assign) else ():
                assert isinstance(node, ast.Assign)
                assigned[target] = node.value
                if isinstance(target, ast.Tuple) and isinstance(node.value, ast.Tuple):
                    assigned.update(zip(target.elts, node.value.elts, strict=False))
        # All that a name is ever bound to, in any scope; None where that is no plain assignment.
        self._values: dict[str, list[ast.expr | None]] = defaultdict(list)
        for node in nodes:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                self._values[node.id].append(assigned.get(node))
            elif isinstance(node, ast.arg):
                self._values[node.arg].append(None)

    def arguments(self, line: int, name: str, parameter: str) -> list[ast.expr | None]:
        """What each call of that method on that line passes; None where that is not plain."""
        found: list[ast.expr | None] = []
        for call in self._calls:
            here = call.lineno <= line <= (call.end_lineno or 0)
            if here and isinstance(call.func, ast.Attribute) and call.func.attr == name:
                plain = not any(isinstance(each, ast.Starred) for each in call.args)
                at = _position(name, parameter)
                given = [each.value for each in call.keywords if each.arg == parameter]
                found.append(next(iter(given + (call.args[at : at + 1] if plain else [])), None))
        return found

    def is_arithmetic(self, node: ast.expr) -> bool:
        """Whether it is a difference or a negative number, or a name that only ever holds one."""
        values = self._values.get(node.id) if isinstance(node, ast.Name) else [node]
        return bool(values) and all(map(_subtracts, values or ()))


def _subtracts(node: ast.expr | None) -> bool:
    if not isinstance(node, ast.BinOp | ast.UnaryOp) or not isinstance(node.op, ast.Sub | ast.USub):
        return False
    return not any(constant in ast.unparse(node) for constant in _CONSTANTS)
