"""What `mpikit.run` settles before it needs ranks. test_execution.py has the rest."""

import subprocess
import sys
from pathlib import Path

import pytest

import mpikit
from mpikit import cluster
from mpikit.errors import BadInput


def test_a_syntax_error_is_reported_before_any_rank_runs(monkeypatch):
    monkeypatch.setattr(cluster, "lease", None)
    (finding,) = mpikit.run("print('never')\nif rank = 0: pass").findings
    assert (finding.kind, finding.lines) == ("exception", (2,))
    assert "if rank = 0: pass" in finding.message


@pytest.mark.parametrize(
    ("program", "options", "words"),
    [
        (7, {}, "source text, a pathlib.Path or a function"),
        (Path("absent.py"), {}, "Cannot read absent.py"),
        ("", {"timeout": 0}, "positive number of seconds"),
        ("", {"raw": True, "strict": True}, "raw records nothing"),
        ("", {"n": 2, "rank_inputs": [{}]}, "1 entries, for 2 ranks"),
        ("", {"outputs": "total"}, "list of strings"),
        ("", {"inputs": {"lazy": (i for i in ())}}, "Cannot send 'lazy'"),
    ],
)
def test_bad_arguments_get_a_clear_error(program, options, words):
    with pytest.raises(BadInput, match=words):
        mpikit.run(program, **options)


@pytest.mark.mpi
def test_a_cached_function_of_the_notebook_can_be_an_input():
    notebook = {"__name__": "__main__"}
    fibonacci = "def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)"
    exec(f"from functools import cache\n@cache\n{fibonacci}", notebook)
    run = mpikit.run("print(fib(80))", 1, inputs={"fib": notebook["fib"]})
    assert run.stdout == ["23416728348467685\n"]


def test_numpy_is_left_until_the_ranks_are_starting():
    program = "import sys; from mpikit import run; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
