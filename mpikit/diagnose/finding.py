"""A finding: what happened, the learner's own lines, why, and what to try."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from textwrap import fill
from typing import Literal, NamedTuple

from mpikit.prose import name_ranks
from mpikit.trace.events import Frame
from mpikit.trace.places import callers, place_name

Severity = Literal["error", "note"]

# Findings are reported in this order, which has causes before what may follow from them.
# Saved runs hold these names: never rename one.
KINDS: dict[str, Severity] = {
    "collective-mismatch": "error",
    "type-mismatch": "error",
    "truncation": "error",
    "buffer-in-use": "error",
    "invalid-argument": "error",
    "data-race": "error",
    "exception": "error",
    "crash": "error",
    "deadlock": "error",
    "timeout": "error",
    "unreceived-message": "error",
    "lost-request": "error",
    "needs-buffering": "error",
    "suspicious": "note",
    "message-race": "note",
    "leak": "note",
    "unchecked": "note",
}

# The kind "timeout" is for every run that was stopped from outside, and its title says why. These
# are the labels for reasons other than time, each with the words that such a title has.
_STOPS = {"interrupt": "interrupted after", "stopped": "was stopped"}

_TEXT_WIDTH = 100
_WIDEST_CODE_COLUMN = 60  # a longer line of code pushes only its own note to the right


@dataclass(frozen=True)
class FindingRow:
    """One place in the learner's code, and what these ranks did there."""

    ranks: tuple[int, ...]
    line: int  # in the main text; 0: no line
    code: str  # at that line
    note: str
    frames: tuple[Frame, ...] = ()  # the way into another file, as for a call
    main: str = ""  # the name of the main text, if it is a file, and the table has others
    values: tuple[str, ...] = ()  # lines such as "left = 3", for the names in its code

    @property
    def place(self) -> str:
        """Its ranks and its innermost line in words: "ranks 0 and 1, solver/halo.py, line 4"."""
        ranks = name_ranks(self.ranks)
        place = place_name(self.line, self.frames, self.main)
        return f"{ranks}, {place}" if place else ranks


@dataclass(frozen=True)
class Finding:
    """A mistake in a run, or a note on it. Saved runs hold these fields by name.

    Attributes:
        kind: a key of `KINDS`, such as "deadlock".
        title: what happened, in one line.
        ranks: the ranks that it concerns.
        lines: the lines of the main text that it concerns, or that led to its `places`.
        rows: those lines, each with what its ranks did there.
        traceback: the learner's frames, if an exception was raised.
        why: why it happened, or why it is a mistake.
        advice: what to try.
        lesson: the notebook that teaches this, such as "02_deadlock".
        calls: the calls to mark in a timeline, as (rank, index in that lane's calls).
        waits_for: who waits for whom in a deadlock, as (waiting rank, awaited rank).
        places: the lines that it concerns in the learner's other files and cells.
        did_no_harm: it is a note whatever its kind, since this run's results cannot depend on it.
        section: the heading in `lesson` under which it is taught, such as "Two ranks swap".
        values: as in a row, for the last line of the traceback if no row has that.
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
    places: tuple[Frame, ...] = ()
    did_no_harm: bool = False
    section: str = ""
    values: tuple[str, ...] = ()

    @property
    def severity(self) -> Severity:
        """Whether it is an "error", which fails the run, or a "note"."""
        return "note" if self.did_no_harm else KINDS[self.kind]

    @property
    def label(self) -> str:
        """What a reader is shown as its kind. A `timeout` may be an "interrupt", or "stopped"."""
        if self.kind != "timeout":
            return self.kind
        return next((label for label, words in _STOPS.items() if words in self.title), self.kind)

    @property
    def further_reading(self) -> str:
        """Its lesson and section in words, or ""."""
        if not self.lesson:
            return ""
        heading = self.section.replace("`", "")
        return f'lesson {self.lesson}, section "{heading}"' if heading else f"lesson {self.lesson}"

    @property
    def message(self) -> str:
        """The whole finding as plain text."""
        prose = [self.why, self.advice]
        if self.lesson:
            prose.append(f"More: {self.further_reading}")
        blocks = [
            f"{self.label}: {self.title}",
            table(self.rows, with_callers=not self.traceback),
            self.traceback.rstrip(),
            "\n".join(f"  {line}" for line in self.values),
            "\n".join(fill(text, _TEXT_WIDTH, break_on_hyphens=False) for text in prose if text),
        ]
        return "\n\n".join(block for block in blocks if block)

    def __str__(self) -> str:
        return self.message

    def __repr__(self) -> str:
        return f"<{self.label}: {self.title}>"


class TableLine(NamedTuple):
    """A line of a finding's table: a row, or one of the lines that led to the rows above it."""

    place: str
    code: str
    note: str = ""
    is_caller: bool = False
    values: tuple[str, ...] = ()


def table_lines(rows: Sequence[FindingRow], with_callers: bool = True) -> list[TableLine]:
    """The rows at their innermost lines. Neighbours that came by one way have it once, below."""
    lines = []
    for frames, neighbours in groupby(rows, lambda row: row.frames):
        for row in neighbours:
            code = frames[-1].code if frames else row.code
            lines.append(TableLine(row.place, code, row.note, values=row.values))
        if with_callers:
            lines += [TableLine(*caller, is_caller=True) for caller in callers(frames, row.main)]
    return lines


def table(rows: Sequence[FindingRow], with_callers: bool = True) -> str:
    """The rows as plain text, in columns. See `table_lines`."""
    lines = table_lines(rows, with_callers)
    places = [f"  {line.place}" if line.is_caller else line.place for line in lines]
    place_width = max(map(len, places), default=0)
    noted = [line.code for line in lines if not line.is_caller]
    code_width = min(max(map(len, noted), default=0), _WIDEST_CODE_COLUMN)
    texts = []
    for place, line in zip(places, lines, strict=True):
        texts.append(f"  {place:{place_width}}   {line.code:{code_width}}   {line.note}".rstrip())
    # Each row's first values stand beside its note, if all have room there.
    width = max(map(len, texts), default=0)
    firsts = [f"   {line.values[0]}" if line.values else "" for line in lines]
    has_room = width + max(map(len, firsts), default=0) <= _TEXT_WIDTH
    output = []
    for text, first, line in zip(texts, firsts, lines, strict=True):
        output.append(f"{text:{width}}{first}".rstrip() if has_room else text)
        below = line.values[1:] if has_room else line.values
        output += [f"  {'':{place_width}}     {values}" for values in below]
    return "\n".join(output)
