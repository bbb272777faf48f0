"""Find the lines of a cell that are IPython's and not Python's, and keep their numbers."""

import ast
import re
import tokenize
from contextlib import suppress
from typing import NamedTuple

_CELL_MAGIC = re.compile(r"(?:[ \t]*(?:#.*)?\n)*%%(\w+)(?: (.*))?(?:\n|$)")
_ESCAPE = re.compile(r"%%?\w+|!(?=[\w./])")
_NOT_AT_LINE_START = "{} must be at the start of a line, or just after `name =`."


class Magic(NamedTuple):
    """One use of a magic.

    Attributes:
        name: With its per cent signs, such as "%time" or "%%time". A shell command has "!",
            or "!!" if its output is a value.
        arguments: The rest of its line.
        line: That line's number.
        body: For a cell magic, the lines below.
    """

    name: str
    arguments: str
    line: int
    body: str = ""

    def error(self, message: str) -> SyntaxError:
        """Return the error to raise for a mistake in this use."""
        error = SyntaxError(message)
        error.lineno = self.line
        return error


class Translation(NamedTuple):
    """A text in which calls of `get_ipython()` stand for the magics, and the lines of those."""

    text: str
    lines: list[int]


def cell_magic(source: str) -> Magic | None:
    """Return the cell magic that leads the text. Comments may be above it, as `# %%mpi` is."""
    match = _CELL_MAGIC.match(source)
    if not match:
        return None
    line = source.count("\n", 0, match.start(1)) + 1
    return Magic(f"%%{match[1]}", (match[2] or "").strip(), line, source[match.end() :])


def translated(source: str) -> Translation:
    """Have IPython translate each statement that is a magic, and keep every line in its place."""
    lines = [line + "\n" for line in source.split("\n")]
    numbers = []
    start = 0
    while start < len(lines):
        if not lines[start].partition("#")[0].strip():
            start += 1
            continue
        end = start + 1
        while end < len(lines) and lines[end - 1].endswith("\\\n"):
            end += 1
        if call := _call_for(lines[start:end]):
            lines[start:end] = [call, *["\n"] * (end - start - 1)]
            numbers.append(start + 1)
        else:
            end = _end_of_statement(lines, start)
        start = end
    return Translation("".join(lines)[:-1], numbers)


def _call_for(lines: list[str]) -> str | None:
    """Return IPython's line of Python for a line and its continuations, if they are a magic."""
    from IPython.core.inputtransformer2 import TransformerManager  # a script never needs IPython

    # IPython would read the first as a call, and the second as a call for help.
    is_typo = lines[0].lstrip().startswith((",", ";", "/"))
    is_gap = not lines[0].replace("?", "").strip()  # to fill in, such as `???`
    if is_typo or is_gap:
        return None
    try:
        changed, new = TransformerManager().do_one_token_transform(lines)  # type: ignore[no-untyped-call]
    except (SyntaxError, tokenize.TokenError, IndexError):  # Python will say it better
        return None
    return str(new[0]) if changed and len(new) == 1 else None


def _end_of_statement(lines: list[str], start: int) -> int:
    """Return the index of the line after a statement. One with a syntax error may have no end."""
    following = (lines[index] for index in range(start, len(lines)))
    with suppress(SyntaxError, tokenize.TokenError):
        for token in tokenize.generate_tokens(following.__next__):
            if token.type == tokenize.NEWLINE:
                return start + token.start[0]
    return len(lines)


def magic_in(call: ast.Call, line: int) -> Magic:
    """Return the use of a magic for which `translated` has put this call on a line."""
    assert isinstance(call.func, ast.Attribute)
    first, *rest = map(ast.literal_eval, call.args)
    if call.func.attr == "run_line_magic":
        return Magic(f"%{first}", rest[0].strip(), line)
    return Magic("!!" if call.func.attr == "getoutput" else "!", first, line)


def in_the_cell(error: SyntaxError, source: str, filename: str) -> SyntaxError:
    """Make the error quote the cell's own line, and explain a magic that is out of place."""
    error.filename = filename
    lines = source.split("\n")
    if not error.lineno or error.lineno > len(lines):
        return error
    line = lines[error.lineno - 1]
    if (error.text or "").rstrip("\n") != line:  # the columns are those of another text
        error.text = line
        error.offset = None
    elif error.msg == "invalid syntax" and (escape := _ESCAPE.match(line, (error.offset or 1) - 1)):
        error.msg = _NOT_AT_LINE_START.format(escape[0])
    return error
