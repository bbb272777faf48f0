"""What a learner reads about an exercise, as HTML and as plain text."""

from html import escape
from itertools import groupby

from mpikit.exercises.catalog import Catalog
from mpikit.exercises.checker import Failure, Verdict
from mpikit.exercises.model import Attempt, Exercise, by_rank
from mpikit.exercises.progress import Entries, Entry
from mpikit.exercises.values import Satisfies, brief
from mpikit.prose import listing, plural
from mpikit.views import findings, markup
from mpikit.views.markup import cell, prose, tag

Bundle = dict[str, str]
_MOST_RANKS = 8  # columns in the table of values


def card(head: str, words: str, rgb: str, more: str = "", plain: str = "") -> Bundle:
    """`more` is HTML that goes below, and `plain` the same as text."""
    html = markup.card(f"<b>{prose(head)}</b> {prose(words)}{more}", rgb)
    return {"text/html": html, "text/plain": f"{head} {words}\n{plain}".rstrip()}


def verdict(exercise: Exercise, result: Verdict) -> Bundle:
    failure = result.failure
    if result.passed:
        return card("✓ Passed.", _how_checked(exercise, result), markup.GREEN)
    if not failure:
        words = f"Write your answer in this cell, and run it again. Stuck? `%hint {exercise.id}`"
        return card("Not attempted yet.", words, markup.GREY)
    words, more = f"With {failure.attempt.case}: {failure.words}", details(failure)
    if result.outcome == "not attempted":
        words = f"This is what goes wrong with the program as given. {words}"
        return card("Not attempted yet.", words, markup.GREY, more)
    passed = "; ".join(str(attempt.case) for attempt in result.passes)
    footer = f"Passed before that: {passed}. " * bool(passed) + f"For a hint: %hint {exercise.id}"
    return card("✗ Not yet.", words, markup.RED, more + markup.caption(footer))


def _how_checked(exercise: Exercise, result: Verdict) -> str:
    counts = list(dict.fromkeys(attempt.n for attempt in result.passes))
    words = f"Right on {listing(map(str, counts))} rank{'s' * (counts != [1])}"
    if orders := sum(len(attempt.run.reruns) for attempt in result.passes):
        words += f", and in {plural(orders, 'more order')} of arrival"
    if len(result.passes) < len(exercise.cases):
        words += f" (not tried on {exercise.cases[-1].n}, which is over this machine's limit)"
    return f"{words}." + f" Compare with `%solution {exercise.id}`" * bool(exercise.solution)


def details(failure: Failure) -> str:
    """What each rank was given, gave and should have given; and what it printed."""
    attempt = failure.attempt
    shared = [
        f"{name} = {brief(value)}"
        for name, value in attempt.problem.shared.items()
        if not callable(value)
    ]
    html = tag("div", "Every rank is given " + _code(", ".join(shared))) if shared else ""
    html += _values(attempt, failure.rank)
    if html and not attempt.run.ok and failure.reason != "value":  # the finding matters more
        html = tag("details", tag("summary", "The inputs", "cursor:pointer") + html)
    if printed := findings.printed(attempt.run):
        html += markup.caption("Your program printed:") + printed
    return html


def _code(text: str) -> str:
    return tag("span", escape(text), markup.MONO)


def _values(attempt: Attempt, culprit: int | None) -> str:
    problem, n = attempt.problem, attempt.n
    columns = {f"given {name}": by_rank(name, each, n) for name, each in problem.each.items()}
    for name, got in attempt.values.items():
        if name.startswith("_"):
            continue
        wanted = by_rank(name, problem.expected.get(name, {}), n)
        if attempt.trace.finished:
            columns[f"your {name}"] = {rank: got[rank] for rank in wanted or range(n)}
        if not all(isinstance(value, Satisfies) for value in wanted.values()):
            columns[f"expected {name}"] = wanted
    rows = [cell("") + "".join(cell(escape(title), markup.QUIET) for title in columns)]
    for rank in sorted({*range(min(n, _MOST_RANKS)), culprit or 0}):
        style = "vertical-align:top;" + "font-weight:700" * (rank == culprit)
        texts = [brief(column[rank]) if rank in column else "" for column in columns.values()]
        row = [cell(f"rank {rank}", f"white-space:nowrap;{style}")]
        rows.append("".join(row + [cell(_code(text), style) for text in texts]))
    return tag("div", markup.table(rows), "overflow-x:auto") if columns else ""


def hints(exercise: Exercise, count: int) -> Bundle:
    """The first `count` of them."""
    total, shown = len(exercise.hints), exercise.hints[:count]
    if not shown:
        return card("No hint.", "This exercise has none.", markup.GREY)
    if count < total:
        footer = "Run this cell again for the next hint."
    else:
        footer = f"For the whole answer: %solution {exercise.id}" * bool(exercise.solution)
    lines = [(f"Hint {i} of {total}.", hint) for i, hint in enumerate(shown, 1)]
    html = "".join(tag("div", f"<b>{head}</b> {prose(hint)}") for head, hint in lines)
    return {
        "text/html": markup.card(html + markup.caption(footer), markup.BLUE),
        "text/plain": "\n".join([*map(" ".join, lines), footer]).rstrip(),
    }


def solution(exercise: Exercise) -> Bundle:
    if not exercise.solution:
        return card("No solution.", "None was handed out with this exercise.", markup.GREY)
    html = markup.listing(exercise.solution) + tag("div", prose(exercise.explanation))
    for other in exercise.also_right[:1]:
        summary = tag("summary", "Another way", "cursor:pointer;margin-top:4px")
        html += tag("details", summary + markup.listing(other))
    plain = f"\n{exercise.solution}\n\n{exercise.explanation}"
    return card("A solution:", exercise.title, markup.BLUE, html, plain)


def saved_answer(exercise: Exercise, entry: Entry) -> Bundle:
    if not entry.passed:
        return card("No saved answer.", f"`{exercise.id}` has not been passed yet.", markup.GREY)
    words = f"It passed on {entry.passed[:10]}."
    return card("Your answer.", words, markup.GREEN, markup.listing(entry.answer), entry.answer)


def overview(catalog: Catalog, entries: Entries) -> Bundle:
    """The course at a glance: a row for each lesson."""
    rows, lines, passes = [], [], 0
    ordered = sorted(catalog.values(), key=lambda exercise: exercise.lesson or "~")
    for lesson, group in groupby(ordered, lambda exercise: exercise.lesson or "others"):
        states = [(exercise, *_state(entries.get(exercise.id, Entry()))) for exercise in group]
        done = sum(mark == "✓" for _, mark, _ in states)
        passes, score = passes + done, f"{done}/{len(states)}"
        labels = [(f"{mark} {e.id}{'*' * e.optional}", rgb) for e, mark, rgb in states]
        chips = " ".join(_chip(*label) for label in labels)
        rows.append(cell(escape(lesson)) + cell(score) + cell(chips))
        lines.append(f"{lesson:26} {score:5} {'  '.join(text for text, _ in labels)}")
    legend = "✓ passed, ✗ tried, ○ to do, * optional. %progress NAME shows your saved answer."
    html = markup.table(rows) + markup.caption(legend)
    head = f"{passes} of {len(catalog)} exercises passed."
    return card(head, "", markup.BLUE, html, "\n".join([*lines, legend]))


def _state(entry: Entry) -> tuple[str, str]:
    if entry.passed:
        return "✓", markup.GREEN
    return ("✗", markup.RED) if entry.tries else ("○", markup.GREY)


def _chip(text: str, rgb: str) -> str:
    style = "display:inline-block;padding:0 8px;margin:1px 0;border-radius:9px;white-space:nowrap"
    return tag("span", escape(text), f"{style};background-color:rgba({rgb},0.2)")
