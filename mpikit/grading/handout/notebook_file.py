"""Take the answers and outputs out of a notebook.

It works on the file's JSON, because importing nbformat takes longer than the rest of a handout.
"""

import json
import re
from pathlib import Path
from typing import Any

from mpikit.errors import BadInput
from mpikit.exercises.catalog import Catalog
from mpikit.exercises.model import Exercise
from mpikit.grading.notebooks import (
    ExerciseCell,
    exercise_cell,
    read_notebook,
    text_of,
    unix_line_ends,
)

# What may stand above the magic in a cell that is still plainly an exercise's.
_LEADING_COMMENTS = re.compile(r"\A(?:[\s\ufeff]|#.*)*")
# The magic anywhere else: below code, short of a %, or as IPython translates it.
_MISPLACED = re.compile(
    r"""(?:^[ \t]*%%?exercise[ \t]+|_magic\(['"]exercise['"], *['"])(\w+)""", re.MULTILINE
)
_COMMENTED_OUT = re.compile(r"^[ \t]*#[ \t#]*%%exercise[ \t]+(\w+)", re.MULTILINE)
# Extensions keep a cell's earlier text and outputs under keys of their own.
_KEPT_METADATA = ("tags", "nbgrader", "slideshow", "editable", "deletable")


def without_answers(path: Path, data: bytes, exercises: Catalog) -> tuple[str, list[ExerciseCell]]:
    """Return the notebook's new text, and what its exercise cells held.

    Args:
        path: Names the notebook in messages.
        data: Its contents.
        exercises: Those that its cells may name.
    """
    try:
        notebook = read_notebook(data)
    except BadInput as error:
        raise BadInput(f"{path} {error}.") from None
    notebook.setdefault("metadata", {}).pop("widgets", None)
    erased = []
    for number, cell in enumerate(notebook["cells"], 1):
        source = unix_line_ends(text_of(cell))
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
        if found := exercise_cell(_LEADING_COMMENTS.sub("", source)):
            if found.id not in exercises:
                raise BadInput(f"{path} uses the exercise {found.id!r}: name its file too.")
            source = found.answer.partition(f"%%exercise {found.id}")[2]  # what is below the magic
            erased.append(ExerciseCell(found.id, source))
            _put_starter_back(cell, exercises[found.id])
        misplaced = _misplaced_magics(source, exercises)
        if misplaced and cell["cell_type"] != "markdown":
            raise BadInput(
                f"{path}, cell {number}: cannot take the answer to {misplaced[0]!r} out. Make"
                f" `%%exercise {misplaced[0]}` the first line of a cell of its own, or delete it."
            )
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n", erased  # as Jupyter does


def _misplaced_magics(source: str, exercises: Catalog) -> list[str]:
    """List the ids in the magics that IPython would not run, but that an answer may follow."""
    commented_out = [name for name in _COMMENTED_OUT.findall(source) if name in exercises]
    return _MISPLACED.findall(source) + commented_out


def _put_starter_back(cell: dict[str, Any], exercise: Exercise) -> None:
    cell["source"] = f"%%exercise {exercise.id}\n{exercise.starter}".splitlines(keepends=True)
    metadata = cell.get("metadata", {})
    cell["metadata"] = {key: metadata[key] for key in _KEPT_METADATA if key in metadata}
