"""%%exercise, %hint, %solution, %progress and %exercises."""

import shlex
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from IPython.display import display

from mpikit.diagnose.finding import Finding
from mpikit.errors import BadInput, MpikitError
from mpikit.exercises import catalog, checker, feedback, progress
from mpikit.exercises.catalog import Catalog
from mpikit.exercises.model import Case, Exercise
from mpikit.exercises.progress import Entry
from mpikit.magics.common import CellFailed, Gutter, missing_name
from mpikit.runs.result import Interrupted, Run
from mpikit.views import markup

EXPORT = "my-mpikit-progress.json"


class Desk:
    """The exercises of one notebook."""

    def __init__(self, gutter: Gutter) -> None:
        self._own: Catalog = {}
        self._path = progress.location()  # now: a cell may change the folder later
        self._gutter = gutter
        self._hints: dict[str, int] = {}  # so that they go on where no file can be written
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
        if exercise.obstacle:
            _show(feedback.card("Not checked.", exercise.obstacle, markup.GREY))
            return
        source = self._gutter.source(f"%%exercise {exercise.id}", cell)
        result = _check(exercise, source)
        if result.failure:
            run, reason = result.failure.attempt.run, result.failure.reason
            # A note, such as a race, may explain a wrong value; beside a rule it only distracts.
            notes = run.findings if run.ok else []
            errors = [_about_names(finding, run) for finding in run.errors]
            report.display_findings(notes if reason == "value" else errors)
            report.display_timeline(run)
        elif result.passed:
            report.display_timeline(result.passes[-1].run)

        def note(entry: Entry) -> None:
            entry.tries += 1
            if result.passed:
                entry.answer, entry.passed = cell, progress.now()

        if result.outcome != "not attempted":
            self._record(exercise, note)

    def hint(self, line: str) -> None:
        """%hint NAME: one more hint each time. Without a name: for the exercise last run."""
        exercise = self._named("%hint", line, self._latest)
        seen = self._hints[exercise.id] = self._hints.get(exercise.id, 0) + 1

        def note(entry: Entry) -> None:
            entry.hints = min(max(entry.hints + 1, seen), len(exercise.hints))

        _show(feedback.hints(exercise, self._record(exercise, note).hints))

    def solution(self, line: str) -> None:
        """%solution NAME: a solution, explained."""
        exercise = self._named("%solution", line, self._latest)
        _show(feedback.solution(exercise))
        if exercise.solution:
            self._record(exercise, lambda entry: setattr(entry, "solution_seen", True))

    def _record(self, exercise: Exercise, change: Callable[[Entry], None]) -> Entry:
        """Trouble with the file is reported, and keeps nobody from learning."""
        try:
            with progress.editing(self._path) as entries:
                change(entry := entries.setdefault(exercise.id, Entry()))
        except MpikitError as error:
            _show(feedback.card("Your progress was not saved.", str(error), markup.RED))
            change(entry := Entry())
        return entry

    def progress(self, line: str) -> None:
        """Show what you have passed, or carry it to another machine.

        %progress                 the course at a glance
        %progress NAME            your saved answer to that exercise
        %progress export [FILE]   progress and answers as one file, with a link to download it
        %progress restore [FILE]  add what is in that file
        """
        match _words(line):
            case []:
                pass
            case ["export", *name]:
                return self._export(_file(name))
            case ["restore", *name]:
                progress.merge(self._path, progress.read(_file(name)))
            case _:
                exercise = self._named("%progress", line)
                entry = progress.load(self._path).get(exercise.id, Entry())
                return _show(feedback.saved_answer(exercise, entry))
        _show(feedback.overview(self._catalog, progress.load(self._path)))

    def _export(self, path: Path) -> None:
        """Into an earlier export too, which loses nothing; never over any other file."""
        progress.merge(path, progress.load(self._path))
        _show(feedback.download(progress.read(path), str(path)))

    def exercises(self, line: str) -> None:
        """%exercises FILE.py: make a teacher's own exercises known to this notebook."""
        if not (words := _words(line)):
            raise BadInput("%exercises takes the name of a Python file that defines exercises.")
        found = catalog.load(_file(words))
        self._own |= found
        print(f"Exercises loaded: {', '.join(found)}.")


def _about_names(finding: Finding, run: Run) -> Finding:
    if not missing_name(finding, run):
        return finding
    advice = "An answer sees only what its task gives it: define everything else in this cell."
    return replace(finding, advice=advice)


def _check(exercise: Exercise, source: str) -> checker.Verdict:
    """Check it, in one output that tells of each case and then gives the verdict."""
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
        raise CellFailed("Interrupted.") from None
    finally:
        status.update(last, raw=True)


def _show(bundle: dict[str, str]) -> None:
    display(bundle, raw=True)  # type: ignore[no-untyped-call]


def _words(line: str) -> list[str]:
    try:
        return shlex.split(line, comments=True)
    except ValueError:  # an apostrophe in a file's name
        return line.split()


def _file(words: list[str]) -> Path:
    return Path(" ".join(words) or EXPORT).expanduser()
