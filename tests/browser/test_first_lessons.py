"""A learner's first hour, in the real lessons."""

from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

pytestmark = [pytest.mark.browser, pytest.mark.mpi]
NOTEBOOKS = Path(__file__).parents[2] / "notebooks"


def begin(lab, name):
    """Open a lesson and load the extension; gives a function that runs a cell by its id."""
    ids = [cell.id for cell in nbformat.read(NOTEBOOKS / name, 4).cells]
    lab.open(name)

    def run(cell_id, retyped=None):
        lab.page.evaluate(
            """async index => {
                const notebook = jupyterapp.shell.currentWidget.content;
                await notebook.scrollToItem(notebook.activeCellIndex = index);
            }""",
            ids.index(cell_id),
        )
        cell = lab.page.locator(".jp-NotebookPanel:not(.lm-mod-hidden) .jp-Cell.jp-mod-active")
        if retyped:
            cell.locator(".cm-content").fill(retyped)
        lab.command("notebook:run-cell")
        return cell.locator(".jp-OutputArea")

    run("load")
    return run


def test_a_ring_runs_and_is_drawn(lab):
    output = begin(lab, "00_start.ipynb")("run-ring")
    expect(output).to_contain_text("visited: [0, 1, 2, 3]")
    expect(output.locator("canvas").first).to_be_visible()
    lab.shut_down_kernel()


def test_a_deadlock_is_explained_then_mended_and_marked_right(lab):
    run = begin(lab, "02_deadlock.ipynb")
    head = "%%exercise ring\nright, left = (rank + 1) % size, (rank - 1) % size\n"
    head += "from_left = np.zeros_like(mine)\n"
    output = run("exercise-ring", head + "comm.Recv(from_left, left)\ncomm.Send(mine, right)")
    expect(output).to_contain_text("ranks 0 and 1 wait for each other")
    expect(output).to_contain_text("rank 0, line 4")
    output = run("exercise-ring", head + "comm.Sendrecv(mine, right, 0, from_left, left)")
    expect(output).to_contain_text("✓")
    expect(output).not_to_contain_text("deadlock")
    lab.shut_down_kernel()
