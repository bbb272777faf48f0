"""What appears under a cell: output as it comes, where the ranks are, findings and the timeline."""

from __future__ import annotations

from base64 import b64encode
from collections import deque
from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING, Any

from IPython.display import DisplayHandle, display

from mpikit.diagnose.finding import Finding, table
from mpikit.diagnose.whereabouts import whereabouts
from mpikit.observer import Observer
from mpikit.trace.model import Trace
from mpikit.views import findings, image, markup, scene, text
from mpikit.views.looks import FRAME
from mpikit.views.scene import Scene, Settings, scene_of
from mpikit.views.widget import Board

if TYPE_CHECKING:
    from mpikit.runs.result import Run

MOST_CALLS = 100_000  # a larger run is drawn only when asked for
_MOST_LIVE = 5_000  # calls drawn while the run goes on: drawing takes a core from the ranks
_KEPT, _KEPT_BYTES = 60, 64_000_000  # of cells' widgets; an older one reloads as its picture
_boards: deque[Board] = deque()


def display_run(run: Run, clock: str = "logical", view: str = "timeline") -> None:
    """Show the findings and the timeline, as under a cell."""
    if not run.findings and not _has_picture(run.trace):
        _show({"text/plain": repr(run)})
    display_findings(run.findings)
    display_timeline(run, clock, view)


def display_findings(found: Sequence[Finding], expected: Sequence[str] = ()) -> None:
    if found:
        words = "\n\n".join(finding.message for finding in found)
        _show({"text/html": findings.cards(found, expected), "text/plain": words})


def display_timeline(run: Run, clock: str = "logical", view: str = "timeline") -> None:
    """Show nothing if the run did not communicate, or `view` is "none"."""
    if view == "none" or not _has_picture(run.trace):
        return
    if len(run.trace.calls) > MOST_CALLS:
        note = f"{scene.summary(run.trace)}. To draw so many, use --name run, then run.show()."
        _show({"text/html": markup.caption(note), "text/plain": note})
    else:
        settings = Settings(clock, view)
        _show(_board(scene_of(run, settings), settings), raw=False)


def run_html(run: Run, clock: str = "logical") -> str:
    """What `display_run` shows, as static HTML, with no script and no other file."""
    html = findings.cards(run.findings)
    if _has_picture(run.trace) and len(run.trace.calls) <= MOST_CALLS:
        settings = Settings(clock)
        data = b64encode(image.png([scene_of(run, settings)], settings)).decode()
        alt = escape(f"Timeline of {scene.summary(run.trace)}")
        style = f"width:{FRAME.width}px;max-width:100%"
        html += f'<img alt="{alt}" style="{style}" src="data:image/png;base64,{data}">'
    return html


def _has_picture(trace: Trace) -> bool:
    return any(lane.operations for lane in trace.lanes)


def _show(content: Any, raw: bool = True) -> None:
    display(content, raw=raw)  # type: ignore[no-untyped-call]


def _board(picture: Scene, settings: Settings) -> Board:
    _boards.append(Board([picture], settings))
    while len(_boards) > _KEPT or sum(len(b.content) for b in list(_boards)[:-1]) > _KEPT_BYTES:
        _close(_boards.popleft())
    return _boards[-1]


def _close(board: Board) -> None:
    board.layout.close()
    board.close()


class _Slot:
    """An output that is rewritten while the cell runs, and is blank once it has ended."""

    def __init__(self) -> None:
        self._handle: DisplayHandle | None = None

    def show(self, content: Any, raw: bool = True) -> None:
        if self._handle:
            self._handle.update(content, raw=raw)  # type: ignore[no-untyped-call]
        else:
            self._handle = display(content, raw=raw, display_id=True)  # type: ignore[no-untyped-call]

    def clear(self) -> None:
        if self._handle:
            self.show({"text/html": "", "text/plain": ""})


class CellObserver(Observer):
    """Follows a run under its cell. Call `close` afterwards."""

    def __init__(self, clock: str = "logical", view: str = "timeline") -> None:
        self._lines = text.Lines(text.to_console, text.FLOOD)
        self._settings = None if view == "none" else Settings(clock)
        self._status, self._picture = _Slot(), _Slot()
        self._board: Board | None = None
        self._displays: list[tuple[int, dict[str, str]]] = []

    def starting(self) -> None:
        self._status.show({"text/html": markup.caption("Starting the ranks…"), "text/plain": "…"})

    def output(self, rank: int, stream: str, text: str) -> None:
        self._lines.add(rank, stream, text)

    def display(self, rank: int, bundle: dict[str, str]) -> None:
        self._displays.append((rank, bundle))

    def progress(self, trace: Trace) -> None:
        rows = whereabouts(trace)
        title = f"Running for {trace.duration:.0f} s. The stop button (■) interrupts it."
        card = markup.card(title + findings.rows(rows), markup.BLUE)
        self._status.show({"text/html": card, "text/plain": f"{title}\n{table(rows)}"})
        if self._settings and _has_picture(trace) and len(trace.calls) <= _MOST_LIVE:
            picture = scene.build(trace, self._settings, live=True)
            if self._board:
                self._board.update([picture])
            else:
                self._board = Board([picture], self._settings)
                self._picture.show(self._board, raw=False)

    def close(self) -> None:
        self._lines.flush()
        self._status.clear()
        self._picture.clear()
        if self._board:
            _close(self._board)
        for rank, bundle in sorted(self._displays, key=lambda item: item[0]):
            if bundle.keys() <= {"text/plain"}:
                self._lines.add(rank, "stdout", bundle.get("text/plain", "") + "\n")
            else:
                text.to_console("stdout", f"[{rank}]\n")
                _show(bundle)
