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


def test_a_module_that_was_edited_after_its_import_is_not_misquoted(px, tmp_path):
    module = tmp_path / "edited_later.py"
    module.write_text("def same(comm):\n    comm.Barrier()\ndef moved(comm):\n    comm.Barrier()\n")
    px(f"import runpy\nedited = runpy.run_path({str(module)!r})")
    module.write_text(module.read_text().replace("def moved", "\ndef moved"))
    calls = px("edited['same'](comm)\nedited['moved'](comm)").run.trace.lanes[0].calls
    assert [call.frames[-1].code for call in calls] == ["comm.Barrier()", ""]
    assert calls[1].place.endswith("edited_later.py (as it was before your edit), line 4")
