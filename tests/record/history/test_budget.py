"""Following the variables stops in time, and soon in a program that times itself."""

import pytest

from mpikit.record.history import budget


@pytest.fixture
def followed(monkeypatch):
    """Count the calls that are followed, when each takes `gap` seconds and its note `seconds`."""

    def count(text="", ranks=4, gap=1e-5, seconds=5e-5, characters=20, loop=0, wait=0):
        calls = 0
        monkeypatch.setattr(
            budget, "monotonic", lambda: wait * bool(calls) + calls * (gap + seconds)
        )
        left = budget.Budget(ranks)
        left.look_for_clock(text)
        while left.allows_a_call():
            left.spend(seconds, characters)
            calls += 1
            if loop and calls >= loop:  # it has this many calls
                left.count_repeat(calls % loop)
        return calls

    return count


def test_the_ranks_share_the_calls(followed):
    assert [followed(ranks=ranks) for ranks in (2, 4, 16)] == [2000, 1000, 400]


def test_slow_or_long_notes_end_it_sooner(followed):
    assert followed(seconds=0.2) == 3
    assert followed(characters=300_000) == 4


@pytest.mark.parametrize("text", ["t = MPI.Wtime()", "time.time()", "perf_counter()", "%%time"])
def test_a_tight_loop_is_soon_left_alone_if_the_program_reads_a_clock(followed, text):
    assert followed(text) == 250
    assert followed(text, loop=1) == 21
    assert followed(text, loop=5) == 5 * 21
    assert followed(text, loop=1, wait=60) == 21
    assert followed(text, gap=0.01) == 1000


def test_sleeping_is_not_timing(followed):
    assert followed("import time\nwork_time = 1\ntime.sleep(work_time)", loop=1) == 1000
