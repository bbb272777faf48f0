"""Write grades down: a row of the spreadsheet, and a page for the learner."""

import csv
import os
import re
import shutil
from collections.abc import Iterable
from html import escape
from itertools import zip_longest
from pathlib import Path

from mpikit.cluster import interrupts
from mpikit.errors import BadInput
from mpikit.exercises import feedback
from mpikit.exercises.catalog import Catalog
from mpikit.exercises.model import Exercise
from mpikit.grading.batch import Graded, Mark, counts
from mpikit.views import markup

_NO_SCRIPTS = """<meta http-equiv="Content-Security-Policy" content="script-src 'none'">"""
_NO_MARK = "The fault is not in your answer. Your teacher has been told."
_OUT_OF_REACH = (
    "This may be a limit of grading, if the answer passes in the notebook. A graded answer has only"
    " the files that the exercises give it and those handed in with the notebook. It cannot write"
    " outside its working folder, or use the network."
)


def drafts(out: Path) -> tuple[Path, Path]:
    """Where the rows and the pages are kept until the whole batch is graded."""
    return out.with_name(f"{out.name}.partial"), out.with_name(f"{out.name}.partial-feedback")


def write(batch: Iterable[Graded], exercises: Catalog, out: Path, pages: Path) -> list[Graded]:
    """Write each as it comes. An older `out` and older pages are replaced together, at the end."""
    draft, draft_pages = drafts(out)
    taken: set[str] = set()
    written = []
    with draft.open("w", 1, "utf-8", "backslashreplace", newline="") as file:
        pages.mkdir(parents=True, exist_ok=True)
        if not os.access(pages, os.W_OK):
            raise BadInput(f"Cannot write in {pages}.")
        shutil.rmtree(draft_pages, ignore_errors=True)
        draft_pages.mkdir()
        sheet = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        sheet.writerow(["submission", *exercises, "total", "notes"])
        for graded in batch:
            with interrupts.put_off():
                target = draft_pages / page_name(graded.submission.name, taken)
                target.write_text(page(graded, exercises), "utf-8", "backslashreplace")
                sheet.writerow(row(graded, exercises))
            written.append(graded)
    with interrupts.put_off():
        draft.replace(out)
        for target in list(draft_pages.iterdir()):
            shutil.move(target, pages / target.name)
        draft_pages.rmdir()
    return written


def points(graded: Graded, exercise: Exercise) -> float | None:
    """None is a blank."""
    if exercise.id in graded.marks:
        share = graded.marks[exercise.id][1].share
        return None if share is None else round(float(exercise.points * share), 2)
    return None if exercise.obstacle or graded.submission.unread else 0.0


def total(graded: Graded, exercises: Catalog) -> float | None:
    """Of the exercises that this machine can check. It is blank if one of those is."""
    each = [points(graded, exercise) for exercise in exercises.values() if not exercise.obstacle]
    return None if None in each else round(sum(filter(None, each), 0.0), 2)


def row(graded: Graded, exercises: Catalog) -> list[str | float]:
    submission = graded.submission
    notes = [f"the same files as {submission.twin}"] * bool(submission.twin) + submission.notes
    for name, (_, mark) in graded.marks.items():
        if mark.reason:
            notes.append(f"{name}: {'not checked. ' * (mark.share is None)}{mark.reason}")
        if mark.out_of_reach:
            notes[-1] += f" ({mark.out_of_reach}). {_OUT_OF_REACH}"
    notes += [f"{name}: not checked here" for name in _unchecked(graded, exercises)]
    numbers = [*(points(graded, each) for each in exercises.values()), total(graded, exercises)]
    cells: list[str | float] = ["" if number is None else number for number in numbers]
    return [as_text(submission.name), *cells, as_text("; ".join(notes))]


def blanks(batch: Iterable[Graded], exercises: Catalog) -> dict[str, list[str]]:
    """Each cause of a blank mark, with the names of the submissions that it befell."""
    found: dict[str, list[str]] = {}
    for graded in batch:
        marks = graded.marks.items()
        causes = [f"{name}: {mark.reason}" for name, (_, mark) in marks if mark.share is None]
        causes += [f"{name}: {exercises[name].obstacle}" for name in _unchecked(graded, exercises)]
        for cause in [*graded.submission.unread, *causes]:
            found.setdefault(cause, []).append(graded.submission.name)
    return found


def _unchecked(graded: Graded, exercises: Catalog) -> list[str]:
    return [n for n in exercises if n in graded.submission.answers and n not in graded.marks]


def as_text(text: str) -> str:
    """A spreadsheet would take "=1+1" for a formula, "007" for 7, and "TRUE" for a truth value."""
    text = re.sub(r"[\x00-\x1f]", " ", text)[:30_000]
    plain = not text or (text[0].isalpha() and text.upper() not in ("TRUE", "FALSE"))
    return text if plain else f"'{text}"


def page_name(name: str, taken: set[str]) -> str:
    """A file name that no other submission has, even where case does not count."""
    stem = (
        re.sub(r"[^\w.-]+", "_", re.sub(r"\.(ipynb|zip)$", "", name)).strip(".")[:60]
        or "submission"
    )
    choices = (stem if number == 1 else f"{stem}-{number}" for number in range(1, len(taken) + 2))
    chosen = next(choice for choice in choices if choice.casefold() not in taken)
    taken.add(chosen.casefold())
    return f"{chosen}.html"


def page(graded: Graded, exercises: Catalog) -> str:
    """It names no other learner, and gives away no solution."""
    submission = graded.submission
    parts = [feedback.card("Note:", note, markup.GREY)["text/html"] for note in submission.notes]
    parts += [_section(graded, exercises[name]) for name in graded.marks]
    lists = {
        "Not checked, for want of a library": _unchecked(graded, exercises),
        "Not attempted": [name for name in exercises if name not in submission.answers],
    }
    parts += [f"<h2>{head}</h2>{escape(', '.join(ids))}" for head, ids in lists.items() if ids]
    most = sum(exercise.points for exercise in exercises.values() if not exercise.obstacle)
    head = f"<h1>{escape(submission.name)}: {_score(total(graded, exercises), most)}</h1>"
    return markup.page(f"Feedback: {submission.name}", "\n".join([head, *parts]), _NO_SCRIPTS)


def _score(earned: float | None, most: float) -> str:
    return "no mark yet" if earned is None else f"{earned:g} of {most:g} points"


def _section(graded: Graded, exercise: Exercise) -> str:
    answer, mark = graded.marks[exercise.id]
    score = _score(points(graded, exercise), exercise.points)
    if mark.share is None:  # the reason may quote the teacher's file
        brief = ("Not checked.", _NO_MARK, markup.GREY)
    else:
        brief = ("✗", mark.reason, markup.RED) if mark.reason else ("✓ Passed.", "", markup.GREEN)
    head = f"<h2>{markup.prose(exercise.title)} ({escape(exercise.id)}): {score}</h2>"
    verdict = mark.html or feedback.card(*brief)["text/html"]
    if mark.out_of_reach:
        words = f"{mark.out_of_reach.rstrip('.')}. {_OUT_OF_REACH}"
        verdict = feedback.card("Note:", words, markup.GREY)["text/html"] + verdict
    return head + markup.numbered(answer) + _cases(exercise, mark) + verdict


def _cases(exercise: Exercise, mark: Mark) -> str:
    """How a mark that is not full came about: what each case earned, and by which rule."""
    if not mark.cases:
        return ""
    each = round(exercise.points / len(exercise.cases), 2)
    rows = [[markup.cell(title, markup.QUIET) for title in ("Case", "Result", "Points")]]
    for case, reason in zip_longest(exercise.cases, mark.cases):
        result = {None: "not tried", "": "✓ passed"}.get(reason, f"✗ failed: {reason}")
        earned = each if reason == "" and counts(exercise, case.n) else 0
        rows.append([markup.cell(escape(text)) for text in (str(case), result, f"{earned:g}")])
    rules = ["Full points need every case to pass."]
    if exercise.mend:
        rules.append("There is no part mark, because the starter passes some cases already.")
    else:
        rules.append(f"Otherwise each passed case earns {each:g}.")
        if not counts(exercise, exercise.cases[0].n):
            rules.append("A case on one rank then earns nothing: it needs no communication.")
        if len(mark.cases) < len(exercise.cases):
            rules.append("After a limit on time or memory is broken, no more cases are tried.")
    return markup.table(["".join(cells) for cells in rows]) + markup.caption(" ".join(rules))
