"""What a %%px cell has of IPython beyond a %%mpi cell: settings and extensions that last."""

import os

import pytest

pytestmark = pytest.mark.mpi


def test_autoreload_sees_an_edit_between_two_cells(px, tmp_path):
    module = tmp_path / "edited_between_cells.py"
    module.write_text("def answer(): return 1")
    px(f"import sys\nsys.path.append({str(tmp_path)!r})\n%load_ext autoreload", "-t 0")
    px("%autoreload 1\n%aimport edited_between_cells", "-t 0")
    module.write_text("def answer(): return 22")
    os.utime(module, (0, module.stat().st_mtime + 10))
    assert px("edited_between_cells.answer()", "-t 0").lines == ["[0] 22"]


def test_timeit_does_not_wait_for_ranks_that_are_no_targets(px):
    cell = "%timeit -n 5 -r 1 comm.sendrecv(0, 1 - rank)"
    shown = px(cell, "-t 0:2", findings=["unchecked"])
    assert not shown.run.trace.blind and len(shown.lines) == 2


def test_bash_leaves_no_thread_that_would_go_unchecked(px):
    assert px("%%bash\necho hello", "-t 1").lines == ["[1] hello"]


def test_postponed_annotations_last_to_the_next_cell(px):
    px("from __future__ import annotations", "-t 2")
    assert px("def annotated(x: NotYet): ...\nannotated(1)", "-t 2").lines == []
