"""A run as plain text: its output labelled by rank, and a timeline for the terminal."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence

from mpikit.trace import clocks
from mpikit.trace.model import Call, Trace
from mpikit.views import words

FLOOD = 400  # lines shown for each rank in a notebook or a page
_LINE = 100  # characters that count as a line against that limit
_HEAD, _TAIL = 30, 10  # steps of a long timeline


class Lines:
    """Labels the ranks' output. It passes on whole lines only, so that ranks never mix in one."""

    def __init__(self, write: Callable[[str, str], object], limit: float) -> None:
        self._write, self._limit = write, limit
        self._partial: dict[tuple[int, str], str] = {}
        self._used: Counter[int] = Counter()

    def add(self, rank: int, stream: str, text: str) -> None:
        if self._used[rank] > self._limit:
            return
        *lines, rest = (self._partial.pop((rank, stream), "") + text).split("\n")
        if len(rest) > FLOOD * _LINE:
            lines.append(rest)
        elif rest:
            self._partial[rank, stream] = rest
        self._emit(rank, stream, lines)

    def flush(self) -> None:
        """Pass on the lines that were never ended."""
        for (rank, stream), text in sorted(self._partial.items()):
            self._emit(rank, stream, [text])
        self._partial.clear()

    def _emit(self, rank: int, stream: str, lines: list[str]) -> None:
        shown = []
        for line in lines:
            if self._used[rank] > self._limit:
                break
            line = line.rstrip("\r").rpartition("\r")[2]  # a progress bar's last state
            room = self._limit - self._used[rank]
            self._used[rank] += 1 + len(line) // _LINE
            if self._used[rank] > self._limit:
                shown += [line[: int(room) * _LINE]] if room else []
                line = "... output cut short here. A run's .stdout and .stderr hold more."
            shown.append(line)
        if shown:
            self._write(stream, "".join(f"[{rank}] {line}\n" for line in shown))


def to_console(stream: str, text: str) -> None:
    print(text, end="", file=getattr(sys, stream), flush=True)


def labelled(stdout: Sequence[str], stderr: Sequence[str]) -> str:
    """The output of a run that has ended, rank by rank."""
    parts: list[str] = []
    lines = Lines(lambda _, text: parts.append(text), FLOOD)
    for rank, (out, err) in enumerate(zip(stdout, stderr, strict=True)):
        lines.add(rank, "stdout", out)
        lines.add(rank, "stderr", err)
        lines.flush()
    return "".join(parts)


def timeline(trace: Trace, strict: bool = False) -> str:
    """A column for each rank and a row for each logical step; "|" is a call that still waits."""
    order = clocks.walk(trace, clocks.NO_BUFFERING if strict else clocks.EAGER_LIMIT)
    times, points = clocks.logical(trace, order), clocks.Points(trace)
    length = int(max(times, default=0))
    if not length:
        return ""
    shown = (
        range(length)
        if length <= _HEAD + _TAIL
        else [*range(_HEAD), *range(length - _TAIL, length)]
    )
    grid = {step: [""] * trace.size for step in shown}
    for call in trace.calls:
        entry = points.entry(call)
        start, end = int(times[entry]), int(times[entry + 1])
        for step in range(start, end):
            if step in grid:
                grid[step][call.rank] = _cell(call, step == start, step == end - 1)
    rows = [["step", *(f"rank {rank}" for rank in range(trace.size))]]
    for step, cells in grid.items():
        if step and step - 1 not in grid:
            rows.append(["..."] * (trace.size + 1))
        rows.append([str(step), *cells])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _cell(call: Call, first: bool, last: bool) -> str:
    if first:
        return words.call_label(call, "").replace("|", "")
    return "| never returned" if last and not call.returned else "|"
