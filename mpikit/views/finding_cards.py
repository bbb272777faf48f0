"""Findings, the ranks' places in the program, and their output, as HTML."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

from mpikit.diagnose.finding import Finding, FindingRow, TableLine, table_lines
from mpikit.views import lesson_links, markup
from mpikit.views.markup import flowing_cell, prose, tag
from mpikit.views.rank_output import labelled_output
from mpikit.views.run_data import RunData

_KIND_STYLE = (
    "padding:1px 8px;border-radius:4px;color:#fff;background-color:#c92a20;font-weight:600"
)
_VALUES_STYLE = (
    f"display:inline-block;padding:0 4px;border-radius:4px;background-color:rgba({markup.BLUE},.16)"
)

# In characters. Longer texts wrap.
_WIDEST_PLACE = 34
_WIDEST_CODE = 52
_NARROWEST_NOTE = 26
_TALLEST_OUTPUT = "max-height:22em;overflow-y:auto"  # so that what follows it stays in sight


class _Widths(NamedTuple):
    """The columns of a finding's rows, in characters."""

    place: int
    code: int
    note: int
    values: int


def cards(findings: Iterable[Finding], expected: Sequence[str] = (), linked: bool = False) -> str:
    """Return a card for each finding. An error whose kind is in `expected` says so.

    `linked` is for a notebook's output, which can link to the lessons near it.
    """
    html = ""
    for finding in findings:
        body = _body(finding) + _further_reading(finding, linked)
        if finding.severity == "error":
            html += _error(finding, body, finding.kind in expected)
        else:
            html += _note(finding, body)
    return html


def rows_table(rows: Sequence[FindingRow], with_callers: bool = True) -> str:
    """Return a table of ranks, their line of the program and what they do there, or ""."""
    lines = table_lines(rows, with_callers)
    if not lines:
        return ""
    widths = _Widths(
        place=min(max(len(line.place) for line in lines), _WIDEST_PLACE),
        code=min(max(len(line.code) for line in lines) + 1, _WIDEST_CODE),
        note=max(len(line.note) for line in lines),
        values=max((len(line.values[0]) for line in lines if line.values), default=0) + 2,
    )
    return markup.flowing_table([_cells(line, widths) for line in lines])


def printed(run: RunData) -> str:
    """Return what the ranks printed, with a rank's label on each line, or ""."""
    text = labelled_output(run.stdout, run.stderr)
    return tag("div", markup.listing(text), _TALLEST_OUTPUT) if text else ""


def _cells(line: TableLine, widths: _Widths) -> str:
    quiet = markup.QUIET if line.is_caller else ""
    indent = "box-sizing:border-box;padding-left:12px" if line.is_caller else ""
    html = flowing_cell(escape(line.place), widths.place, f"{indent};{quiet}")
    html += flowing_cell(escape(line.code), widths.code, f"{markup.CODE};{quiet}")
    grows = f"flex-grow:1;max-width:{markup.width_of(widths.note)}"
    html += flowing_cell(prose(line.note), min(widths.note, _NARROWEST_NOTE), grows)
    if line.values:
        html += flowing_cell(_values(line.values[:1]), widths.values, markup.CODE)
    if others := line.values[1:]:
        html += flowing_cell(_values(others), 0, f"{markup.CODE};flex-basis:100%;margin-top:2px")
    return html


def _values(lines: Sequence[str]) -> str:
    return tag("span", escape("\n".join(lines)), _VALUES_STYLE)


def _error(finding: Finding, body: str, expected: bool) -> str:
    heading = tag("span", escape(finding.label), _KIND_STYLE)
    heading += f"&ensp;<b>{prose(finding.title)}</b>"
    if expected:
        heading += tag("span", "&emsp;as this cell expects", markup.QUIET)
    return markup.card(tag("div", heading) + body, markup.RED)


def _note(finding: Finding, body: str) -> str:
    """Return a card that is folded away, unless the note is almost surely about a mistake."""
    title = f"note ({escape(finding.kind)}): {prose(finding.title)}"
    if finding.kind == "suspicious" or finding.did_no_harm:
        return markup.card(tag("div", f"<b>{title}</b>") + body, markup.AMBER)
    summary = tag("summary", title, f"cursor:pointer;display:list-item;{markup.QUIET}")
    return markup.without_math(tag("details", summary + markup.card(body, markup.GREY)))


def _body(finding: Finding) -> str:
    html = rows_table(finding.rows, with_callers=not finding.traceback)
    if finding.traceback:
        html += markup.traceback(finding.traceback)
    if finding.values:
        html += tag("div", _values(finding.values), f"{markup.CODE};margin:6px 0")
    if finding.why:
        html += tag("div", prose(finding.why))
    if finding.advice:
        html += tag("div", prose(finding.advice), "margin-top:3px")
    return html


def _further_reading(finding: Finding, linked: bool) -> str:
    """Name the section that teaches this, as a link if that would work."""
    if not finding.lesson:
        return ""
    words = escape(finding.further_reading)
    if linked and (address := lesson_links.address(finding.lesson, finding.section)):
        words = f'<a href="{escape(address)}" style="text-decoration:underline">{words}</a>'
    return tag("div", f"More: {words}", "font-size:12px;margin-top:3px")
