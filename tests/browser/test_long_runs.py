"""The detail of a long run, which the page gets from the kernel."""

import pytest
from playwright.sync_api import expect

from browser.harness import ask, drawn, middle

pytestmark = [pytest.mark.browser, pytest.mark.mpi]

SOON = {"timeout": 15_000}


def test_a_fold_opens_when_it_is_zoomed_into_until_the_kernel_has_gone(lab):
    lab.new("long.ipynb")
    lab.run("%load_ext mpikit")
    cell = lab.run("%%mpi -n 2 --clock logical\nfor i in range(3000):\n    comm.Barrier()")
    expect(cell).to_contain_text("Double-click a hatched bar", **SOON)
    drawn(cell).dblclick(position=middle(cell, "folded"))
    expect(cell.locator(".mpikit-zooming")).to_have_text("", **SOON)
    assert 20 < ask(cell, "timeline.painted.hits.filter(hit => hit.isCall).length") < 100
    cell.get_by_role("button", name="Step through").click()
    assert 20 < ask(cell, "timeline.painted.hits.filter(hit => hit.isCall).length") < 100
    cell.get_by_role("button", name="Timeline", exact=True).click()
    assert ask(cell, "timeline.viewport.zoom") == 1
    lab.shut_down_kernel()
    expect(cell).to_contain_text("The kernel has stopped", **SOON)
