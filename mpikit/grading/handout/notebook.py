"""Take the answers and outputs out of a notebook."""

import re
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from mpikit.errors import BadInput
from mpikit.exercises.catalog import Catalog
from mpikit.exercises.model import Exercise
from mpikit.grading import submissions

# What may stand above the magic in a cell that is still plainly an exercise's.
_COMMENTS = re.compile(r"\A(?:[\s\ufeff]|#.*)*")
# The magic anywhere else: below code, short of a %, or as IPython translates it.
_STRAY = re.compile(r"""(?:^[ \t]*%%?exercise[ \t]+|_magic\(['"]exercise['"], *['"])(\w+)""", re.M)
_COMMENTED_OUT = re.compile(r"^[ \t]*#[ \t#]*%%exercise[ \t]+(\w+)", re.M)
# Extensions keep a cell's earlier text and outputs under keys of their own.
_KEPT_METADATA = ("tags", "nbgrader", "slideshow", "editable", "deletable")


def without_answers(
    path: Path, data: bytes, exercises: Catalog
) -> tuple[str, list[tuple[Exercise, str]]]:
    """The notebook's new text, and what each exercise cell held."""
    try:
        notebook = nbformat.reads(data.decode("utf-8-sig"), 4)  # type: ignore[no-untyped-call]
        sources = [re.sub(r"\r\n?", "\n", cell.source) for cell in notebook.cells]
    except (ValueError, TypeError, AttributeError, nbformat.ValidationError) as error:
        raise BadInput(f"{path} is damaged, or is no notebook ({error}).") from None
    notebook.metadata.pop("widgets", None)
    erased = []
    for number, (cell, source) in enumerate(zip(notebook.cells, sources, strict=True), 1):
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
        if found := submissions.exercise_cell(_COMMENTS.sub("", source)):
            name, source = found[0], found[1].partition(f"%%exercise {found[0]}")[2]
            if name not in exercises:
                raise BadInput(f"{path} uses the exercise {name!r}: name its file too.")
            erased.append((exercises[name], source))
            _reset(cell, exercises[name])
        strays = _STRAY.findall(source)
        strays += [name for name in _COMMENTED_OUT.findall(source) if name in exercises]
        if strays and cell.cell_type != "markdown":
            raise BadInput(
                f"{path}, cell {number}: cannot take the answer to {strays[0]!r} out. Make"
                f" `%%exercise {strays[0]}` the first line of a cell of its own, or delete it."
            )
    return f"{nbformat.writes(notebook)}\n", erased  # type: ignore[no-untyped-call]


def _reset(cell: NotebookNode, exercise: Exercise) -> None:
    cell.source = f"%%exercise {exercise.id}\n{exercise.starter}"
    cell.metadata = {key: cell.metadata[key] for key in _KEPT_METADATA if key in cell.metadata}
