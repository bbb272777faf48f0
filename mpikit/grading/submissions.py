"""Take the answers out of what a learner handed in. Only the text of %%exercise cells is read."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from IPython.core.inputtransformer2 import TransformerManager

from mpikit.errors import BadInput
from mpikit.exercises.catalog import Catalog
from mpikit.exercises.checker import is_attempted
from mpikit.exercises.origin import origin_of
from mpikit.grading import belongings, deliveries
from mpikit.prose import plural, suggest

LARGEST_NOTEBOOK = 200_000_000  # bytes
LONGEST_ANSWER = 100_000  # characters
MOST_ANSWERS = 3  # different ones to one exercise

_MAGIC = re.compile(r"%%exercise\b[ \t]*([^\s#]*)")
_RUNS_ITS_BODY = re.compile(r"%%(time|timeit|capture|prun)\b")  # IPython's own magics
_CLEAN_UPS: list[Any] = TransformerManager().cleanup_transforms  # type: ignore[no-untyped-call]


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
    exercises: set[str] = field(default_factory=set)  # that have a cell, attempted or not
    files: belongings.Files = field(default_factory=dict)  # the learner's own modules and data
    unread: list[str] = field(default_factory=list)  # why a file that may hold answers was not read


def exercise_cell(source: str) -> tuple[str, str] | None:
    """The exercise's id and the answer, whose lines are numbered as in the cell's gutter.

    IPython's own clean-up comes first, as in the notebook: of indentation and pasted prompts.
    """
    if "%%exercise" not in source:
        return None
    lines = whole = re.sub(r"\r\n?", "\n", source).splitlines(keepends=True)
    while True:
        for clean_up in _CLEAN_UPS:
            lines = clean_up(lines)
        if match := _MAGIC.match(lines[0]):
            above = "\n" * (len(whole) - len(lines))
            return match[1], "".join([f"{above}# %%exercise {match[1]}\n", *lines[1:]])
        if len(lines) == 1 or not _RUNS_ITS_BODY.match(lines[0]):
            return None
        lines = lines[1:]


def collect(
    paths: Sequence[Path],
    catalog: Catalog,
    scratch: Path,
    say: Callable[[str], object] = lambda text: None,
    one_each: bool = False,
    outputs: Sequence[Path] = (),
) -> list[Submission]:
    """One for each learner, named by what tells it from the others.

    Args:
        scratch: takes what is in zips, and must last until the answers have run.
        say: is told how a path was understood, where that is not plain.
        one_each: each path is one learner's, whatever it holds.
        outputs: the grades and the pages, which are no learner's files wherever they lie.
    """
    origins = {origin for origin in map(origin_of, catalog.values()) if origin}
    private = [path for origin in origins for path in (origin.folder, origin.file)]
    private = [Path(os.path.realpath(path)) for path in (*private, *outputs)]
    read = partial(_read, catalog=catalog, private=private)
    whole = [Path(os.path.abspath(path)) for path in paths]
    common = os.path.commonpath([path.parent for path in whole])
    submissions = []
    for path in whole:
        name, delivery = os.path.relpath(path, common), deliveries.receive(path, scratch)
        learners = [] if one_each else _learners(name, delivery, read, len(whole) == 1, say)
        for learner in learners if len(whole) > 1 else ():
            learner.name = f"{name}/{learner.name}"
        submissions += learners or [read(name, delivery)]
    first: dict[str, Submission] = {}
    for submission in submissions:
        if submission.answers and first.setdefault(submission.digest, submission) is not submission:
            submission.twin = first[submission.digest].name
    return submissions


def _learners(
    name: str,
    delivery: Sequence[deliveries.File],
    read: Callable[[str, Sequence[deliveries.File]], Submission],
    alone: bool,
    say: Callable[[str], object],
) -> list[Submission]:
    """The submissions in a path that holds a class; none if it is one learner's.

    Without names from Moodle or Canvas, the sign of a class is that notebooks of different names
    hold the same exercise. Among several paths that is too little: it may be a learner's draft.
    """
    parts, named_by_platform = deliveries.split(delivery)
    if len(parts) < 2:
        return []
    learners = [read(part, files) for part, files in parts.items()]
    owners: dict[str, set[str]] = {}
    for learner in learners:
        for exercise in learner.exercises if learner.answers else ():
            owners.setdefault(exercise, set()).add(deliveries.original_name(learner.name))
    repeated = any(len(names) > 1 for names in owners.values())
    if named_by_platform or (alone and repeated):
        count = plural(len(learners), "submission")
        say(f"{name} is read as a class, with {count}. If it is one learner's, add --row-per-path.")
        return learners
    if alone or repeated:
        say(f"{name} is read as one learner's. If it holds a class, name each learner's path.")
    return []


def _read(
    name: str, files: Sequence[deliveries.File], catalog: Catalog, private: Collection[Path]
) -> Submission:
    submission, digests = Submission(name), []
    for file in files:
        if file.trouble:
            submission.notes.append(f"{file.name} {file.trouble}")
            submission.unread.append(submission.notes[-1])
        if not file.path:
            continue
        try:
            data = read_bytes(file.path)
            for source in _code_cells(data):
                _take(source, submission, catalog)
            digests.append(hashlib.sha256(data).hexdigest())
        except BadInput as error:
            submission.notes.append(f"{file.name} {error}")
    if submission.answers:
        submission.files, left_out = belongings.of_learner(files, private)
        if left_out:
            submission.notes.append(
                f"grading leaves out {plural(len(left_out), 'file')}, such as {left_out[0]}: the"
                f" limit is {belongings.MOST_FILES:,} files and {belongings.MOST_BYTES:,} bytes"
            )
    for exercise, answers in submission.answers.items():
        if len(answers) > 1:
            tried = f" of the last {MOST_ANSWERS}" * (len(answers) > MOST_ANSWERS)
            submission.notes.append(f"{exercise}: {len(answers)} answers, the best{tried} counts")
            del answers[:-MOST_ANSWERS]
    if not submission.answers and not submission.notes:
        submission.notes.append("no exercise is attempted" if digests else "there is no notebook")
    submission.digest = "".join(sorted(digests))
    return submission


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
        # Python's own reader, as in Jupyter: a stored output may hold NaN.
        notebook = msgspec.convert(json.loads(data), _Notebook)
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise BadInput(f"is damaged, or is no notebook ({error})") from None
    return ["".join(cell.source) for cell in notebook.cells if cell.cell_type == "code"]


def _take(source: str, submission: Submission, catalog: Catalog) -> None:
    if not (found := exercise_cell(source)):
        if stray := re.search(r"^[ \t]*%%exercise[ \t]+(\w+)", source, re.MULTILINE):
            submission.notes.append(f"{stray[1][:60]}: %%exercise is not its cell's first line")
        return
    name, answer = found
    submission.exercises.add(name)
    if name not in catalog:
        hint = suggest(name[:60], catalog)
        submission.notes.append(f"there is no exercise {name[:60]!r}{'.' * bool(hint)}{hint}")
    elif len(answer) > LONGEST_ANSWER:
        submission.notes.append(f"{name}: the answer has over {LONGEST_ANSWER:,} characters")
    elif is_attempted(catalog[name], answer) and answer not in submission.answers.get(name, ()):
        submission.answers.setdefault(name, []).append(answer)
