import json
import re
from types import SimpleNamespace

import pytest

from mpikit.diagnose.finding import Finding
from mpikit.views import lesson_links
from mpikit.views.finding_cards import cards


@pytest.mark.parametrize(
    ("finding", "is_folded"),
    [
        (Finding("leak", "title"), True),
        (Finding("suspicious", "title"), False),
        (Finding("buffer-in-use", "title", did_no_harm=True), False),
    ],
)
def test_a_note_is_folded_away_unless_it_is_about_a_mistake(finding, is_folded):
    assert ("<details" in cards([finding])) == is_folded


@pytest.mark.parametrize(
    ("title", "label"),
    [
        ("the program was still running after 2 s", "timeout"),
        ("the program was interrupted after 2.0 s", "interrupt"),
        ("interrupted after 2.0 s", "interrupt"),  # in runs that mpikit 0.1 saved
        ("the program was stopped after 2.0 s, because memory ran short", "stopped"),
    ],
)
def test_only_a_run_whose_time_ran_out_is_labelled_a_timeout(title, label):
    finding = Finding("timeout", title)
    assert f">{label}</span>" in cards([finding])
    assert finding.message == f"{label}: {title}"


def test_a_traceback_underlines_what_python_points_at():
    html = cards([Finding("exception", "", traceback="    x = a<b[1]\n          ~^^^\nIndexError")])
    assert re.search(r'x = a&lt;<span style="border-bottom[^"]*">b\[1\]</span>', html)
    assert "^" not in html


@pytest.mark.parametrize(
    ("root", "notebook", "lessons", "folder"),
    [
        ("top", "top", "top", ""),
        ("top", "top/mine/week 1", "top", "../../"),
        ("top", "top", "top/notebooks", "notebooks/"),
        ("top", "top/mine", "top/mon cours é", "../mon%20cours%20%C3%A9/"),
        ("top/mine", "top/mine", "top", None),
        ("top", "top", "top/.hidden", None),
        (None, "top", "top", ""),
        (None, "top/mine", "top", None),
    ],
)
def test_more_is_a_link_only_if_the_server_can_open_the_lesson(
    tmp_path, monkeypatch, root, notebook, lessons, folder
):
    for name in (notebook, lessons):
        (tmp_path / name).mkdir(parents=True, exist_ok=True)
    (tmp_path / lessons / "02_deadlock.ipynb").touch()
    if root:
        (tmp_path / "jpserver-7.json").write_text(json.dumps({"root_dir": str(tmp_path / root)}))
    monkeypatch.setenv("JPY_PARENT_PID", "7")
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(tmp_path))
    shell = SimpleNamespace(starting_dir=tmp_path / notebook)
    monkeypatch.setattr(lesson_links, "get_ipython", lambda: shell)
    found = [Finding("deadlock", "", lesson="02_deadlock", section="`Sendrecv`: both at once")]
    in_words = "More: lesson 02_deadlock, section &quot;Sendrecv: both at once&quot;"
    assert in_words in cards(found)
    if folder is None:
        assert in_words in cards(found, linked=True)
    else:
        address = f"{folder}02_deadlock.ipynb#Sendrecv:-both-at-once"
        assert f'href="{address}"' in cards(found, linked=True)
