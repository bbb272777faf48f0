"""`-m` finds what Python would run, and imports nothing on the way."""

import re
import sys

import pytest

from mpikit.errors import BadInput
from mpikit.modules import find_module
from mpikit.source_files import read_program

FILES = [
    "alone.py",
    "heat/__init__.py",
    "heat/__main__.py",
    "heat/grid.py",
    "bare/inner/tool.py",
]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    for name in FILES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("raise SystemExit('imported')")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("alone", "alone"),
        ("heat", "heat.__main__"),
        ("heat.grid", "heat.grid"),
        ("bare.inner.tool", "bare.inner.tool"),
    ],
)
def test_a_module_is_found_in_the_working_folder(tmp_path, typed, name):
    module = find_module(typed)
    assert (module.name, module.file) == (name, tmp_path / f"{name.replace('.', '/')}.py")
    assert typed.partition(".")[0] not in sys.modules


def test_an_installed_module_is_found():
    assert find_module("mpi4py.bench").file.name == "bench.py"


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("haet", "none is installed. Did you mean heat?"),
        ("heat.gird", "heat has no module gird. Did you mean grid?"),
        ("alone.part", "alone is not a package"),
        ("alone.py", "Leave out the .py"),
        ("heat/grid.py", "To run a file, leave out -m"),
        (".grid", "takes a module's name"),
        ("", "takes a module's name"),
        ("bare", "has no __main__.py"),
        ("sys", "has no .py file"),
    ],
)
def test_a_name_that_python_could_not_run_is_explained(typed, cause):
    with pytest.raises(BadInput, match=re.escape(cause)):
        find_module(typed)


def test_a_package_that_is_given_as_a_file_gets_advice(tmp_path):
    (tmp_path / "__main__.py").touch()
    with pytest.raises(BadInput, match=r"is a package.*-m"):
        read_program(tmp_path)
