"""A finding: what happened, the learner's own lines, why, and what to try."""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import fill
from typing import Literal

from mpikit.prose import name_ranks

Severity = Literal["error", "note"]

# Causes before their echoes: this is the order in which findings are reported.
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


@dataclass(frozen=True)
class Row:
    """One line of the learner's text, and what these ranks did there."""

    ranks: tuple[int, ...]
    line: int  # 0: no line
    code: str
    note: str

    @property
    def place(self) -> str:
        return name_ranks(self.ranks) + (f", line {self.line}" if self.line else "")


@dataclass(frozen=True)
class Finding:
    kind: str
    title: str
    ranks: tuple[int, ...] = ()
    lines: tuple[int, ...] = ()
    rows: tuple[Row, ...] = ()
    traceback: str = ""
    why: str = ""
    advice: str = ""
    lesson: str = ""
    calls: tuple[tuple[int, int], ...] = ()  # (rank, index): trace.lanes[rank].calls[index]
    waits_for: tuple[tuple[int, int], ...] = ()  # (waiting rank, awaited rank)

    @property
    def severity(self) -> Severity:
        return KINDS[self.kind]

    @property
    def message(self) -> str:
        """The whole finding as plain text."""
        prose = [self.why, self.advice, self.lesson and f"More: lesson {self.lesson}"]
        blocks = [
            f"{self.kind}: {self.title}",
            table(self.rows),
            self.traceback.rstrip(),
            "\n".join(fill(text, 100, break_on_hyphens=False) for text in prose if text),
        ]
        return "\n\n".join(block for block in blocks if block)

    def __str__(self) -> str:
        return self.message

    def __repr__(self) -> str:
        return f"<{self.kind}: {self.title}>"


def table(rows: Sequence[Row]) -> str:
    """The rows as plain text, in columns."""
    place = max((len(row.place) for row in rows), default=0)
    code = min(max((len(row.code) for row in rows), default=0), 60)
    return "\n".join(f"  {r.place:{place}}   {r.code:{code}}   {r.note}".rstrip() for r in rows)
