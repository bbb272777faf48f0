"""Values reach the browser apart from all that a notebook saves, and a page hides secrets."""

from types import SimpleNamespace

import pytest
from views.sketch import Rank, sketch

import mpikit
from mpikit.trace.secret_values import HIDDEN, secret_hider
from mpikit.trace.variables import Change, Snapshot, Value
from mpikit.views import scripts
from mpikit.views.exports.page import html
from mpikit.views.scene import ViewSettings, build_scene, scene_of
from mpikit.views.widget import Board


def sending(name, text):
    """A trace in which rank 0 sends a variable, which rank 1 then has as `got`."""
    trace = sketch(Rank().send(1), Rank().recv(0))
    sender, receiver = trace.lanes
    sender.changes = [Change(0, {name: Value(text)})]
    sender.previews[0] = text
    receiver.variables = Snapshot({"got": text}, calls=1)
    return trace


def test_no_value_is_in_a_widgets_state_or_output():
    settings = ViewSettings(view="steps")
    scenes = [build_scene(sending("x", "987654"), settings)]
    board = Board(scenes, settings)
    assert "987654" not in str([board.get_state(), board._repr_mimebundle_()])
    assert b"it got 987654 from rank 0" in scripts.private_content(scenes)
    board.release()


@pytest.mark.parametrize("word", ["swordfish", "q7z"])
@pytest.mark.parametrize(("name", "is_shown"), [("db_password", False), ("token", True)])
def test_a_page_hides_a_secret_wherever_it_went(name, is_shown, word):
    trace = sending(name, repr(word))
    run = SimpleNamespace(trace=trace, findings=[], stdout=[], stderr=[], strict=False)
    assert (word in html(run)) == is_shown
    assert trace.lanes[1].variables.values == {"got": repr(word)}


@pytest.mark.parametrize(
    ("name", "text", "is_secret"),
    [
        ("API_KEY", "b'k'", True),
        ("accessToken", '"it\'s"', True),
        ("credentials", "('me', 'x')", True),
        ("config", "{'n': 4, 'secret': 'x'}", True),
        ("config", "{'n': 4, 'name': 'x'}", False),
        ("secret", "42", False),
        ("key", "'x'", False),
    ],
)
def test_only_strings_with_a_secrets_name_are_hidden(name, text, is_secret):
    hide = secret_hider(sketch(Rank()))
    assert hide(name, text) == (HIDDEN if is_secret else text)


@pytest.mark.mpi
def test_the_values_of_a_collective_are_saved_only_if_asked_for_and_never_a_secret():
    inputs = {"password": "swordfish", "number": 987654}
    run = mpikit.run("comm.bcast(password)\ncomm.bcast(number);", 2, inputs=inputs)
    for view in ("timeline", "data"):
        board = run.show(view=view)
        saved = str([board.get_state(), board._repr_mimebundle_()])
        assert ("987654" in saved) == (view == "data")
        assert "swordfish" not in saved
        board.release()
    private = scripts.private_content([scene_of(run, ViewSettings())])
    assert b"987654" in private
    assert "data" not in build_scene(run.trace, ViewSettings(), live=True).panels
    page = html(run)
    assert "swordfish" not in page
    assert "bcast\\u003c/b> at line 2" in page


@pytest.mark.mpi
def test_a_large_message_does_not_get_the_text_of_a_small_one_from_the_same_call():
    program = """\
arrays = [np.ones(1), np.ones(100_000)]
make = comm.Recv_init if rank else comm.Send_init
requests = [make(array, 1 - rank) for array in arrays]
MPI.Prequest.Startall(requests)
MPI.Request.Waitall(requests)"""
    previews = scene_of(mpikit.run(program, 2), ViewSettings()).private.previews
    assert [preview.text for preview in previews.values()] == ["[1.0]", ""]
