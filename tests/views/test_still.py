"""What a notebook saves of a run, and what is said of one without calls."""

import json

import pytest
from views.sketch import chrome_trace

import mpikit
from mpikit.views import text
from mpikit.views.exports import page
from mpikit.views.scene import VIEWS

pytestmark = pytest.mark.mpi


def saved(board):
    return board._repr_mimebundle_()[0]


@pytest.fixture(scope="module")
def leaky():
    return mpikit.run("comm.Dup().allreduce(1)", 2)


@pytest.mark.parametrize(
    ("program", "raw", "words"),
    [("comm.Barrier()", True, "raw"), ("pass", False, "no MPI call was recorded")],
)
def test_a_run_without_calls_says_why_everywhere(program, raw, words, leaky, tmp_path):
    mpikit.run(program, 2, raw=raw).save(tmp_path / "run.json")
    run = mpikit.load(tmp_path / "run.json")
    for view in ("timeline", "steps", "path", "data", "grid", "time"):
        bundle = saved(run.show(view=view))
        assert words in bundle["text/html"] and "image/png" not in bundle
    (written,) = run.plot().axes[0].texts
    assert words in written.get_text() and words in text.timeline(run.trace)
    assert words in json.dumps(chrome_trace(run.trace))
    assert "There is nothing to draw" in page.html(run)
    assert words in saved(mpikit.compare(run, leaky))["text/html"]


@pytest.mark.parametrize("view", VIEWS)
def test_compare_saves_each_runs_findings_under_its_title_in_every_view(leaky, view):
    html = saved(mpikit.compare(one=leaky, two=leaky, view=view))["text/html"]
    *_, first, second = html.replace("<b>two</b>", "<b>one</b>").split("<b>one</b>")
    assert "note (leak)" in first and "note (leak)" in second
    assert ("<img" in html) == (view in ("timeline", "steps", "path"))


def test_a_table_with_nothing_to_show_says_so(leaky):
    assert "no Cartesian communicator" in saved(leaky.show(view="grid"))["text/html"]
