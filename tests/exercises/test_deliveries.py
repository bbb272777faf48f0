"""Folders and zips of a class, or of one learner."""

import io
import json
import zipfile

import pytest

from mpikit.exercises import catalog, deliveries, gradebook, submissions
from mpikit.exercises.grading import Graded


def notebook(exercise="fair_share"):
    cell = {"cell_type": "code", "source": f"%%exercise {exercise}\nx = 1"}
    return json.dumps({"cells": [cell]}).encode()


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


ONE, OTHER = notebook(), notebook("first_message")
LAYOUTS = {
    "Moodle, in folders": (
        {
            "Zoë B_17_assignsubmission_file_/a.ipynb": ONE,
            "Zoë B_17_assignsubmission_onlinetext_/onlinetext.html": b"",
            "Al_18_assignsubmission_file/work.zip": zipped({"a.ipynb": ONE, "b.ipynb": OTHER}),
            "Cy_19_assignsubmission_file/a.pdf": b"",
        },
        {"Zoë B_17": 1, "Al_18": 2, "Cy_19": 0},
    ),
    "Moodle, flat": (
        {
            "Al_18_assignsubmission_file_a.ipynb": ONE,
            "Al_18_assignsubmission_file_b.ipynb": OTHER,
            "Al_19_assignsubmission_file_a.ipynb": ONE,
        },
        {"Al_18": 2, "Al_19": 1},
    ),
    "Canvas": (
        {
            "leeann_41_9001_00_start.ipynb": ONE,
            "leeann_41_9002_01_2026_x.ipynb": OTHER,
            "ngbo_LATE_42_9003_00_start-1.ipynb": OTHER,
            "orcy_43_text.html": b"",
        },
        {"leeann_41": 2, "ngbo_42": 1, "orcy_43": 0},
    ),
    "Canvas, anonymous": (
        {"anon_x7Kq2_9001_a.ipynb": ONE, "LATE_anon_12345_9002_a.ipynb": OTHER},
        {"anon_x7Kq2": 1, "anon_12345": 1},
    ),
    "flat": ({"al.ipynb": ONE, "bo.ipynb": ONE}, {"al.ipynb": 1, "bo.ipynb": 1}),
    "a folder each": (
        {"all/al/a.ipynb": ONE, "all/bo/a.ipynb": ONE, "__MACOSX/all/._a.ipynb": b""},
        {"al": 1, "bo": 1},
    ),
    "one learner": (
        {"00.ipynb": ONE, "00-Copy1.ipynb": ONE, "00 (1).ipynb": ONE, "01.ipynb": OTHER},
        {"in": 2},
    ),
}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


@pytest.fixture
def collect(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    return lambda *paths, **more: submissions.collect(paths, catalog.course(), scratch, **more)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_learner_becomes_one_submission(layout, collect, tmp_path):
    files, expected = LAYOUTS[layout]
    (archive := tmp_path / "in.zip").write_bytes(zipped(files))
    for path in (write(tmp_path / "in", files), archive):
        said = []
        found = collect(path, say=said.append)
        assert {each.name.removesuffix(".zip"): len(each.answers) for each in found} == expected
        assert ("as one learner's" if "in" in expected else "as a class") in said[0]


def test_a_learners_draft_makes_no_class(collect, tmp_path):
    al = write(tmp_path / "al", {"draft.ipynb": ONE, "final.ipynb": ONE})
    bo = write(tmp_path / "bo", {"final.ipynb": ONE})
    assert [each.name for each in collect(al, bo)] == ["al", "bo"]
    assert [each.name for each in collect(al, one_each=True)] == ["al"]


def test_a_folder_that_learners_share_gives_nobody_its_modules(collect, tmp_path):
    files = {"al.ipynb": ONE, "bo.ipynb": ONE, "cy/a.ipynb": ONE}
    found = collect(write(tmp_path / "in", files))
    assert [each.folders for each in found] == [[], [], [tmp_path / "in" / "cy"]]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (zipped({"../../out.ipynb": ONE}), "leaves its folder"),
        (zipped({"..\\..\\out.ipynb": ONE}), "leaves its folder"),
        (zipped({"a.ipynb": bytes(6000)}), "unpacks to more than 5,000 bytes"),
        (zipped({f"{i}.zip": zipped({"a.ipynb": bytes(3000)}) for i in "ab"}), "more than 5,000"),
        (zipped({"b.zip": zipped({"c.zip": zipped({})})}), "too many other zips"),
        (zipped({"a.ipynb": ONE})[:-9], "cannot be unpacked"),
    ],
    ids=["parent", "backslashes", "large", "large inside", "deep", "cut"],
)
def test_a_zip_that_is_refused_leaves_blanks(content, words, collect, tmp_path, monkeypatch):
    monkeypatch.setattr(deliveries, "LARGEST_ZIP", 5000)
    (path := tmp_path / "a.zip").write_bytes(content)
    (found,) = collect(path, one_each=True)
    assert words in found.unread[0]
    assert gradebook.total(Graded(found, {}), catalog.course()) is None
    assert not (tmp_path / "out.ipynb").exists()
