"""Give submissions their marks. A fault that is not the learner's gives no mark at all."""

import math
import shutil
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from mpikit.errors import ClusterError
from mpikit.exercises.catalog import Catalog
from mpikit.exercises.given_files import Files, copy_into
from mpikit.exercises.model import Exercise
from mpikit.grading.marks import Grades, Mark, best, partial_share
from mpikit.grading.protocol import BatchSettings, CaseResult, CheckCase
from mpikit.grading.sandbox import Sandbox
from mpikit.grading.submissions import Submission
from mpikit.grading.supervisor import CannotStart, NotChecked, Supervisor


class Batch:
    """Grades submissions, each on ranks of its own. It must be closed.

    Args:
        exercises: Those to grade.
        settings: The seed and the limits.
        sandbox: What the ranks may use. None leaves them unconfined.
        lesson_files: The modules and data for answers to the course's own exercises.
        jobs: How many submissions are graded at a time.
    """

    def __init__(
        self,
        exercises: Catalog,
        settings: BatchSettings,
        sandbox: Sandbox | None,
        lesson_files: Files,
        jobs: int,
    ) -> None:
        self._exercises = exercises
        self._seconds = settings.seconds
        self._lesson_files = lesson_files
        self._threads = ThreadPoolExecutor(jobs)
        self._cancelled = threading.Event()
        self._new_supervisor = partial(Supervisor, settings, sandbox, self._cancelled)
        self._idle_supervisors: list[Supervisor] = []  # as good as new, and quicker to begin
        self._ranks_have_started = False
        # The teacher's own code runs apart from every submission, and once for each case.
        self._teachers_supervisor = self._new_supervisor()
        self._teachers_lock = threading.Lock()
        self._teachers_results: dict[tuple[str, int], CaseResult] = {}  # by exercise and case

    def count_answers(self, submissions: Sequence[Submission]) -> int:
        """Count the answers that `grade` would check."""
        return sum(len(answers) for each in submissions for answers in self._answers(each).values())

    def grade(
        self, submissions: Sequence[Submission], after_answer: Callable[[], object]
    ) -> Iterator[Grades]:
        """Yield each submission's grades, in the order given. Nothing runs until one is asked for.

        Raises ClusterError if ranks have never started, since then nobody would get a mark.
        """
        grade_one = partial(self._grade_one, after_answer=after_answer)
        yield from self._threads.map(grade_one, submissions)

    def close(self) -> None:
        """Stop grading, and end every process."""
        self._cancelled.set()
        with ExitStack() as stack:
            stack.callback(self._teachers_supervisor.close)
            stack.callback(self._close_idle_supervisors)
            self._threads.shutdown(cancel_futures=True)

    def _close_idle_supervisors(self) -> None:
        while self._idle_supervisors:
            self._idle_supervisors.pop().close()

    @contextmanager
    def _supervisor(self) -> Iterator[Supervisor]:
        """Lend a supervisor to one submission. Keep it afterwards only if it can be renewed."""
        try:
            supervisor = self._idle_supervisors.pop()
        except IndexError:
            supervisor = self._new_supervisor()
        with ExitStack() as stack:
            stack.callback(supervisor.close)
            yield supervisor
            if supervisor.renew():
                stack.pop_all()
                self._idle_supervisors.append(supervisor)

    def _answers(self, submission: Submission) -> dict[str, list[str]]:
        """Choose the answers that are to be checked, and can be on this machine."""
        return {
            name: submission.answers[name]
            for name, exercise in self._exercises.items()
            if name in submission.answers and not exercise.obstacle
        }

    def _grade_one(self, submission: Submission, after_answer: Callable[[], object]) -> Grades:
        marks = {}
        with self._supervisor() as supervisor:
            for name, answers in self._answers(submission).items():
                exercise = self._exercises[name]
                candidates = []
                for answer in answers:
                    candidates.append(self._mark(supervisor, exercise, answer, submission.files))
                    after_answer()
                marks[name] = best(candidates)
        return Grades(submission, self._exercises, marks)

    def _mark(self, supervisor: Supervisor, exercise: Exercise, answer: str, files: Files) -> Mark:
        """Check one answer in a new folder, with the learner's files. The mark may be blank."""
        if not exercise.teacher_file:
            files = self._lesson_files | files
        try:
            folder = supervisor.new_folder()
            copy_into(folder, files)
            mark = self._run_cases(supervisor, exercise, answer, folder)
        except (NotChecked, OSError) as error:
            if isinstance(error, CannotStart) and not self._ranks_have_started:
                raise ClusterError(f"Cannot grade. {error}") from None
            return Mark(answer, share=None, reason=str(error))
        shutil.rmtree(folder, ignore_errors=True)  # or the copies would add up
        return mark

    def _run_cases(
        self, supervisor: Supervisor, exercise: Exercise, answer: str, folder: Path
    ) -> Mark:
        """Run every case that can still earn points. Raises NotChecked."""
        seconds_left = self._seconds
        case_reasons = []
        passed = []
        reason = html = access_error = ""
        for index, case in enumerate(exercise.cases):
            result = supervisor.check(CheckCase(exercise.id, answer, index, folder), seconds_left)
            self._ranks_have_started = True
            seconds_left -= result.seconds
            case_reasons.append(result.reason)
            if not result.reason:
                passed.append(case.n)
                continue
            self._raise_if_teacher_fails_too(exercise, index, result)
            access_error = access_error or result.access_error
            if result.broken_limit:
                reason = result.reason
            elif not reason:
                reason = f"{result.reason} with {case}"
                html = supervisor.explain()
            if exercise.mend or result.broken_limit or result.reason == "timeout":
                break  # more cases would earn nothing, or each take as long
        if not reason:
            return Mark(answer, share=1)
        share = partial_share(exercise, passed)
        return Mark(answer, share, reason, html, tuple(case_reasons), access_error)

    def _raise_if_teacher_fails_too(
        self, exercise: Exercise, case: int, failed: CaseResult
    ) -> None:
        """Raise NotChecked if the teacher's own code fails this case for the same reason."""
        if failed.broken_limit == "time":  # that limit is for all cases, so one says nothing
            return
        before_may_be_at_fault = exercise.before and failed.reason == "exception"
        if not (exercise.solution or before_may_be_at_fault):
            return
        key = (exercise.id, case)
        with self._teachers_lock:
            if key not in self._teachers_results:
                request = CheckCase(exercise.id, None, case, self._teachers_supervisor.new_folder())
                self._teachers_results[key] = self._teachers_supervisor.check(request, math.inf)
        own = self._teachers_results[key]
        if own.reason == failed.reason:
            part = "solution" if exercise.solution else "`before` code"
            why = own.message or own.reason
            raise NotChecked(f"The exercise's own {part} fails here too. {why}")
