from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from mpikit.errors import BadInput, MpikitError
from mpikit.exercises import progress
from mpikit.exercises.progress import Entry

VERSION_1 = (Path(__file__).parents[1] / "stored" / "progress-1.json").read_text(encoding="utf-8")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "progrès 1.json"


@pytest.mark.parametrize("text", [VERSION_1, "\ufeff" + VERSION_1.replace("\n", "\r\n")])
def test_version_1_is_read_however_it_was_saved(path, text):
    path.write_bytes(text.encode())
    assert progress.load(path) == {
        "a": Entry(2, 1, True, "é", "2026-03-02T09:41:07Z"),
        "b": Entry(),
    }


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "damaged"),
        (b"\xff\xfe", "damaged"),
        (VERSION_1[:70].encode(), "damaged"),
        (VERSION_1.replace('"tries": 2', '"tries": "x"').encode(), "damaged"),
        (b'{"format": "other", "version": 1}', "its format is 'other'"),
        (b'{"format": "mpikit-progress", "version": 2}', "later mpikit"),
    ],
)
def test_an_unreadable_file_is_reported_and_kept(path, data, words):
    path.write_bytes(data)
    with pytest.raises(BadInput, match=words):
        progress.merge(path, {"a": Entry(1)})
    assert path.read_bytes() == data


def test_a_failed_write_leaves_the_old_file(path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path.write_text(VERSION_1)
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(MpikitError, match="No space"):
        progress.merge(path, {"c": Entry(1)})
    assert path.read_text() == VERSION_1


def test_writers_at_once_lose_nothing(path):
    def count(_):
        with progress.editing(Path(path)) as entries:
            entries.setdefault("a", Entry()).tries += 1

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count, range(20)))
    assert progress.load(path)["a"].tries == 20


def test_merging_keeps_the_later_answer_and_every_pass(path):
    progress.merge(path, {"a": Entry(5, answer="new", passed="2026"), "b": Entry(1, 2)})
    progress.merge(
        path, {"a": Entry(1, answer="old", passed="2025"), "b": Entry(1, 0, True, "x", "1")}
    )
    assert progress.load(path) == {
        "a": Entry(5, answer="new", passed="2026"),
        "b": Entry(1, 2, True, "x", "1"),
    }
