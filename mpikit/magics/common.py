"""What %%mpi and %%exercise have in common."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from IPython.display import display

from mpikit.diagnose.finding import Finding
from mpikit.errors import MpikitError
from mpikit.runs.result import Run

if TYPE_CHECKING:
    from IPython.core.interactiveshell import ExecutionInfo


class CellFailed(MpikitError):
    """Stops "Run All". The findings are on the page already, so it shows one line only."""

    def __init__(self, line: str, findings: Sequence[Finding] = ()) -> None:
        super().__init__("\n\n".join([line, *(finding.message for finding in findings)]))
        self._line = line

    def _render_traceback_(self) -> list[str]:
        return [self._line]


class Gutter:
    """Makes a program of a cell, whose line numbers are those beside it in the notebook."""

    _blank_lines = 0

    def before_cell(self, info: ExecutionInfo) -> None:
        """IPython drops blank lines above a magic, but the gutter counts them."""
        text = info.raw_cell or ""
        self._blank_lines = text[: len(text) - len(text.lstrip())].count("\n")

    def source(self, first_line: str, cell: str) -> str:
        return "\n" * self._blank_lines + f"# {first_line}".rstrip() + f"\n{cell}"


def show(bundle: dict[str, str]) -> None:
    """Display one output, given by MIME type."""
    display(bundle, raw=True)  # type: ignore[no-untyped-call]


def missing_name(finding: Finding, run: Run) -> str:
    """The name that the ranks lacked, if this finding is a NameError."""
    endings = [run.trace.lanes[rank].ending for rank in finding.ranks]
    names = (ending.missing for ending in endings if ending and ending.missing)
    return next(names, "") if finding.kind == "exception" else ""
