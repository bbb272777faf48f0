"""The page that tells one learner what each answer earned, and why."""

from html import escape
from itertools import zip_longest

from mpikit.exercises import feedback
from mpikit.exercises.model import Exercise
from mpikit.grading.marks import ACCESS_ERROR_NOTE, Grades, Mark, earns_points
from mpikit.prose import plural
from mpikit.views import markup

_NO_SCRIPTS = """<meta http-equiv="Content-Security-Policy" content="script-src 'none'">"""
# A timeline is a picture on white. This makes it dark, and keeps the hue of each colour.
_DARK_PICTURES = """<style>
@media (prefers-color-scheme: dark) { img { filter: invert(0.93) hue-rotate(180deg); } }
</style>"""
_NO_MARK = "The fault is not in your answer. Your teacher has been told."


def page(grades: Grades) -> str:
    """Make the whole HTML document. It names no other learner, and shows no solution."""
    submission = grades.submission
    parts = [f"<h1>{escape(submission.name)}: {_score(grades.total, grades.full_total)}</h1>"]
    parts += [_card("Note:", note, markup.GREY) for note in submission.notes]
    parts += [_section(grades, grades.exercises[name]) for name in grades.marks]
    lists = {
        "Not checked, for want of a library": grades.unchecked,
        "Not attempted": [name for name in grades.exercises if name not in submission.answers],
    }
    parts += [f"<h2>{head}</h2>{escape(', '.join(ids))}" for head, ids in lists.items() if ids]
    return markup.page(
        f"Feedback: {submission.name}", "\n".join(parts), _NO_SCRIPTS + _DARK_PICTURES
    )


def _card(head: str, words: str, rgb: str) -> str:
    return feedback.card(head, words, rgb)["text/html"]


def _score(earned: float | None, most: float) -> str:
    return "no mark yet" if earned is None else f"{earned:g} of {most:g} points"


def _section(grades: Grades, exercise: Exercise) -> str:
    """Show one exercise: its score, the answer, what each case earned, and the verdict."""
    mark = grades.marks[exercise.id]
    score = _score(grades.points(exercise), exercise.points)
    html = f"<h2>{markup.prose(exercise.title)} ({escape(exercise.id)}): {score}</h2>"
    html += markup.numbered(mark.answer)
    if mark.case_reasons:
        html += _table_of_cases(exercise, mark) + markup.caption(_how_points_count(exercise, mark))
    if mark.access_error:
        html += _card("Note:", f"{mark.access_error.rstrip('.')}. {ACCESS_ERROR_NOTE}", markup.GREY)
    return html + _verdict(mark)


def _verdict(mark: Mark) -> str:
    if mark.share is None:  # the reason is not shown, since it may quote the teacher's file
        return _card("Not checked.", _NO_MARK, markup.GREY)
    if mark.reason:
        return mark.html or _card("✗", mark.reason, markup.RED)
    return _card("✓ Passed.", "", markup.GREEN)


def _points_per_case(exercise: Exercise) -> float:
    return round(exercise.points / len(exercise.cases), 2)


def _table_of_cases(exercise: Exercise, mark: Mark) -> str:
    rows = ["".join(markup.cell(title, markup.QUIET) for title in ("Case", "Result", "Points"))]
    for number, (case, reason) in enumerate(zip_longest(exercise.cases, mark.case_reasons), 1):
        earned = 0.0
        if reason is None:
            result = "not tried"
        elif reason:
            result = f"✗ failed: {reason}"
        else:
            result = "✓ passed"
            if earns_points(exercise, case.n):
                earned = _points_per_case(exercise)
        name = markup.cell(f"{number}: {plural(case.n, 'rank')}", "white-space:nowrap")
        rows.append(name + markup.cell(escape(result)) + markup.cell(f"{earned:g}"))
    return markup.table(rows)


def _how_points_count(exercise: Exercise, mark: Mark) -> str:
    sentences = ["Full points need every case to pass."]
    if exercise.mend:
        sentences.append("There is no part mark, because the starter passes some cases already.")
    else:
        sentences.append(f"Otherwise each passed case earns {_points_per_case(exercise):g}.")
        if not all(earns_points(exercise, case.n) for case in exercise.cases):
            sentences.append("A case on one rank then earns nothing: it needs no communication.")
        if len(mark.case_reasons) < len(exercise.cases):
            sentences.append("After a limit on time or memory is broken, no more cases are tried.")
    return " ".join(sentences)
