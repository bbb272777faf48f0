"""Run an answer on an exercise's cases. judge.py says what is wrong with each run."""

import ast
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from mpikit import cluster
from mpikit.diagnose.finding import Finding
from mpikit.errors import BadInput, MpikitError
from mpikit.exercises import given_files, plain_data, rewording
from mpikit.exercises.judge import Failure, judge
from mpikit.exercises.model import CALLS_OF_BEFORE, Attempt, Case, Exercise, Problem, by_rank
from mpikit.runs import runner
from mpikit.runs.result import Run
from mpikit.settings import settings
from mpikit.source_files import parse

_NAMES_FOR_BEFORE = "from mpikit.record.marks import mark, traced\n"
_COUNT_CALLS = (
    f"from mpikit.record.marks import calls_so_far as _count\n{CALLS_OF_BEFORE} = _count()"
)


@dataclass(frozen=True)
class Verdict:
    """The result of checking an answer.

    Attributes:
        outcome: "passed", "failed" or "not attempted".
        failure: What is wrong in the first case that fails, or None. An untouched starter has
            one too, if the exercise has `mend=True`.
        passes: The attempts that passed before that one, or all of them.
    """

    outcome: Literal["passed", "failed", "not attempted"]
    failure: Failure | None = None
    passes: tuple[Attempt, ...] = ()

    @property
    def passed(self) -> bool:
        """Whether the outcome is "passed"."""
        return self.outcome == "passed"

    @property
    def notes(self) -> list[Finding]:
        """The `suspicious` notes of the last case that passed. They fail no answer."""
        findings = self.passes[-1].run.findings if self.passes else []
        return [finding for finding in findings if finding.kind == "suspicious"]

    def __str__(self) -> str:
        return f"{self.outcome}. {self.failure.message}" if self.failure else self.outcome


def check(
    exercise: Exercise,
    answer: str,
    *,
    seed: int | None = None,
    starting: Callable[[Case], object] = lambda case: None,
) -> Verdict:
    """Check an answer as `%%exercise` does: case by case, as far as the first failure.

    Args:
        exercise: The exercise.
        answer: The learner's code.
        seed: The same seed draws the same inputs. Without one, they are new.
        starting: Is called with each case before that runs.

    Raises:
        MpikitError: The module in `needs` is missing, or the exercise itself has a fault.
    """
    if exercise.obstacle:
        raise MpikitError(exercise.obstacle)
    if is_attempted(exercise, answer):
        return check_cases(exercise, answer, seed, starting=starting)
    if exercise.mend:
        verdict = check_cases(exercise, answer, seed, starting=starting)
        return replace(verdict, outcome="not attempted")
    return Verdict("not attempted")


def is_attempted(exercise: Exercise, answer: str) -> bool:
    """Whether it differs from the starter, and from nothing, in more than comments and layout."""
    return _without_layout(answer) not in (_without_layout(exercise.starter), _without_layout(""))


def _without_layout(code: str) -> str | list[str]:
    """Reduce code to a value that its comments and layout do not affect."""
    if tree := parse(code):
        return ast.dump(tree)
    # A starter may have gaps, such as `x = ???`.
    lines = (line.partition("#")[0].rstrip() for line in code.splitlines())
    return [line for line in lines if line]


def check_cases(
    exercise: Exercise,
    answer: str,
    seed: int | None = None,
    *,
    starting: Callable[[Case], object] = lambda case: None,
    scratch: Path | None = None,
) -> Verdict:
    """Check any code, even the starter. The arguments are those of `check` and `check_case`."""
    if seed is None:
        seed = secrets.randbits(128)
    cluster.check_ranks(min(case.n for case in exercise.cases))
    passes: list[Attempt] = []
    for index, case in _cases_that_fit(exercise).items():
        starting(case)
        result = check_case(exercise, answer, index, seed, scratch)
        if isinstance(result, Failure):
            return Verdict("failed", result, tuple(passes))
        passes.append(result)
    return Verdict("passed", None, tuple(passes))


def check_case(
    exercise: Exercise,
    answer: str,
    index: int,
    seed: int,
    scratch: Path | None,
    before_run: Callable[[], object] = lambda: None,
    history: bool = True,
) -> Attempt | Failure:
    """Draw the inputs of one case, run the answer on them, and judge the run.

    Args:
        exercise: The exercise.
        answer: The learner's code.
        index: The case's place in `exercise.cases`.
        seed: With `index`, it fixes the inputs.
        scratch: A folder to run in, which gets copies of the files that the exercise gives.
        before_run: Is called when the inputs are ready.
        history: As in `mpikit.run`.
    """
    case = exercise.cases[index]
    if not exercise.raw and case.n > max(cluster.default_ranks(), cluster.status().ranks):
        # Grow once, and not for each larger case.
        cluster.start(max(each.n for each in _cases_that_fit(exercise).values()))
    problem = draw(exercise, case, np.random.default_rng([seed, index]))
    with given_files.answer_folder(exercise, problem, scratch) as inputs:
        before_run()
        attempt = Attempt(case, problem, _run(exercise, answer, case, inputs, history))
    with _running_code_of(exercise):
        return judge(exercise, attempt) or attempt


def _cases_that_fit(exercise: Exercise) -> dict[int, Case]:
    """Return the cases within the limit on ranks, by their place in `exercise.cases`."""
    most = settings().max_ranks
    return {index: case for index, case in enumerate(exercise.cases) if case.n <= most}


def draw(exercise: Exercise, case: Case, rng: np.random.Generator) -> Problem:
    """Call the exercise's `problem` for this case."""
    with _running_code_of(exercise):
        problem = exercise.problem(case.n, rng, **case.params)
    if not isinstance(problem, Problem):
        raise BadInput(f"Exercise {exercise.id!r}: its `problem` must return a Problem.")
    return problem


@contextmanager
def _running_code_of(exercise: Exercise) -> Iterator[None]:
    """Surround a call of the exercise's `problem` or rules.

    A teacher's code then runs in its own folder, and an exception becomes a BadInput that names
    its line.
    """
    file = exercise.teacher_file
    if not file:
        yield
        return
    try:
        with file.entered():
            yield
    except MpikitError:
        raise
    except (Exception, SystemExit) as error:
        raise BadInput(f"Exercise {exercise.id!r} has a fault: {file.describe(error)}") from None


def _run(exercise: Exercise, answer: str, case: Case, problem: Problem, history: bool) -> Run:
    """Run the answer, between the exercise's `before` and `after`, on the problem's inputs."""
    each = {name: by_rank(name, inputs, case.n) for name, inputs in problem.each.items()}
    outputs = [*problem.expected, *problem.outputs]
    setup = [_NAMES_FOR_BEFORE + exercise.before] if exercise.before else []
    if exercise.after:  # its calls must be told from those of `before`
        setup.append(_COUNT_CALLS)
        outputs.append(CALLS_OF_BEFORE)
    run = runner.run(
        answer,
        case.n,
        strict=exercise.strict and not exercise.raw,
        explore=exercise.explore and not exercise.raw,
        raw=exercise.raw,
        timeout=exercise.timeout,
        inputs=problem.shared,
        rank_inputs=[{name: each[name].get(rank) for name in each} for rank in range(case.n)],
        outputs=outputs,
        load=partial(plain_data.load_outputs, outputs),
        setup=setup,
        main_only=True,
        after=exercise.after,
        history=history,
    )
    for each_run in (run, *run.reruns):
        each_run.findings = [
            rewording.for_answer(finding, exercise, problem, each_run.trace)
            for finding in each_run.findings
        ]
    return run
