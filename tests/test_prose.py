import pytest

from mpikit.prose import name_ranks


@pytest.mark.parametrize(
    ("ranks", "words"),
    [([1], "rank 1"), ([2, 0], "ranks 0 and 2"), ([0, 1, 2, 3, 7], "ranks 0 to 3 and 7")],
)
def test_ranks_are_named_as_a_person_would(ranks, words):
    assert name_ranks(ranks) == words
