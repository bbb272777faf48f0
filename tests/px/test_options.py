"""ipyparallel's options and views work on mpikit's ranks as they do on its own."""

import kernel
import nbformat
import pytest
from ipyparallel import CompositeError

pytestmark = pytest.mark.mpi


@pytest.fixture(autouse=True)
def usual_view(cell):
    cell("view = mpikit.client().activate()")


def test_views_and_cells_share_their_variables(px, cell, shell):
    cell("lazy = mpikit.client()[:]\nlazy.scatter('part', list(range(8)))")
    cell("lazy.push({'factor': 10})")
    px("part = [factor * each for each in part]")
    cell("whole = view.gather('part')\nfirst = view.pull('part', targets=0)")
    assert shell.user_ns["whole"] == list(range(0, 80, 10))
    assert shell.user_ns["first"] == [0, 10]


def test_targets_and_pxconfig_choose_the_ranks(cell):
    assert cell("%%px --targets ::2\nprint('x')").lines == ["[0] x", "[2] x"]
    assert "the engines are 0, 1, 2 and 3" in str(cell("%%px --targets 1,9\nprint('x')").error)
    assert cell("%pxconfig --targets 1\n%px print('x')").lines == ["[1] x"]
    assert len(cell("%pxconfig --targets all\n%px print('x')").lines) == 4
    assert cell("mpikit.client().activate(3, '_last')\n%px_last print('x')").lines == ["[3] x"]


def test_a_view_blocks_and_is_recorded_unless_it_is_told_not_to(cell):
    cell("plain = mpikit.client()[:]\nplain.activate()\nplain.map_sync(abs, range(4))")
    assert "<timeline: 4 ranks" in cell("%%px\ncomm.Barrier()").text
    cell("plain.block = False")
    assert "Not recorded" in cell("%%px\nprint(comm.allreduce(1))").text
    assert cell("%pxresult").lines.count("4") == 4
    assert "<timeline: 4 ranks" in cell("%%px --block\ncomm.Barrier()").text


def test_a_cell_that_does_not_block_can_wait_for_a_later_one(px, cell):
    cell("%%px --noblock --targets 0\nanswer = comm.recv(source=1)")
    assert "rank 0 is still busy" in cell("%%px --targets 1\ncomm.send(42, 0)").text
    assert px("print(answer)", "--targets 0").lines == ["[0] 42"]


def test_local_runs_the_cell_in_the_notebook_too(cell, shell):
    shown = cell("%%px --local\nboth = 7\nprint('once')")
    assert shown.lines.count("once") == 5
    assert shell.user_ns["both"] == 7
    assert shell.user_ns["view"]["both"] == [7] * 4


def test_outputs_can_be_grouped_and_kept(px, cell, shell):
    shown = px("print('a')\ncomm.Barrier()\nprint('b')\nrank + 10", "--group-outputs=engine")
    assert "[stdout:2] \na\nb\n" in shown.text
    result = shell.user_ns["ar"]
    assert result.stdout == ["a\nb\n"] * 4
    assert [reply.data["text/plain"] for reply in result.get()] == ["10", "11", "12", "13"]
    cell("%%px --out ar\n1 / rank")
    with pytest.raises(CompositeError, match="ZeroDivisionError"):
        shell.user_ns["ar"].get()


def test_autopx_records_every_cell(cell):
    cell("%autopx")
    try:
        assert "<timeline: 4 ranks" in cell("total = comm.allreduce(1)").text
        assert cell("%%px -t 2\nprint(total)").lines == ["[2] 4"]
    finally:
        cell("%autopx")
    assert cell("print('total' in globals())").lines == ["False"]


@pytest.mark.parametrize(
    ("source", "line"),
    [("\n\n%%px\n\n1 / 0", 5), ("x = 1  # 1 / 0\n%px 1 / 0\nx", 2), ("%%time\n%%px\n1 / 0", 3)],
)
def test_lines_are_those_beside_the_cell(cell, source, line):
    assert f"line {line}, in <module>" in cell(source).text


def test_a_cell_may_be_indented_and_may_read_its_arguments(px):
    source = "  import argparse\n  print(argparse.ArgumentParser().parse_args())"
    assert px(source, "-t 0").lines == ["[0] Namespace()"]


def test_a_notebooks_variable_is_offered_with_a_cure_that_works(cell, px):
    cell("only_here = 3")
    cure = "mpikit.client()[:]['only_here'] = only_here"
    assert cure in " ".join(cell("%px only_here").text.split())
    cell(cure)
    assert px("print(only_here)", "-t 0").lines == ["[0] 3"]


def test_a_courses_last_cell_and_second_start_work(px, cell):
    px("old = 1\n%reset -f")
    px("old = comm.allreduce(rank)")
    assert cell("rc = mpikit.client()\nrc.cluster.stop_cluster_sync()\nrc.close()").error is None
    assert "were replaced" not in px("assert 'old' not in globals()\nold = 2").text
    assert "mpikit.client()" in str(cell("view['old']").error)
    cell("mpikit.client()[:].activate()")
    assert "without those variables" in cell("%cluster -n 2").text
    after = px("print('old' in globals())")
    assert after.lines == ["[0] False", "[1] False"]
    assert "number of ranks is now 2" in after.text


def test_a_stock_cluster_in_the_same_notebook_keeps_its_px(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    sources = [
        "%load_ext mpikit\nimport mpikit, ipyparallel as ipp",
        "rc = ipp.Cluster(n=1, log_level=50).start_and_connect_sync()",
        "%%px\nowner = 'stock'",
        "mpikit.client().activate(suffix='_kit')\n%px_kit owner = 'kit'",
        "%px owner += '!'\nprint(rc[:]['owner'], mpikit.client()[0]['owner'])",
        "rc.cluster.stop_cluster_sync()",
    ]
    book = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    kernel.execute(book, tmp_path)
    assert "['stock!'] kit" in kernel.plain_text(book.cells[4])
