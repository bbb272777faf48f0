"""Run an answer on an exercise's cases, and judge its values and its communication."""

from __future__ import annotations

import ast
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from mpikit import cluster
from mpikit.errors import BadInput, MpikitError
from mpikit.exercises import given, values
from mpikit.exercises.model import Attempt, Case, Exercise, Problem, by_rank
from mpikit.exercises.origin import origin_of
from mpikit.runs import runner
from mpikit.runs.result import Run
from mpikit.settings import settings

Outcome = Literal["passed", "failed", "not attempted"]
_HELPERS = "from mpikit.record.marks import mark, traced\n"


@dataclass(frozen=True)
class Failure:
    reason: str  # "value", a finding's kind, or a rule's name
    words: str
    attempt: Attempt
    rank: int | None = None  # whose value was wrong

    @property
    def message(self) -> str:
        """All of it as plain text."""
        findings = [finding.message for finding in self.attempt.run.errors]
        head = f"With {self.attempt.case}: {self.words}"
        return "\n\n".join([head, *findings] if self.reason != "value" else [head])


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    failure: Failure | None = None  # in the smallest case that fails
    passes: tuple[Attempt, ...] = ()  # the cases before that one

    @property
    def passed(self) -> bool:
        return self.outcome == "passed"

    def __str__(self) -> str:
        return f"{self.outcome}. {self.failure.message}" if self.failure else self.outcome


def check(
    exercise: Exercise,
    answer: str,
    *,
    seed: int | None = None,
    starting: Callable[[Case], object] = lambda case: None,
) -> Verdict:
    """Judge an answer, as far as its first failure. Without a `seed`, the inputs are new."""
    if exercise.obstacle:
        raise MpikitError(exercise.obstacle)
    attempted = is_attempted(exercise, answer)
    if not attempted and not exercise.mend:
        return Verdict("not attempted")
    passes: list[Attempt] = []
    for result in results(exercise, answer, seed, starting):
        if isinstance(result, Failure):
            return Verdict("failed" if attempted else "not attempted", result, tuple(passes))
        passes.append(result)
    return Verdict("passed" if attempted else "not attempted", None, tuple(passes))


def is_attempted(exercise: Exercise, answer: str) -> bool:
    """Whether it differs from the starter, and from nothing, in more than comments and layout."""
    return _shape(answer) not in (_shape(exercise.starter), _shape(""))


def _shape(code: str) -> str:
    return ast.dump(tree) if (tree := given.parse(code)) else repr(_bare_lines(code))


def _bare_lines(code: str) -> list[str]:
    return [bare for line in code.splitlines() if (bare := line.partition("#")[0].rstrip())]


def results(
    exercise: Exercise,
    answer: str,
    seed: int | None = None,
    starting: Callable[[Case], object] = lambda case: None,
    scratch: Path | None = None,
) -> Iterator[Attempt | Failure]:
    """The answer's result in each case, smallest first. A case runs only when it is asked for."""
    seed = secrets.randbits(128) if seed is None else seed
    cluster.check_ranks(exercise.cases[0].n)
    for number, case in enumerate(_cases_that_fit(exercise)):
        starting(case)
        yield result_of_case(exercise, answer, number, seed, scratch)


def result_of_case(
    exercise: Exercise,
    answer: str,
    number: int,
    seed: int,
    scratch: Path | None = None,
    before_run: Callable[[], object] = lambda: None,
) -> Attempt | Failure:
    """Draw the inputs of the case with this index, run the answer on them, and judge it.

    Args:
        scratch: a folder to run in, where the answer finds only what the exercise gives it.
        before_run: is called when the inputs are ready.
    """
    case = exercise.cases[number]
    if not exercise.raw and case.n > max(cluster.default_ranks(), cluster.status().ranks):
        cluster.start(_cases_that_fit(exercise)[-1].n)  # grow once, and not for each larger case
    problem = draw(exercise, case, np.random.default_rng([seed, number]))
    with given.answer_folder(exercise, problem, scratch) as inputs:
        before_run()
        attempt = Attempt(case, problem, _run(exercise, answer, case, inputs))
    with _teachers_code(exercise):
        return judge(exercise, attempt) or attempt


def _cases_that_fit(exercise: Exercise) -> list[Case]:
    return [case for case in exercise.cases if case.n <= settings().max_ranks]


def draw(exercise: Exercise, case: Case, rng: np.random.Generator) -> Problem:
    with _teachers_code(exercise):
        problem = exercise.problem(case.n, rng, **case.params)
    if not isinstance(problem, Problem):
        raise BadInput(f"Exercise {exercise.id!r}: its `problem` must return a Problem.")
    return problem


@contextmanager
def _teachers_code(exercise: Exercise) -> Iterator[None]:
    """Run code of a teacher's file as it ran when it was loaded, and name the line that raises."""
    if not (origin := origin_of(exercise)):
        yield
        return
    try:
        with origin.entered():
            yield
    except MpikitError:
        raise
    except (Exception, SystemExit) as error:
        raise BadInput(f"Exercise {exercise.id!r} has a fault: {origin.describe(error)}") from None


def _run(exercise: Exercise, answer: str, case: Case, problem: Problem) -> Run:
    each = {name: by_rank(name, inputs, case.n) for name, inputs in problem.each.items()}
    if exercise.after and given.parse(answer):  # or a syntax error would be found in our lines
        answer = f"{answer.rstrip()}\n\n# The check goes on:\n{exercise.after}"
    outputs = [*problem.expected, *problem.outputs]
    return runner.run(
        answer,
        case.n,
        strict=exercise.strict and not exercise.raw,
        explore=exercise.explore and not exercise.raw,
        raw=exercise.raw,
        timeout=exercise.timeout,
        inputs=problem.shared,
        rank_inputs=[{name: each[name].get(rank) for name in each} for rank in range(case.n)],
        outputs=outputs,
        loads=partial(values.plain_loads, outputs),
        setup=[_HELPERS + exercise.before] if exercise.before else [],
    )


def judge(exercise: Exercise, attempt: Attempt) -> Failure | None:
    """The first thing wrong with this run, or with another order that its wildcards allow."""
    if failure := next(_failures(exercise, attempt), None):
        return failure
    for rerun in attempt.run.reruns:
        if other := next(_failures(exercise, Attempt(attempt.case, attempt.problem, rerun)), None):
            words = (
                f"{other.words} This happens only when a wildcard matches the senders in the order"
                " shown here, as it may on any run."
            )
            return Failure(other.reason, words, other.attempt, other.rank)
    return None


def _failures(exercise: Exercise, attempt: Attempt) -> Iterator[Failure]:
    """Only the first counts: each step takes for granted that the ones before it found nothing."""
    run = attempt.run
    for finding in run.errors:
        if finding.kind == "exception" and run.trace.finished:  # nobody raised: an output is unset
            yield Failure("value", f"{finding.title}. {finding.advice}", attempt)
        yield Failure(finding.kind, f"the run has an error ({finding.kind}).", attempt)
    yield from _wrong_values(attempt)
    for finding in run.findings:
        if finding.kind == "unchecked" and not exercise.raw:
            words = (
                f"the check cannot follow your communication ({finding.title}). Make every MPI call"
                " through mpi4py, from the main thread, with the calls that the lesson teaches."
            )
            yield Failure("unchecked", words, attempt)
    for rule in exercise.rules:
        try:
            complaint = rule.judge(attempt)
        except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError) as error:
            words = f"the check cannot use your results ({error!r}). Compare them with the task."
            yield Failure("unreadable", words, attempt)
        else:
            if complaint:
                yield Failure(rule.name, complaint, attempt)


def _wrong_values(attempt: Attempt) -> Iterator[Failure]:
    expected = {
        name: by_rank(name, wanted, attempt.n) for name, wanted in attempt.problem.expected.items()
    }
    for name, got in attempt.values.items():
        for rank in expected.get(name, range(attempt.n)):
            if kind := values.foreign_type(got[rank]):
                words = f"`{name}` holds a {kind}: use numbers, text, lists, dicts or NumPy arrays"
            elif name in expected:
                words = values.difference(name, got[rank], expected[name][rank]) or ""
            else:
                words = f"`{name}` is still `...`" if got[rank] is ... else ""
            if words:
                yield Failure("value", f"on rank {rank}, {words}.", attempt, rank)
