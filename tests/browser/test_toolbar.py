"""The controls above a timeline, in a self-contained page."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

import mpikit
from browser.harness import ask, drawn, open_tools, watch_errors
from mpikit.views.exports.page import html

pytestmark = pytest.mark.browser
STORED = Path(__file__).parents[1] / "stored"
AT_FIRST = ["Timeline", "Step through", "More tabs and tools"]


@pytest.fixture
def page(chromium):
    with chromium.new_context(offline=True) as context:
        page = context.new_page()
        errors = watch_errors(page)
        page.set_content(html(mpikit.load(STORED / "run-1.json")))
        drawn(page)
        yield page
        assert errors == []


def controls(page):
    return page.locator(".mpikit :is(button, input):visible")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).press("Enter")


def test_three_controls_are_in_sight_and_one_key_opens_the_rest(page):
    expect(controls(page)).to_have_text(AT_FIRST)
    press(page, "More tabs and tools")
    for name in ("Bytes", "Time", "wall", "critical path", "Zoom out"):
        expect(page.get_by_role("button", name=name, exact=True)).to_be_visible()
    press(page, "Bytes")
    expect(page.get_by_role("button", name="Bytes", pressed=True)).to_be_focused()
    press(page, "More tabs and tools")
    expect(controls(page)).to_have_text(["Timeline", "Step through", "Bytes", AT_FIRST[-1]])


def test_a_clock_that_was_asked_for_is_in_sight_and_can_be_undone(page):
    page.goto("about:blank")
    page.set_content(html(mpikit.load(STORED / "run-1.json"), clock="wall"))
    press(page, "Undo: wall clock")
    assert ask(page, "timeline.settings.clock") == "logical"


def test_each_choice_stays_in_sight_with_a_button_that_undoes_it(page):
    open_tools(page)
    press(page, "model")
    page.get_by_role("searchbox", name="Filter").fill("tag 3")
    press(page, "More tabs and tools")
    drawn(page).press("+")
    for choice in ("model clock", "only “tag 3”", "zoomed in"):
        press(page, f"Undo: {choice}")
    expect(controls(page)).to_have_text(AT_FIRST)
    expect(controls(page).last).to_be_focused()
    state = "[timeline.settings.clock, timeline.emphasis.words, timeline.viewport.zoom]"
    assert ask(page, state) == ["logical", "", 1]
