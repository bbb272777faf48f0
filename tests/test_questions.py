import pytest

from mpikit import questions
from mpikit.errors import BadInput
from mpikit.questions import Choice, Question, predict

YES = Choice("It `hangs`", "Nobody <receives>.", right=True)
NO = Choice("It ends", "It cannot.")
SWAP = Question("swap", "What if a < b?", (NO, YES), code="if a < b: ...")


def test_plain_text_does_not_give_the_answer_away():
    text = repr(predict(SWAP))
    assert "A. It ends" in text and "B. It `hangs`" in text
    assert "Nobody" not in text and "right" not in text.lower()


def test_each_choice_unfolds_to_its_own_verdict_and_text_stays_text():
    _, wrong, right = SWAP._repr_html_().split("<details")
    assert "Not so" in wrong and "It cannot." in wrong
    assert "Right" in right and "&lt;receives&gt;" in right and "<code>hangs</code>" in right


@pytest.mark.parametrize("choices", [(YES,), (NO, NO), (YES, YES), (YES, Choice("Maybe", " "))])
def test_a_question_needs_one_right_choice_and_every_reason(choices):
    with pytest.raises(BadInput, match="'q' needs"):
        Question("q", "Well?", choices)


def test_an_id_is_looked_up_and_a_slip_is_corrected(monkeypatch):
    monkeypatch.setattr(questions, "course_questions", lambda: {"swap": SWAP})
    assert predict("swap") is SWAP
    with pytest.raises(BadInput, match="Did you mean swap"):
        predict("swop")


def test_the_course_has_questions_under_their_own_ids():
    found = questions.course_questions()
    assert found and all(predict(name).id == name for name in found)
