"""Which files of a program are the learner's, and what they are called."""

import json

import numpy as np
import pytest

import mpikit
from mpikit.job import Job
from mpikit.origins import ProgramFiles


def write(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return str(folder / names[0])


@pytest.mark.parametrize(
    ("files", "name"),
    [
        (["work/solver/halo.py"], "solver/halo.py"),
        (["helpers.py"], "../helpers.py"),
        (["clone/src/heat/grid.py", "clone/src/heat/__init__.py"], "heat/grid.py"),
        (["spack/lib/python3.12/site-packages/h5py.py"], ""),
        (["libs/fft/plan.py", "libs/fft/__init__.py", "libs/fft-1.0.dist-info/METADATA"], ""),
    ],
)
def test_a_file_is_named_as_its_author_knows_it(tmp_path, files, name):
    program = ProgramFiles(write(tmp_path, "work/main.py"), str(tmp_path / "work"))
    assert program.name(write(tmp_path, *files)) == name
    assert program.main_name() == "main.py"


def test_libraries_and_generated_code_have_no_name():
    program = ProgramFiles("<cell>", "/")
    filenames = [np.__file__, json.__file__, mpikit.__file__, "<string>", "<frozen runpy>"]
    assert [name for name in filenames if program.name(name)] == []


def test_cells_are_named_unless_they_are_the_main_text():
    program = ProgramFiles("<cell [9]>", "/", cells={"/tmp/ipykernel_1/23.py": "cell [3]"})
    assert program.name("<cell [7]>") == "cell [7]"
    assert program.name("/tmp/ipykernel_1/23.py") == "cell [3]"
    assert program.main_name() == ""


def test_an_installed_package_is_the_learners_if_it_is_run(tmp_path):
    main = write(tmp_path, "site-packages/heat/cli/__main__.py")
    program = Job(1, "", main, "script", module="heat.cli.__main__").files
    assert program.name(write(tmp_path, "site-packages/heat/grid.py")) == "heat/grid.py"
    assert program.name(write(tmp_path, "site-packages/heather/grid.py")) == ""


def test_every_set_up_text_gets_a_file_name_of_its_own():
    named = "\n# %%mpi -n 2 --name grid\n"
    setup = (named + "a = 1", "b = 2", named + "a = 3", "# %%mpi # --name other\n")
    texts = Job(1, "", "<cell>", "cell", setup=setup).setup_by_filename
    assert list(texts) == ["<cell grid>", "<set-up 2>", "<set-up 3>", "<set-up 4>"]
    assert tuple(texts.values()) == setup
