"""Execute a lesson once, untouched, and let tests assert on what it left behind.

In tests/course/test_NN_name.py, the fixture `lesson` is notebooks/NN_name.ipynb, executed.
"""

import pickle
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import kernel
import nbformat
import pytest

from mpikit.runs.result import Run
from mpikit.trace.build import build

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"

# A trace is too deep a graph to pickle, so a Run travels without it.
DUMP = """
def _dump(names):
    import cloudpickle, dataclasses, mpikit, pathlib, pickle

    def bare(value):
        if isinstance(value, mpikit.Run):
            return dataclasses.replace(value, trace=None, reruns=list(map(bare, value.reruns)))
        return value

    kept = {}
    for name, value in names.items():
        try:
            if not name.startswith("_") and name not in get_ipython().user_ns_hidden:
                kept[name] = cloudpickle.dumps(bare(value))
        except Exception:
            pass
    pathlib.Path(%r).write_bytes(pickle.dumps(kept))
    mpikit.cluster.stop()

_dump(dict(globals()))
"""


@dataclass
class Lesson:
    cells: list
    folder: Path
    pickles: dict

    def __getitem__(self, name):
        """The Run of the cell with `--name name`, or any other variable of the notebook."""
        return _restored(pickle.loads(self.pickles[name]))

    def cell(self, key):
        """The one code cell that has this id, or else this text in its source."""
        code = [cell for cell in self.cells if cell.cell_type == "code"]
        found = [cell for cell in code if cell.id == key] or [c for c in code if key in c.source]
        assert len(found) == 1, f"{len(found)} cells fit {key!r}"
        return found[0]

    def output(self, key):
        """All that the cell printed and showed, as plain text."""
        return kernel.plain_text(self.cell(key))


def _restored(value):
    if isinstance(value, Run):
        kept = value.recording
        value.trace = build(kept.source, kept.logs, kept.until, kept.settled)
        value.reruns = list(map(_restored, value.reruns))
    return value


def _execute(notebook, folder):
    dump = folder / ".variables"
    notebook.cells.append(nbformat.v4.new_code_cell(DUMP % str(dump)))
    kernel.execute(notebook, folder)
    return Lesson(notebook.cells[:-1], folder, pickle.loads(dump.read_bytes()))


@pytest.fixture(scope="session")
def executed(tmp_path_factory):
    """A function from a lesson's name to the Lesson. A cell that raises fails the test."""

    @cache
    def outcome(name):
        folder = tmp_path_factory.mktemp(name) / "notebooks"
        shutil.copytree(NOTEBOOKS, folder, ignore=shutil.ignore_patterns("mpikit-progress*", ".*"))
        try:
            return _execute(nbformat.read(folder / f"{name}.ipynb", as_version=4), folder)
        except Exception as error:
            return error

    def lesson(name):
        if isinstance(result := outcome(name), Exception):
            pytest.fail(f"{name} does not run:\n{result}", pytrace=False)
        return result

    return lesson


@pytest.fixture(scope="module")
def lesson(request, executed):
    return executed(request.path.stem.removeprefix("test_"))
