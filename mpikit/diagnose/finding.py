"""A finding: what happened, the learner's own lines, why, and what to try."""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import fill
from typing import Literal

from mpikit.prose import name_ranks

Severity = Literal["error", "note"]

# Findings are reported in this order, which has causes before what may follow from them.
# Saved runs hold these names: never rename one.
KINDS: dict[str, Severity] = {
    "collective-mismatch": "error",
    "type-mismatch": "error",
    "truncation": "error",
    "buffer-in-use": "error",
    "invalid-argument": "error",
    "exception": "error",
    "crash": "error",
    "deadlock": "error",
    "timeout": "error",
    "unreceived-message": "error",
    "lost-request": "error",
    "needs-buffering": "error",
    "message-race": "note",
    "leak": "note",
    "unchecked": "note",
}

_TEXT_WIDTH = 100
_WIDEST_CODE_COLUMN = 60  # a longer line of code pushes only its own note to the right


@dataclass(frozen=True)
class FindingRow:
    """One line of the learner's text, and what these ranks did there."""

    ranks: tuple[int, ...]
    line: int  # 0: no line
    code: str
    note: str

    @property
    def place(self) -> str:
        """Its ranks and its line in words: "ranks 0 and 1, line 4"."""
        ranks = name_ranks(self.ranks)
        return f"{ranks}, line {self.line}" if self.line else ranks


@dataclass(frozen=True)
class Finding:
    """A mistake in a run, or a note on it. Saved runs hold these fields by name.

    Attributes:
        kind: a key of `KINDS`, such as "deadlock".
        title: what happened, in one line.
        ranks: the ranks that it concerns.
        lines: the lines of the learner's text that it concerns.
        rows: those lines, each with what its ranks did there.
        traceback: the learner's frames, if an exception was raised.
        why: why it happened, or why it is a mistake.
        advice: what to try.
        lesson: the notebook that teaches this, such as "02_deadlock".
        calls: the calls to mark in a timeline, as (rank, index in that lane's calls).
        waits_for: who waits for whom in a deadlock, as (waiting rank, awaited rank).
    """

    kind: str
    title: str
    ranks: tuple[int, ...] = ()
    lines: tuple[int, ...] = ()
    rows: tuple[FindingRow, ...] = ()
    traceback: str = ""
    why: str = ""
    advice: str = ""
    lesson: str = ""
    calls: tuple[tuple[int, int], ...] = ()
    waits_for: tuple[tuple[int, int], ...] = ()

    @property
    def severity(self) -> Severity:
        """Whether it is an "error", which fails the run, or a "note"."""
        return KINDS[self.kind]

    @property
    def message(self) -> str:
        """The whole finding as plain text."""
        prose = [self.why, self.advice]
        if self.lesson:
            prose.append(f"More: lesson {self.lesson}")
        blocks = [
            f"{self.kind}: {self.title}",
            table(self.rows),
            self.traceback.rstrip(),
            "\n".join(fill(text, _TEXT_WIDTH, break_on_hyphens=False) for text in prose if text),
        ]
        return "\n\n".join(block for block in blocks if block)

    def __str__(self) -> str:
        return self.message

    def __repr__(self) -> str:
        return f"<{self.kind}: {self.title}>"


def table(rows: Sequence[FindingRow]) -> str:
    """The rows as plain text, in columns."""
    place_width = max((len(row.place) for row in rows), default=0)
    code_width = min(max((len(row.code) for row in rows), default=0), _WIDEST_CODE_COLUMN)
    lines = (f"  {row.place:{place_width}}   {row.code:{code_width}}   {row.note}" for row in rows)
    return "\n".join(line.rstrip() for line in lines)
