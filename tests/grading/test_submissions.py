"""Reading submissions: no answer is run here."""

import os

import pytest

from mpikit.grading import notebooks, submissions

ANSWER = "%%exercise mirror\ntheirs = 1"


@pytest.fixture
def collect(mirror, tmp_path):
    return lambda *paths: submissions.collect(paths, {"mirror": mirror}, tmp_path)


def test_only_attempted_exercise_cells_are_taken(collect, write_notebook, tmp_path, mirror):
    cells = ["x = 1", f"%%exercise mirror\n{mirror.starter}", "\n%%exercise mirror # mine\r\nx = 2"]
    (found,) = collect(write_notebook(tmp_path / "Zoë B.json", *cells))
    assert (found.name, found.notes) == ("Zoë B.json", [])
    assert found.answers == {"mirror": ["\n# %%exercise mirror\nx = 2"]}


@pytest.mark.parametrize(
    "cell",
    [
        "\n    %%exercise mirror\n    if x:\n        y = 1\n",
        "\n\t%%exercise mirror\r\n\tif x:\r\n\t    y = 1\r\n",
        "\n>>> %%exercise mirror\n>>> if x:\n...     y = 1\n",
        "\nIn [3]: %%exercise mirror\n   ...: if x:\n   ...:     y = 1\n",
        "%%time\n%%exercise mirror\nif x:\n    y = 1\n",
    ],
)
def test_a_cell_is_read_as_ipython_reads_it(cell):
    answer = "\n# %%exercise mirror\nif x:\n    y = 1\n"
    assert notebooks.exercise_cell(cell) == ("mirror", answer)


def test_a_stored_output_that_jupyter_accepts_damages_nothing(collect, write_notebook, tmp_path):
    path = write_notebook(tmp_path / "a.ipynb", ANSWER)
    path.write_text(path.read_text().replace('"stdout"', '[NaN, "\\ud83d"]'))
    assert collect(path)[0].answers == {"mirror": ["# " + ANSWER]}


def test_a_bom_and_crlf_change_nothing(collect, write_notebook, tmp_path):
    clean = write_notebook(tmp_path / "a.ipynb", ANSWER)
    (saved := tmp_path / "b.ipynb").write_bytes(
        b"\xef\xbb\xbf" + clean.read_bytes().replace(b"\n", b"\r\n")
    )
    one, other = collect(clean, saved)
    assert one.answers == other.answers != {}


def test_a_folder_is_searched_but_not_its_checkpoints(collect, write_notebook, tmp_path):
    write_notebook(tmp_path / "deep" / "x.ipynb.txt", ANSWER)
    write_notebook(tmp_path / ".ipynb_checkpoints" / "x.ipynb", ANSWER + "0")
    (tmp_path / "broken.ipynb").write_text('{"cells": [')
    os.mkfifo(tmp_path / "pipe.ipynb")
    (found,) = collect(tmp_path)
    assert found.answers == {"mirror": ["# " + ANSWER]}
    assert [note[:23] for note in found.notes] == [
        "broken.ipynb is damaged",
        "pipe.ipynb is not a reg",
    ]


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ([], "no exercise is attempted"),
        (["%%exercise miror\nx = 1"], "Did you mean mirror?"),
        (["# mine\n" + ANSWER], "not its cell's first line"),
        ([ANSWER + "0" * 100_000], "over 100,000 characters"),
        ([ANSWER + str(i) for i in range(5)], "5 answers, the best of the last 3 counts"),
    ],
)
def test_what_is_odd_is_noted(collect, write_notebook, tmp_path, cells, words):
    (found,) = collect(write_notebook(tmp_path / "a.ipynb", *cells))
    assert words in found.notes[0]
    assert len(found.answers.get("mirror", [])) <= 3


def test_submissions_of_one_name_are_told_apart_and_copies_noted(collect, write_notebook, tmp_path):
    first = write_notebook(tmp_path / "ann" / "02.ipynb", ANSWER)
    (tmp_path / "bob").mkdir()
    (second := tmp_path / "bob" / "02.ipynb").write_bytes(first.read_bytes())
    found = collect(first, second, tmp_path / "gone")
    assert [(each.name, each.same_as) for each in found] == [
        ("ann/02.ipynb", ""),
        ("bob/02.ipynb", "ann/02.ipynb"),
        ("gone", ""),
    ]
    assert "cannot be read" in found[2].notes[0]
