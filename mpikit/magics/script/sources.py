"""Find the text that defined a notebook's function or class, and the global names that it uses."""

import ast
import dis
import inspect
import linecache
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType, FunctionType
from typing import Any

from mpikit.source_files import parse

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Unwritable(Exception):
    """A value cannot go into a script. The message says why."""


@dataclass(frozen=True)
class Source:
    """A definition: its syntax tree, the lines of its cell, and the global variables it sees."""

    node: Any
    lines: list[str]
    namespace: dict[str, Any]


def function_source(function: FunctionType) -> Source:
    """Find a function's `def` or `lambda`."""
    code = function.__code__
    lines = linecache.getlines(code.co_filename)
    nodes = [node for node in _nodes(lines) if isinstance(node, FunctionNode) and _made(node, code)]
    if not nodes:
        raise Unwritable(f"the text of the function `{code.co_name}` is in no cell and no file")
    return Source(nodes[-1], lines, function.__globals__)  # of nested lambdas, the innermost


def _nodes(lines: list[str]) -> Iterator[ast.AST]:
    tree = parse("".join(lines))
    return ast.walk(tree) if tree else iter(())


def first_line(node: Any) -> int:
    """Return the line on which a definition begins, with its decorators."""
    return int(min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))))


def _made(node: FunctionNode, code: CodeType) -> bool:
    """Whether this code can have been compiled from that node."""
    if first_line(node) != code.co_firstlineno or getattr(node, "name", "<lambda>") != code.co_name:
        return False
    if not isinstance(node, ast.Lambda):
        return True
    # One line may have several. Some instructions have no place, or stand for the whole lambda.
    body = node.body
    place = (body.lineno, body.end_lineno, body.col_offset, body.end_col_offset)
    return any(
        (first, start) >= (place[0], place[2]) and (last, end) <= (place[1], place[3])
        for first, last, start, end in code.co_positions()
        if end
    )


def class_source(cls: type) -> Source:
    """Find a class's statement. Python does not note its place, so the cells are searched."""
    if cls.__qualname__ != cls.__name__:
        raise Unwritable(f"the class `{cls.__name__}` is defined inside a function or a class")
    files = [method.__code__.co_filename for method in methods(cls).values()]
    cells = [name for name, entry in linecache.cache.items() if entry[1:2] == (None,)]
    namespace = vars(sys.modules["__main__"])
    sources = [
        (filename in files, Source(node, lines, namespace))
        for filename in dict.fromkeys([*cells, *files])
        if cls.__name__ in "".join(lines := linecache.getlines(filename))
        for node in _nodes(lines)
        if isinstance(node, ast.ClassDef) and node.name == cls.__name__
    ]
    if not sources:
        raise Unwritable(f"the class `{cls.__name__}` was not made by a `class` statement")
    # An edited cell leaves its earlier versions behind. Of equally good ones, take the latest.
    _, best = max(reversed(sources), key=lambda each: (each[0], -_differences(each[1].node, cls)))
    return best


def methods(cls: type) -> dict[str, FunctionType]:
    """Return the functions that a class itself defines, without their decorators."""
    found = {}
    for name, member in vars(cls).items():
        function = inspect.unwrap(getattr(member, "fget", member))
        if isinstance(function, FunctionType):
            found[name] = function
    return found


def assignments(node: ast.ClassDef) -> Iterator[tuple[str, ast.Assign | ast.AnnAssign]]:
    """Yield the statements of a class's body that give one name a value, each with that name."""
    for statement in node.body:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)]):
                yield name, statement
            case ast.AnnAssign(target=ast.Name(id=name), value=ast.expr()):
                yield name, statement


def _differences(node: ast.ClassDef, cls: type) -> int:
    """Count the fields, attributes and methods in which a statement differs from a class."""
    fields = [ast.unparse(each.target) for each in node.body if isinstance(each, ast.AnnAssign)]
    count = int(fields != list(inspect.get_annotations(cls)))
    count += sum(each.name not in vars(cls) for each in node.body if isinstance(each, FunctionNode))
    values = vars(cls) | getattr(cls, "_field_defaults", {})
    values |= {name: member.value for name, member in getattr(cls, "__members__", {}).items()}
    assigned = dict(assignments(node))
    count += sum(name not in assigned for name in getattr(cls, "__members__", ()))
    for name, statement in assigned.items():
        count += name not in values or not is_literal(statement.value, values[name])
    return count


def is_literal(node: ast.expr | None, value: object) -> bool:
    """Whether an expression is a literal that gives this value."""
    try:
        literal = ast.literal_eval(node) if node else None
        return type(literal) is type(value) and repr(literal) == repr(value)
    except (ValueError, TypeError):
        return False


def inside_functions(node: ast.AST) -> set[ast.AST]:
    """Return the parts of a definition that run only when one of its functions is called."""
    bodies: list[ast.AST] = []
    for part in ast.walk(node):
        if isinstance(part, FunctionNode):
            bodies += part.body if isinstance(part.body, list) else [part.body]
    return {part for body in bodies for part in ast.walk(body)}


def global_uses(node: ast.stmt) -> tuple[list[ast.Name], set[str]]:
    """Return the names in a definition that are global, and those that its functions assign to.

    The compiler has worked out the scopes, so this reads its instructions.
    """
    code = compile(ast.Module([node], []), "<definition>", "exec", dont_inherit=True)
    instructions = list(_global_instructions(code))
    places = {
        (each.argval, each.positions.lineno, each.positions.col_offset)
        for each in instructions
        if each.positions
    }
    names = [each for each in ast.walk(node) if isinstance(each, ast.Name)]
    uses = [name for name in names if (name.id, name.lineno, name.col_offset) in places]
    return uses, {each.argval for each in instructions if each.opname == "STORE_GLOBAL"}


def _global_instructions(code: CodeType) -> Iterator[dis.Instruction]:
    in_class = set()  # the names that a class's body has set so far
    for instruction in dis.get_instructions(code):
        if instruction.opname == "STORE_NAME":
            in_class.add(instruction.argval)
        looks_outside = instruction.opname == "LOAD_NAME" and instruction.argval not in in_class
        if looks_outside or instruction.opname.endswith("_GLOBAL"):
            yield instruction
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_instructions(constant)
