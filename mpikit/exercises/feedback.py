"""What a learner reads about an exercise, as HTML and as plain text."""

from html import escape
from itertools import groupby
from typing import Any, NamedTuple

from mpikit.exercises.catalog import Catalog
from mpikit.exercises.checker import Verdict
from mpikit.exercises.judge import Failure
from mpikit.exercises.model import Attempt, Exercise, by_rank
from mpikit.exercises.progress import Entries, Entry
from mpikit.exercises.values import Satisfies, brief
from mpikit.prose import listing, plural
from mpikit.trace.events import Display
from mpikit.views import finding_cards, markup
from mpikit.views.markup import cell, prose, tag
from mpikit.views.rank_output import labelled_output

MimeBundle = dict[str, str]  # one output in each of its MIME types, as IPython's `display` takes it
_MOST_RANKS = 8  # rows in the table of values, besides that of the rank whose value is wrong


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


def verdict(exercise: Exercise, result: Verdict) -> MimeBundle:
    """Say that the answer passed, or why it did not."""
    if result.passed:
        return card("✓ Passed.", _how_it_was_checked(exercise, result), markup.GREEN)
    failure = result.failure
    if not failure:
        words = f"Write your answer in this cell, and run it again. Stuck? `%hint {exercise.id}`"
        return card("Not attempted yet.", words, markup.GREY)
    if result.outcome == "not attempted":
        words = f"This is what goes wrong with the program as given. {failure.summary}"
        return card("Not attempted yet.", words, markup.GREY, details(failure))
    footer = f"For a hint: %hint {exercise.id}"
    if result.passes:
        cases = "; ".join(str(attempt.case) for attempt in result.passes)
        footer = f"Passed before that: {cases}. {footer}"
    more = details(failure) + markup.caption(footer)
    return card("✗ Not yet.", failure.summary, markup.RED, more)


def _how_it_was_checked(exercise: Exercise, result: Verdict) -> str:
    counts = sorted({attempt.n for attempt in result.passes})
    noun = "rank" if counts == [1] else "ranks"
    words = f"Right on {listing(map(str, counts))} {noun}"
    if orders := sum(len(attempt.run.reruns) for attempt in result.passes):
        words += f", and in {plural(orders, 'more order')} of arrival"
    if len(result.passes) < len(exercise.cases):
        words += f" (not tried on {exercise.most_ranks}, which is over this machine's limit)"
    words += "."
    if exercise.solution:
        words += f" Compare with `%solution {exercise.id}`"
    return words


def details(failure: Failure) -> str:
    """Show in HTML what each rank was given, gave and should have given; and what it printed."""
    attempt = failure.attempt
    html = _shared_inputs(attempt) + _table_of_values(attempt, failure.rank)
    if html and not attempt.run.ok and failure.reason != "value":  # the finding matters more
        html = tag("details", tag("summary", "The inputs", "cursor:pointer") + html)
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
            for event in log
            if type(event) is Display and not event.is_result and "text/plain" in event.bundle
        )
        for log in attempt.run.recording.logs
    ]
    return labelled_output(texts, [""] * len(texts))


def _monospace(text: str) -> str:
    return tag("span", escape(text), markup.MONO)


def _shared_inputs(attempt: Attempt) -> str:
    inputs = attempt.problem.shared.items()
    shown = [f"{name} = {brief(value)}" for name, value in inputs if not callable(value)]
    return tag("div", "Every rank is given " + _monospace(", ".join(shown))) if shown else ""


def _table_of_values(attempt: Attempt, wrong_rank: int | None) -> str:
    columns = _columns_of_values(attempt)
    if not columns:
        return ""
    rows = [cell("") + "".join(cell(escape(title), markup.QUIET) for title in columns)]
    for rank in range(attempt.n):
        style = "vertical-align:top;"
        if rank == wrong_rank:
            style += "font-weight:700"
        elif rank >= _MOST_RANKS:
            continue
        cells = [cell(f"rank {rank}", f"white-space:nowrap;{style}")]
        for column in columns.values():
            text = brief(column[rank]) if rank in column else ""
            cells.append(cell(_monospace(text), style))
        rows.append("".join(cells))
    return tag("div", markup.table(rows), "overflow-x:auto")


def _columns_of_values(attempt: Attempt) -> dict[str, dict[int, Any]]:
    """Return each column's title, with its values by rank."""
    problem = attempt.problem
    columns = {
        f"given {name}": by_rank(name, each, attempt.n) for name, each in problem.each.items()
    }
    for name, got in attempt.values.items():
        if name.startswith("_"):
            continue
        expected = by_rank(name, problem.expected.get(name, {}), attempt.n)
        if attempt.trace.finished:
            judged_ranks = expected or range(attempt.n)
            columns[f"your {name}"] = {rank: got[rank] for rank in judged_ranks}
        if not all(isinstance(value, Satisfies) for value in expected.values()):
            columns[f"expected {name}"] = expected
    return columns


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
    day = entry.passed[: len("YYYY-MM-DD")]
    words = f"It passed on {day}."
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
        rows.append(cell(escape(lesson)) + cell(score) + cell(" ".join(map(_label_html, labels))))
        lines.append(f"{lesson:26} {score:5} {'  '.join(label.text for label in labels)}")
    legend = "✓ passed, ✗ tried, ○ to do, * optional. %progress NAME shows your saved answer."
    html = markup.table(rows) + markup.caption(legend)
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
