"""The variables of %%px cells, in a run and under the cell."""

import pytest

pytestmark = pytest.mark.mpi


def test_a_cell_shows_earlier_variables_and_the_newest_of_very_many(px):
    px("early = 5\nglobals().update({f'many{i}': i for i in range(5000)})")
    shown = px("late = early + 1\nbreakpoint()")
    assert "breakpoint() kept the variables at line 3" in shown.text
    px("for i in range(5000): del globals()[f'many{i}']")
    variables = shown.run.variables[0]
    assert (variables["early"], variables["late"], variables["many4999"]) == ("5", "6", "4999")
    assert variables.keys().isdisjoint(["In", "Out", "exit", "comm", "many0"])


def test_ranks_that_were_halted_for_their_variables_still_hand_them_on(cell, px):
    shown = cell("%%px\nleft = (rank - 1) % size\ngot = comm.recv(source=left)")
    assert "left = 0" in shown.text
    assert "0" in [variables["left"] for variables in px("pass").run.variables]
