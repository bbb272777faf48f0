"""The tables of inputs and results that a learner sees after a failure, as HTML."""

from html import escape
from typing import Any

from mpikit.exercises.judge import Failure
from mpikit.exercises.model import Attempt, by_rank, is_hidden
from mpikit.exercises.values import Satisfies, at_a_glance
from mpikit.views import markup
from mpikit.views.markup import cell, tag

_MOST_RANKS = 8  # rows in the table of values, besides that of the rank whose value is wrong
_NARROWEST_VALUE = 12  # characters


def tables(failure: Failure) -> str:
    """Show the numbers that differ, and then what each rank was given, gave and should give.

    The second part is folded away if something else explains the failure better.
    """
    attempt = failure.attempt
    differences = _table_of_differences(failure)
    everything = _shared_inputs(attempt) + _table_of_values(attempt, failure.rank)
    is_explained = differences or failure.findings or failure.reason != "value"
    if everything and is_explained:
        title = "The inputs and results" if attempt.trace.finished else "The inputs"
        everything = tag("details", tag("summary", title, "cursor:pointer") + everything)
    return differences + everything


def _monospace(text: str) -> str:
    """Show a value, which keeps some width in a narrow window. Its table then scrolls."""
    width = f"display:inline-block;min-width:{markup.width_of(min(len(text), _NARROWEST_VALUE))}"
    return tag("span", escape(text), f"{markup.MONO};{width}")


def _table_of_differences(failure: Failure) -> str:
    if len(failure.numbers) < 2:  # the summary has the first
        return ""
    titles = (f"on rank {failure.rank}", "is", "should be")
    rows = ["".join(cell(title, markup.QUIET) for title in titles)]
    for number in failure.numbers:
        rows.append("".join(cell(_monospace(text)) for text in (number.place, *number.texts)))
    return markup.table(rows)


def _shared_inputs(attempt: Attempt) -> str:
    shown = [
        f"{name} = {at_a_glance(value)}"
        for name, value in attempt.problem.shared.items()
        if not (callable(value) or is_hidden(name))
    ]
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
            text = at_a_glance(column[rank]) if rank in column else ""
            cells.append(cell(_monospace(text), style))
        rows.append("".join(cells))
    return tag("div", markup.table(rows), "overflow-x:auto")


def _columns_of_values(attempt: Attempt) -> dict[str, dict[int, Any]]:
    """Return each column's title, with its values by rank."""
    problem = attempt.problem
    columns = {
        f"given {name}": by_rank(name, each, attempt.n)
        for name, each in problem.each.items()
        if not is_hidden(name)
    }
    if not attempt.trace.finished:
        return columns
    for name, got in attempt.values.items():
        if is_hidden(name):
            continue
        expected = by_rank(name, problem.expected.get(name, {}), attempt.n)
        columns[f"your {name}"] = {rank: got[rank] for rank in expected or range(attempt.n)}
        if not all(isinstance(value, Satisfies) for value in expected.values()):
            columns[f"expected {name}"] = expected
    return columns
