"""Find the lines of a cell that are IPython's and not Python's, and keep their numbers."""

import re
import tokenize
from typing import NamedTuple

_CELL_MAGIC = re.compile(r"(?:[ \t]*(?:#.*)?\n)*%%(\w+)(?: (.*))?(?:\n|$)")
_ESCAPE = re.compile(r"%%?\w+|!(?=[\w./])")
_NOT_AT_LINE_START = "{} must be at the start of a line, or just after `name =`."


class Magic(NamedTuple):
    """One use of a magic.

    Attributes:
        name: With its per cent signs, such as "%time" or "%%time".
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
    """Have IPython translate one magic after the other, and keep every line in its place."""
    from IPython.core.inputtransformer2 import TransformerManager  # a script never needs IPython

    transformers = TransformerManager()  # type: ignore[no-untyped-call]
    lines = [line + "\n" for line in source.split("\n")]
    numbers: list[int] = []
    while True:
        try:
            _, new = transformers.do_one_token_transform(lines)  # type: ignore[no-untyped-call]
        except (SyntaxError, tokenize.TokenError):  # Python will say it better
            break
        changed = (index for index, line in enumerate(new) if line != lines[index])
        index = next(changed, None)
        # IPython also reads a line that starts with a comma or a slash as a call. That is a typo.
        if index is None or "get_ipython()" not in new[index] or index + 1 in numbers:
            break
        if not lines[index].strip("? \t\n"):  # a gap to fill in, such as `???`
            break
        joined = len(lines) - len(new)  # by backslashes
        lines = [*new[: index + 1], *["\n"] * joined, *new[index + 1 :]]
        numbers.append(index + 1)
    return Translation("".join(lines)[:-1], numbers)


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
