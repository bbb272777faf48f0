"""What appears under a cell: output as it comes, where the ranks are, findings and the timeline."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from IPython.display import DisplayHandle, display

from mpikit.diagnose.finding import Finding, table
from mpikit.diagnose.whereabouts import whereabouts
from mpikit.observer import Observer
from mpikit.trace.events import Display
from mpikit.trace.model import Trace
from mpikit.views import breakpoints, finding_cards, labels, markup, still
from mpikit.views.cell_output import CellOutput
from mpikit.views.panels.variables import has_variables
from mpikit.views.run_data import RunData
from mpikit.views.scene import ViewSettings, build_scene, scene_of
from mpikit.views.timeline.png import draw_png
from mpikit.views.widget import PICTURE_METADATA, Board, in_vs_code

_Bundle = dict[str, str]  # one output, by MIME type
_Show = Callable[[_Bundle | Board], None]

_BLANK = {"text/html": "", "text/plain": ""}
_SEE_THE_TAB = "They are in the Variables tab."
_REPORT_IS_ABOVE = (
    "The report is above this output. Scroll up inside a box to read its earlier lines."
)

_MOST_LIVE_CALLS = 5_000  # that are drawn while the run goes on, which takes a core from the ranks

# The widgets of the latest cells, oldest first. Older ones are released.
_boards: deque[Board] = deque()
_MOST_BOARDS = 60
_MOST_BOARD_BYTES = 64_000_000


def _display(content: _Bundle | Board) -> None:
    display(content, raw=isinstance(content, dict))  # type: ignore[no-untyped-call]


def display_run(run: RunData) -> None:
    """Show a run's findings and timeline, as under a cell. If it has neither, show its repr."""
    if not run.findings and not _communicated(run.trace):
        _display({"text/plain": repr(run)})
    display_findings(run.findings)
    display_timeline(run)


def display_findings(
    found: Sequence[Finding], expected: Sequence[str] = (), show: _Show = _display
) -> None:
    """Show findings, if there are any. `expected` has the kinds that the cell is meant to give."""
    if found:
        text = "\n\n".join(finding.message for finding in found)
        show({"text/html": finding_cards.cards(found, expected, linked=True), "text/plain": text})


def display_timeline(
    run: RunData,
    clock: str = "auto",
    view: str | None = None,
    show: _Show = _display,
) -> None:
    """Show a run's widget, unless `view` is "none".

    With no `view`, a run that did not communicate gets it only for its variables: after an error,
    or a breakpoint.
    """
    trace = run.trace
    if notice := breakpoints.notice(trace):
        where = "Leave out --view none to see them." if view == "none" else _SEE_THE_TAB
        display_caption(f"{notice} {where}")
    if view == "none":
        return
    failed = any(finding.severity == "error" for finding in run.findings)
    needs_variables = has_variables(trace) and bool(failed or notice or view == "variables")
    if view or _communicated(trace) or needs_variables:
        settings = ViewSettings(
            clock, view or ("timeline" if _communicated(trace) else "variables")
        )
        board = Board([scene_of(run, settings)], settings)
        _keep(board)
        show(board)


def display_caption(text: str) -> None:
    """Show a remark in small letters."""
    _display({"text/html": markup.caption(text), "text/plain": text})


def run_html(run: RunData) -> str:
    """Return a run's findings and timeline as HTML that needs no script and no other file."""
    html = finding_cards.cards(run.findings)
    if _communicated(run.trace):
        settings = ViewSettings()
        scene = scene_of(run, settings)
        html += still.image(
            draw_png([scene.diagram], scene.clock, settings.with_path), scene.summary
        )
    return html


def _communicated(trace: Trace) -> bool:
    return any(lane.operations for lane in trace.lanes)


def _keep(board: Board) -> None:
    """Keep a new widget, however large it is, and release the oldest if there are too many."""
    while len(_boards) >= _MOST_BOARDS or _bytes_kept() > _MOST_BOARD_BYTES:
        _boards.popleft().release()
    _boards.append(board)


def _bytes_kept() -> int:
    return sum(board.nbytes for board in _boards)


class _LiveOutput:
    """An output that is rewritten while the cell runs, and is blank once it has ended."""

    def __init__(self, metadata: dict[str, Any] | None = None) -> None:
        self._handle: DisplayHandle | None = None
        self._content: _Bundle | Board = {}
        # If an update changes this, VS Code writes all the cell's outputs again, and may lose some.
        self._metadata = metadata

    def show(self, content: _Bundle | Board) -> None:
        """Show something in place of what was shown before."""
        self._content = content
        options = {"raw": isinstance(content, dict), "metadata": self._metadata}
        if self._handle:
            self._handle.update(content, **options)  # type: ignore[no-untyped-call]
        else:
            self._handle = display(content, display_id=True, **options)  # type: ignore[no-untyped-call]

    def keep_place(self) -> None:
        """Take a place under the cell now, unless it has one, for what is shown later."""
        if not self._handle:
            self.show(_BLANK)

    def lose_place(self) -> None:
        """Note that the whole cell's output was cleared."""
        self._handle = None

    def show_again(self) -> None:
        """Show it anew, after the whole cell's output was cleared."""
        if self._handle:
            self.lose_place()
            self.show(self._content)

    def clear(self) -> None:
        """Make the output blank, if anything was shown. Jupyter cannot remove just one output."""
        if self._handle and self._content is not _BLANK:
            self.show(_BLANK)


class CellObserver(Observer):
    """Follows a run under its cell. Call `close` afterwards, and then `show_report`."""

    def __init__(self, clock: str = "auto", view: str | None = None) -> None:
        self._settings = None if view == "none" else ViewSettings(clock)
        self._clock = clock
        self._view = view
        self._output = CellOutput(self._after_clearing, self._make_room)
        self._status = _LiveOutput()
        self._picture = _LiveOutput(PICTURE_METADATA)
        self._board: Board | None = None

    def starting(self) -> None:
        """Say that the ranks are starting."""
        if in_vs_code():  # it may lose the updates of an output that comes as soon as a cell starts
            return
        self._status.show({"text/html": markup.caption("Starting the ranks…"), "text/plain": "…"})

    def output(self, rank: int, stream: str, text: str) -> None:
        """Print each line that the rank has now ended, and move its progress bars."""
        self._output.write(rank, stream, text)

    def display(self, rank: int, bundle: _Bundle) -> None:
        """Show a bundle under the rank's label."""
        self._output.show(rank, Display(bundle))

    def display_event(self, rank: int, event: Display) -> None:
        """Show, update or clear, as the rank did."""
        self._output.show(rank, event)

    def caught_up(self) -> None:
        """Send what is new to the notebook."""
        self._output.refresh()

    def progress(self, trace: Trace) -> None:
        """Show where the ranks are, and the timeline so far."""
        rows = whereabouts(trace)
        title = f"Running for {trace.duration:.0f} s. The stop button (■) interrupts it."
        card = markup.card(title + finding_cards.rows_table(rows), markup.BLUE)
        self._status.show({"text/html": card, "text/plain": f"{title}\n{table(rows)}"})
        if self._settings and _communicated(trace) and labels.calls_made(trace) <= _MOST_LIVE_CALLS:
            scene = build_scene(trace, self._settings, live=True)
            if self._board:
                self._board.update([scene])
            else:
                self._board = Board([scene], self._settings)
                self._picture.show(self._board)

    def close(self) -> None:
        """Remove what was shown of the run's progress, and show the rest of its output."""
        self._output.close()
        self._status.clear()
        self._picture.clear()
        if self._board:
            self._board.release()

    def show_report(
        self, run: RunData, findings: Sequence[Finding], expected: Sequence[str] = ()
    ) -> None:
        """Show the findings and the timeline: below the output, or above a flood after an error.

        VS Code shortens long output itself, and may lose an update.
        """
        failed = any(finding.severity == "error" for finding in findings)
        if failed and self._output.is_long and not in_vs_code():
            display_findings(findings, expected, self._status.show)
            display_timeline(run, self._clock, self._view, show=self._picture.show)
            # After Shift+Enter, Jupyter keeps the next cell in sight, and so the end of this one.
            html = markup.caption(_REPORT_IS_ABOVE) + markup.FOLDED_STREAMS
            _display({"text/html": html, "text/plain": _REPORT_IS_ABOVE})
        else:
            display_findings(findings, expected)
            display_timeline(run, self._clock, self._view)

    def _make_room(self) -> None:
        """Keep two places above the output: for the progress, and later perhaps for the report."""
        if not in_vs_code():
            self._status.keep_place()
            self._picture.keep_place()

    def _after_clearing(self) -> None:
        """Bring back where the ranks are. The timeline would flicker, and waits for the end."""
        self._status.show_again()
        self._picture.lose_place()
        self._settings = None
