"""Give submissions their marks. A fault that is not the learner's gives no mark at all."""

import shutil
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from math import inf

from mpikit.errors import ClusterError
from mpikit.exercises import given
from mpikit.exercises.catalog import Catalog
from mpikit.exercises.model import Exercise
from mpikit.exercises.origin import origin_of
from mpikit.grading.belongings import Files
from mpikit.grading.examiner import Check, Terms
from mpikit.grading.sandbox import Sandbox
from mpikit.grading.submissions import Submission
from mpikit.grading.supervisor import CannotStart, CaseResult, NotChecked, Supervisor


@dataclass(frozen=True)
class Mark:
    share: float | None  # of the exercise's points; None leaves the mark blank
    reason: str = ""  # why it is not 1
    html: str = ""  # the first failure in full
    cases: tuple[str, ...] = ()  # for each case that was tried, why it failed, or ""
    out_of_reach: str = ""  # the first error that a limit of grading may have caused


@dataclass(frozen=True)
class Graded:
    submission: Submission
    marks: dict[str, tuple[str, Mark]]  # by exercise: the answer that counts, and its mark


def grade(
    submissions: Sequence[Submission],
    exercises: Catalog,
    terms: Terms,
    sandbox: Sandbox | None,
    lesson_files: Files,
    jobs: int = 1,
    tick: Callable[[], object] = lambda: None,
) -> Generator[Graded, None, None]:
    """In the order given. `tick` is called after each answer. Closing this ends every process.

    `lesson_files` are for answers to the course's own exercises.
    """
    with closing(_Batch(exercises, terms, sandbox, lesson_files, tick)) as batch:
        pool = ThreadPoolExecutor(jobs)
        try:
            yield from pool.map(batch.grade, submissions)
        finally:
            batch.stop.set()
            pool.shutdown(cancel_futures=True)


def to_check(submission: Submission, exercises: Catalog) -> list[tuple[str, str]]:
    names = [name for name, exercise in exercises.items() if not exercise.obstacle]
    return [(name, answer) for name in names for answer in submission.answers.get(name, ())]


def counts(exercise: Exercise, n: int) -> bool:
    """Whether a case on `n` ranks earns part of the points. What needs no work earns none."""
    return not exercise.mend and (n > 1 or exercise.cases[-1].n == 1)


def share(exercise: Exercise, passed: list[int]) -> float:
    """Partial credit, from the rank counts of the cases passed."""
    return sum(counts(exercise, n) for n in passed) / len(exercise.cases)


def _merit(mark: Mark) -> tuple[bool, float]:
    """An answer without a mark may be the best, unless another has full points."""
    return mark.share == 1, inf if mark.share is None else mark.share


class _Batch:
    def __init__(
        self,
        exercises: Catalog,
        terms: Terms,
        sandbox: Sandbox | None,
        lesson_files: Files,
        tick: Callable[[], object],
    ) -> None:
        self._exercises, self._terms, self._sandbox, self._tick = exercises, terms, sandbox, tick
        self._lesson_files = lesson_files
        self.stop = threading.Event()
        self._ranks_have_started = False
        # The teacher's solutions run apart from every submission.
        self._control = Supervisor(terms, sandbox, self.stop)
        self._control_turn = threading.Lock()
        self._control_results: dict[tuple[str, int], CaseResult] = {}

    def close(self) -> None:
        self._control.close()

    def grade(self, submission: Submission) -> Graded:
        marks: dict[str, tuple[str, Mark]] = {}
        with closing(Supervisor(self._terms, self._sandbox, self.stop)) as supervisor:
            for name, answer in to_check(submission, self._exercises):
                mark = self._mark_or_blank(supervisor, submission, self._exercises[name], answer)
                if name not in marks or _merit(mark) >= _merit(marks[name][1]):
                    marks[name] = answer, mark
                self._tick()
        return Graded(submission, marks)

    def _mark_or_blank(
        self, supervisor: Supervisor, submission: Submission, exercise: Exercise, answer: str
    ) -> Mark:
        try:
            folder = supervisor.new_folder()
            lesson_files = {} if origin_of(exercise) else self._lesson_files
            given.copy(lesson_files | submission.files, folder)
            mark = self._mark(supervisor, exercise, Check(exercise.id, answer, 0, str(folder)))
            shutil.rmtree(folder, ignore_errors=True)  # or the copies would add up
            return mark
        except (NotChecked, OSError) as error:
            if isinstance(error, CannotStart) and not self._ranks_have_started:
                raise ClusterError(f"Cannot grade. {error}") from None
            return Mark(None, str(error))

    def _mark(self, supervisor: Supervisor, exercise: Exercise, request: Check) -> Mark:
        seconds = self._terms.seconds
        cases: list[str] = []
        reason = html = out_of_reach = ""
        for number, case in enumerate(exercise.cases):
            result = supervisor.check(replace(request, case=number), seconds)
            self._ranks_have_started = True
            seconds -= result.seconds
            cases.append(result.reason)
            if not result.reason:
                continue
            self._rule_out_the_exercise(exercise, number, result)
            out_of_reach = out_of_reach or result.out_of_reach
            if result.limit:
                reason = result.reason
            elif not reason:
                reason, html = f"{result.reason} with {case}", supervisor.explain()
            if exercise.mend or result.limit or result.reason == "timeout":
                break  # more cases would earn nothing, or each take as long
        if not reason:
            return Mark(1)
        passed = [case.n for case, failed in zip(exercise.cases, cases, strict=False) if not failed]
        return Mark(share(exercise, passed), reason, html, tuple(cases), out_of_reach)

    def _rule_out_the_exercise(self, exercise: Exercise, number: int, result: CaseResult) -> None:
        """Raise NotChecked if the teacher's own code fails this case for the same reason.

        Without a solution, there is only `before` to try. All earlier cases share in the answer's
        time limit, so one case says nothing about that.
        """
        has_code = exercise.solution or (exercise.before and result.reason == "exception")
        if result.limit == "time" or not has_code:
            return
        with self._control_turn:
            if (key := (exercise.id, number)) not in self._control_results:
                request = Check(exercise.id, None, number, str(self._control.new_folder()))
                self._control_results[key] = self._control.check(request, inf)
        if (control := self._control_results[key]).reason == result.reason:
            part = "solution" if exercise.solution else "`before` code"
            why = control.message or control.reason
            raise NotChecked(f"The exercise's own {part} fails here too. {why}")
