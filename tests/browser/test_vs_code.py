"""What a kernel gives to VS Code: ordinary widget outputs. JupyterLab can show those too."""

import pytest
from playwright.sync_api import expect

from browser.harness import ask

pytestmark = [pytest.mark.browser, pytest.mark.mpi]

WIDGET = "application/vnd.jupyter.widget-view+json"


def test_widgets_are_live_and_their_outputs_keep_a_picture_for_reopening(lab):
    lab.new("vs_code.ipynb", "")
    lab.run("__vsc_ipynb_file__ = 'vs_code.ipynb'\n%load_ext mpikit\nimport mpikit")
    gate = lab.folder / "vs-code-gate"
    waiting = f"import os, time\nwhile not os.path.exists({gate.name!r}): time.sleep(0.01)"
    cell = lab.start(f"%%mpi -n 2\ncomm.Barrier()\n{waiting}")
    expect(cell.locator("canvas[data-drawn]")).to_have_count(1)  # while it runs
    gate.touch()
    lab.finish()
    expect(cell.locator(".mpikit-host, img")).to_have_count(1)
    assert ask(cell, "timeline.painted.hits.length") > 0

    sliders = lab.run("mpikit.interact('print(size * 111); comm.Barrier()', n=(1, 2))")
    sliders.get_by_role("slider").first.press("End")
    expect(sliders.locator(".mpikit-report")).to_contain_text("222")
    lab.run("%%exercise ring\npass")

    *_, timeline, interact, exercise = lab.save().cells
    assert timeline.outputs[-1].data.keys() == {WIDGET, "image/png", "text/plain"}
    assert interact.outputs[-1].data.keys() == {WIDGET, "image/png", "text/html", "text/plain"}
    assert "Not yet" in exercise.outputs[0].data["text/html"]
    lab.shut_down_kernel()
