"""Several runs on one board."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from browser.harness import ask

pytestmark = pytest.mark.browser
STORED = Path(__file__).parents[1] / "stored"


def test_the_reader_chooses_which_run_to_step_through(lab):
    lab.new("compare.ipynb")
    cell = lab.run(f"""
import mpikit
one = mpikit.load({str(STORED / "run-1.json")!r})
two = mpikit.load({str(STORED / "run-1-windows.json")!r})
mpikit.compare(one=one, two=two, view="steps")
""")
    titles = "timeline.scenes.map(scene => scene.diagram.title.slice(0, 3))"
    assert ask(cell, titles) == ["one"]
    cell.get_by_role("button", name="two").click()
    assert ask(cell, titles) == ["two"]
    expect(cell.locator(".mpikit-stepper")).to_be_visible()
    cell.get_by_role("button", name="Timeline").click()
    assert ask(cell, titles) == ["one", "two"]
    lab.shut_down_kernel()
