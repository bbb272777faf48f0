"""Run a blocking `%%px` cell on the client's ranks, and show what happened."""

import re
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

from IPython.core.interactiveshell import ExecutionInfo, InteractiveShell

from mpikit import cluster
from mpikit.cluster.client_pool import PartRanks
from mpikit.cluster.finished_result import Reply, finished_result
from mpikit.cluster.rank_view import RankView
from mpikit.diagnose.finding import Finding
from mpikit.diagnose.parts import advise_part, still_open
from mpikit.errors import BadInput
from mpikit.magics.cells import CellFailed, summary_of
from mpikit.observer import Observer
from mpikit.prose import listing, name_ranks, verb
from mpikit.runs.parts import PartRunner, wait_briefly_for_earlier_calls
from mpikit.runs.result import Interrupted, Run
from mpikit.trace.events import Display

_OTHER_ENGINES = "Not recorded or checked, because some of this cell's targets are not mpikit's."
_OPEN_WORK_IS_GONE = "The ranks are new: the requests and messages that were open are gone."
_REPLACED = "The ranks are being replaced. The next %%px cell lists any variable that is not kept."


class _Ran(NamedTuple):
    """A cell that the ranks have run."""

    run: Run
    findings: list[Finding]
    targets: list[int]
    interrupted: bool
    replaces_ranks: bool
    show_report: Callable[[Run, list[Finding]], None]


@cache
def px_cells(shell: InteractiveShell) -> "PxCells":
    """Return the one that all of a notebook's views share."""
    cells = PxCells(shell)
    shell.events.register("pre_run_cell", cells.note_cell)
    return cells


class PxCells:
    """A notebook's recorded `%%px` cells."""

    def __init__(self, shell: InteractiveShell) -> None:
        self._shell = shell
        self._runner = PartRunner()
        self._whole_cell = ""
        self._cell_name = "an earlier cell"

    def note_cell(self, info: ExecutionInfo) -> None:
        """Remember the text and the number of the cell that is about to run."""
        self._whole_cell = info.raw_cell or ""
        has_number = info.store_history and not info.silent
        history = self._shell.history_manager
        number = len(history.input_hist_raw) if history else 0
        self._cell_name = f"cell [{number}]" if has_number and number else "an earlier cell"

    def say(self, text: str) -> None:
        """Show a remark under the cell, in small letters."""
        from mpikit.views import report  # slow to import, and %load_ext should return at once

        report.display_caption(text)

    def run(
        self,
        code: str,
        view: RankView,
        shows_output: bool,
        keeps_run: bool,
        keep: Callable[[Any], None],
    ) -> bool:
        """Run the code, and fail the cell where ipyparallel would raise or hang.

        Args:
            code: What ipyparallel would send to the engines.
            view: Has the targets.
            shows_output: Whether to show what the ranks print and display, as it comes.
            keeps_run: Whether the result gets the `Run`, as its attribute `run`.
            keep: Is given ipyparallel's result, before the findings are shown.

        Returns:
            False, with nothing run, if the cell cannot be recorded. The learner is told why.
        """
        try:
            ran = self._run(textwrap.dedent(self._numbered(code)), view, shows_output)
        except KeyboardInterrupt:  # it came too early or too late to give a Run
            raise CellFailed("Interrupted.") from None
        if not ran:
            return False
        result = _result(view, ran)
        if keeps_run:
            result.run = ran.run
        keep(result)
        self._show(ran)
        failure = _failure(ran)
        del ran, result  # IPython keeps the last traceback, and would keep the Run with it
        if failure:
            raise failure
        return True

    def _run(self, source: str, view: RankView, shows_output: bool) -> _Ran | None:
        from mpikit.views import report

        try:
            targets = view.client.ranks_of(view.targets)
        except (IndexError, KeyError):
            engines = listing(map(str, view.client.ids))
            raise BadInput(
                f"The targets are {view.targets}, but the engines are {engines}."
            ) from None
        if targets is None:
            self.say(_OTHER_ENGINES)
            return None
        if not self._prepare(targets):
            return None
        observer = report.CellObserver()
        follower = observer if shows_output else Observer()
        interrupted = False
        with self._lease() as ranks:
            try:
                run = self._runner.run(ranks, source, self._cell_name, targets, follower)
            except Interrupted as interrupt:
                run = interrupt.run
                interrupted = True
            finally:
                observer.close()
            lost = {loss.name: loss.made_in for loss in ranks.variables.losses}
            replaces_ranks = ranks.must_be_replaced()
        notebook = self._shell.user_ns
        findings = [advise_part(each, run.trace, targets, notebook, lost) for each in run.findings]
        return _Ran(run, findings, targets, interrupted, replaces_ranks, observer.show_report)

    @contextmanager
    def _lease(self) -> Iterator[PartRanks]:
        with cluster.lease_for_part() as ranks:
            if self._runner.forget_if_replaced(ranks):
                self.say(_OPEN_WORK_IS_GONE)
            yield ranks

    def _prepare(self, targets: list[int]) -> bool:
        """Catch up with what has happened since the last cell. Return whether to record this."""
        with self._lease() as ranks:
            busy = wait_briefly_for_earlier_calls(ranks)
            if not busy:
                if ranks.client.has_sent_code:
                    self._runner.look_for_unrecorded_work(ranks)
                return True
        are_busy = f"{name_ranks(busy)} {verb(busy, 'is', 'are')} still busy with earlier code"
        if not set(busy) <= set(targets):  # a recorded cell would have to wait for them
            self.say(f"Not recorded or checked, because {are_busy}.")
            return False
        self.say(f"This cell starts late on some ranks: {are_busy}.")
        return True

    def _numbered(self, code: str) -> str:
        """Return the code with the line numbers that the notebook shows beside it."""
        text = code.strip()
        as_line = re.search(rf"%px\w*\s+({re.escape(text)})\s*$", self._whole_cell, re.MULTILINE)
        start = as_line.start(1) if as_line else self._whole_cell.rfind(text)
        lines_above = self._whole_cell.count("\n", 0, max(start, 0))
        return "\n" * lines_above + re.sub(r"\A\s*\n", "", code) if start >= 0 else code

    def _show(self, ran: _Ran) -> None:
        ran.show_report(ran.run, ran.findings)
        if ran.replaces_ranks:
            self.say(_REPLACED)
        elif left := still_open(ran.run.trace):
            self.say(left)


def _failure(ran: _Ran) -> CellFailed | None:
    """Return the error that stops "Run All", unless every rank finished the cell."""
    if ran.interrupted:
        return CellFailed("Interrupted.", ran.findings)
    if ran.run.trace.finished:
        return None
    errors = [finding for finding in ran.findings if finding.severity == "error"]
    return CellFailed(summary_of(errors, finished=False), errors)


def _result(view: RankView, ran: _Ran) -> Any:
    """Describe the run as ipyparallel would have."""
    run = ran.run
    replies = []
    for rank in ran.targets:
        shown = [
            event for event in run.recording.logs[rank].other_events() if type(event) is Display
        ]
        values = [event.bundle for event in shown if event.is_result]
        ending = run.trace.lanes[rank].ending
        replies.append(
            Reply(
                view.client.id_of(rank),
                run.stdout[rank],
                run.stderr[rank],
                [event.bundle for event in shown if event.bundle and not event.is_result],
                values[0] if values else None,
                ending.error if ending else f"Stopped: {run.errors[0].title}",
                ending.traceback if ending else "",
            )
        )
    return finished_result(view.client, replies, isinstance(view.targets, int), run.trace.duration)
