"""Findings, whereabouts and output as HTML."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING

from mpikit.diagnose.finding import Finding, Row
from mpikit.views import markup
from mpikit.views.markup import cell, prose, tag
from mpikit.views.text import labelled

if TYPE_CHECKING:
    from mpikit.runs.result import Run


def cards(findings: Iterable[Finding], expected: Sequence[str] = ()) -> str:
    return "".join(
        _error(finding, finding.kind in expected) if finding.severity == "error" else _note(finding)
        for finding in findings
    )


def _error(finding: Finding, expected: bool) -> str:
    badge = "padding:1px 8px;border-radius:4px;color:#fff;background-color:#c92a20;font-weight:600"
    head = tag("span", escape(finding.kind), badge) + f"&ensp;<b>{prose(finding.title)}</b>"
    if expected:
        head += tag("span", "&emsp;as this cell expects", markup.QUIET)
    return markup.card(tag("div", head) + _body(finding), markup.RED)


def _note(finding: Finding) -> str:
    """Folded away: a note is not a mistake."""
    summary = f"note ({escape(finding.kind)}): {prose(finding.title)}"
    head = tag("summary", summary, f"cursor:pointer;display:list-item;{markup.QUIET}")
    return markup.verbatim(tag("details", head + markup.card(_body(finding), markup.GREY)))


def _body(finding: Finding) -> str:
    lesson = finding.lesson and f"More: lesson {finding.lesson}"
    parts = [
        rows(finding.rows),
        finding.traceback and markup.listing(finding.traceback),
        finding.why and tag("div", prose(finding.why)),
        finding.advice and tag("div", prose(finding.advice), "margin-top:3px"),
        markup.caption(lesson),
    ]
    return "".join(parts)


def rows(lines: Sequence[Row]) -> str:
    """A table of ranks, their line of the program, and what they do there."""
    cells = [
        cell(escape(row.place), "white-space:nowrap")
        + cell(escape(row.code), markup.MONO)
        + cell(prose(row.note))
        for row in lines
    ]
    return markup.table(cells) if cells else ""


def printed(run: Run) -> str:
    text = labelled(run.stdout, run.stderr)
    return text and markup.listing(text)
