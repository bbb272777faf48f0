"""The decision whether ranks serve another run. test_pool.py tries it on real ranks."""

import pytest

from mpikit.cluster.reuse import UNKNOWN, Outcome, why_not, why_not_go_on
from mpikit.trace.events import Swept

CLEAN = Swept(True)
FINISHED = Outcome("ended", (CLEAN, CLEAN))


@pytest.mark.parametrize("last_run", [None, FINISHED])
def test_new_ranks_and_clean_ones_are_reused(last_run):
    assert why_not(last_run) is None


def test_a_run_that_never_reported_its_outcome_costs_its_ranks():
    assert "abandoned" in why_not(UNKNOWN)


@pytest.mark.parametrize("stop", ["stuck", "timeout", "interrupt", "killed", "memory"])
def test_a_run_that_was_stopped_costs_its_ranks_even_if_all_look_clean(stop):
    assert why_not(Outcome(stop, (CLEAN, CLEAN))) == f"the run was stopped ({stop})"


def test_one_rank_that_did_not_finish_is_enough():
    assert why_not(Outcome("ended", (CLEAN, None))) == "not every rank finished the program"


def test_a_ranks_own_obstacle_is_the_reason():
    sweeps = (CLEAN, Swept(False, obstacle="it imported scipy"))
    assert why_not(Outcome("ended", sweeps)) == "rank 1: it imported scipy"


def test_an_unclean_rank_that_gives_no_reason_is_not_reused_either():
    assert why_not(Outcome("ended", (Swept(False),)))


@pytest.mark.parametrize("kind", ["needs-buffering", "type-mismatch", "buffer-in-use"])
def test_an_error_that_leaves_nothing_behind_keeps_the_ranks_but_hides_no_other(kind):
    assert why_not(Outcome("ended", (CLEAN,), (kind,))) is None
    assert "(a-new-kind)" in why_not(Outcome("ended", (CLEAN,), (kind, "a-new-kind")))


def test_px_ranks_go_on_with_whatever_a_finished_cell_left_open():
    assert why_not_go_on(Outcome("ended", (Swept(False),), ("type-mismatch", "exception"))) is None


@pytest.mark.parametrize(
    "outcome",
    [
        UNKNOWN,
        Outcome("stuck"),
        Outcome("ended", (CLEAN, None)),
        Outcome("ended", (CLEAN,), ("collective-mismatch",)),
        Outcome("ended", (CLEAN,), failed_half_way=True),
    ],
)
def test_px_ranks_are_replaced_if_the_mended_cell_could_go_wrong_on_them(outcome):
    assert why_not_go_on(outcome)
