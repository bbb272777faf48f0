"""Find the names that a quoted line reads, and whose values would tell the truth about it."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from mpikit.source_files import parse
from mpikit.trace.places import LONGEST_TEXT, quoted_lines

# The methods that fill a buffer, each with that argument's place if it is given without a keyword.
_FILLED_ARGUMENTS = (
    (re.compile(r"Recv(_init)?|Irecv"), 0),
    (re.compile(r"Sendrecv|Isendrecv"), 3),
    (re.compile(r"(?=[A-Z])(?!.*local).*([Gg]ather|[Ss]catter|[Rr]educe|toall|[Ss]can).*"), 1),
)

_parse = lru_cache(maxsize=16)(parse)


class QuotedNames(NamedTuple):
    """The names of one quoted line.

    Attributes:
        read: in the order in which they are written. An attribute such as "self.left" is one name.
        filled: those of them that are there only as a buffer to receive into.
        cleaned_up: those that may change while an exception passes, as in a `finally`.
        nested: those within a lambda or a generator, whose own frame can see no others.
    """

    read: tuple[str, ...] = ()
    filled: frozenset[str] = frozenset()
    cleaned_up: frozenset[str] = frozenset()
    nested: frozenset[str] = frozenset()


@lru_cache(maxsize=256)
def quoted_names(text: str, line: int) -> QuotedNames:
    """The names in what `places.quote` gives for this line of a text.

    A name that the line assigns is left out, since it does not have that value yet. So is the
    variable of a comprehension or a lambda, which another of the same name may stand for.
    """
    tree = _parse(text) if len(text) <= LONGEST_TEXT else None
    if not tree:
        return QuotedNames()
    lines = quoted_lines(text, line)
    nodes = list(_nodes_at(tree, lines))
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    statuses = {each.value for call in calls for each in call.keywords if each.arg == "status"}
    updated = {node.target for node in nodes if isinstance(node, ast.AugAssign)}
    inner = {name for node in nodes for name in _own_variables(node)}
    owners = {node.value for node in nodes if isinstance(node, ast.Attribute) and _name(node)}
    names = [
        node
        for node in nodes
        if isinstance(node, ast.Name | ast.Attribute) and _name(node) and _name(node) not in inner
        if node not in statuses and node not in owners
        if not isinstance(node.ctx, ast.Store) or node in updated
    ]
    names.sort(key=lambda node: (node.lineno, node.col_offset))
    buffers = set(map(_filled_buffer, calls))
    read = dict.fromkeys(map(_name, names))
    filled = read.keys() - {_name(node) for node in names if node not in buffers}
    cleaned_up = frozenset(_cleaned_up(tree, line))
    nested = frozenset(name for node in nodes for name in _nested_names(node))
    return QuotedNames(tuple(read), frozenset(filled), cleaned_up, nested)


def _name(node: ast.AST) -> str:
    """The name under which a rank lists the value of this expression; empty if there is none."""
    match node:
        case ast.Name(id=name):
            return name
        case ast.Attribute(value=ast.Name(id="self"), attr=attribute):
            return f"self.{attribute}"
    return ""


def _nodes_at(node: ast.AST, lines: range) -> Iterator[ast.AST]:
    """The nodes within this one that reach into these lines."""
    waiting = [node]  # not by recursion, since a long sum is nested deeply
    while waiting:
        for child in ast.iter_child_nodes(waiting.pop()):
            if not isinstance(child, ast.expr | ast.stmt) or _reaches_into(child, lines):
                yield child
                waiting.append(child)


def _reaches_into(node: ast.expr | ast.stmt, lines: range) -> bool:
    return node.lineno < lines.stop and (node.end_lineno or 0) >= lines.start


def _own_variables(node: ast.AST) -> list[str]:
    """The variables of a comprehension's loop, or of a lambda."""
    if isinstance(node, ast.comprehension):
        return [each.id for each in ast.walk(node.target) if isinstance(each, ast.Name)]
    if isinstance(node, ast.Lambda):
        return [each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)]
    return []


def _nested_names(node: ast.AST) -> list[str]:
    """The names that the frame of a lambda or a generator reads. Its first iterable is outside."""
    if isinstance(node, ast.Lambda):
        body = node.body
    elif isinstance(node, ast.GeneratorExp):
        body = node.elt
    else:
        return []
    return [each.id for each in ast.walk(body) if isinstance(each, ast.Name)]


def _filled_buffer(call: ast.Call) -> ast.expr | None:
    """The array that a call receives into: `u` in `comm.Recv([u[0], MPI.DOUBLE])`."""
    method = call.func.attr if isinstance(call.func, ast.Attribute) else ""
    place = next((place for names, place in _FILLED_ARGUMENTS if names.fullmatch(method)), None)
    if place is None or any(getattr(each, "attr", "") == "IN_PLACE" for each in ast.walk(call)):
        return None
    by_keyword = [each.value for each in call.keywords if each.arg in ("buf", "recvbuf")]
    buffer = next(iter(by_keyword or call.args[place:]), None)
    if isinstance(buffer, ast.List | ast.Tuple) and buffer.elts:
        buffer = buffer.elts[0]
    return buffer


def _cleaned_up(tree: ast.AST, line: int) -> Iterator[str]:
    """The names that a `finally`, or an `except` that raises, may change after this line raised."""
    for block in _blocks_on_the_way_out(tree):
        if any(_reaches_into(statement, range(line, line + 1)) for statement in block):
            continue
        for node in (node for statement in block for node in ast.walk(statement)):
            match node:
                case (
                    ast.Name(ctx=ast.Store() | ast.Del())
                    | ast.Attribute(ctx=ast.Store() | ast.Del())
                ):
                    yield _name(node)
                case (
                    ast.Subscript(value=changed, ctx=ast.Store() | ast.Del())
                    | ast.Call(func=ast.Attribute(value=changed))
                ):
                    yield _name(changed)


@lru_cache(maxsize=16)
def _blocks_on_the_way_out(tree: ast.AST) -> list[list[ast.stmt]]:
    blocks = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Try | ast.TryStar):
            blocks.append(node.finalbody)
        elif isinstance(node, ast.ExceptHandler) and ast.Raise in map(type, ast.walk(node)):
            blocks.append(node.body)
    return blocks
