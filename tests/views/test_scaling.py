"""The numbers, the table and the picture of `mpikit.scaling`, from given times."""

import math
import re

import pytest

from mpikit.diagnose.exceptions import syntax_error
from mpikit.views import scaling
from mpikit.views.scaling import Scaling

TIMES = {1: [8.0, 7.0, 8.5], 2: [5.0, 5.0, 5.0], 4: [4.0, 4.0, 4.0]}
ERRORS = [syntax_error("<b> = 1", "<cell>", ())]


def test_speed_up_and_efficiency_come_from_the_medians():
    result = Scaling(TIMES, {}, weak=False, cores=8)
    assert result.seconds == {1: 8, 2: 5, 4: 4}
    assert result.speedup == {1: 1, 2: 1.6, 4: 2}
    assert result.efficiency == {1: 1, 2: 0.8, 4: 0.5}
    assert "cores here" not in repr(result)


def test_in_weak_scaling_a_constant_time_is_ideal():
    result = Scaling({1: [2.0], 2: [2.0], 4: [4.0]}, {}, weak=True, cores=8)
    assert result.efficiency == {1: 1, 2: 1, 4: 0.5}
    assert result.speedup == {1: 1, 2: 2, 4: 2}


def test_the_fewest_ranks_that_work_are_the_baseline():
    result = Scaling({2: [4.0], 8: [2.0]}, {1: ERRORS}, weak=False, cores=8)
    assert result.ideal == {2: 1, 8: 4}
    assert result.efficiency == {2: 1, 8: 0.5}
    title, _, failed, *_ = repr(result).splitlines()
    assert title.endswith("compared with 2 ranks")
    assert failed.split() == ["1", "failed", "exception"]
    assert "&lt;b&gt; = 1" in re.sub("<[^>]*>", "", scaling._html(result))


@pytest.mark.parametrize(
    ("times", "cores", "words"),
    [
        (TIMES, 2, "With 4 ranks, the ranks outnumber the 2 cores"),
        (TIMES, 1.5, "With 2 and 4 ranks, the ranks outnumber the 1.5 cores"),
        (TIMES, None, "does not know whether each rank"),
        ({1: [0.001]}, 2, "too short"),
        ({1: [1.0, 2.0, 3.0]}, 2, "differ much"),
    ],
)
def test_a_note_says_why_the_numbers_may_mislead(times, cores, words):
    result = Scaling(times, {}, weak=False, cores=cores)
    assert words in repr(result)
    assert words in scaling._html(result)


def test_a_busy_machine_gets_a_note():
    assert "Other programs were using 1.5 cores" in repr(Scaling(TIMES, {}, False, 8, 1.52))
    assert "Other programs" not in repr(Scaling(TIMES, {}, False, 8, 0.1))


def test_the_picture_starts_at_zero_and_no_line_reaches_a_failed_or_crowded_run():
    result = Scaling(TIMES | {8: [0.5]}, {3: ERRORS}, weak=False, cores=4)
    for axes, highest in zip(result.plot().axes, (16, 200), strict=True):
        bottom, top = axes.get_ylim()
        assert bottom == 0
        assert top > highest
        _, line, crowded = axes.lines
        assert [n for n, value in line.get_xydata() if not math.isnan(value)] == [1, 2, 4]
        assert list(crowded.get_xdata()) == [8]


def test_a_program_that_always_fails_has_its_error_once():
    result = Scaling({}, {1: ERRORS, 2: ERRORS}, weak=False, cores=2)
    assert not result.ok
    assert result.speedup == {}
    assert repr(result).count("SyntaxError") == ERRORS[0].message.count("SyntaxError")
