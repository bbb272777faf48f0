"""%%exercise, %hint, %solution, %progress, %exercises and %assert_passed."""

import os
import shlex
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from IPython.display import display

from mpikit.diagnose.finding import Finding
from mpikit.errors import BadInput, working_folder
from mpikit.exercises import catalog, checker, feedback, progress
from mpikit.exercises.catalog import Catalog
from mpikit.exercises.model import Case, Exercise
from mpikit.exercises.progress import Entries, Entry
from mpikit.magics.common import CellFailed, Gutter, missing_name, show
from mpikit.magics.progress import LearnerProgress
from mpikit.runs.result import Interrupted, Run
from mpikit.views import markup


class Desk:
    """The exercises of one notebook."""

    def __init__(self, gutter: Gutter) -> None:
        self._own: Catalog = {}
        self._progress = LearnerProgress()
        self._gutter = gutter
        self._passed: dict[str, tuple[Exercise, int]] = {}  # by its latest run, in so many cases
        self._latest = ""

    @property
    def _catalog(self) -> Catalog:
        return catalog.course() | self._own

    def _named(self, magic: str, line: str, default: str = "") -> Exercise:
        words = line.partition("#")[0].split() or default.split()
        if len(words) != 1:
            raise BadInput(f"{magic} takes the name of one exercise. %progress lists them.")
        return catalog.find(self._catalog, words[0])

    def exercise(self, line: str, cell: str) -> None:
        """%%exercise NAME: this cell is your answer, and running it checks it."""
        from mpikit.views import report  # slow to import, and %load_ext should return at once

        exercise = self._named("%%exercise", line)
        self._latest = exercise.id
        self._passed.pop(exercise.id, None)
        if exercise.obstacle:
            show(feedback.card("Not checked.", exercise.obstacle, markup.GREY))
            return
        working_folder()  # or say that it has been deleted
        source = self._gutter.source(f"%%exercise {exercise.id}", cell)
        result = _check(exercise, source)
        if not result:  # raised here, so that the traceback which IPython keeps holds no run
            raise CellFailed("Interrupted.")
        when = progress.now()

        def note(entry: Entry) -> None:
            entry.tries += 1
            if result.passed:
                entry.answer, entry.passed = cell, when

        if result.passed:
            self._passed[exercise.id] = (exercise, len(result.passes))
        if result.outcome != "not attempted":  # before drawing, which may be interrupted
            self._record(exercise, note)
        if result.failure:
            run, reason = result.failure.attempt.run, result.failure.reason
            # A note, such as a race, may explain a wrong value; beside a rule it only distracts.
            notes = run.findings if run.ok else []
            errors = [_about_names(finding, run) for finding in run.errors]
            report.display_findings(notes if reason == "value" else errors)
            report.display_timeline(run)
        elif result.passed:
            report.display_timeline(result.passes[-1].run)

    def assert_passed(self, line: str) -> None:
        """%assert_passed NAME: fail unless this kernel's latest run of that exercise passed.

        It is the test cell for nbgrader. The progress file counts for nothing here.
        """
        exercise = self._named("%assert_passed", line)
        if exercise.obstacle:
            raise CellFailed(exercise.obstacle)
        checked, cases = self._passed.get(exercise.id, (None, 0))
        if checked is not exercise:
            raise CellFailed(
                f"{exercise.id} is not passed. Run its %%exercise cell with a right answer first."
            )
        if cases < len(exercise.cases):
            raise CellFailed(
                f"{exercise.id} was not checked on every case:"
                f" set MPIKIT_MAX_RANKS={exercise.cases[-1].n} or more."
            )

    def hint(self, line: str) -> None:
        """%hint NAME: one more hint each time. Without a name: for the exercise last run."""
        exercise = self._named("%hint", line, self._latest)

        def note(entry: Entry) -> None:
            entry.hints = min(entry.hints + 1, len(exercise.hints))

        show(feedback.hints(exercise, self._record(exercise, note).hints))

    def solution(self, line: str) -> None:
        """%solution NAME: a solution, explained."""
        exercise = self._named("%solution", line, self._latest)
        show(feedback.solution(exercise))
        if exercise.solution:
            self._record(exercise, lambda entry: setattr(entry, "solution_seen", True))

    def _record(self, exercise: Exercise, change: Callable[[Entry], None]) -> Entry:
        """Change that exercise's entry, and return it."""

        def change_entry(entries: Entries) -> None:
            change(entries.setdefault(exercise.id, Entry()))

        return self._progress.change(change_entry)[exercise.id]

    def progress(self, line: str) -> None:
        """Show what you have passed, or carry it to another machine.

        %progress                 the course at a glance
        %progress NAME            your saved answer to that exercise
        %progress export [FILE]   progress and answers as one file, with a link to download it
        %progress restore [FILE]  add what is in that file, or in all your uploaded exports
        """
        match _words(line):
            case []:
                pass
            case ["export", *name]:
                return self._progress.export(_file(name) if name else None)
            case ["restore", *name]:
                self._progress.restore(_file(name) if name else None)
            case _:
                exercise = self._named("%progress", line)
                entry = self._progress.entries().get(exercise.id, Entry())
                return show(feedback.saved_answer(exercise, entry))
        show(feedback.overview(self._catalog, self._progress.entries()))

    def exercises(self, line: str) -> None:
        """%exercises FILE.py: make a teacher's own exercises known to this notebook."""
        if not (words := _words(line)):
            raise BadInput("%exercises takes the name of a Python file that defines exercises.")
        working_folder()  # or say that it has been deleted
        found = catalog.load(_file(words))
        self._own |= found
        print(f"Exercises loaded: {', '.join(found)}.")


def _about_names(finding: Finding, run: Run) -> Finding:
    if not missing_name(finding, run):
        return finding
    advice = "An answer sees only what its task gives it: define everything else in this cell."
    return replace(finding, advice=advice)


def _check(exercise: Exercise, source: str) -> checker.Verdict | None:
    """Check it, in one output that tells of each case and then gives the verdict.

    None if it was interrupted.
    """
    from mpikit.views import report

    status = display({"text/plain": ""}, raw=True, display_id=True)  # type: ignore[no-untyped-call]

    def starting(case: Case) -> None:
        words = f"Case {exercise.cases.index(case) + 1} of {len(exercise.cases)}: {case}."
        status.update(feedback.card("Checking…", words, markup.BLUE), raw=True)

    last: dict[str, str] = {"text/plain": ""}
    try:
        result = checker.check(exercise, source, starting=starting)
        last = feedback.verdict(exercise, result)
        return result
    except KeyboardInterrupt as stop:
        if isinstance(stop, Interrupted):
            report.display_run(stop.run)
        return None
    finally:
        status.update(last, raw=True)


def _words(line: str) -> list[str]:
    try:
        return shlex.split(line, comments=True)
    except ValueError:  # an apostrophe in a file's name
        return line.split()


def _file(words: list[str]) -> Path:
    return Path(os.path.expanduser(" ".join(words)))
