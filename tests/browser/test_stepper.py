""" "Step through", in self-contained pages."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

import mpikit
from browser.harness import drawn, middle, watch_errors
from mpikit.views.exports.page import html

pytestmark = [pytest.mark.browser, pytest.mark.mpi]

ATTACK = "<img src=x onerror=injected=1>"
PROGRAM = f"""\
def receive(box):
    request = comm.Irecv(box[:1], source=0)
    comm.Barrier()
    request.Wait()

box = np.zeros(2)
text = {ATTACK!r}
if rank == 0:
    comm.Barrier()
    comm.Send(np.array([42.0]), dest=1)
    comm.send(7, dest=1, tag=5)
else:
    receive(box)
    breakpoint()
    count = comm.recv(source=0)
    count / 0"""
# For each step, all that the view says, and where its parts are.
WALK = """async (stepper, name) => {
    const states = [];
    const box = (part) => JSON.stringify(part.getBoundingClientRect());
    for (let step = 0; step < stepper.querySelector("input").max; step++) {
        stepper.querySelector(`[aria-label="${name}"]`).click();
        await new Promise(requestAnimationFrame);
        const boxes = [stepper, ...stepper.querySelectorAll(".mpikit-panes, tr")].map(box);
        const board = stepper.closest(".mpikit");
        const broughtOut = board.querySelectorAll(".mpikit-current, .mpikit-moved, mark");
        const text = [board, ...broughtOut].map((part) => part.innerText).join();
        states.push({ text, boxes: boxes.join() });
    }
    return states;
}"""


@pytest.fixture(scope="module")
def run():
    return mpikit.run(PROGRAM, 2)


@pytest.fixture(scope="module")
def open_steps(chromium, tmp_path_factory):
    """Gives a function that opens "Step through" in the page of a run."""
    file = tmp_path_factory.mktemp("steps") / "page.html"
    with chromium.new_context(offline=True, viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        errors = watch_errors(page)

        def open_steps(run):
            file.write_text(html(run, "logical"), encoding="utf-8")
            page.goto(file.as_uri())
            page.get_by_role("button", name="Step through").click()
            return page

        yield open_steps
    assert errors == []


def sentence(place):
    return place.locator(".mpikit-event")


def variable(place, name, rank):
    row = place.locator("tr", has=place.page.get_by_role("rowheader", name=name))
    return row.locator("td").nth(rank)


def line(place, number):
    return place.locator(".mpikit-line").nth(number)  # the first is "start"


def test_a_step_shows_the_line_the_owned_buffer_and_what_changed(open_steps, run):
    page = open_steps(run)
    view = page.locator(".mpikit")
    line(view, 4).click()
    expect(sentence(view)).to_contain_text("rank 1 calls Wait")
    expect(line(view, 4).get_by_role("img", name="rank 1: in Wait")).to_be_visible()
    expect(view.locator(".mpikit-way")).to_have_text("line 4, called from line 13: receive(box)")
    expect(variable(view, "box", 1)).to_have_text("[?, 0.0]MPI owns it, to receive")

    page.keyboard.press("ArrowDown")
    expect(sentence(view)).to_contain_text("rank 1 returns from Wait: it got [42.0] from rank 0")
    expect(line(view, 4).get_by_role("img", name="rank 1: after Wait")).to_be_visible()
    expect(variable(view, "box", 1)).to_have_text("[42.0, 0.0]")
    expect(variable(view, "box", 1).locator("mark")).to_have_text("42.0")
    expect(view.locator(".mpikit-arrow-labels .mpikit-current")).to_have_text("[42.0]")

    page.keyboard.press("ArrowDown")
    expect(sentence(view)).to_contain_text("rank 1 reaches breakpoint()")
    expect(view.locator("mark")).to_have_count(0)

    page.keyboard.press("End")
    expect(line(view, 16).get_by_role("img", name="rank 1: failed")).to_be_visible()
    expect(variable(view, "count", 1)).to_have_text("7")
    expect(variable(view, "text", 1)).to_have_text(repr(ATTACK))
    assert page.evaluate("window.injected") is None


def test_a_step_is_the_same_from_both_sides_and_nothing_moves(open_steps, run):
    stepper = open_steps(run).locator(".mpikit-stepper")
    *forwards, _ = stepper.evaluate(WALK, "Next event")
    *backwards, _ = stepper.evaluate(WALK, "Previous event")
    assert len({state["text"] for state in forwards}) > 15
    assert forwards == backwards[::-1]
    assert len({state["boxes"] for state in forwards}) == 1


def test_a_click_on_the_timeline_goes_there_and_the_keys_go_on(open_steps, run):
    page = open_steps(run)
    drawn(page).click(position=middle(page, "local"))
    expect(sentence(page)).to_contain_text("rank 1 calls Irecv")
    position = int(page.get_by_role("slider", name="Event").input_value())
    page.keyboard.press("ArrowRight")
    expect(sentence(page)).to_contain_text(f"{position + 1} of")
    page.keyboard.press("Home")
    expect(sentence(page)).to_contain_text("the start")
    page.keyboard.press("Space")
    expect(page.get_by_role("button", name="Pause")).to_be_visible()


def test_no_value_is_shown_past_the_last_one_that_was_kept(open_steps, run, monkeypatch):
    monkeypatch.setattr(run.trace.lanes[1], "changes_until", 4)  # the entry of its Wait
    view = open_steps(run).locator(".mpikit")
    line(view, 4).click()
    expect(variable(view, "box", 1)).to_have_text("not known")
    expect(view).to_contain_text("Values were not kept this far")
    line(view, 14).click()
    expect(variable(view, "box", 1)).to_have_text("[42.0, 0.0]")


def test_a_stored_run_without_values_steps(open_steps):
    page = open_steps(mpikit.load(Path(__file__).parents[1] / "stored" / "run-1.json"))
    page.keyboard.press("ArrowRight")
    expect(sentence(page)).to_contain_text("rank 0 calls")
    expect(page.locator(".mpikit-remark")).to_contain_text("not recorded")


def test_space_plays_after_a_click_on_a_step_button(open_steps, run):
    page = open_steps(run)
    page.get_by_role("button", name="Next event").click()
    page.keyboard.press("Space")
    expect(page.get_by_role("button", name="Pause")).to_be_visible()


def test_it_opens_in_view_and_says_why_a_line_has_no_step(open_steps, run):
    page = open_steps(run)
    expect(page.locator(".mpikit-panes")).to_be_in_viewport(ratio=0.99)
    line(page, 6).click()
    expect(sentence(page)).to_contain_text("Steps are at MPI calls")
    line(page, 4).click()
    expect(sentence(page)).not_to_contain_text("Steps are at MPI calls")


def test_a_changed_ghost_row_is_in_sight_also_in_a_narrow_window(open_steps):
    program = "u = np.full((10, 10), 5 * rank)\ncomm.Sendrecv(u[1], 3 - rank, recvbuf=u[-1])"
    page = open_steps(mpikit.run(program, 4))
    page.set_viewport_size({"width": 330, "height": 900})
    for _ in range(12):
        if "rank 3 returns" not in sentence(page).inner_text():
            page.get_by_role("button", name="Next event").click()
    cell = variable(page.locator(".mpikit"), "u int", 3)
    assert cell.inner_text().splitlines()[-2:] == ["15 15 … 15 15", " 0  0 …  0  0"]
    expect(cell.locator("mark")).to_have_text(["0"] * 4)
    expect(cell.locator("mark").last).to_be_in_viewport()


def test_a_long_run_has_its_first_steps_and_then_each_end(open_steps):
    page = open_steps(mpikit.run("for i in range(2600):\n    x = comm.allreduce(i + 1)", 2))
    view = page.locator(".mpikit")
    expect(view).to_contain_text("--view steps")
    for _ in range(2):
        page.keyboard.press("ArrowDown")
    expect(sentence(view)).to_contain_text("rank 0 returns from allreduce: it got 2. Changed: x.")
    expect(variable(view, "x", 0)).to_have_text("2")
    page.keyboard.press("End")
    expect(sentence(view)).to_contain_text("finishes, after calls that are left out")
    for rank in range(2):
        expect(variable(view, "x", rank)).to_have_text("5200")
