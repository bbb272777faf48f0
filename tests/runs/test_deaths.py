"""A crash is placed from faulthandler's report, which a rank could also have written itself."""

import pytest

from mpikit.job import Job, rank_file
from mpikit.runs.deaths import read_death
from mpikit.trace.events import Step


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "hâlo.py").write_text("def crash():\n    ctypes.string_at(0)\n")
    rank_file(tmp_path, 0, "fault").write_text(
        "Fatal Python error: Segmentation fault\n\nStack (most recent call first):\n"
        '  File "/usr/lib/python3.12/ctypes/__init__.py", line 519 in string_at\n'
        f'  File "{tmp_path}/h\\xe2lo.py", line 2 in crash\n'
        '  File "<cell>", line 4 in <module>\n'
        '  File "/elsewhere/mpikit/record/program/execute.py", line 9 in execute\n'
        '  File "/elsewhere/bin/ipengine", line 1 in <module>\n'
    )
    return tmp_path


def job(folder, **options):
    return Job(1, "", "<cell>", "cell", cwd=str(folder), **options)


def test_the_way_has_only_the_learners_lines(folder):
    death = read_death(folder, 0, job(folder))
    assert (death.cause, death.line) == ("Segmentation fault", 4)
    assert death.way == (Step("", 4), Step("hâlo.py", 2, "crash"))
    assert "string_at(0)" in death.texts["hâlo.py"]


def test_no_file_is_named_or_read_for_an_exercise(folder):
    death = read_death(folder, 0, job(folder, main_only=True))
    assert (death.line, death.way, death.texts) == (4, (), {})


def test_no_file_is_read_for_stored_logs(folder):
    death = read_death(folder, 0, job(folder).manifest("MPICH"))
    assert (death.way[-1].file, death.texts) == ("hâlo.py", {})
