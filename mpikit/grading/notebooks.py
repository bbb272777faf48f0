"""Read a notebook's %%exercise cells as text. Nothing in it is run."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from IPython.core.inputtransformer2 import TransformerManager

from mpikit.errors import BadInput

LARGEST_FILE = 200_000_000  # bytes

_MAGIC = re.compile(r"%%exercise\b[ \t]*([^\s#]*)")
_RUNS_ITS_BODY = re.compile(r"%%(time|timeit|capture|prun)\b")  # IPython's own magics
_CLEAN_UPS: list[Any] = TransformerManager().cleanup_transforms  # type: ignore[no-untyped-call]


class _Cell(msgspec.Struct):
    cell_type: str
    source: str | list[str] = ""
    metadata: dict[str, Any] = {}


class _Notebook(msgspec.Struct):
    cells: list[_Cell]
    metadata: dict[str, Any] = {}


class ExerciseCell(NamedTuple):
    """The text of a cell that starts with %%exercise."""

    id: str  # of the exercise
    answer: str  # the magic is a comment in it, so its lines are numbered as in the notebook


def read_bytes(file: Path) -> bytes:
    """Read a regular file that is not too large. A BadInput's message follows the file's name."""
    try:
        if file.stat().st_size > LARGEST_FILE:
            raise BadInput(f"is larger than {LARGEST_FILE:,} bytes")
        if not file.is_file():
            raise BadInput("is not a regular file")
        return file.read_bytes()
    except OSError as error:
        raise BadInput(f"cannot be read ({error.strerror})") from None


def read_notebook(data: bytes) -> dict[str, Any]:
    """Return a notebook's checked JSON. A BadInput's message follows the file's name."""
    try:
        # Python's own reader, as in Jupyter: a stored output may hold NaN.
        notebook: dict[str, Any] = json.loads(data)
        msgspec.convert(notebook, _Notebook)
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise BadInput(f"is damaged, or is no notebook ({error})") from None
    return notebook


def text_of(cell: dict[str, Any]) -> str:
    """The text of a cell of such a notebook."""
    return "".join(cell.get("source", ""))


def code_cells(data: bytes) -> list[str]:
    """List the texts of a notebook's code cells. Raises as `read_notebook` does."""
    return [text_of(cell) for cell in read_notebook(data)["cells"] if cell["cell_type"] == "code"]


def unix_line_ends(text: str) -> str:
    """Replace CRLF and CR by LF."""
    return re.sub(r"\r\n?", "\n", text)


def exercise_cell(source: str) -> ExerciseCell | None:
    """Read a cell as IPython does. Return None unless that would run it as an exercise.

    IPython removes blank lines, indentation and pasted prompts before it looks for a magic.
    """
    if "%%exercise" not in source:
        return None
    lines = unix_line_ends(source).splitlines(keepends=True)
    length = len(lines)
    while True:
        for clean_up in _CLEAN_UPS:
            lines = clean_up(lines)
        first, *body = lines
        if match := _MAGIC.match(first):
            name = match[1]
            above = "\n" * (length - len(lines))
            return ExerciseCell(name, "".join([above, f"# %%exercise {name}\n", *body]))
        if not (body and _RUNS_ITS_BODY.match(first)):
            return None
        lines = body
