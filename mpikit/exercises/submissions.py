"""Take the answers out of what a learner handed in. Only the text of %%exercise cells is read."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from mpikit.errors import BadInput
from mpikit.exercises.catalog import Catalog
from mpikit.exercises.checker import is_attempted
from mpikit.prose import suggest

LARGEST_NOTEBOOK = 200_000_000  # bytes
LONGEST_ANSWER = 100_000  # characters
MOST_ANSWERS = 3  # different ones to one exercise

_MAGIC = re.compile(r"(\s*)%%exercise\b[ \t]*([^\s#]*).*")


class _Cell(msgspec.Struct):
    cell_type: str
    source: str | list[str] = ""


class _Notebook(msgspec.Struct):
    cells: list[_Cell]


@dataclass
class Submission:
    name: str
    answers: dict[str, list[str]] = field(default_factory=dict)  # by exercise; attempts only
    notes: list[str] = field(default_factory=list)  # for the learner and the teacher
    twin: str = ""  # an earlier submission with the very same files; for the teacher only
    digest: str = ""


def exercise_cell(source: str) -> tuple[str, str] | None:
    """The exercise's id and the answer, whose lines are numbered as in the cell's gutter."""
    source = source.replace("\r\n", "\n")
    if match := _MAGIC.match(source):
        blank_lines = "\n" * match[1].count("\n")
        return match[2], f"{blank_lines}# %%exercise {match[2]}{source[match.end() :]}"
    return None


def collect(paths: Sequence[Path], catalog: Catalog) -> list[Submission]:
    """One for each path, named by what tells it from the others."""
    whole = [Path(os.path.abspath(path)) for path in paths]
    common = os.path.commonpath([path.parent for path in whole])
    submissions = [_read(path, os.path.relpath(path, common), catalog) for path in whole]
    first: dict[str, Submission] = {}
    for submission in submissions:
        if submission.answers and first.setdefault(submission.digest, submission) is not submission:
            submission.twin = first[submission.digest].name
    return submissions


def _read(path: Path, name: str, catalog: Catalog) -> Submission:
    submission, digests = Submission(name), []
    for file in _notebooks(path) if path.is_dir() else [path]:
        try:
            data = read_bytes(file)
            for source in _code_cells(data):
                _take(source, submission, catalog)
            digests.append(hashlib.sha256(data).hexdigest())
        except BadInput as error:
            submission.notes.append(f"{file.name} {error}")
    for exercise, answers in submission.answers.items():
        if len(answers) > 1:
            tried = f" of the last {MOST_ANSWERS}" * (len(answers) > MOST_ANSWERS)
            submission.notes.append(f"{exercise}: {len(answers)} answers, the best{tried} counts")
            del answers[:-MOST_ANSWERS]
    if not submission.answers and not submission.notes:
        submission.notes.append("no exercise is attempted" if digests else "there is no notebook")
    submission.digest = "".join(sorted(digests))
    return submission


def _notebooks(folder: Path) -> Iterator[Path]:
    """Also "a.ipynb.txt", as browsers save it; not Jupyter's checkpoints or an archive's litter."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__")))
        for name in sorted(names):
            if ".ipynb" in name.lower() and not name.startswith("."):
                yield Path(parent, name)


def read_bytes(file: Path) -> bytes:
    try:
        if file.stat().st_size > LARGEST_NOTEBOOK:
            raise BadInput(f"is larger than {LARGEST_NOTEBOOK:,} bytes")
        if not file.is_file():
            raise BadInput("is not a regular file")
        return file.read_bytes()
    except OSError as error:
        raise BadInput(f"cannot be read ({error.strerror})") from None


def _code_cells(data: bytes) -> list[str]:
    try:
        notebook = msgspec.json.decode(data.decode("utf-8-sig"), type=_Notebook)
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise BadInput(f"is damaged, or is no notebook ({error})") from None
    return ["".join(cell.source) for cell in notebook.cells if cell.cell_type == "code"]


def _take(source: str, submission: Submission, catalog: Catalog) -> None:
    if not (found := exercise_cell(source)):
        if stray := re.search(r"^%%exercise[ \t]+(\w+)", source, re.MULTILINE):
            submission.notes.append(f"{stray[1][:60]}: %%exercise is not its cell's first line")
        return
    name, answer = found
    if name not in catalog:
        hint = suggest(name[:60], catalog)
        submission.notes.append(f"there is no exercise {name[:60]!r}{'.' * bool(hint)}{hint}")
    elif len(answer) > LONGEST_ANSWER:
        submission.notes.append(f"{name}: the answer has over {LONGEST_ANSWER:,} characters")
    elif is_attempted(catalog[name], answer) and answer not in submission.answers.get(name, ()):
        submission.answers.setdefault(name, []).append(answer)
