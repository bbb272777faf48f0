"""The site that `make site` has built, read in Chromium from its folder, with no network."""

import re
from html import unescape
from urllib.parse import unquote, urlsplit

import pytest
from browser import harness
from playwright.sync_api import expect

from authoring import NOTEBOOKS, ROOT
from mpikit.exercises import catalog

pytestmark = pytest.mark.site

SITE = ROOT / "build" / "site"
NAMES = sorted(path.stem for path in NOTEBOOKS.glob("*.ipynb"))


@pytest.fixture(scope="module")
def chromium():
    assert (SITE / "index.html").exists(), "Run `make site` first."
    with harness.chromium() as browser:
        yield browser


@pytest.fixture
def page(chromium):
    """A page that fails the test if a script fails, or if it asks for what the site lacks."""
    faults = []
    with chromium.new_context(viewport={"width": 1400, "height": 1000}, offline=True) as context:
        page = context.new_page()
        page.set_default_timeout(harness.PATIENCE / 3)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("requestfailed", lambda request: faults.append(request.url))
        yield page
    assert faults == []


def visit(page, name):
    page.goto((SITE / f"{name}.html").as_uri())


@pytest.mark.parametrize("name", NAMES)
def test_a_lesson_shows_its_figures_and_has_live_timelines(page, name):
    visit(page, f"notebooks/{name}")
    saved = page.locator(".mpikit-still, img[alt^='Timeline of']:not(.mpikit-still *)")
    expect(page.locator(".mpikit-host")).to_have_count(saved.count())
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    expect(page.get_by_role("link", name="Run on Binder")).to_have_attribute(
        "href", re.compile("^https://mybinder.org/")
    )


def test_a_question_is_answered_by_a_click_and_its_experiment_is_folded(page):
    visit(page, "notebooks/02_deadlock")
    question = page.locator("blockquote", has_text="Predict.").first
    right = question.locator("details", has_text="✓ Right.")
    expect(right.locator("p")).to_be_hidden()
    right.locator("summary").click()
    expect(right.locator("p")).to_be_visible()

    experiment = page.locator(".tag_hide-output").first
    expect(experiment.locator(".mpikit-host")).to_be_hidden()
    experiment.get_by_text("Answer the question first").click()
    expect(harness.drawn(experiment)).to_be_visible()


def test_a_timeline_can_be_stepped_through_with_its_variables(page):
    visit(page, "notebooks/00_start")
    cell = page.locator(".cell:not(.tag_hide-output)", has_text="visited.append(rank)")
    board = cell.locator(".mpikit-host")
    board.get_by_role("button", name="Step through").click()
    before = board.inner_text()
    board.get_by_role("slider").first.press("End")
    assert board.inner_text() != before
    expect(board).to_contain_text(re.compile(r"\w+ = "))
    expect(board.locator(".mpikit-ranks")).to_contain_text("[0, 1, 2, 3]")


def test_a_slider_shows_another_run(page):
    visit(page, "notebooks/02_deadlock")
    page.evaluate("document.querySelectorAll('details').forEach((fold) => fold.open = true)")
    board = page.locator(".mpikit-host", has=page.locator(".mpikit-sliders")).first
    expect(board).to_contain_text("Every rank finished")
    board.locator(".mpikit-sliders input").press("End")
    expect(board).to_contain_text("deadlock ranks 0 and 1 wait for each other")
    board.get_by_role("link").click()
    expect(page).to_have_url(re.compile(r"02_deadlock.html#\w"))


def test_search_finds_a_lesson_and_a_page_of_the_manual(page):
    visit(page, "index")
    page.get_by_placeholder("Search").fill("Sendrecv")
    page.keyboard.press("Enter")
    for address in ("notebooks/02_deadlock.html", "docs/findings.html"):
        expect(page.locator(f"#search-results a[href^='{address}']").first).to_be_visible()


def test_every_link_within_the_site_leads_to_a_file_and_a_heading():
    pages = {path: path.read_text("utf-8") for path in SITE.rglob("*.html")}
    broken = []
    for path, html in pages.items():
        for address in re.findall(r'<a [^>]*href="([^"]*)"', html):
            link = urlsplit(unescape(address))
            if link.scheme:
                continue
            target = (path.parent / unquote(link.path or path.name)).resolve()
            heading = f'id="{unquote(link.fragment)}"' if link.fragment else ""
            if not target.exists() or heading not in pages.get(target, ""):
                broken.append((path.name, address))
    assert broken == []


def letters(text):
    return re.sub(r"\W", "", text)


def text_of(path):
    """The letters and digits of a page, without its tags and its line numbers."""
    html = re.sub(r'<span class="linenos">[^<]*|<[^>]*>', "", path.read_text("utf-8"))
    return letters(unescape(html))


def test_no_page_holds_a_solution():
    texts = {path.name: text_of(path) for path in SITE.rglob("*.html")}
    shown = [
        (name, exercise.id)
        for exercise in catalog.course().values()
        for name, text in texts.items()
        if letters(exercise.solution) in text
    ]
    assert shown == []
