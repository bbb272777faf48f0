"""A function of an earlier %%px cell is shown at its own line, under that cell's number."""

import pytest

pytestmark = pytest.mark.mpi


def test_a_call_in_an_earlier_cells_function_has_that_cells_line(shell, px):
    px("def sync():\n    comm.Barrier(\n    )")
    maker = f"cell [{shell.execution_count - 1}]"
    for _ in range(2):  # each cell's log has its own sites
        call = px("sync()").run.trace.calls[0]
        assert (call.line, call.place) == (2, f"{maker}, line 3")
        assert [frame.code for frame in call.frames] == ["sync()", "comm.Barrier()"]
