"""What the ranks print, for a notebook or a page: labelled by rank, and cut short in a flood.

A terminal gets all of it, unchanged, from terminal.py.
"""

import sys
from collections import Counter
from collections.abc import Callable, Sequence

_MOST_LINES = 400  # for each rank
_LINE_LENGTH = 100  # each so many characters of a long line count as one more line
_CUT_SHORT = (
    "... output cut short here. For more, read run.stdout after %%mpi --name run,"
    " or ar.stdout after %%px --out ar."
)


class LineLabeller:
    """Puts a rank's label before each line, and passes it to `write(stream, text)`.

    Only whole lines are passed on, so that two ranks never mix in one.
    """

    def __init__(self, write: Callable[[str, str], object]) -> None:
        self._write = write
        self._unfinished: dict[tuple[int, str], str] = {}  # by rank and stream
        self._lines_used: Counter[int] = Counter()  # by rank

    def add(self, rank: int, stream: str, text: str) -> None:
        """Take more of what a rank wrote to "stdout" or "stderr"."""
        if self.is_cut_short(rank):
            return
        text = self._unfinished.pop((rank, stream), "") + text
        *lines, rest = text.split("\n")
        if len(rest) > _MOST_LINES * _LINE_LENGTH:  # it may never end
            lines.append(rest)
        elif rest:
            self._unfinished[rank, stream] = rest
        self._pass_on(rank, stream, lines)

    def flush(self) -> None:
        """Pass on the lines that were never ended."""
        for (rank, stream), text in sorted(self._unfinished.items()):
            self._pass_on(rank, stream, [text])
        self._unfinished.clear()

    def give_up_line(self, rank: int, stream: str) -> str:
        """Return the line that the rank has begun, for the caller to show. It counts as shown."""
        if self._lines_used[rank] < _MOST_LINES:
            self._lines_used[rank] += 1
        else:
            self._pass_on(rank, stream, [""])  # which says that the output is cut short
        return self._unfinished.pop((rank, stream), "")

    def is_cut_short(self, rank: int) -> bool:
        """Whether no more of this rank's lines are passed on."""
        return self._lines_used[rank] > _MOST_LINES

    def _pass_on(self, rank: int, stream: str, lines: list[str]) -> None:
        shown = []
        for whole_line in lines:
            if self.is_cut_short(rank):
                break
            _, _, line = whole_line.rstrip("\r").rpartition("\r")  # a progress bar's last state
            lines_left = _MOST_LINES - self._lines_used[rank]
            self._lines_used[rank] += 1 + len(line) // _LINE_LENGTH
            if not self.is_cut_short(rank):
                shown.append(line)
            elif lines_left:
                shown += [line[: lines_left * _LINE_LENGTH], _CUT_SHORT]
            else:
                shown.append(_CUT_SHORT)
        if shown:
            self._write(stream, labelled(rank, shown) + "\n")


def labelled(rank: int, lines: Sequence[str]) -> str:
    """Join the lines, with the rank's label before each."""
    return "\n".join(f"[{rank}] {line}" for line in lines)


def write_to_console(stream: str, text: str) -> None:
    """Write to this process's "stdout" or "stderr", at once."""
    print(text, end="", file=getattr(sys, stream), flush=True)


def labelled_output(stdout: Sequence[str], stderr: Sequence[str]) -> str:
    """Return the output of a run that has ended, rank after rank."""
    parts: list[str] = []
    labeller = LineLabeller(lambda stream, text: parts.append(text))
    for rank, (output, errors) in enumerate(zip(stdout, stderr, strict=True)):
        labeller.add(rank, "stdout", output)
        labeller.add(rank, "stderr", errors)
        labeller.flush()
    return "".join(parts)
