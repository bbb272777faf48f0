import json
import re
from functools import cache
from pathlib import Path
from types import ModuleType

import pytest
from casefile import CASES

from mpikit.diagnose import advice
from mpikit.diagnose.advice import Advice, Section

TESTS = Path(__file__).parents[1]
NOTEBOOKS = TESTS.parent / "notebooks"

# The cures that a case cannot follow, since they need a notebook, an exercise, a time limit or
# one of the two MPIs. Each has the test that follows it, as (its file in tests/, its name without
# "test_").
FOLLOWED_ELSEWHERE = {
    "causes.HANDLES_USED_UP": (
        "diagnose/causes/test_handles.py",
        "a_program_that_frees_each_communicator_has_room_for_all",
    ),
    **dict.fromkeys(
        [
            "refusals.WINDOW_NOT_SHARED",
            "refusals.EMPTY_SUBARRAY",
            "refusals.SUBARRAY_OUTSIDE_ARRAY",
        ],
        ("diagnose/test_refusals.py", "a_call_that_only_one_mpi_refuses_has_a_cure_that_works"),
    ),
    "endings.STILL_RUNNING": (
        "runs/test_advice_for_endings.py",
        "a_loop_that_never_ends_is_looked_for_and_mended",
    ),
    "endings.STILL_RUNNING_UNRECORDED": (
        "runs/test_advice_for_endings.py",
        "with_fewer_rounds_a_deadlock_after_too_many_open_messages_is_found",
    ),
    "endings.STILL_RUNNING_IN_TIMEIT": (
        "runs/test_advice_for_endings.py",
        "strict_explains_a_hang_in_a_later_loop_of_timeit",
    ),
    "endings.RANKS_FILL_MEMORY": (
        "runs/test_memory.py",
        "ranks_that_take_ever_more_are_stopped_and_the_next_run_works",
    ),
    "unchecked.TOO_LONG": (
        "runs/test_long_runs.py",
        "a_race_in_a_run_past_the_cap_is_found_with_fewer_rounds",
    ),
    "python.UNSET_OUTPUT": (
        "magics/test_mpi_magic.py",
        "an_output_that_no_rank_set_comes_back_once_it_is_assigned_at_the_top_level",
    ),
    **dict.fromkeys(
        ["python.NAME_OF_NAMED_CELL", "python.NAME_OF_NOTEBOOK", "python.NAME_OF_EARLIER_CELL"],
        ("magics/test_mpi_magic.py", "a_name_from_elsewhere_says_how_to_bring_it"),
    ),
    "python.NAME_WAS_LOST": (
        "px/test_mistakes.py",
        "after_a_deadlock_the_variables_are_back_and_the_losses_are_named",
    ),
    "python.NAME_NOT_PUSHED": (
        "px/test_options.py",
        "a_notebooks_variable_is_offered_with_a_cure_that_works",
    ),
    "python.NOT_IN_TARGETS": (
        "px/test_mistakes.py",
        "a_cell_that_some_ranks_missed_works_on_all_targets",
    ),
    "python.TAKEN_BY_EARLIER_RECEIVE": (
        "px/test_mistakes.py",
        "a_receive_from_running_a_cell_twice_is_named_and_the_cure_works",
    ),
    "python.BUSY_WITH_EARLIER_CODE": (
        "px/test_mistakes.py",
        "a_cell_that_waits_behind_unrecorded_code_says_so",
    ),
    "python.NAME_NOT_IN_TASK": (
        "exercises/test_checker.py",
        "an_answer_that_lacks_a_name_passes_once_it_defines_that",
    ),
}


def cures():
    """The name of each piece of advice that has a cure, such as "deadlock.NEAR_MISS"."""
    modules = {name: each for name, each in vars(advice).items() if isinstance(each, ModuleType)}
    return {
        f"{module_name}.{name}"
        for module_name, module in modules.items()
        for name, each in vars(module).items()
        if isinstance(each, Advice) and each.cure
    }


@cache
def headings(lesson):
    cells = json.loads((NOTEBOOKS / f"{lesson}.ipynb").read_text(encoding="utf-8"))["cells"]
    texts = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown"]
    return re.findall(r"^#+ (.*)", "\n".join(texts), re.MULTILINE)


def test_every_section_that_advice_points_to_is_in_its_lesson_once():
    places = [section.value for section in Section]
    assert [place for place in places if headings(place[0]).count(place[1]) != 1] == []


def test_jupyter_can_follow_a_link_to_every_section():
    """It does not decode an anchor, and fails on "%" and "=" in one."""
    assert [s for s in Section if not re.fullmatch(r"[\w ,:?()`-]+", s.value[1], re.ASCII)] == []


def test_a_case_that_names_its_advice_has_a_cured_program():
    assert not [case.name for case in CASES if case.advice and not case.cured.exists()]


def test_every_cure_is_followed_by_a_case_or_by_a_test():
    followed = {name for case in CASES for name in case.advice} | FOLLOWED_ELSEWHERE.keys()
    assert sorted(cures() - followed) == []


@pytest.mark.parametrize("name", FOLLOWED_ELSEWHERE)
def test_the_table_names_cures_and_tests_that_exist(name):
    file, test = FOLLOWED_ELSEWHERE[name]
    assert name in cures()
    assert f"def test_{test}(" in (TESTS / file).read_text(encoding="utf-8")
