"""Read a cell's text, which may have IPython's magics, as a syntax tree with the cell's own lines.

    escapes.py   has IPython turn `%magic`, `!command` and `name?` into Python
    inlining.py  puts the code that `%time`, `%timeit` and `%%capture` run into the tree itself
    refusals.py  knows the magics that cannot work on the ranks

The kernel and the ranks both use this. So whatever checks a program sees the code that runs.
"""

import ast
import contextlib
import warnings
from types import CodeType

from mpikit.cell_syntax import escapes, inlining


def parse_cell(source: str, filename: str = "<cell>") -> ast.Module:
    """Return a cell's syntax tree. Raises SyntaxError, also for a magic that cannot work."""
    try:
        return ast.parse(source, filename)
    except SyntaxError:
        pass
    try:
        return ast.fix_missing_locations(ast.Module(inlining.statements(source, filename), []))
    except SyntaxError as error:
        raise escapes.in_the_cell(error, source, filename) from None


def compile_cell(tree: ast.Module | ast.Expression, filename: str, flags: int = 0) -> CodeType:
    """Compile a cell or its trailing expression. With `await` in it, running gives a coroutine."""
    mode = "exec" if isinstance(tree, ast.Module) else "eval"
    code: CodeType = compile(
        tree, filename, mode, flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True
    )
    return code


def as_python(source: str) -> str:
    """Return the cell as Python that has the same names, for tools that take only text."""
    if magic_lines(source):
        with contextlib.suppress(SyntaxError), warnings.catch_warnings(action="ignore"):
            return ast.unparse(parse_cell(source))
    return source


def magic_lines(source: str) -> list[int]:
    """Return the numbers of the lines that are not Python, but a magic, a `!` or a `?`."""
    with contextlib.suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        ast.parse(source)
        return []
    if magic := escapes.cell_magic(source):
        return [magic.line]
    return escapes.translated(source).lines
