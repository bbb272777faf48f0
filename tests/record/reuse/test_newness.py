"""No run sees what an earlier one did to its process, and ordinary programs keep their ranks."""

import os
from pathlib import Path

import pytest
from machine import mpikit_command

import mpikit
from mpikit.trace.events import Swept

pytestmark = pytest.mark.mpi


def output(program):
    run = mpikit.run(program, 1, timeout=60)
    assert run.ok, run.errors[0].message
    return run.stdout[0].strip()


def pid():
    return mpikit.run(lambda comm: os.getpid(), 1).results[0]


def change(program, **options):
    """Why the rank would be replaced after this program."""
    run = mpikit.run(program, 1, timeout=60, **options)
    assert run.ok, run.errors[0].message
    return next(event.obstacle for event in run.recording.logs[0] if type(event) is Swept)


# What a program shows, and then how it changes that.
SPOILERS = [
    ("print(hasattr(np, 'int'))", "np.int = int"),
    ("print(callable(np.random.seed))", "np.random.seed = 42"),
    ("print(np.typecodes['Float'])", "np.typecodes['Float'] += 'x'"),
    ("print(np.finfo(float).eps)", "np.finfo(float).eps = 1"),
    ("import time\nprint(callable(time.sleep))", "time.sleep = 1"),
    ("from collections import Counter\nprint(Counter('a').total())", "Counter.total = str"),
    ("import builtins\nprint(hasattr(builtins, 'left'))", "builtins.left = 1"),
    ("import logging\nlog = logging.getLogger('x')\nprint(log.handlers)", "log.handlers += [1]"),
    ("import decimal\nprint(decimal.DefaultContext.prec)", "decimal.DefaultContext.prec = 3"),
    ("import decimal\nprint(decimal.getcontext().prec)", "decimal.getcontext().prec = 3"),
    ("import os\nprint(os.umask(0o077))", ""),
    ("import sys\nprint(sys.getrecursionlimit())", "sys.setrecursionlimit(500)"),
    ("import csv\nprint(csv.field_size_limit(7))", ""),
    ("print(len([MPI.Op.Create(max) for _ in range(20)]))", ""),
    ("print(eval('__import__(\"os\").um' + 'ask(0o077)'))", ""),
]


@pytest.mark.parametrize(("show", "spoil"), SPOILERS, ids=range(len(SPOILERS)))
def test_a_change_to_the_process_never_reaches_the_next_run(show, spoil):
    assert output(f"{show}\n{spoil}") == output(show)


def test_a_function_or_a_helper_that_changes_the_process_is_noticed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("helper.py").write_text("import os\nos.umask(0o077)")
    assert change("import helper") == "the program uses os.umask"
    assert change(lambda comm: os.umask(0o077)) == "the program uses os.umask"
    assert change("mask(0)", inputs={"mask": os.umask}) == "the program imports posix"


def test_a_librarys_private_name_counts_only_as_an_attribute():
    assert change("_cache = {}\nprint(_cache)") == ""
    assert change("import re\nre._cache.clear()") == "the program uses _cache"
    assert change("from re import _cache") == "the program uses _cache"


def test_ordinary_programs_keep_their_ranks_and_see_nothing_of_each_other(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lib").mkdir()
    program = """
import csv, os, platform, random, sys, time, warnings
platform.node()
from dataclasses import dataclass
from lib import helper
print(helper.VALUE, 'left' in globals(), os.getcwd(), os.environ.get('LEFT'), file=sys.stdout)
print(np.geterr()['divide'], np.array([0.125]), comm.name, MPI.Is_finalized())
draws = random.random(), np.random.rand(), np.median(np.fft.fft([1, 2]).real)
warnings.warn('shown')
left = os.environ['LEFT'] = 'x'
os.chdir('/')
np.seterr(all='raise'); np.set_printoptions(precision=1); warnings.simplefilter('ignore')
random.seed(1); np.random.seed(1); comm.name = 'mine'; MPI.Finalize()
"""
    before, draws = pid(), []
    for value in (1, 2, 3):
        Path("lib/helper.py").write_text(f"VALUE = {value}")
        run = mpikit.run(program, 1, outputs=["draws"])
        assert run.stdout == [f"{value} False {tmp_path} None\nwarn [0.125] MPI_COMM_WORLD False\n"]
        assert "shown" in run.stderr[0]
        draws += run.values["draws"][0][:2]
    assert len(set(draws)) == 6
    assert pid() == before


def test_operations_that_are_freed_and_datatypes_from_numpy_keep_the_ranks():
    program = """
from mpi4py.util.dtlib import from_numpy_dtype
from_numpy_dtype(np.dtype("f8,i4")).Free()
for op in [MPI.Op.Create(max) for _ in range(20)]:
    op.Free()
"""
    assert [change(program), change(program)] == ["", ""]


def test_plotting_keeps_the_ranks_but_not_its_settings():
    plot = """
import matplotlib.pyplot as plt
print(plt.rcParams['font.size'], plt.rcParams['axes.facecolor'], plt.get_fignums())
print(plt.get_backend() == 'Agg')
plt.switch_backend('Agg')
plt.rcParams['font.size'] = 20
plt.style.use('ggplot')
plt.contourf(np.eye(3))
plt.colorbar()
"""
    before = pid()
    assert [output(plot), output(plot)] == ["10.0 white []\nFalse"] * 2
    assert pid() == before
    assert change("import matplotlib.pyplot as plt\nplt.title = 'slip'") == (
        "matplotlib.pyplot was changed"
    )


def test_a_script_imports_its_own_module_in_place_of_pythons(tmp_path):
    (tmp_path / "queue.py").write_text("WHOSE = 'mine'")
    (tmp_path / "time.py").write_text("raise SystemExit('Python never imports this one')")
    (tmp_path / "job.py").write_text("import queue, time\nprint(queue.WHOSE)")
    reply = mpikit_command("run", "job.py", "-n", 1, cwd=tmp_path)
    assert (reply.returncode, reply.stdout) == (0, "[0] mine\n"), reply.stderr
    assert output(tmp_path / "job.py") == "mine"
    assert output("import queue\nprint(hasattr(queue, 'Queue'))") == "True"
