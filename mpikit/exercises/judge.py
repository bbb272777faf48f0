"""Judge one run of an answer: its findings, its values and the exercise's rules, in that order."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from mpikit.exercises import plain_data, values
from mpikit.exercises.model import Attempt, Exercise, by_rank

_ANY_VALUE = values.Satisfies(lambda value: True, "any value")


@dataclass(frozen=True)
class Failure:
    """Why an answer fails a case.

    Attributes:
        reason: "value", "unchecked", "unreadable", a finding's kind or a rule's name.
        words: What is wrong, written to follow "With 4 ranks: ".
        attempt: The run that failed.
        rank: The rank whose value is wrong, if that is the reason.
    """

    reason: str
    words: str
    attempt: Attempt
    rank: int | None = None

    @property
    def summary(self) -> str:
        """The case, and what is wrong in it."""
        return f"With {self.attempt.case}: {self.words}"

    @property
    def message(self) -> str:
        """The whole failure as plain text: the summary, and the errors of the run."""
        if self.reason == "value":
            return self.summary
        return "\n\n".join([self.summary, *(error.message for error in self.attempt.run.errors)])


def judge(exercise: Exercise, attempt: Attempt) -> Failure | None:
    """Find the first thing wrong with this run, or with another order that its wildcards allow."""
    if failure := next(_failures(exercise, attempt), None):
        return failure
    for rerun in attempt.run.reruns:
        if failure := next(_failures(exercise, replace(attempt, run=rerun)), None):
            words = (
                f"{failure.words} This happens only when a wildcard matches the senders in the"
                " order shown here, as it may on any run."
            )
            return replace(failure, words=words)
    return None


def _failures(exercise: Exercise, attempt: Attempt) -> Iterator[Failure]:
    """Yield what is wrong. Take only the first: each step assumes that the earlier ones passed."""
    yield from _errors(attempt)
    yield from _wrong_values(attempt)
    if not exercise.raw:
        yield from _unchecked_calls(attempt)
    yield from _broken_rules(exercise, attempt)


def _errors(attempt: Attempt) -> Iterator[Failure]:
    for finding in attempt.run.errors:
        if finding.kind == "exception" and attempt.trace.finished:
            # No rank raised, so the finding is about an output that was never set.
            yield Failure("value", f"{finding.title}. {finding.advice}", attempt)
        else:
            yield Failure(finding.kind, f"the run has an error ({finding.kind}).", attempt)


def _wrong_values(attempt: Attempt) -> Iterator[Failure]:
    expected = {
        name: by_rank(name, wanted, attempt.n) for name, wanted in attempt.problem.expected.items()
    }
    for name, got in attempt.values.items():
        # One of the problem's `outputs` is for the rules, but must be set, and be plain data.
        wanted = expected.get(name, dict.fromkeys(range(attempt.n), _ANY_VALUE))
        for rank in wanted:
            if words := _wrong_value(name, got[rank], wanted[rank]):
                yield Failure("value", f"on rank {rank}, {words}.", attempt, rank)


def _wrong_value(name: str, got: Any, wanted: Any) -> str | None:
    if kind := plain_data.foreign_type(got):
        return f"`{name}` holds a {kind}: use numbers, text, lists, dicts or NumPy arrays"
    return values.difference(name, got, wanted)


def _unchecked_calls(attempt: Attempt) -> Iterator[Failure]:
    """Fail communication that was not recorded, since it could break a rule unseen."""
    for finding in attempt.run.findings:
        if finding.kind == "unchecked":
            words = (
                f"the check cannot follow your communication ({finding.title}). Make every MPI call"
                " through mpi4py, from the main thread, with the calls that the lesson teaches."
            )
            yield Failure("unchecked", words, attempt)


def _broken_rules(exercise: Exercise, attempt: Attempt) -> Iterator[Failure]:
    for rule in exercise.rules:
        try:
            complaint = rule.judge(attempt)
        except (*values.WRONG_KIND_OF_VALUE, ArithmeticError) as error:
            words = f"the check cannot use your results ({error!r}). Compare them with the task."
            yield Failure("unreadable", words, attempt)
        else:
            if complaint:
                yield Failure(rule.name, complaint, attempt)
