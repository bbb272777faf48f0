"""A cell's text in a script, and whole scripts under plain mpiexec."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from plainmpi import mpiexec

from mpikit.errors import BadInput
from mpikit.magics.script.assemble import assemble


def script_of(cell):
    return assemble(cell, [], {}, Path("job.py")).text


@pytest.mark.parametrize(
    ("cell", "printed"),
    [
        ("x = 'é'; x, 2  # a comment", r"\('é', 2\)\n"),
        ("1 + 1;", ""),
        ("display(1, 'a')", "1\n'a'\n"),
        ("display(1)\nfrom pprint import pp as display\ndisplay('a')", "1\n'a'\n"),
        (
            "x = 1; from IPython.display import display\ndisplay(x, display_id=1).update(2)",
            "1\n2\n",
        ),
        ("x = %time\nprint(x)", "CPU .*\nWall time: .*\nNone\n"),
        ("text = '''\n%time\n!ls'''\nprint(text)", "\n%time\n!ls\n"),
        ("if True:\n    x = %time 1 + 1\n    %matplotlib inline\nx", "CPU .*\nWall time: .*\n2\n"),
        ("# %%mpi\n%%time\nx = 3\n%time x += 1\nx", "CPU .*\nWall .*\n4\nCPU .*\nWall .*\n"),
        ("a = []\n%timeit -n 2 -r 3 a.append(1)\nlen(a)", ".* 3 runs, 2 loops each.\n6\n"),
        ("%%timeit y = 0\ny += 1", ".* per loop .*\n"),
        ("%%capture\nprint(1)", ""),
        ("x = 4\nlines = !echo {x + 1} $x\n!echo {lines[0]}", "5 4\n"),
    ],
)
def test_a_notebooks_habits_become_plain_python(cell, printed):
    script = script_of(cell)
    assert "ipython" not in script.lower()
    without_packages = [sys.executable, "-S", "-c", script]
    assert re.fullmatch(printed, subprocess.check_output(without_packages, encoding="utf-8"))


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("x = 1\n%who", "`%who`, at line 2, needs IPython"),
        ("t = %timeit -o pass", "needs IPython"),
        ("await something", "cannot be a script: 'await' outside function"),
    ],
)
def test_what_only_a_notebook_can_do_is_refused(cell, words):
    with pytest.raises(BadInput, match=words):
        script_of(cell)


def test_a_whole_script_in_a_cell_gets_nothing_added():
    cell = (
        "import mpi4py\nmpi4py.rc.initialize = False\nfrom mpi4py import MPI\nMPI.Init()\n"
        "comm = MPI.COMM_WORLD\nrank = comm.rank\nprint(rank)\ncomm.Barrier()\n"
    )
    assert script_of(cell) == cell


@pytest.mark.mpi
def test_the_script_gives_the_cells_output_under_plain_mpiexec(shell, tmp_path, monkeypatch):
    Path("own_module.py").write_text("WORD = 'own'")
    Path("jobs").mkdir()
    cells = [
        "import numpy as np\nsize = 'big'\ngrid = np.arange(5000.0)\nfirst = 7\n"
        "def describe(): return size, comm.size, rank",
        "%%mpi -n 2 -i first --name start --view none\nprint('hidden')\nmine = first + rank",
        "%%mpi -n 2 -i grid,describe --after start --name job --script 'jobs/my job.py'\n"
        "import own_module\n"
        "comm = comm.Split(rank)\n"
        "rows = MPI.COMM_WORLD.gather((mine, size, describe(), grid[rank::2].sum()))\n"
        "if rank == 0:\n    print(own_module.WORD, rows)",
    ]
    for cell in cells:
        shell.run_cell(cell).raise_error()
    script = Path("jobs/my job.py").resolve()
    assert "mpikit" not in script.read_text()
    monkeypatch.chdir(tmp_path)
    done = mpiexec(2, script)
    assert "(8, 2, ('big', 2, 1)" in done.stdout, done.stderr
    assert done.stdout == shell.user_ns["job"].stdout[0]


@pytest.mark.mpi
def test_figures_are_saved_as_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cell = "import matplotlib.pyplot as plt\nplt.plot([1])\nplt.show()\nplt.plot([rank])"
    Path("job.py").write_text(script_of(cell), encoding="utf-8")
    assert mpiexec(1, "job.py").stdout == ""
    assert sorted(path.name for path in Path().glob("*.png")) == [
        "job-rank0-1.png",
        "job-rank0-2.png",
    ]


def test_a_cell_with_a_syntax_error_leaves_the_script_alone(shell):
    result = shell.run_cell("%%mpi --script job.py\nprint(")
    assert "SyntaxError" in str(result.error_in_exec)
    assert not Path("job.py").exists()
