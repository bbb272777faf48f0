"""What the cell magics share: line numbers, output, and the errors that stop a cell."""

from collections.abc import Sequence

from IPython.core.interactiveshell import ExecutionInfo
from IPython.display import display

from mpikit.diagnose.finding import Finding
from mpikit.errors import BadInput, MpikitError
from mpikit.prose import listing


class CellFailed(MpikitError):
    """The error that stops "Run All".

    The notebook shows only its summary, because the findings are on the page already.
    """

    def __init__(self, summary: str, findings: Sequence[Finding] = ()) -> None:
        super().__init__("\n\n".join([summary, *(finding.message for finding in findings)]))
        self._summary = summary

    def _render_traceback_(self) -> list[str]:
        return [self._summary]


def summary_of(errors: Sequence[Finding], finished: bool) -> str:
    """Name a run's errors in one sentence. `finished` says that every rank reached the end."""
    labels = list(dict.fromkeys(error.label for error in errors))
    if not finished:
        return f"Stopped: {listing(labels)}."
    some = "an error" if len(errors) == 1 else "errors"
    return f"The program ran to its end, but has {some}: {listing(labels)}."


class MisplacedMagic(BadInput):
    """A cell magic stands below the first line of its cell.

    IPython then reads `%%mpi` as a line magic named "%mpi", so each cell magic has such a twin.
    """

    def __init__(self, magic: str) -> None:
        super().__init__(f"{magic} must be the first line of its cell, before even a comment.")


class LineNumbering:
    """Gives a cell's program the line numbers that the notebook shows beside the cell."""

    def __init__(self) -> None:
        self._blank_lines = 0

    def count_blank_lines(self, info: ExecutionInfo) -> None:
        """Count the blank lines at the top of a cell, before IPython drops them."""
        text = info.raw_cell or ""
        leading_space = text.removesuffix(text.lstrip())
        self._blank_lines = leading_space.count("\n")

    def source(self, first_line: str, cell: str) -> str:
        """Return the running cell as a program, with its magic's line turned into a comment."""
        comment = f"# {first_line}".rstrip()
        return "\n" * self._blank_lines + f"{comment}\n{cell}"


def show(bundle: dict[str, str]) -> None:
    """Display one output, given by MIME type."""
    display(bundle, raw=True)
