"""Find the way to a line in one of the main text's own functions, where the text allows only one.

A rank does not log that way, since it would make every call slower.
"""

import ast
from collections import Counter

from mpikit.source_files import parse
from mpikit.trace.events import Frame
from mpikit.trace.places import quote


class SoleCallers:
    """Knows the top-level functions of a text that are named in one call, and nowhere else."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._callers: dict[int, int] = {}  # by each line of such a function, that call's line
        self._in_definitions: set[int] = set()  # the lines of all functions
        tree = parse(text) if "def " in text else None
        if tree is None:
            return
        mentions = Counter(node.id for node in ast.walk(tree) if isinstance(node, ast.Name))
        calls = {}
        for node in ast.walk(tree):
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
                calls[node.func.id] = node.lineno
            elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
                self._in_definitions.update(_lines(node))
        for node in tree.body:
            if not isinstance(node, ast.FunctionDef) or node.name not in calls:
                continue
            if mentions[node.name] == 1 and _runs_when_called(node):
                self._callers |= dict.fromkeys(_lines(node), calls[node.name])

    def way_to(self, line: int) -> tuple[Frame, ...]:
        """Return the frames from the top level to a line in a function, or () if there is doubt."""
        lines = [line]
        while lines[0] in self._in_definitions:
            caller = self._callers.get(lines[0])
            if caller is None or caller in lines:
                return ()
            lines.insert(0, caller)
        if len(lines) == 1:
            return ()
        return tuple(Frame("", each, quote(self._text, each)) for each in lines)


def _lines(node: ast.stmt | ast.expr) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


def _runs_when_called(function: ast.FunctionDef) -> bool:
    """Whether all of its lines run during a call of its name, and not at some other time."""
    later = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.Yield, ast.YieldFrom)
    inner = (node for statement in function.body for node in ast.walk(statement))
    return not function.decorator_list and not any(isinstance(node, later) for node in inner)
