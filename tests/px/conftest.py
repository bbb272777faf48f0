from typing import NamedTuple

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

from mpikit import cluster


class Shown(NamedTuple):
    """What a cell did."""

    error: BaseException | None
    lines: list[str]  # that it printed, sorted
    text: str  # all that it printed and displayed
    run: object  # its Run, if it had `--out ar`


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    """A shell with the magics. A module's tests share it and its ranks, but no variable's name."""
    folder = str(tmp_path_factory.mktemp("ipython"))
    no_history = Config({"HistoryManager": {"enabled": False}})
    shell = InteractiveShell.instance(ipython_dir=folder, config=no_history)
    shell.run_cell("%load_ext mpikit\nimport mpikit").raise_error()
    yield shell
    shell.restore_sys_module_state()
    InteractiveShell.clear_instance()
    cluster.stop()


@pytest.fixture
def cell(shell):
    def run(source):
        shell.user_ns.pop("ar", None)
        with capture_output() as shown:
            error = shell.run_cell(source, store_history=True).error_in_exec
        displayed = [output.data.get("text/plain", "") for output in shown.outputs]
        text = "\n".join([shown.stderr, shown.stdout, *displayed])
        run = getattr(shell.user_ns.get("ar"), "run", None)
        return Shown(error, sorted(shown.stdout.splitlines()), text, run)

    return run


@pytest.fixture
def px(cell):
    """Run a %%px cell, which must succeed with these kinds of findings."""

    def run(source, options="", findings=()):
        shown = cell(f"%%px --out ar {options}\n{source}")
        assert shown.error is None, shown.text
        assert [finding.kind for finding in shown.run.findings] == list(findings), shown.text
        return shown

    return run
