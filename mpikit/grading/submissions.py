"""Turn the paths that a teacher names into one submission for each learner."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mpikit.errors import BadInput
from mpikit.exercises.catalog import Catalog
from mpikit.exercises.checker import is_attempted
from mpikit.exercises.given_files import Files
from mpikit.grading import file_names, notebooks, support_files, uploads
from mpikit.grading.notebooks import exercise_cell
from mpikit.grading.uploads import Upload
from mpikit.prose import plural, suggest

LONGEST_ANSWER = 100_000  # characters
MOST_ANSWERS = 3  # different ones to one exercise

_LONGEST_ID = 60  # characters that a note quotes
_MAGIC_ON_ANY_LINE = re.compile(r"^[ \t]*%%exercise[ \t]+(\w+)", re.MULTILINE)


@dataclass
class Submission:
    """What one learner handed in.

    Attributes:
        name: Names its row and its page.
        answers: The different attempts at each exercise, by its id.
        notes: Remarks on the files and cells, for the learner and the teacher.
        same_as: The name of an earlier submission with the same notebooks, for the teacher only.
        digests: A hash of each notebook.
        exercises: The ids that its cells name, attempted or not.
        files: The learner's own modules and data.
        unread: Why files that may hold answers were not read. Missing answers then get no mark.
    """

    name: str
    answers: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    same_as: str = ""
    digests: list[str] = field(default_factory=list)
    exercises: set[str] = field(default_factory=set)
    files: Files = field(default_factory=dict)
    unread: list[str] = field(default_factory=list)


def collect(
    paths: Sequence[Path],
    catalog: Catalog,
    scratch: Path,
    say: Callable[[str], object] = lambda text: None,
    row_per_path: bool = False,
    outputs: Sequence[Path] = (),
) -> list[Submission]:
    """Read one submission for each learner, named by the part of its path that tells it apart.

    Args:
        paths: Notebooks, folders and zips. A folder or a zip may hold a whole class.
        catalog: The exercises that a cell may name.
        scratch: Takes what is in zips, and must last until the answers have run.
        say: Is told how a path was understood, where that is not plain.
        row_per_path: Whether each path is one learner's, whatever it holds.
        outputs: The grades and the pages, which are no learner's files wherever they lie.
    """
    reader = _Reader(catalog, outputs)
    paths = [Path(os.path.abspath(path)) for path in paths]
    common = os.path.commonpath([path.parent for path in paths])
    is_only_path = len(paths) == 1
    submissions = []
    for path in paths:
        name = os.path.relpath(path, common)
        files = uploads.list_files(path, scratch)
        learners = [] if row_per_path else _as_class(name, files, reader, is_only_path, say)
        if not is_only_path:
            for learner in learners:
                learner.name = f"{name}/{learner.name}"
        submissions += learners or [reader.read(name, files)]
    _note_duplicates(submissions)
    return submissions


def _as_class(
    name: str,
    files: Sequence[Upload],
    reader: "_Reader",
    is_only_path: bool,
    say: Callable[[str], object],
) -> list[Submission]:
    """Read the submissions in a path that holds a class. Return none if it is one learner's.

    Without names from Moodle or Canvas, the sign of a class is that notebooks of different names
    hold the same exercise. Among several paths that is too little: it may be a learner's draft.
    """
    division = uploads.divide(files)
    if len(division.by_learner) < 2:
        return []
    learners = [reader.read(learner, own) for learner, own in division.by_learner.items()]
    repeated = _share_an_exercise(learners)
    if division.named_by_platform or (is_only_path and repeated):
        count = plural(len(learners), "submission")
        say(f"{name} is read as a class, with {count}. If it is one learner's, add --row-per-path.")
        return learners
    if is_only_path or repeated:
        say(f"{name} is read as one learner's. If it holds a class, name each learner's path.")
    return []


def _share_an_exercise(submissions: Sequence[Submission]) -> bool:
    """Whether two with answers hold the same exercise, and neither is named as the other's copy."""
    holders = defaultdict(set)
    for submission in submissions:
        if submission.answers:
            for exercise in submission.exercises:
                holders[exercise].add(file_names.without_copy_suffix(submission.name))
    return any(len(names) > 1 for names in holders.values())


def _note_duplicates(submissions: Sequence[Submission]) -> None:
    earliest: dict[tuple[str, ...], Submission] = {}
    for submission in submissions:
        if submission.answers:
            first = earliest.setdefault(tuple(sorted(submission.digests)), submission)
            if first is not submission:
                submission.same_as = first.name


class _Reader:
    """Makes a Submission of one learner's files."""

    def __init__(self, catalog: Catalog, outputs: Sequence[Path]) -> None:
        self._catalog = catalog
        private = set(outputs)
        for exercise in catalog.values():
            if file := exercise.teacher_file:
                private |= {file.folder, file.path}
        self._private = [Path(os.path.realpath(path)) for path in private]

    def read(self, name: str, files: Sequence[Upload]) -> Submission:
        """Take the answers out of the notebooks, and note whatever is odd."""
        submission = Submission(name)
        for file in files:
            if file.error:
                submission.notes.append(f"{file.name} {file.error}")
                submission.unread.append(f"{file.name} {file.error}")
            elif file.notebook:
                try:
                    self._add_notebook(submission, file.notebook)
                except BadInput as error:
                    submission.notes.append(f"{file.name} {error}")
        if submission.answers:
            self._add_support_files(submission, files)
            _keep_last_answers(submission)
        elif not submission.notes:
            note = "no exercise is attempted" if submission.digests else "there is no notebook"
            submission.notes.append(note)
        return submission

    def _add_notebook(self, submission: Submission, path: Path) -> None:
        data = notebooks.read_bytes(path)
        for source in notebooks.code_cells(data):
            if cell := exercise_cell(source):
                self._add_answer(submission, cell.id, cell.answer)
            elif misplaced := _MAGIC_ON_ANY_LINE.search(source):
                name = misplaced[1][:_LONGEST_ID]
                submission.notes.append(f"{name}: %%exercise is not its cell's first line")
        submission.digests.append(hashlib.sha256(data).hexdigest())

    def _add_answer(self, submission: Submission, name: str, answer: str) -> None:
        submission.exercises.add(name)
        if name not in self._catalog:
            note = f"there is no exercise {name[:_LONGEST_ID]!r}"
            hint = suggest(name[:_LONGEST_ID], self._catalog)
            submission.notes.append(f"{note}.{hint}" if hint else note)
        elif len(answer) > LONGEST_ANSWER:
            submission.notes.append(f"{name}: the answer has over {LONGEST_ANSWER:,} characters")
        elif is_attempted(self._catalog[name], answer):
            answers = submission.answers.setdefault(name, [])
            if answer not in answers:
                answers.append(answer)

    def _add_support_files(self, submission: Submission, files: Sequence[Upload]) -> None:
        found = support_files.of_learner(files, self._private)
        submission.files = support_files.within_limits(found)
        if left_out := [name for name in found if name not in submission.files]:
            limit = f"{support_files.MOST_FILES:,} files and {support_files.MOST_BYTES:,} bytes"
            submission.notes.append(
                f"grading leaves out {plural(len(left_out), 'file')}, such as {left_out[0]}:"
                f" the limit is {limit}"
            )


def _keep_last_answers(submission: Submission) -> None:
    """Note each exercise with several answers, and drop all but its last `MOST_ANSWERS`."""
    for name, answers in submission.answers.items():
        if len(answers) > 1:
            best = f"best of the last {MOST_ANSWERS}" if len(answers) > MOST_ANSWERS else "best"
            submission.notes.append(f"{name}: {len(answers)} answers, the {best} counts")
            del answers[:-MOST_ANSWERS]
