"""What a notebook ends up showing, with the front end's part played by a list."""

import io
import sys

import pytest
from tqdm import tqdm

from mpikit.trace.events import Display
from mpikit.views import cell_output


class Page:
    """A cell's outputs, as (display id, text)."""

    def __init__(self):
        self.outputs = []
        self.messages = 0
        self.output = cell_output.CellOutput(lambda: None, self.make_room)

    def make_room(self):
        self.outputs.append(("room", ""))

    def write(self, text):
        self.outputs.append((None, text.removesuffix("\n")))

    def flush(self):
        self.messages += 1

    def display(self, bundle, raw, metadata, display_id, update):
        self.messages += 1
        new = (display_id, bundle.get("text/html", bundle.get("text/plain")))
        if update:
            self.outputs = [new if old[0] == display_id else old for old in self.outputs]
        else:
            self.outputs.append(new)

    def lines(self):
        """What the cell shows once it has ended."""
        with pytest.MonkeyPatch.context() as patch:
            self.stand_in(patch)
            self.output.close()
        return "\n".join(text for _, text in self.outputs if text).splitlines()

    def play(self, *steps):
        """Each step is a rank, and a text for its "stdout" or a Display."""
        with pytest.MonkeyPatch.context() as patch:
            self.stand_in(patch)
            for rank, step in steps:
                if isinstance(step, Display):
                    self.output.show(rank, step)
                else:
                    self.output.write(rank, "stdout", step)
            self.output.refresh()
        return self

    def stand_in(self, patch):
        patch.setattr(sys, "stdout", self)
        patch.setattr(cell_output, "display", self.display)
        patch.setattr(cell_output, "clear_output", lambda wait: self.outputs.clear())


@pytest.fixture(autouse=True)
def no_first_wait(monkeypatch):
    monkeypatch.setattr(cell_output, "_FIRST_WAIT", 0)


def html(text, **fields):
    return Display({"text/html": text, "text/plain": "?"}, **fields)


class Writes(io.StringIO):
    def __init__(self):
        super().__init__()
        self.all = []

    def write(self, text):
        self.all.append(text)


def test_displays_stand_among_the_lines_under_their_rank():
    text = Display({"text/plain": "a\nb"})
    page = Page().play((1, "before"), (1, html("<b>")), (0, text), (1, "after\n"))
    assert page.lines() == ["[1] before", "[1]", "<b>", "[0] a", "[0] b", "[1] after"]


def test_an_update_changes_only_its_own_ranks_display():
    first = Display({"text/plain": "old"}, display_id="x")
    updates = [Display({"text/plain": str(n)}, display_id="x", action="update") for n in range(999)]
    page = Page().play((0, first), (1, first), *((1, update) for update in updates))
    assert page.lines() == ["[0] old", "[1] 998"] and page.messages < 10


def test_a_rank_clears_only_its_own_output():
    later = Display({}, action="clear-at-next-output")
    page = Page().play((0, "x\n" * 500), (2, "stays\n"), (1, html("one")), (0, later), (1, later))
    page.play((1, html("two")), (0, "y\n"), (0, later))
    assert page.lines() == ["[2] stays", "[0] y", "[1]", "two"]


def test_a_bar_is_shown_before_its_line_ends_and_keeps_its_last_state():
    page = Page().play((0, "start\n\r10%"), (1, "step "), (1, "1\r"), (0, "\r20%"))
    assert [text for _, text in page.outputs if text] == ["[0] start", "[0] 20%", "[1] step 1"]
    page.play((0, "\r100%\ndone\r\n"), (1, "step 2\r"))
    assert page.lines() == ["[0] start", "[0] 100%", "[1] step 2", "[0] done"]


@pytest.mark.parametrize("in_one_piece", [True, False])
def test_nested_bars_leave_what_a_terminal_would(in_one_piece):
    file = Writes()
    style = {"file": file, "bar_format": "{desc}{n}", "mininterval": 0}
    for _ in tqdm(range(2), "outer ", **style):
        list(tqdm(range(3), "inner ", leave=False, **style))
    pieces = ["".join(file.all)] if in_one_piece else file.all
    assert Page().play(*((0, piece) for piece in pieces)).lines() == ["[0] outer 2"]


def test_a_bar_with_a_position_leaves_one_line():
    file = Writes()
    list(tqdm(range(3), file=file, bar_format="{n}", position=2))
    assert Page().play((2, "".join(file.all))).lines() == ["[2] 3"]


def test_a_flood_of_bars_is_cut_short_too():
    page = Page().play(*[(0, "\rbar\nline\n")] * 1000)
    assert len(page.lines()) == 401 and "cut short" in page.lines()[-1]


def test_a_flood_of_blank_lines_ends_a_bar():
    lines = Page().play((0, "\rbar" + "\n" * 100_000)).lines()
    assert lines[0] == "[0] bar" and "cut short" in lines[-1]


def test_a_rank_that_clears_often_does_not_resend_the_others_displays_each_time(monkeypatch):
    page = Page()
    monkeypatch.setattr(cell_output, "monotonic", lambda: page.messages / 100)  # each takes 10 ms
    frame = [(0, Display({}, action="clear")), (0, "frame\n"), (1, html("<b>"))]
    assert page.play(*frame * 200).lines().count("<b>") == 200
    assert page.messages < 2000


@pytest.mark.parametrize(
    ("wait", "lines", "has_room"), [(0, 1, True), (1e9, 1, False), (1e9, 100, True)]
)
def test_room_is_kept_above_output_that_is_long_or_may_grow(monkeypatch, wait, lines, has_room):
    monkeypatch.setattr(cell_output, "_FIRST_WAIT", wait)
    page = Page().play((0, "first\n"), (1, "more\n" * lines))
    assert page.lines() == ["[0] first"] + ["[1] more"] * lines
    rooms = [index for index, (name, _) in enumerate(page.outputs) if name == "room"]
    assert rooms == ([0] if has_room else [])
