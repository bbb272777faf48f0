from dataclasses import replace

import pytest

from mpikit.exercises import Case
from mpikit.grading.marks import Mark, best, partial_share


def test_partial_credit_is_for_cases_that_needed_work(mirror):
    assert partial_share(mirror, [1]) == 0
    assert partial_share(mirror, [1, 2, 4]) == 0.5
    assert partial_share(replace(mirror, mend=True), [2, 4]) == 0
    assert partial_share(replace(mirror, cases=[Case(1), Case(1)]), [1]) == 0.5


@pytest.mark.parametrize(
    ("shares", "index"), [([0.5, 0], 0), ([0.5, 0.5], 1), ([None, 0.5], 0), ([1, None], 0)]
)
def test_the_best_answer_counts_and_a_blank_might_be_the_best(shares, index):
    marks = [Mark(f"x = {i}", share) for i, share in enumerate(shares)]
    assert best(marks) is marks[index]
