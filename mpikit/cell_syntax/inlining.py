"""Turn a cell with magics into statements that call record/program/magics.py.

IPython's own `%time`, `%timeit` and `%%capture` compile their code apart from the cell, so that it
has no line there, and no check sees it. Here that code becomes part of the cell's tree. Every other
magic is left to the shell of the rank's engine.
"""

import ast
import re
from typing import Any, NamedTuple, TypeVar

from mpikit.cell_syntax import escapes, refusals
from mpikit.cell_syntax.escapes import Magic

HELPERS = "__mpikit__"  # the built-in name of record/program/magics.py on a rank
TIMED_FUNCTION = "__timeit__"

_TIMED_FUNCTION = f"""
def {TIMED_FUNCTION}(__rounds__, __clock__):
    __start__ = __clock__()
    for __round__ in __rounds__:
        pass
    return __clock__() - __start__
"""
_TIMEIT_OPTION = re.compile(r"-(?=\w)([tcqo]*)(?:([nrpv])\s*(\S+))?(?:\s+|$)")
_TIMEIT_NUMBERS = {"n": "loops", "r": "runs", "p": "precision"}
_TIMEIT_FLAGS = {"c": "processor_time", "q": "quiet", "o": "returns"}  # -t is the default
_Node = TypeVar("_Node", bound=ast.AST)
_SHELL_COMMANDS = {"!": "system", "!!": "getoutput"}  # the methods of the shell
_CAPTURED = ("stdout", "stderr", "display")


class _Code(NamedTuple):
    """What takes a magic's place: some statements, and then the expression for its value."""

    statements: list[ast.stmt]
    value: ast.expr


def statements(source: str, filename: str) -> list[ast.stmt]:
    """Return the statements of a cell, or of the part of it that a magic runs."""
    if magic := escapes.cell_magic(source):
        refusals.check(magic)
        code = _Inliner(source, filename, []).replace(magic)
        return [*code.statements, ast.copy_location(ast.Expr(code.value), code.value)]
    text, lines = escapes.translated(source)
    tree: ast.Module = _Inliner(source, filename, lines).visit(ast.parse(text, filename))
    return tree.body


class _Inliner(ast.NodeTransformer):
    """Replaces the calls of `get_ipython()` that IPython has put on the numbered lines."""

    def __init__(self, source: str, filename: str, numbers: list[int]) -> None:
        self._lines = source.split("\n")
        self._filename = filename
        self._numbers = set(numbers)

    def visit(self, node: ast.AST) -> Any:
        """Return what takes the place of a node."""
        match node:
            case ast.Expr() | ast.Assign() | ast.AnnAssign() if _is_shell_call(node.value):
                assert isinstance(node.value, ast.Call)
                if node.value.lineno in self._numbers:
                    code = self._replace_call(node.value)
                    node.value = code.value
                    node.end_col_offset = code.value.end_col_offset
                    return [*code.statements, node]
        return self.generic_visit(node)

    def _replace_call(self, call: ast.Call) -> _Code:
        magic = escapes.magic_in(call, call.lineno)
        if method := _SHELL_COMMANDS.get(magic.name):
            return self._left_to_the_shell(magic.line, method, magic.arguments)
        refusals.check(magic)
        if magic.name.startswith("%%"):
            raise magic.error(f"{magic.name} must come before all code in its cell.")
        return self.replace(magic)

    def replace(self, magic: Magic) -> _Code:
        """Return the code for a magic."""
        name = magic.name.lstrip("%")
        if name == "time":
            return self._time(magic)
        if name == "timeit":
            return self._timeit(magic)
        if magic.name == "%%capture":
            return self._capture(magic)
        if magic.name.startswith("%%"):
            arguments = (name, magic.arguments, magic.body)
            return _Code([], self._call(magic.line, f"run_cell_magic{arguments!r}"))
        return self._left_to_the_shell(magic.line, "run_line_magic", name, magic.arguments)

    def _left_to_the_shell(self, line: int, method: str, *arguments: str) -> _Code:
        return _Code([], self._call(line, f"ipython().{method}{arguments!r}"))

    def _time(self, magic: Magic) -> _Code:
        timed = self._on_its_line(magic, magic.arguments) + self._below(magic)
        start = ast.Expr(self._call(magic.line, f"start_timing({magic.line})"))
        stop = self._call(magic.line, f"stop_timing({magic.line})")
        if timed and isinstance(last := timed[-1], ast.Expr):
            stop.args.append(last.value)
            timed.pop()
        return _Code([ast.copy_location(start, start.value), *timed], stop)

    def _timeit(self, magic: Magic) -> _Code:
        options, code = timeit_options(magic)
        on_its_line = self._on_its_line(magic, code)
        is_cell = magic.name.startswith("%%")
        timed = self._below(magic) if is_cell else on_its_line
        if not timed:
            raise magic.error(f"{magic.name} needs a statement to time.")
        function = _at_line(ast.parse(_TIMED_FUNCTION).body[0], magic.line, self._lines)
        assert isinstance(function, ast.FunctionDef) and isinstance(function.body[1], ast.For)
        function.body[1].body = timed
        if is_cell:
            function.body[:0] = on_its_line  # its set-up
        call = self._call(magic.line, f"timeit({TIMED_FUNCTION}, **{options!r})")
        return _Code([function], call)

    def _capture(self, magic: Magic) -> _Code:
        words = magic.arguments.partition("#")[0].split()
        options = {stream: f"--no-{stream}" not in words for stream in _CAPTURED}
        names = [word for word in words if word.removeprefix("--no-") not in _CAPTURED]
        if len(names) > 1 or not all(name.isidentifier() for name in names):
            raise magic.error("%%capture takes --no-stdout, --no-stderr, --no-display and a name.")
        target = f" as {names[0]}" if names else ""
        text = f"with {HELPERS}.capture_output(**{options!r}){target}: pass"
        block = _at_line(ast.parse(text).body[0], magic.line, self._lines)
        assert isinstance(block, ast.With)
        block.body = self._below(magic) or block.body
        return _Code([block], _at_line(ast.Constant(None), magic.line, self._lines))

    def _on_its_line(self, magic: Magic, code: str) -> list[ast.stmt]:
        """The statements of the code at the end of a magic's line, with their columns there."""
        found = statements("\n" * (magic.line - 1) + code, self._filename)
        line = self._lines[magic.line - 1]
        shift = len(line[: max(0, line.rfind(code))].encode())
        for node in (node for statement in found for node in ast.walk(statement)):
            if isinstance(node, ast.stmt | ast.expr) and node.end_col_offset:
                node.col_offset += shift
                node.end_col_offset += shift
        return found

    def _below(self, magic: Magic) -> list[ast.stmt]:
        return statements("\n" * magic.line + magic.body, self._filename) if magic.body else []

    def _call(self, line: int, text: str) -> ast.Call:
        """The call of a helper, at this line."""
        call = ast.parse(f"{HELPERS}.{text}", mode="eval").body
        assert isinstance(call, ast.Call)
        return _at_line(call, line, self._lines)


def _is_shell_call(node: ast.expr | None) -> bool:
    match node:
        case ast.Call(func=ast.Attribute(value=ast.Call(func=ast.Name(id="get_ipython")))):
            return True
    return False


def timeit_options(magic: Magic) -> tuple[dict[str, Any], str]:
    """The options as arguments of the helper, and the code that follows them."""
    options: dict[str, Any] = {"line": magic.line}
    code = magic.arguments
    while option := _TIMEIT_OPTION.match(code):
        flags, letter, value = option.groups()
        options |= {_TIMEIT_FLAGS[flag]: True for flag in flags if flag != "t"}
        if letter == "v":
            options["variable"] = value
        elif letter and re.fullmatch(r"[1-9][0-9]*(_[0-9]+)*", value):
            options[_TIMEIT_NUMBERS[letter]] = int(value)
        elif letter:
            raise magic.error(f"{magic.name} -{letter} takes a whole number above 0, not {value}.")
        code = code[option.end() :]
    return options, code


def _at_line(tree: _Node, line: int, lines: list[str]) -> _Node:
    """Give every node the whole of this line as its place."""
    text = lines[line - 1]
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt | ast.expr | ast.arg | ast.keyword):
            node.lineno = node.end_lineno = line
            node.col_offset = len(text) - len(text.lstrip())
            node.end_col_offset = len(text.rstrip().encode())
    return tree
