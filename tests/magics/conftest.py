import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from mpikit import cluster


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """A new shell in the folder `course`, with the magics. Ranks start only if a cell runs."""
    (tmp_path / "course").mkdir()
    monkeypatch.chdir(tmp_path / "course")
    monkeypatch.setattr(cluster, "start", lambda: None)
    no_history = Config({"HistoryManager": {"enabled": False}})
    shell = InteractiveShell.instance(ipython_dir=str(tmp_path / "ipython"), config=no_history)
    shell.run_line_magic("load_ext", "mpikit")
    yield shell
    shell.restore_sys_module_state()
    InteractiveShell.clear_instance()
