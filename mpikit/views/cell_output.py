"""The ranks' output under a cell, in order: lines, progress bars and rich displays."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from time import monotonic
from typing import Any, NamedTuple
from uuid import uuid4

from IPython.display import clear_output, display

from mpikit.trace.events import Display
from mpikit.views.progress_lines import ProgressLines, start_of_rewriting
from mpikit.views.rank_output import LineLabeller, labelled

_BETWEEN_REDRAWS = 0.1  # seconds; Jupyter drops output that comes in a flood of messages
_PAUSE_AFTER_REDRAW = 5  # times what it took, if that is longer: it may send all output again
_TIME_FOR_A_FRAME = 0.3  # seconds after `clear_output`; half a frame on the page would flicker
_FIRST_WAIT = 0.1  # seconds for which the first output is held, since most runs end sooner
_SCREENFUL = 20  # lines; more output would push what follows it out of sight
_LINE_LENGTH = 100  # each so many characters count as one more line
_LINES_OF_A_DISPLAY = 8  # a guess


class _Text(NamedTuple):
    """Whole lines, with their labels."""

    rank: int
    stream: str
    text: str


@dataclass
class _Rich:
    """A display. One with an id can change."""

    rank: int
    bundle: dict[str, Any]
    metadata: dict[str, Any] | None = None
    display_id: str | None = None

    def send(self, update: bool = False) -> None:
        """Show it, or bring it up to date wherever it is shown."""
        options = {"metadata": self.metadata, "display_id": self.display_id, "update": update}
        display(self.bundle or {"text/plain": ""}, raw=True, **options)  # type: ignore[no-untyped-call]


def _height(output: _Text | _Rich) -> int:
    """Estimate how many lines an output takes."""
    if isinstance(output, _Rich):
        return _LINES_OF_A_DISPLAY
    return output.text.count("\n") + len(output.text) // _LINE_LENGTH


class CellOutput:
    """Shows what the ranks write and display. Call `refresh` often, and `close` at the end.

    A rank's `clear_output` removes only its own output. Jupyter can clear only a whole cell, so
    `after_clearing` is called, and the rest is shown again.

    Nor can Jupyter insert an output above others. So `make_room` is called before the first is
    sent, unless the run has ended by then with little output.
    """

    def __init__(self, after_clearing: Callable[[], None], make_room: Callable[[], None]) -> None:
        self._make_room = make_room
        self._holding = True
        self._first_output: float | None = None  # when it came
        self._after_clearing = after_clearing
        self._labellers: dict[int, LineLabeller] = {}  # by rank
        self._shown: list[_Text | _Rich] = []
        self._by_id: dict[str, _Rich] = {}
        self._changed: dict[str, _Rich] = {}  # since the last redraw, by id
        # By rank and stream: those that may still move, and the id of their display.
        self._bars: dict[tuple[int, str], tuple[ProgressLines, str]] = {}
        self._clears_at_next_output: set[int] = set()
        self._have_cleared: set[int] = set()
        self._must_clear = False
        self._unflushed = ""  # the name of a stream
        self._next_redraw = -inf
        self._cleared = -inf  # when `_must_clear` was set

    @property
    def is_long(self) -> bool:
        """Whether it fills more than a screen."""
        return sum(map(_height, self._shown)) > _SCREENFUL

    def write(self, rank: int, stream: str, text: str) -> None:
        """Take more of what a rank wrote to "stdout" or "stderr"."""
        self._first_output = self._first_output or monotonic()
        self._before_output(rank, stream)
        while text and not self._labeller(rank).is_cut_short(rank):
            if (rank, stream) in self._bars:
                text = self._write_bars(rank, stream, text)
            else:
                text = self._write_lines(rank, stream, text)

    def show(self, rank: int, event: Display) -> None:
        """Carry out a rank's `display`, an update of one, or its `clear_output`."""
        self._first_output = self._first_output or monotonic()
        if event.action.startswith("clear"):
            self._redraw_if_due()  # the rank's last frame is whole now
        if event.action == "clear-at-next-output":
            self._clears_at_next_output.add(rank)
            return
        if event.action == "clear":
            self._clear(rank)
            return
        is_text = event.bundle.keys() == {"text/plain"}
        text = str(event.bundle.get("text/plain", ""))
        bundle = {"text/plain": labelled(rank, text.split("\n"))} if is_text else event.bundle
        display_id = f"{event.display_id}-rank-{rank}" if event.display_id else None
        rich = _Rich(rank, bundle, event.metadata, display_id)
        if event.action == "update":
            self._update(rich)
            return
        self._before_output(rank)
        self._labeller(rank).flush()
        if is_text and not display_id:
            self._labeller(rank).add(rank, "stdout", text + "\n")
            return
        if not is_text:
            self._append(_Text(rank, "stdout", f"[{rank}]\n"))
        self._append(rich)

    def refresh(self) -> None:
        """Send the new lines to the notebook, and what has changed if that is due."""
        if self._holding and self._first_output and monotonic() >= self._first_output + _FIRST_WAIT:
            self._release(with_room=True)
        if not self._must_clear or monotonic() > self._cleared + _TIME_FOR_A_FRAME:
            self._redraw_if_due()
        self._flush()

    def close(self) -> None:
        """Show all that is left, with the lines that were never ended."""
        for rank in sorted(self._labellers):
            self._labellers[rank].flush()
        if self._holding:
            self._release(with_room=self.is_long)
        self._redraw()
        self._flush()

    def _release(self, with_room: bool) -> None:
        """Send the output that was held."""
        self._holding = False
        if with_room:
            self._make_room()
        if not self._must_clear:
            self._send_all()

    def _labeller(self, rank: int) -> LineLabeller:
        if rank not in self._labellers:
            self._labellers[rank] = LineLabeller(lambda *lines: self._append(_Text(rank, *lines)))
        return self._labellers[rank]

    def _before_output(self, rank: int, stream: str = "") -> None:
        """Clear if that was asked for, and keep the rank's later bars below this output."""
        if rank in self._clears_at_next_output:
            self._clear(rank)
        for other in {"stdout", "stderr"} - {stream}:
            if (rank, other) in self._bars and self._bars[rank, other][0].at_rest:
                del self._bars[rank, other]

    def _write_lines(self, rank: int, stream: str, text: str) -> str:
        """Show the text up to the first bar, and return the rest."""
        start = start_of_rewriting(text)
        self._labeller(rank).add(rank, stream, text[:start])
        if start is None:
            return ""
        begun = self._labeller(rank).give_up_line(rank, stream)
        if not self._labeller(rank).is_cut_short(rank):
            self._bars[rank, stream] = ProgressLines(), uuid4().hex
        return begun + text[start:]

    def _write_bars(self, rank: int, stream: str, text: str) -> str:
        """Move the stream's bars, and return the text that comes after their end."""
        bars, display_id = self._bars[rank, stream]
        rest = bars.write(text)
        if rest:
            del self._bars[rank, stream]
        rich = _Rich(rank, {"text/plain": labelled(rank, bars.lines())}, None, display_id)
        if display_id in self._by_id:
            self._update(rich)
        else:
            self._append(rich)
        return rest

    def _update(self, new: _Rich) -> None:
        """Change a display at the next redraw. It may be under an earlier cell."""
        display_id = new.display_id or ""
        self._changed[display_id] = new
        if old := self._by_id.get(display_id):
            old.bundle = new.bundle
            old.metadata = new.metadata

    def _clear(self, rank: int) -> None:
        self._clears_at_next_output.discard(rank)
        if self._labellers.pop(rank, None) is None and rank in self._have_cleared:
            return  # it has had no output since
        self._shown = [output for output in self._shown if output.rank != rank]
        self._by_id = {key: rich for key, rich in self._by_id.items() if rich.rank != rank}
        self._bars = {key: bars for key, bars in self._bars.items() if key[0] != rank}
        self._have_cleared.add(rank)
        if not self._must_clear:
            self._must_clear = True
            self._cleared = monotonic()

    def _append(self, output: _Text | _Rich) -> None:
        self._shown.append(output)
        if isinstance(output, _Rich) and output.display_id:
            self._by_id[output.display_id] = output
            self._changed.pop(output.display_id, None)
        if not (self._holding or self._must_clear):
            self._send(output)

    def _redraw_if_due(self) -> None:
        if self._holding:
            return
        start = monotonic()
        if start > self._next_redraw and (self._must_clear or self._changed):
            self._redraw()
            end = monotonic()
            self._next_redraw = end + max(_BETWEEN_REDRAWS, _PAUSE_AFTER_REDRAW * (end - start))

    def _redraw(self) -> None:
        self._flush()
        if self._must_clear:
            self._must_clear = False
            clear_output(wait=bool(self._shown))  # type: ignore[no-untyped-call]
            self._after_clearing()
            self._send_all()
        for rich in self._changed.values():
            rich.send(update=True)
        self._changed.clear()

    def _send_all(self) -> None:
        self._shown.sort(key=self._place)
        for output in self._shown:
            self._send(output)

    def _place(self, output: _Text | _Rich) -> int:
        """Ranks that clear come last, in their order, so that their frames do not swap places."""
        return output.rank if output.rank in self._have_cleared else -1

    def _send(self, output: _Text | _Rich) -> None:
        if isinstance(output, _Rich):
            self._flush()
            output.send()
            return
        if output.stream != self._unflushed:
            self._flush()
        getattr(sys, output.stream).write(output.text)
        self._unflushed = output.stream

    def _flush(self) -> None:
        if self._unflushed:
            getattr(sys, self._unflushed).flush()
            self._unflushed = ""
