"""Marks, and the points that they are worth."""

from collections.abc import Iterable
from dataclasses import dataclass

from mpikit.exercises.catalog import Catalog
from mpikit.exercises.model import Exercise
from mpikit.grading.submissions import Submission

ACCESS_ERROR_NOTE = (
    "This may be a limit of grading, if the answer passes in the notebook. A graded answer has only"
    " the files that the exercises give it and those handed in with the notebook. It cannot write"
    " outside its working folder, or use the network."
)


@dataclass(frozen=True)
class Mark:
    """What one answer earned, and why.

    Attributes:
        answer: The learner's code.
        share: Its share of the exercise's points, from 0 to 1. None leaves the mark blank.
        reason: Why the share is not 1.
        html: Its first failure in full.
        case_reasons: For each case that was tried, why it failed, or "". Empty unless one failed.
        access_error: Its first error that a limit of grading may have caused.
    """

    answer: str
    share: float | None
    reason: str = ""
    html: str = ""
    case_reasons: tuple[str, ...] = ()
    access_error: str = ""


def best(marks: Iterable[Mark]) -> Mark:
    """Choose the mark that counts among those for one exercise; of equal ones, the last.

    A blank might have been the best, so it counts unless another has full points.
    """

    def merit(mark: Mark) -> tuple[bool, bool, float]:
        return mark.share == 1, mark.share is None, mark.share or 0

    return sorted(marks, key=merit)[-1]


def earns_points(exercise: Exercise, n: int) -> bool:
    """Whether a passed case on `n` ranks earns part of the points. One that needs no work does not.

    The starter of a faulty program passes some cases, and one rank needs no communication.
    """
    return not exercise.mend and (n > 1 or exercise.most_ranks == 1)


def partial_share(exercise: Exercise, passed: Iterable[int]) -> float:
    """Work out the share of an answer that passes only the cases with these numbers of ranks."""
    return sum(earns_points(exercise, n) for n in passed) / len(exercise.cases)


@dataclass(frozen=True)
class Grades:
    """One learner's marks.

    Attributes:
        submission: What they handed in.
        exercises: All that are graded, answered or not.
        marks: The mark that counts for each exercise that was answered and checked, by its id.
    """

    submission: Submission
    exercises: Catalog
    marks: dict[str, Mark]

    def points(self, exercise: Exercise) -> float | None:
        """Return the points for one exercise, or None for a blank."""
        if mark := self.marks.get(exercise.id):
            return None if mark.share is None else round(float(exercise.points * mark.share), 2)
        return None if exercise.obstacle or self.submission.unread else 0.0

    @property
    def total(self) -> float | None:
        """The points for all that this machine can check, or None if one of those is blank."""
        each = [self.points(exercise) for exercise in self._checkable()]
        return None if None in each else round(sum(filter(None, each), 0.0), 2)

    @property
    def full_total(self) -> float:
        """The total that right answers would earn."""
        return sum(exercise.points for exercise in self._checkable())

    def _checkable(self) -> list[Exercise]:
        return [exercise for exercise in self.exercises.values() if not exercise.obstacle]

    @property
    def unchecked(self) -> list[str]:
        """The ids of the exercises that were answered, but need a library that is missing."""
        answered = self.submission.answers
        return [name for name in self.exercises if name in answered and name not in self.marks]

    @property
    def causes_of_blanks(self) -> list[str]:
        """Why marks are blank, for the teacher."""
        blanks = {name: mark.reason for name, mark in self.marks.items() if mark.share is None}
        blanks |= {name: self.exercises[name].obstacle for name in self.unchecked}
        return [*self.submission.unread, *(f"{name}: {cause}" for name, cause in blanks.items())]
