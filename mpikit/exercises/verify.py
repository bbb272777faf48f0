"""Prove an exercise: its starter fails, right answers pass, and wrong ones are caught."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from mpikit.exercises.checker import Failure, is_attempted, results
from mpikit.exercises.model import Exercise


def flaws(exercise: Exercise, seed: int | None = None) -> Iterator[str]:
    """Everything that is wrong with the exercise, in words."""
    wishes = {
        "a solution with an explanation": exercise.solution and exercise.explanation,
        "a hint": exercise.hints,
        "a second right answer, in also_right": exercise.also_right,
        "two wrong answers": len(exercise.wrong) >= 2,
    }
    yield from (f"it needs {wish}" for wish, granted in wishes.items() if not granted)
    rights = {f"also_right[{i}]": code for i, code in enumerate(exercise.also_right)}
    for label, code in {"the solution": exercise.solution, **rights}.items():
        if not is_attempted(exercise, code):
            yield f"{label} is no different from the starter"
        elif failure := first_failure(exercise, code, seed):
            yield f"{label} is rejected. {failure.message}"
    for i, wrong in enumerate(exercise.wrong):
        if not (failure := first_failure(exercise, wrong.code, seed)):
            yield f"wrong[{i}] passes, but should be rejected for {wrong.because}"
        elif failure.reason not in wrong.because.replace(" ", "").split(","):
            yield (
                f"wrong[{i}] is rejected for {failure.reason}, not for {wrong.because}."
                f" {failure.message}"
            )
    # Really run, or the starter with any idle line added would pass.
    if not first_failure(exercise, exercise.starter, seed):
        yield "the starter passes"


def first_failure(exercise: Exercise, code: str, seed: int | None) -> Failure | None:
    """In an empty folder, as in grading: a solution must not rest on a file that is not given."""
    with TemporaryDirectory(prefix="mpikit-verify-", ignore_cleanup_errors=True) as scratch:
        each = results(exercise, code, seed, scratch=Path(scratch))
        return next((result for result in each if isinstance(result, Failure)), None)
