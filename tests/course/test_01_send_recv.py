"""Lesson 01 shows what its prose says."""

import pytest
from course.helpers import (
    kinds,
)

from mpikit.trace.order import causes

pytestmark = [pytest.mark.mpi, pytest.mark.course]


def test_the_answer_cannot_come_before_the_question_is_received(lesson):
    run = lesson.run("question-and-answer")
    question, answer = run.trace.messages
    assert question.receive.finish.index < answer.send.start.index
    assert list(causes(answer.receive.finish)) == [answer.send.start]
    assert run.stdout[0] == "sorted: [1, 2, 3]\n"


def test_the_tag_chooses_the_message(lesson):
    assert lesson.run("by-tag").stdout[0] == "5 knots\n21 degrees\n"
    assert not lesson.run("by-tag").findings


def test_a_receive_with_the_wrong_tag_waits_for_ever(lesson):
    run = lesson.run("wrong-tag")
    assert kinds(run.findings) == ["deadlock"]
    assert run.trace.lanes[1].current.name == "recv"


def test_each_status_fits_its_message_in_whatever_order(lesson):
    run = lesson.run("with-status")
    expected = [f"{r * r} from rank {r} with tag {10 + r}" for r in (1, 2, 3)]
    assert sorted(run.stdout[0].splitlines()) == expected
    assert kinds(run.findings) == ["message-race"]


def test_explore_lets_the_slow_rank_win(lesson):
    (finding,) = lesson.run("assumed-order").errors
    assert "got 2, then 1" in finding.message


def test_a_short_message_does_not_overtake_a_long_one(lesson):
    assert lesson.run("in-order").stdout[1] == "1000000\n1\n"
    assert not lesson.run("in-order").findings


def test_a_roomy_buffer_keeps_its_tail(lesson):
    assert lesson.run("roomy").stdout[1] == "[ 1.  2.  3. -1. -1.] of which 3 arrived\n"


def test_a_cramped_buffer_is_an_error(lesson):
    assert kinds(lesson.run("cramped").findings) == ["truncation"]


def test_integers_read_as_floats_are_nonsense_and_mpi_says_nothing(lesson):
    run = lesson.run("garbage")
    assert run.stdout[1].startswith("[4.9e-324 ")
    assert run.trace.finished
    assert kinds(run.findings) == ["type-mismatch"]


def test_the_tally_to_mend_shows_its_report(lesson):
    assert "type-mismatch" in lesson.output("exercise-mend-dtype")
