"""The spreadsheet and the pages, from marks that are made up here."""

from dataclasses import replace

import pytest

from mpikit.grading import feedback_page, gradebook
from mpikit.grading.marks import Grades, Mark
from mpikit.grading.submissions import Submission


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@a", "007", "1e5", "3-4", "true", " =1"])
def test_names_stay_text_in_a_spreadsheet(name):
    assert gradebook.as_text(name) == f"'{name}"


def test_pages_get_distinct_and_harmless_file_names():
    taken = set()
    names = [gradebook.page_name(name, taken) for name in ("Zoë.ipynb", "zoë", "../a b", "..")]
    assert names == ["Zoë.html", "zoë-2.html", "_a_b.html", "submission.html"]


def test_a_page_shows_the_learners_text_as_text_and_names_nobody_else(mirror):
    submission = Submission("<i>", {"mirror": ["<i>"]}, ["<i>"], same_as="ann")
    page = feedback_page.page(
        Grades(submission, {"mirror": mirror}, {"mirror": Mark("<i>", 0, "<i>")})
    )
    assert "<i>" not in page
    assert "ann" not in page


def test_an_exercise_that_cannot_be_checked_here_is_left_blank(mirror):
    exercises = {"mirror": replace(mirror, needs="no_such_module")}
    row = gradebook.row(Grades(Submission("ann", {"mirror": ["x"]}), exercises, {}))
    assert row == ["ann", "", 0, "mirror: not checked here"]


def test_an_interrupted_regrade_leaves_the_older_pages_with_the_older_grades(tmp_path, mirror):
    def rows(share, interrupted):
        yield Grades(Submission("ann"), {"mirror": mirror}, {"mirror": Mark("x", share)})
        if interrupted:
            raise KeyboardInterrupt

    def write(*how):
        book = gradebook.Gradebook(tmp_path / "g.csv", tmp_path / "pages")
        book.write(rows(*how), {"mirror": mirror})

    def agree_on(points):
        page, sheet = ((tmp_path / name).read_text() for name in ("pages/ann.html", "g.csv"))
        return f"ann: {points} of 2" in page and f'"ann",{points}.0' in sheet

    write(0, False)
    with pytest.raises(KeyboardInterrupt):
        write(1, True)
    assert agree_on(0)
    write(1, False)
    assert agree_on(2)
    assert {path.name for path in tmp_path.iterdir()} == {"g.csv", "pages"}
