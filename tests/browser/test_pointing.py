"""What the pointer, the keys and the filter bring out, in the page of a 2 x 2 halo exchange."""

from types import SimpleNamespace

import pytest
from views.sketch import halo

from browser.harness import ask, drawn, middle, open_tools, watch_errors
from mpikit.views.exports.page import html

pytestmark = pytest.mark.browser

BROUGHT_OUT = "timeline.broughtOut.map(hit => `${hit.lookName} ${hit.shape.label}`.split('|')[0])"
# Rank 0's first real call receives from rank 2.
ONE_MESSAGE = [
    "local Irecv",
    "local Isend",
    "blocked Waitall",
    "blocked Waitall",
    "receiving from 2",
    "sending to 0",
    "message ",
]


@pytest.fixture(scope="module")
def page(chromium):
    run = SimpleNamespace(trace=halo(2, 2), findings=[], stdout=[], stderr=[], strict=False)
    with chromium.new_context() as context:
        page = context.new_page()
        errors = watch_errors(page)
        page.set_content(html(run, "logical"))
        yield page
    assert errors == []


def test_pointing_at_a_call_brings_out_its_request_its_message_and_its_partner(page):
    plain = ask(page, "canvas.toDataURL()")
    drawn(page).hover(position=middle(page, "local"))
    assert sorted(ask(page, BROUGHT_OUT)) == sorted(ONE_MESSAGE)
    assert ask(page, "canvas.toDataURL()") != plain
    page.mouse.move(0, 0)
    page.wait_for_function("!document.querySelector('.mpikit').board.timeline.broughtOut.length")
    assert ask(page, "canvas.toDataURL()") == plain


def test_the_keys_bring_out_the_same(page):
    for key in "nn":
        drawn(page).press(key)
    assert sorted(ask(page, BROUGHT_OUT)) == sorted(ONE_MESSAGE)
    drawn(page).press("Escape")
    assert ask(page, BROUGHT_OUT) == []


def test_the_filter_matches_a_label_in_any_form_and_a_tip(page):
    open_tools(page)
    count = """timeline.scenes[0].diagram.layers.local.filter(
        bar => !timeline.emphasis.testFor(timeline.scenes[0])(null, bar)).length"""
    for words, expected in {"isend to 1": 2, "←3": 2, "on rank 0,": 4, "Isend to 7": 0}.items():
        page.get_by_role("searchbox").fill(words)
        assert ask(page, count) == expected, words
    page.get_by_role("searchbox").fill("")


def test_the_key_stays_inside_a_narrow_window(page):
    size = page.viewport_size
    page.set_viewport_size({"width": 240, "height": 800})
    overhang = """(() => {
        const { surface } = timeline;
        let most = 0;
        surface.text = (x, y, text, ink, size) => {
            const isInKey = y > timeline.painted.axisY + timeline.tables.sizes.axisHeight;
            if (isInKey) most = Math.max(most, x + surface.measure(text, size));
        };
        timeline.draw();
        delete surface.text;
        return most / canvas.clientWidth;
    })()"""
    assert 0.5 < ask(page, overhang) <= 1
    page.set_viewport_size(size)
