"""`%%exercise`, `%hint`, `%solution`, `%assert_passed`, `%progress` and `%exercises`."""

import os
import re
import shlex
from pathlib import Path
from typing import NamedTuple

from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import Magics, cell_magic, line_magic, magics_class
from IPython.display import display

from mpikit.cell_syntax import magic_lines
from mpikit.errors import BadInput, working_folder
from mpikit.exercises import catalog, checker, feedback, progress
from mpikit.exercises.catalog import Catalog
from mpikit.exercises.model import Case, Exercise
from mpikit.exercises.progress import Entry
from mpikit.magics.cells import CellFailed, LineNumbering, MisplacedMagic, show
from mpikit.magics.completion import answer_question
from mpikit.magics.learner_progress import progress_of
from mpikit.prose import plural
from mpikit.runs.result import Interrupted
from mpikit.views import markup

_REQUEST_FOR_HELP = re.compile(r"\s*%%?(hint|solution|progress)\b(.*)")


class _Pass(NamedTuple):
    """An exercise whose latest run in this kernel passed."""

    exercise: Exercise  # as it was then: %exercises may load another with the same id
    cases_checked: int  # too few, if some need more ranks than are allowed


@magics_class
class ExerciseMagics(Magics):
    """The magics for exercises, and what they remember in one kernel."""

    def __init__(self, shell: InteractiveShell, numbering: LineNumbering) -> None:
        super().__init__(shell)
        self._numbering = numbering
        self._progress = progress_of(shell)
        self._teachers_exercises: Catalog = {}
        self._passes: dict[str, _Pass] = {}
        self._last_run = ""  # the id of the exercise

    @cell_magic
    def exercise(self, line: str, cell: str) -> None:
        """Check this cell as your answer to an exercise.

        %%exercise NAME
        """
        exercise = self._named_exercise("%%exercise", line)
        if answer_question(cell):  # such as `comm.Send?`, which is no try
            return
        self._last_run = exercise.id
        if self._answer_request_for_help(cell):
            return
        self._passes.pop(exercise.id, None)
        if exercise.obstacle:
            show(feedback.card("Not checked.", exercise.obstacle, markup.GREY))
            return
        working_folder()  # raises if it has been deleted
        source = self._numbering.source(f"%%exercise {exercise.id}", cell)
        verdict = _check_with_status(exercise, source, self._progress.entry(exercise.id))
        if verdict is None:  # raised here, so that the traceback which IPython keeps holds no Run
            raise CellFailed("Interrupted.")
        self._record_try(exercise, cell, verdict)  # before drawing, which may be interrupted
        _show_run(verdict)

    @line_magic("%exercise")  # type: ignore[arg-type]
    def misplaced_exercise(self, line: str) -> None:
        """Say that `%%exercise` must be the first line of its cell."""
        raise MisplacedMagic("%%exercise")

    @line_magic
    def hint(self, line: str) -> None:
        """Show one more hint each time.

        %hint [NAME]    without a name, for the exercise that you ran last
        """
        exercise = self._named_exercise("%hint", line, default=self._last_run)

        def count_hint(entry: Entry) -> None:
            entry.hints = min(entry.hints + 1, len(exercise.hints))

        entry = self._progress.change_entry(exercise.id, count_hint)
        show(feedback.hints(exercise, entry.hints))

    @line_magic
    def solution(self, line: str) -> None:
        """Show a solution, and explain it.

        %solution [NAME]    without a name, for the exercise that you ran last
        """
        exercise = self._named_exercise("%solution", line, default=self._last_run)

        def mark_seen(entry: Entry) -> None:
            entry.solution_seen = True

        show(feedback.solution(exercise))
        if exercise.solution:
            self._progress.change_entry(exercise.id, mark_seen)

    @line_magic
    def assert_passed(self, line: str) -> None:
        """Fail unless this kernel's latest run of an exercise passed.

        %assert_passed NAME

        It is the test cell for nbgrader. The progress file counts for nothing here.
        """
        exercise = self._named_exercise("%assert_passed", line)
        if exercise.obstacle:
            raise CellFailed(exercise.obstacle)
        passed = self._passes.get(exercise.id)
        if passed is None or passed.exercise is not exercise:
            raise CellFailed(
                f"{exercise.id} is not passed. Run its %%exercise cell with a right answer first."
            )
        if passed.cases_checked < len(exercise.cases):
            raise CellFailed(
                f"{exercise.id} was not checked on every case:"
                f" set MPIKIT_MAX_RANKS={exercise.most_ranks} or more."
            )

    @line_magic
    def progress(self, line: str) -> None:
        """Show what you have passed, or carry it to another machine.

        %progress                 the course at a glance
        %progress NAME            your saved answer to that exercise
        %progress export [FILE]   progress and answers as one file, with a link to download it
        %progress restore [FILE]  add what is in that file, or in all your uploaded exports
        %progress import [FILE]   the same as restore
        """
        match _split(line):
            case []:
                show(feedback.overview(self.catalog(), self._progress.entries()))
            case ["export", *file_name]:
                self._progress.export(_path(file_name))
            case ["restore" | "import", *file_name]:
                self._progress.restore(_path(file_name))
                show(feedback.overview(self.catalog(), self._progress.entries()))
            case _:
                exercise = self._named_exercise("%progress", line)
                entry = self._progress.entries().get(exercise.id, Entry())
                show(feedback.saved_answer(exercise, entry))

    @line_magic
    def exercises(self, line: str) -> None:
        """Make a teacher's own exercises known to this notebook.

        %exercises FILE.py
        """
        path = _path(_split(line))
        if path is None:
            raise BadInput("%exercises takes the name of a Python file that defines exercises.")
        working_folder()  # raises if it has been deleted
        loaded = catalog.load(path)
        self._teachers_exercises |= loaded
        print(f"Exercises loaded: {', '.join(loaded)}.")

    def catalog(self) -> Catalog:
        """Return every exercise. A teacher's replaces the course's of the same id."""
        return catalog.course() | self._teachers_exercises

    def _named_exercise(self, magic: str, line: str, default: str = "") -> Exercise:
        """Return the exercise that a magic's line names. A comment may follow the name."""
        words = line.partition("#")[0].split() or default.split()
        if len(words) != 1:
            raise BadInput(f"{magic} takes the name of one exercise. %progress lists them.")
        return catalog.find(self.catalog(), words[0])

    def _answer_request_for_help(self, cell: str) -> bool:
        """Run a line such as `%hint` in an exercise's cell. Say whether there is one."""
        lines = cell.split("\n")
        for number in magic_lines(cell):
            if request := _REQUEST_FOR_HELP.match(lines[number - 1]):
                name, arguments = request.groups()
                getattr(self, name)(arguments)
                words = f"Delete the line with `%{name}`, and run this cell again to check it."
                show(feedback.card("Your answer was not checked.", words, markup.GREY))
                return True
        return False

    def _record_try(self, exercise: Exercise, answer: str, verdict: checker.Verdict) -> None:
        """Count the try in the learner's progress, and keep the answer if it passed."""
        if verdict.outcome == "not attempted":
            return
        passed = verdict.passed
        when = progress.now()
        if passed:
            self._passes[exercise.id] = _Pass(exercise, len(verdict.passes))

        def count_try(entry: Entry) -> None:
            entry.tries += 1
            if passed:
                entry.answer = answer
                entry.passed = when

        self._progress.change_entry(exercise.id, count_try)


def _check_with_status(exercise: Exercise, source: str, entry: Entry) -> checker.Verdict | None:
    """Check an answer. Return None if that was interrupted.

    One output names each case as it runs, and then holds the verdict. VS Code gets only the
    verdict, because it may lose the updates of an output that comes as soon as a cell starts.
    """
    from mpikit.views import report, widget  # slow to import, and %load_ext should return at once

    blank = {"text/plain": ""}
    status = None if widget.in_vs_code() else display(blank, raw=True, display_id=True)

    def announce(case: Case) -> None:
        ranks = plural(case.n, "rank")
        text = f"Case {exercise.cases.index(case) + 1} of {len(exercise.cases)}: {ranks}."
        if status:
            status.update(feedback.card("Checking…", text, markup.BLUE), raw=True)

    final_status = blank
    try:
        verdict = checker.check(exercise, source, starting=announce)
        final_status = feedback.verdict(exercise, verdict, entry)
        return verdict
    except KeyboardInterrupt as interrupt:
        if isinstance(interrupt, Interrupted):
            report.display_run(interrupt.run)
        return None
    finally:
        if status:
            status.update(final_status, raw=True)
        else:
            show(final_status)


def _show_run(verdict: checker.Verdict) -> None:
    """Show the run that failed, with its findings, or else the last one that passed."""
    from mpikit.views import report

    if verdict.failure:
        report.display_findings(verdict.failure.findings)
        report.display_timeline(verdict.failure.attempt.run)
    elif verdict.passed:
        report.display_findings(verdict.notes)
        report.display_timeline(verdict.passes[-1].run)


def _split(line: str) -> list[str]:
    """Split a line that may end in a file's name, with or without quotes.

    `magic_arguments` would refuse a name that has an apostrophe or begins with "-".
    """
    try:
        return shlex.split(line, comments=True)
    except ValueError:  # an apostrophe
        return line.split()


def _path(words: list[str]) -> Path | None:
    """Return the file that the words name together, or None if there are none."""
    return Path(os.path.expanduser(" ".join(words))) if words else None
