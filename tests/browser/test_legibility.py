"""Cards and pages in a narrow window, in both of the browser's themes."""

import pytest

import mpikit
from browser import legibility
from mpikit.exercises import catalog, checker, feedback
from mpikit.grading import feedback_page
from mpikit.grading.marks import Grades, Mark
from mpikit.grading.submissions import Submission
from mpikit.views import markup
from mpikit.views.exports.page import html
from mpikit.views.report import run_html

pytestmark = [pytest.mark.browser, pytest.mark.mpi]

NAME = "a_name_that_is_far_too_long_to_fit_on_one_line_of_a_narrow_window"
FAULTY = f"""\
{NAME} = np.arange(40.0)
print({NAME})
comm.Send({NAME}[:2], dest=(rank + 1) % size, tag=7)  # the rank on the right
comm.Recv({NAME}[2:].astype(np.int32), source=(rank - 1) % size)
if rank == 0:
    {NAME}[rank + 100]"""


@pytest.fixture(scope="module")
def pages():
    run = mpikit.run(FAULTY, 2)
    course = catalog.course()
    exercise = course["first_message"]
    verdict = checker.check(exercise, "heard = list(range(1000, 1040))")
    bundles = [
        feedback.verdict(exercise, verdict),
        feedback.hints(exercise, 2),
        feedback.solution(exercise),
        feedback.overview(course, {}),
    ]
    cards = "".join(bundle["text/html"] for bundle in bundles)
    cards += mpikit.predict("both_send_first")._repr_html_()
    reasons = ("", "the run has an error (type-mismatch).")
    mark = Mark(FAULTY, 0.2, "wrong", run_html(run), reasons)
    grades = Grades(Submission(NAME), course, {exercise.id: mark})
    return {
        "run": html(run),
        "cards": markup.page("Cards", cards),
        "feedback": feedback_page.page(grades),
    }


@pytest.mark.parametrize("name", ["run", "cards", "feedback"])
def test_no_text_is_too_wide_too_faint_or_crushed(chromium, pages, name):
    with chromium.new_context(offline=True, viewport={"width": 420, "height": 900}) as context:
        page = context.new_page()
        page.set_content(pages[name])
        page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
        for theme in ("light", "dark"):
            page.emulate_media(color_scheme=theme)
            assert legibility.faults(page.locator("html")) == []


def test_the_measure_finds_each_fault(chromium):
    with chromium.new_context(offline=True, viewport={"width": 420, "height": 900}) as context:
        page = context.new_page()
        page.set_content(
            f"<p style='opacity:.5'>a</p><p style='width:1px'>b c d e</p><pre>{NAME}</pre>"
        )
        kinds = [fault.partition(":")[0] for fault in legibility.faults(page.locator("html"))]
        assert kinds == ["too wide", "faint", "crushed"]
