"""The self-contained page, opened from a file with no network."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

import mpikit
from browser.harness import drawn, middle, watch_errors
from mpikit.views.exports.page import html

pytestmark = pytest.mark.browser
STORED = Path(__file__).parents[1] / "stored"


def test_the_page_works_offline_in_the_browsers_theme_and_keeps_text_as_text(chromium, tmp_path):
    run = mpikit.load(STORED / "run-1.json")
    attack = '</script><img src=x onerror="window.injected = 1">'
    run.trace.text[:] = [attack] * len(run.trace.text)
    file = tmp_path / "un été.html"
    file.write_text(html(run), encoding="utf-8")
    with chromium.new_context(offline=True, color_scheme="dark") as context:
        page = context.new_page()
        errors = watch_errors(page)
        page.goto(file.as_uri())
        drawn(page).hover(position=middle(page, "message"))
        expect(page.get_by_role("tooltip")).to_contain_text("tag 3")
        drawn(page).click(position=middle(page, "message"))
        expect(page.locator(".mpikit-here")).to_contain_text(attack)
        assert page.evaluate("window.injected") is None

        expect(page.locator(".mpikit-dark")).to_have_count(1)
        page.emulate_media(color_scheme="light")
        expect(page.locator(".mpikit-dark")).to_have_count(0)
        assert errors == []


def test_a_call_in_another_file_shows_its_code_and_the_way_there(chromium, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("halo.py").write_text("def swap(comm):\n    comm.sendrecv(\n  '<i>', 1 - comm.rank)")
    Path("page.html").write_text(html(mpikit.run("import halo\nhalo.swap(comm)", 2)), "utf-8")
    with chromium.new_context(offline=True) as context:
        page = context.new_page()
        errors = watch_errors(page)
        page.goto((tmp_path / "page.html").as_uri())
        drawn(page).press("n")
        expect(page.locator(".mpikit-quote > div")).to_have_text(
            [
                "halo.py, line 2comm.sendrecv('<i>', 1 - comm.rank)",
                "called from line 2halo.swap(comm)",
            ]
        )
        page.get_by_text("Step through").click()
        page.get_by_role("button", name="Next event").click()
        expect(page.locator(".mpikit-stepper")).to_contain_text("in sendrecv, halo.py, line 2")
        assert errors == []
