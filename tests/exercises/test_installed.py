import sys

import pytest

from mpikit.exercises import Case, Exercise


def obstacle(needs):
    return Exercise("e", "E", starter="", cases=[Case(1)], problem=print, needs=needs).obstacle


@pytest.mark.parametrize("name", ["no_such", "no_such.sparse", "json.no_such", "math.pi", ".a"])
def test_a_missing_module_is_an_obstacle(name):
    assert obstacle(name) == f"This exercise needs {name}, which is not installed."


MPI4PY = pytest.param("mpi4py.MPI", marks=pytest.mark.mpi)  # its finder opens the MPI library


@pytest.mark.parametrize("name", ["", "os.path", MPI4PY, "starts_mpi.spaces.deep"])
def test_a_module_is_found_without_importing_its_package(name, tmp_path, monkeypatch):
    (tmp_path / "starts_mpi" / "spaces").mkdir(parents=True)
    (tmp_path / "starts_mpi" / "__init__.py").write_text("raise SystemExit")
    (tmp_path / "starts_mpi" / "spaces" / "deep.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    assert obstacle(name) == ""
    assert "starts_mpi" not in sys.modules
