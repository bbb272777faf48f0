"""Widgets as kernels and tabs come and go: each appears once, and no dead slider moves."""

import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

pytestmark = [pytest.mark.browser, pytest.mark.mpi]

STORED = Path(__file__).parents[1] / "stored"
INTERACT = "mpikit.interact('print(size * 111); comm.Barrier()', n=(1, 3))"
ANOTHER_WIDGET = f"import mpikit\nmpikit.load({str(STORED / 'run-1.json')!r}).show()"
# A cell of each kind, and what it must show once.
KINDS = {
    INTERACT: ".mpikit-host, img",
    "%%mpi -n 2 --name two\nx = 1234 * 1001\ncomm.Barrier()": ".mpikit-host, img",
    "two.show(view='steps')": ".mpikit-host, img",
    "two.show(view='time')": ".mpikit-host, .mpikit-still",
    "mpikit.compare(two, two)": ".mpikit-host, img",
    "%%exercise ring\ncomm.Recv(np.zeros(1), (rank + 1) % size)": ".mpikit-host, img",
    "mpikit.predict(next(iter(mpikit.questions.course_questions())))": "b:text-is('Predict.')",
    "%progress": "table >> nth=0",
}


def begin(lab, name, *sources):
    """A new notebook in which these cells have run. The first of them is cell 0."""
    lab.new(name, "%load_ext mpikit\nimport mpikit\n" + sources[0], *sources[1:])
    # JupyterLab leaves cells that are far from the window out of the page.
    lab.page.set_viewport_size({"width": 1280, "height": 4000})
    lab.command("notebook:run-all-cells")


@pytest.fixture(autouse=True)
def tidy(lab):
    size = lab.page.viewport_size
    yield
    lab.page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
    lab.page.set_viewport_size(size)


def expect_each_once(lab):
    for index, shown in enumerate(KINDS.values()):
        outputs = lab.cell(index).locator(".jp-OutputArea")
        expect(outputs.locator(shown).locator("visible=true")).to_have_count(1)


def run_another_widget(lab):
    expect(lab.run(ANOTHER_WIDGET).locator("canvas")).to_have_count(1)


def slider(cell):
    return cell.get_by_role("slider", name="n", exact=True)


def expect_run(cell, n):
    """The slider, its label and the run all stand for `n` ranks."""
    expect(cell.locator(".mpikit-report")).to_contain_text(f"[0] {n * 111}")
    expect(cell.locator(".mpikit-sliders output")).to_have_text(str(n))
    expect(slider(cell)).to_have_value(str(n - 1))
    expect(cell.locator(".mpikit-running")).to_have_count(0)


def move(cell, n):
    slider(cell).fill(str(n - 1))
    expect_run(cell, n)


def expect_retired(cell, n):
    expect(slider(cell)).to_be_disabled()
    expect(cell).to_contain_text("Run the cell again to use the sliders.")
    expect_run(cell, n)


def expect_picture(cell):
    expect(cell.locator(".jp-OutputArea img")).to_be_visible()
    expect(cell.locator(".mpikit-host")).to_have_count(0)


def test_every_kind_appears_once_beside_a_second_notebook_after_reopening_and_after_a_restart(lab):
    begin(lab, "kinds.ipynb", *KINDS)
    cell = lab.cell(0)
    move(cell, 2)
    expect_each_once(lab)
    expect(cell.locator(".mpikit-still")).to_contain_text("n = 2")
    assert "[0] 222" in lab.save().cells[0].outputs[-1].data["text/html"]

    shutil.copy(STORED / "widgets-1.ipynb", lab.folder)  # as the first release saved it
    lab.open_tab("widgets-1.ipynb")
    run_another_widget(lab)
    expect_picture(lab.cell(1))
    expect_picture(lab.cell(2))
    expect(lab.cell(3).get_by_text("Measured in this run")).to_be_visible()
    lab.open_tab("kinds.ipynb")
    expect_each_once(lab)

    lab.close_tab()
    lab.open_tab("kinds.ipynb")
    expect_run(cell, 2)
    move(cell, 3)
    expect_each_once(lab)
    lab.cell(2).get_by_role("button", name="Next event").press("ArrowRight")
    expect(lab.cell(2)).to_contain_text("1235234")  # the reopened tab has asked for the values
    assert "1235234" not in str(lab.save())

    lab.restart_kernel()
    run_another_widget(lab)
    expect_retired(cell, 3)
    expect_each_once(lab)


def test_copies_of_a_slider_move_together_and_none_is_left_after_close_and_shut_down(lab):
    begin(lab, "copies.ipynb", INTERACT)
    lab.cell(0).locator(".cm-content").click()
    lab.command("notebook:duplicate-below")
    lab.command("notebook:create-output-view")
    view = lab.page.locator(".jp-LinkedOutputView")
    move(lab.cell(1), 2)
    expect_run(lab.cell(0), 2)
    expect_run(view, 2)

    lab.cell(0).locator(".cm-content").click()
    lab.save()
    lab.page.evaluate("void jupyterapp.commands.execute('notebook:close-and-shutdown')")
    lab.page.get_by_role("dialog").get_by_role("button", name="Ok").click()
    expect(lab.page.locator(".jp-NotebookPanel")).to_have_count(0)
    lab.open_tab("copies.ipynb")
    run_another_widget(lab)
    expect_picture(lab.cell(0))
    expect_picture(lab.cell(1))


def test_a_saved_notebook_is_live_after_a_reload_and_a_picture_under_a_new_kernel(lab):
    begin(lab, "saved.ipynb", "", "%%mpi -n 2\ncomm.Barrier()")
    saved = lab.save()
    outputs = saved.cells[1].outputs
    assert outputs[-1].data.keys() == {"image/png", "text/plain"}
    assert len(json.dumps(outputs)) < 30_000 and "class Painter" not in json.dumps(saved)

    lab.open("saved.ipynb")
    cell = lab.cell(1)
    expect(cell.locator("canvas[data-drawn]")).to_be_visible()
    expect(cell.locator(".jp-OutputArea img")).to_be_hidden()

    lab.shut_down_kernel()
    lab.open("saved.ipynb")
    expect_picture(cell)
    expect(cell).not_to_contain_text("widget")


def restart_from_another_window(lab):
    kernel = lab.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.session.kernel.id")
    assert lab.page.request.post(f"{lab.url}api/kernels/{kernel}/restart?token={lab.token}").ok


@pytest.mark.system
@pytest.mark.parametrize(
    "end",
    [
        pytest.param(lambda lab: lab.shut_down_kernel(), id="shut down"),
        pytest.param(restart_from_another_window, id="restarted elsewhere"),
    ],
)
def test_a_slider_stops_with_its_kernel(lab, end):
    begin(lab, "stops.ipynb", INTERACT)
    move(lab.cell(0), 2)
    end(lab)
    expect_retired(lab.cell(0), 2)


@pytest.mark.system
def test_a_slider_whose_kernel_dies_goes_back_to_the_run_that_is_shown(lab):
    fatal = "board.observe(lambda _: __import__('os')._exit(1), 'running')"
    begin(lab, "dies.ipynb", f"board = {INTERACT}\n{fatal}\nboard")
    cell = lab.cell(0)
    slider(cell).fill("2")
    lab.page.get_by_role("dialog").get_by_role("button", name="Ok").click()
    expect_retired(cell, 1)


@pytest.mark.system
def test_saved_widget_state_brings_back_no_dead_slider(lab):
    begin(lab, "state.ipynb", INTERACT)
    expect_run(lab.cell(0), 1)
    lab.command("@jupyter-widgets/jupyterlab-manager:saveWidgetState")
    lab.page.wait_for_function(
        "jupyterapp.commands.isToggled('@jupyter-widgets/jupyterlab-manager:saveWidgetState')"
    )
    assert "widgets" in lab.save().metadata
    lab.command("@jupyter-widgets/jupyterlab-manager:saveWidgetState")
    lab.shut_down_kernel()
    lab.open("state.ipynb")
    run_another_widget(lab)
    expect_picture(lab.cell(0))


@pytest.mark.system
def test_widgets_that_the_first_release_saved_work_beside_new_ones(lab):
    shutil.copy(STORED / "widget-state-1.ipynb", lab.folder)  # it holds that release's scripts
    lab.page.set_viewport_size({"width": 1280, "height": 4000})
    lab.open("widget-state-1.ipynb")
    run_another_widget(lab)
    expect(lab.cell(1).locator("canvas[data-drawn]")).to_be_visible()
    expect(lab.cell(2).locator(".mpikit-panel")).to_contain_text("Measured in this run")
    lab.theme("Dark")
    expect(lab.cell(1).locator(".mpikit-dark")).to_have_count(1)
    expect(lab.cell(3).locator(".mpikit-dark")).to_have_count(1)
    lab.theme("Light")
