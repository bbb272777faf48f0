"""Write grades down: a row of the spreadsheet, and a page for the learner."""

import csv
import re
from collections.abc import Sequence
from contextlib import ExitStack, closing
from html import escape
from pathlib import Path

from tqdm import tqdm

from mpikit.exercises import feedback
from mpikit.exercises.catalog import Catalog
from mpikit.exercises.examiner import Terms
from mpikit.exercises.grading import Graded, grade, to_check
from mpikit.exercises.model import Exercise
from mpikit.exercises.submissions import Submission
from mpikit.views import markup

_NO_SCRIPTS = """<meta http-equiv="Content-Security-Policy" content="script-src 'none'">"""


def write(
    batch: Sequence[Submission], exercises: Catalog, terms: Terms, jobs: int, out: Path, pages: Path
) -> None:
    """Grade a batch. If it is cut short, an older `out` stays, with the rows so far beside it."""
    draft, taken = out.with_name(f"{out.name}.partial"), set[str]()
    count = sum(len(to_check(submission, exercises)) for submission in batch)
    with ExitStack() as stack:
        file = stack.enter_context(draft.open("w", 1, "utf-8", "backslashreplace", newline=""))
        pages.mkdir(parents=True, exist_ok=True)
        bar = stack.enter_context(tqdm(total=count, desc="Grading", unit="answer"))
        sheet = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        sheet.writerow(["submission", *exercises, "total", "notes"])
        for graded in stack.enter_context(
            closing(grade(batch, exercises, terms, jobs, bar.update))
        ):
            sheet.writerow(row(graded, exercises))
            target = pages / page_name(graded.submission.name, taken)
            target.write_text(page(graded, exercises), "utf-8", "backslashreplace")
    draft.replace(out)


def points(graded: Graded, exercise: Exercise) -> float:
    share = graded.marks[exercise.id][1].share if exercise.id in graded.marks else 0
    return round(float(exercise.points * share), 2)


def total(graded: Graded, exercises: Catalog) -> float:
    return round(sum(points(graded, exercise) for exercise in exercises.values()), 2)


def row(graded: Graded, exercises: Catalog) -> list[str | float]:
    """An exercise that cannot be checked on this machine is left blank."""
    submission = graded.submission
    notes = [f"the same files as {submission.twin}"] * bool(submission.twin) + submission.notes
    notes += [f"{name}: {mark.reason}" for name, (_, mark) in graded.marks.items() if mark.reason]
    notes += [f"{name}: not checked here" for name in _unchecked(graded, exercises)]
    scores: list[str | float] = [
        "" if exercise.obstacle else points(graded, exercise) for exercise in exercises.values()
    ]
    return [as_text(submission.name), *scores, total(graded, exercises), as_text("; ".join(notes))]


def _unchecked(graded: Graded, exercises: Catalog) -> list[str]:
    return [n for n in exercises if n in graded.submission.answers and n not in graded.marks]


def as_text(text: str) -> str:
    """A spreadsheet would take "=1+1" for a formula, "007" for 7, and "TRUE" for a truth value."""
    text = re.sub(r"[\x00-\x1f]", " ", text)[:30_000]
    plain = not text or (text[0].isalpha() and text.upper() not in ("TRUE", "FALSE"))
    return text if plain else f"'{text}"


def page_name(name: str, taken: set[str]) -> str:
    """A file name that no other submission has, even where case does not count."""
    stem = re.sub(r"[^\w.-]+", "_", name.removesuffix(".ipynb")).strip(".")[:60] or "submission"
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
    head = f"<h1>{escape(submission.name)}: {total(graded, exercises):g} of {most:g} points</h1>"
    return markup.page(f"Feedback: {submission.name}", "\n".join([head, *parts]), _NO_SCRIPTS)


def _section(graded: Graded, exercise: Exercise) -> str:
    answer, mark = graded.marks[exercise.id]
    score = f"{points(graded, exercise):g} of {exercise.points:g}"
    brief = ("✗", mark.reason, markup.RED) if mark.reason else ("✓ Passed.", "", markup.GREEN)
    head = f"<h2>{markup.prose(exercise.title)} ({escape(exercise.id)}): {score}</h2>"
    return head + markup.numbered(answer) + (mark.html or feedback.card(*brief)["text/html"])
