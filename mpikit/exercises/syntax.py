"""List what a program's syntax tree holds: nothing, if Python cannot parse the program."""

import ast
from collections.abc import Iterable, Iterator

from mpikit.source_files import parse


def nodes(program: str | bytes) -> Iterable[ast.AST]:
    """Return every node of the syntax tree."""
    tree = parse(program)
    return ast.walk(tree) if tree else ()


def strings(program: str | bytes) -> list[str]:
    """List the program's string constants."""
    constants = (node.value for node in nodes(program) if isinstance(node, ast.Constant))
    return [value for value in constants if isinstance(value, str)]


def imports(program: str | bytes) -> Iterator[str]:
    """Yield the top-level name of each absolute import: "a" for `import a.b`."""
    for node in nodes(program):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]
