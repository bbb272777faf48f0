"""Lines that a rank writes again and again, such as tqdm's bars, as a terminal would show them."""

import re

_UP = "\x1b[A"  # moves the cursor, for a bar below another
_TOKEN = re.compile(r"\r|\n|\x1b\[A|[^\r\n\x1b]+|\x1b")
_RETURN = re.compile(r"\r(?![\r\n])")  # and not as part of a line's end
_MOST_ROWS = 20  # after which the next bar begins a new set
_MOST_ROWS_WITH_BLANKS = 300  # tqdm's `position=rank` puts blank rows above a bar
_LONGEST_ROW = 10_000  # characters


def start_of_rewriting(text: str) -> int | None:
    """Where the first line begins that returns to its start; None if none does.

    Blank lines just before a bar count as part of it, because they only set its position.
    """
    found = _RETURN.search(text)
    if not found:
        return None
    before = text[: found.start()]
    if not before.endswith("\n"):
        return before.rfind("\n") + 1
    printed = before.rstrip("\n")
    return len(printed) + 1 if printed else 0


class ProgressLines:
    """One stream's bars, from the first carriage return until ordinary lines follow.

    Attributes:
        at_rest: Whether the last thing written was the end of a line, as after a finished bar.
    """

    def __init__(self) -> None:
        self.at_rest = False
        self._rows = [""]
        self._cursor = 0  # a row
        self._overwrites = False  # the cursor has returned to the start of its row

    def write(self, text: str) -> str:
        """Take more of the stream. Return the rest of the text, if the bars end before it does."""
        for match in _TOKEN.finditer(text):
            token = match[0]
            is_ordinary = token not in ("\r", "\n", _UP)
            if self.at_rest and (is_ordinary or self._is_full()):
                return text[match.start() :]
            self.at_rest = token == "\n"
            if is_ordinary:
                kept = "" if self._overwrites else self._rows[self._cursor]
                self._rows[self._cursor] = (kept + token)[:_LONGEST_ROW]
                self._overwrites = False
            elif token == "\r":
                self._overwrites = True
            elif token == _UP:
                self._cursor = max(0, self._cursor - 1)
            else:
                self._cursor += 1
                if self._cursor == len(self._rows):
                    self._rows.append("")
        return ""

    def _is_full(self) -> bool:
        if self._cursor >= _MOST_ROWS_WITH_BLANKS:
            return True
        return sum(map(bool, self._rows[: self._cursor])) >= _MOST_ROWS

    def lines(self) -> list[str]:
        """What is to be seen now. tqdm ends a bar in the top row, and leaves an old copy below."""
        rows = self._rows[: self._cursor] if self.at_rest else self._rows
        return [row.rstrip() for row in rows if row.strip()]
