"""The decision whether ranks serve another run. test_pool.py tries it on real ranks."""

import pytest

from mpikit.cluster.reuse import UNKNOWN, Outcome, why_not
from mpikit.trace.events import Swept

CLEAN = Swept(True)
FINISHED = Outcome("ended", (CLEAN, CLEAN))


@pytest.mark.parametrize("last_run", [None, FINISHED])
def test_new_ranks_and_clean_ones_are_reused_unless_the_client_had_them(last_run):
    assert why_not(last_run, used_by_client=False) is None
    assert "client" in why_not(last_run, used_by_client=True)


def test_a_run_that_never_reported_its_outcome_costs_its_ranks():
    assert "abandoned" in why_not(UNKNOWN, False)


@pytest.mark.parametrize("stop", ["stuck", "timeout", "interrupt", "killed", "memory"])
def test_a_run_that_was_stopped_costs_its_ranks_even_if_all_look_clean(stop):
    assert why_not(Outcome(stop, (CLEAN, CLEAN)), False) == f"the run was stopped ({stop})"


def test_one_rank_that_did_not_finish_is_enough():
    assert why_not(Outcome("ended", (CLEAN, None)), False) == "not every rank finished the program"


def test_a_ranks_own_obstacle_is_the_reason():
    sweeps = (CLEAN, Swept(False, obstacle="it imported scipy"))
    assert why_not(Outcome("ended", sweeps), False) == "rank 1: it imported scipy"


def test_an_unclean_rank_that_gives_no_reason_is_not_reused_either():
    assert why_not(Outcome("ended", (Swept(False),)), False)


@pytest.mark.parametrize("kind", ["needs-buffering", "type-mismatch", "buffer-in-use"])
def test_an_error_that_leaves_nothing_behind_keeps_the_ranks_but_hides_no_other(kind):
    assert why_not(Outcome("ended", (CLEAN,), (kind,)), False) is None
    assert "(a-new-kind)" in why_not(Outcome("ended", (CLEAN,), (kind, "a-new-kind")), False)
