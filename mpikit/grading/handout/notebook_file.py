"""Take the answers and outputs out of a notebook."""

import re
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from mpikit.errors import BadInput
from mpikit.exercises.catalog import Catalog
from mpikit.exercises.model import Exercise
from mpikit.grading.notebooks import ExerciseCell, exercise_cell, unix_line_ends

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
        text = data.decode("utf-8-sig")
        notebook = nbformat.reads(text, as_version=4)  # type: ignore[no-untyped-call]
        sources = [unix_line_ends(cell.source) for cell in notebook.cells]
    except (ValueError, TypeError, AttributeError, nbformat.ValidationError) as error:
        raise BadInput(f"{path} is damaged, or is no notebook ({error}).") from None
    notebook.metadata.pop("widgets", None)
    erased = []
    for number, (cell, source) in enumerate(zip(notebook.cells, sources, strict=True), 1):
        if cell.cell_type == "code":
            cell.outputs = []
            cell.execution_count = None
        if found := exercise_cell(_LEADING_COMMENTS.sub("", source)):
            if found.id not in exercises:
                raise BadInput(f"{path} uses the exercise {found.id!r}: name its file too.")
            source = found.answer.partition(f"%%exercise {found.id}")[2]  # what is below the magic
            erased.append(ExerciseCell(found.id, source))
            _put_starter_back(cell, exercises[found.id])
        misplaced = _misplaced_magics(source, exercises)
        if misplaced and cell.cell_type != "markdown":
            raise BadInput(
                f"{path}, cell {number}: cannot take the answer to {misplaced[0]!r} out. Make"
                f" `%%exercise {misplaced[0]}` the first line of a cell of its own, or delete it."
            )
    return f"{nbformat.writes(notebook)}\n", erased  # type: ignore[no-untyped-call]


def _misplaced_magics(source: str, exercises: Catalog) -> list[str]:
    """List the ids in the magics that IPython would not run, but that an answer may follow."""
    commented_out = [name for name in _COMMENTED_OUT.findall(source) if name in exercises]
    return _MISPLACED.findall(source) + commented_out


def _put_starter_back(cell: NotebookNode, exercise: Exercise) -> None:
    cell.source = f"%%exercise {exercise.id}\n{exercise.starter}"
    cell.metadata = {key: cell.metadata[key] for key in _KEPT_METADATA if key in cell.metadata}
