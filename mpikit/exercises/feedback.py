"""What a learner reads about an exercise, as HTML and as plain text."""

from html import escape
from itertools import groupby
from typing import NamedTuple

from mpikit.exercises import value_tables
from mpikit.exercises.catalog import Catalog
from mpikit.exercises.checker import Verdict
from mpikit.exercises.judge import Failure
from mpikit.exercises.model import Attempt, Exercise
from mpikit.exercises.progress import Entries, Entry
from mpikit.prose import listing, plural
from mpikit.trace.events import Display
from mpikit.views import finding_cards, markup
from mpikit.views.markup import flowing_cell, prose, tag
from mpikit.views.rank_output import labelled_output

MimeBundle = dict[str, str]  # one output in each of its MIME types, as IPython's `display` takes it

# The columns of the overview, in characters.
_LESSON_WIDTH = 26
_SCORE_WIDTH = 5


def card(head: str, words: str, rgb: str, more: str = "", plain: str = "") -> MimeBundle:
    """Make a tinted box.

    Args:
        head: Its first words, in bold.
        words: The text that follows. Backticks mark code.
        rgb: Its colour, such as `markup.RED`.
        more: HTML that goes below.
        plain: Stands for `more` in plain text.
    """
    html = markup.card(f"<b>{prose(head)}</b> {prose(words)}{more}", rgb)
    return {"text/html": html, "text/plain": f"{head} {words}\n{plain}".rstrip()}


# The result of a check


def verdict(exercise: Exercise, result: Verdict, entry: Entry | None = None) -> MimeBundle:
    """Say that the answer passed, or why it did not. `entry` is the progress before this try."""
    if result.passed:
        return card("✓ Passed.", _how_it_was_checked(exercise, result), markup.GREEN)
    offers, plain = _offers(exercise, entry or Entry())
    failure = result.failure
    if not failure:
        words = "Write your answer in this cell, and run it again."
        return card("Not attempted yet.", words, markup.GREY, offers, plain)
    if result.outcome == "not attempted":
        words = f"This is what goes wrong with the program as given. {failure.summary}"
        return card("Not attempted yet.", words, markup.GREY, offers + details(failure), plain)
    more = offers + details(failure)
    if result.passes:
        cases = plural(len(result.passes), "case")
        more += markup.caption(f"Passed before that: {cases}, on {_rank_counts(result)}.")
    return card("✗ Not yet.", failure.summary, markup.RED, more, plain)


def _offers(exercise: Exercise, entry: Entry) -> tuple[str, str]:
    """Offer the saved answer and the hints, in HTML and in plain text."""
    html = ""
    lines = []
    if entry.passed:
        head = f"You passed this exercise on {_day(entry)}."
        summary = tag("summary", f"<b>{escape(head)}</b> Show your saved answer.", "cursor:pointer")
        html += tag("details", summary + markup.listing(entry.answer), "margin:6px 0")
        lines.append(f"{head} `%progress {exercise.id}` shows your saved answer.")
    if exercise.hints:
        words = f"Run `%hint {exercise.id}` in a new cell."
        html += markup.card(f"<b>Need a hint?</b> {prose(words)}", markup.BLUE)
        lines.append(f"Need a hint? {words}")
    return html, "\n".join(lines)


def _day(entry: Entry) -> str:
    return entry.passed[: len("YYYY-MM-DD")]


def _rank_counts(result: Verdict) -> str:
    """Say on how many ranks the answer passed: "1, 2 and 4 ranks"."""
    counts = sorted({attempt.n for attempt in result.passes})
    noun = "rank" if counts == [1] else "ranks"
    return f"{listing(map(str, counts))} {noun}"


def _how_it_was_checked(exercise: Exercise, result: Verdict) -> str:
    words = f"Right on {_rank_counts(result)}"
    if reruns := sum(len(attempt.run.reruns) for attempt in result.passes):
        words += f", and in {plural(reruns, 'more run')} with messages in another order or later"
    if len(result.passes) < len(exercise.cases):
        words += f" (not tried on {exercise.most_ranks}, which is over this machine's limit)"
    words += "."
    if exercise.solution:
        words += f" Compare with `%solution {exercise.id}`"
    return words


def details(failure: Failure) -> str:
    """Show in HTML the inputs and results of the run that failed, and what it printed."""
    attempt = failure.attempt
    html = value_tables.tables(failure)
    if printed := finding_cards.printed(attempt.run):
        html += markup.caption("Your program printed:") + printed
    if displayed := _displayed(attempt):
        html += markup.caption("Your program displayed:") + markup.listing(displayed)
    return html


def _displayed(attempt: Attempt) -> str:
    """What the answer gave to `display`. Only as text, because a teacher may open this."""
    texts = [
        "".join(
            f"{event.bundle['text/plain']}\n"
            for event in log.other_events()
            if type(event) is Display and not event.is_result and "text/plain" in event.bundle
        )
        for log in attempt.run.recording.logs
    ]
    return labelled_output(texts, [""] * len(texts))


# Help


def hints(exercise: Exercise, count: int) -> MimeBundle:
    """Show the first `count` hints."""
    total = len(exercise.hints)
    shown = {f"Hint {i} of {total}.": hint for i, hint in enumerate(exercise.hints[:count], 1)}
    if not shown:
        return card("No hint.", "This exercise has none.", markup.GREY)
    footer = ""
    if count < total:
        footer = "Run this cell again for the next hint."
    elif exercise.solution:
        footer = f"For the whole answer: %solution {exercise.id}"
    html = "".join(tag("div", f"<b>{head}</b> {prose(hint)}") for head, hint in shown.items())
    lines = [f"{head} {hint}" for head, hint in shown.items()]
    return {
        "text/html": markup.card(html + markup.caption(footer), markup.BLUE),
        "text/plain": "\n".join([*lines, footer]).rstrip(),
    }


def solution(exercise: Exercise) -> MimeBundle:
    """Show the solution and its explanation, and offer one other right answer."""
    if not exercise.solution:
        return card("No solution.", "None was handed out with this exercise.", markup.GREY)
    html = markup.listing(exercise.solution) + tag("div", prose(exercise.explanation))
    if exercise.also_right:
        summary = tag("summary", "Another way", "cursor:pointer;margin-top:4px")
        html += tag("details", summary + markup.listing(exercise.also_right[0]))
    plain = f"\n{exercise.solution}\n\n{exercise.explanation}"
    return card("A solution:", exercise.title, markup.BLUE, html, plain)


# Progress


def saved_answer(exercise: Exercise, entry: Entry) -> MimeBundle:
    """Show the learner's latest passing answer."""
    if not entry.passed:
        return card("No saved answer.", f"`{exercise.id}` has not been passed yet.", markup.GREY)
    words = f"It passed on {_day(entry)}."
    return card("Your answer.", words, markup.GREEN, markup.listing(entry.answer), entry.answer)


class _Label(NamedTuple):
    """An exercise in the overview."""

    text: str
    rgb: str
    passed: bool


def overview(catalog: Catalog, entries: Entries) -> MimeBundle:
    """Show which exercises are passed, tried and still to do, with a row for each lesson."""
    rows = []
    lines = []
    all_passed = 0
    # "~" sorts after digits and letters, so the exercises without a lesson come last.
    ordered = sorted(catalog.values(), key=lambda exercise: exercise.lesson or "~")
    for lesson, exercises in groupby(ordered, lambda exercise: exercise.lesson or "others"):
        labels = [_label(exercise, entries.get(exercise.id, Entry())) for exercise in exercises]
        passed = sum(label.passed for label in labels)
        all_passed += passed
        score = f"{passed}/{len(labels)}"
        row = flowing_cell(escape(lesson), _LESSON_WIDTH) + flowing_cell(score, _SCORE_WIDTH)
        chips = " ".join(map(_label_html, labels))
        rows.append(row + flowing_cell(chips, _LESSON_WIDTH, "flex-grow:1"))
        texts = "  ".join(label.text for label in labels)
        lines.append(f"{lesson:{_LESSON_WIDTH}} {score:{_SCORE_WIDTH}} {texts}")
    legend = "✓ passed, ✗ tried, ○ to do, * optional. %progress NAME shows your saved answer."
    html = markup.flowing_table(rows) + markup.caption(legend)
    head = f"{all_passed} of {len(catalog)} exercises passed."
    return card(head, "", markup.BLUE, html, "\n".join([*lines, legend]))


def _label(exercise: Exercise, entry: Entry) -> _Label:
    name = f"{exercise.id}*" if exercise.optional else exercise.id
    if entry.passed:
        return _Label(f"✓ {name}", markup.GREEN, passed=True)
    if entry.tries:
        return _Label(f"✗ {name}", markup.RED, passed=False)
    return _Label(f"○ {name}", markup.GREY, passed=False)


def _label_html(label: _Label) -> str:
    style = "display:inline-block;padding:0 8px;margin:1px 0;border-radius:9px;white-space:nowrap"
    return tag("span", escape(label.text), f"{style};background-color:rgba({label.rgb},0.2)")
