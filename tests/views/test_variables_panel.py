"""The Variables panel, and that its values stay out of a saved notebook."""

import base64
import json

import nbformat
import pytest
from kernel import execute, plain_text

from mpikit.trace.build import build
from mpikit.trace.events import Begin, Variables
from mpikit.views.panels.variables import variables_tables


def stopped(*by_rank):
    logs = [[Begin(0.0), Variables(3, 0, "stopped", values, "f")] for values in by_rank]
    return variables_tables(build("", [*logs, [Begin(0.0)]]))


def test_differences_come_first_and_the_odd_one_is_marked():
    html = stopped(*({"same": "'<b>'", "n": n} for n in "445"))
    assert '<td>4</td><td>4</td><td class="mpikit-odd">5</td>' in html
    assert html.index("<th>n<") < html.index('<th>same</th><td colspan="3">&#x27;&lt;b&gt;')
    assert "running at line 3, in f()" in html
    assert "The variables of rank 3 could not be read" in html


def test_long_values_of_many_ranks_are_listed_under_each_other():
    html = stopped(*({"a": str(rank // 8) * 30} for rank in range(16)))
    assert f"<dt>ranks 8 to 15</dt><dd>{'1' * 30}</dd>" in html


@pytest.mark.mpi
def test_a_saved_notebook_has_only_the_values_on_quoted_lines(tmp_path):
    program = "word = 'Zebra' + 'Quux'\nbreakpoint()\ngot = comm.sendrecv(word, 1 - rank)\n"
    sources = [
        "%load_ext mpikit",
        f"%%mpi -n 2 --view variables\n{program}",
        f"%%mpi -n 2 --expect exception\n{program}none = 0\n1 / none",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    execute(notebook, tmp_path, store_widget_state=True)
    models = notebook.metadata.widgets["application/vnd.jupyter.widget-state+json"]["state"]
    buffers = [each["data"] for model in models.values() for each in model.get("buffers", ())]
    assert buffers
    saved = json.dumps(notebook).encode() + b"".join(map(base64.b64decode, buffers))
    assert b"ZebraQuux" not in saved
    assert "none = 0" in plain_text(notebook.cells[2])


def test_a_2d_array_has_one_row_to_a_line():
    html = stopped({"u": "[[0, 10, …, ?], …, [100, 1, …, 2]] int64, shape (9, 9)"})
    assert ">  0 10 … ?\n  ⋮\n100  1 … 2<" in html


def test_no_heading_of_ranks_stands_over_values_that_are_listed():
    html = stopped(*({"a": str(rank) * 30} for rank in range(16)))
    assert "<th>15</th>" not in html
