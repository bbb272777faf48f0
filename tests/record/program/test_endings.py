"""A program ends as a script does, and what it prints shows nothing of mpikit."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mpikit

pytestmark = pytest.mark.mpi
PACKAGE = Path(mpikit.__file__).parent


def run(program, n=1, **options):
    return mpikit.run(program, n, timeout=60, **options)


def test_exit_functions_run_last_first_unless_they_were_unregistered():
    program = """
import atexit
def dropped(): print('dropped')
atexit.register(print, 'first', end='!')
atexit.register(dropped)
atexit.register(print, 'second')
atexit.unregister(dropped)
"""
    assert run(program).stdout == ["second\nfirst!"]


def test_pools_and_children_end_as_under_python():
    program = """
import concurrent.futures, multiprocessing, os, sys, time
context = multiprocessing.get_context('fork')
with context.Pool(2) as pool:
    print(pool.map(abs, [-1, -2]))
if not (child := os.fork()):
    sys.exit(3)
print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
context.Process(target=lambda: (time.sleep(0.3), print('late child'))).start()
never_shut_down = concurrent.futures.ThreadPoolExecutor()
print(never_shut_down.submit(abs, -4).result())
"""
    result = run(program)
    assert (result.findings, result.stderr) == ([], [""])
    assert sorted(result.stdout[0].splitlines()) == ["3", "4", "[1, 2]", "late child"]


@pytest.mark.parametrize("then", ["thread.join()", "threading.Event().wait()", "comm.recv()"])
def test_an_exception_in_a_thread_is_the_finding_whatever_the_main_thread_does(then):
    program = (
        f"import threading\nthread = threading.Thread(target=lambda: 1 / 0)\nthread.start()\n{then}"
    )
    result = run(program)
    assert [(f.kind, f.lines) for f in result.errors] == [("exception", (2,))]
    assert "ZeroDivisionError" in result.errors[0].title
    assert result.stderr == [""]


def test_a_thread_that_exits_or_whose_exception_is_handled_is_no_error():
    program = """
import sys, threading
threading.Thread(target=sys.exit).start()
threading.excepthook = lambda failure: print(failure.exc_type.__name__)
threading.Thread(target=lambda: 1 / 0).start()
"""
    result = run(program)
    assert (result.findings, result.stdout) == ([], ["ZeroDivisionError\n"])


def test_printed_tracebacks_and_warnings_show_only_the_learners_lines():
    program = """
import traceback, warnings
class Noisy:
    def __reduce__(self):
        warnings.warn('from a callback', stacklevel=2)
        return int, ()
for call in (lambda: comm.Send(np.ones(1), 7), lambda: comm.send(1, 7), lambda: comm.Bcast()):
    try:
        call()
    except Exception:
        traceback.print_exc()
comm.sendrecv(Noisy(), 0)
traceback.print_stack()
comm.Sendrecv_replace(np.ones(1), np.array(0))
"""
    printed = run(program).stderr[0]
    assert printed.count("Traceback (most recent call last)") == 3
    assert "<cell>:5: UserWarning: from a callback" in printed
    assert printed.endswith("line 13, in <module>\n    traceback.print_stack()\n")
    assert str(PACKAGE) not in printed


def test_a_later_slip_is_not_hidden_by_a_mismatched_collective():
    mismatched = "comm.Bcast(np.zeros(1), root=rank)\n"
    result = run(mismatched + "print(totl)", 2)
    assert [(f.kind, f.lines) for f in result.errors] == [
        ("collective-mismatch", (1,)),
        ("exception", (2,)),
    ]
    (finding,) = run(mismatched + "assert rank < 0", 2).errors  # which the mismatch could cause
    assert "raised AssertionError (line 2)" in finding.why


def test_the_diagnosis_does_not_depend_on_the_installations_path(tmp_path):
    """Here a library's path contains both names, as it does in an environment called mpikit."""
    site = tmp_path / "mpikit-with-mpi4py"
    library = site / "lib" / "python{}.{}".format(*sys.version_info) / "site-packages"
    library.mkdir(parents=True)
    (library / "shapes.py").write_text("def check(): raise ValueError('ndarray is not contiguous')")
    (tmp_path / "job.py").write_text("import shapes\nshapes.check()")
    command = [shutil.which("mpikit", path=Path(sys.executable).parent), "run", "job.py", "-n", "1"]
    paths = os.pathsep.join([str(library), str(PACKAGE.parent)])
    environment = {**os.environ, "PYTHONUSERBASE": str(site), "PYTHONPATH": paths}
    reply = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert "exception: rank 0 raised ValueError" in reply.stdout + reply.stderr


def test_objects_in_a_cycle_are_finalised_in_their_own_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    program = """
class Log:
    out = open('log.txt', 'w')
    def __init__(self): self.me = self
    def __del__(self): print('closing', rank)
log = Log()
log.out.write('hello');
"""
    result = run(program)
    assert (result.stdout, result.stderr) == (["closing 0\n"], [""])
    assert (tmp_path / "log.txt").read_text() == "hello"


def test_an_exception_in_a_reduction_or_a_raw_thread_is_the_finding():
    reduce = "def add(a, b, kind):\n    return totl\nop = MPI.Op.Create(add)\n"
    result = run(reduce + "comm.Allreduce(np.ones(1), np.ones(1), op)", 2)
    assert [(f.kind, f.lines) for f in result.errors] == [("exception", (2,))]
    result = run("import _thread\n_thread.start_new_thread(lambda: 1 / 0, ())\ncomm.recv()")
    assert [(f.kind, f.lines) for f in result.errors] == [("exception", (2,))]


def test_a_pool_that_cannot_import_the_cell_says_so():
    program = """
import multiprocessing
def square(x): return x * x
with multiprocessing.get_context('spawn').Pool(1) as pool:
    pool.map(square, [1, 2])
"""
    (finding,) = run(program).errors
    assert finding.lines == (5,)
    assert "cannot import square from a cell" in finding.title


def test_a_rank_that_aborts_dies_without_mpis_own_handler():
    """Open MPI's handler hangs if the heap is damaged, as it is after some truncated messages."""
    result = run("import os\nos.abort()")
    assert [(f.kind, f.lines) for f in result.errors] == [("crash", (2,))]
    assert result.stderr == [""]


def test_exit_functions_run_after_sys_exit_is_over():
    program = "import atexit, sys\natexit.register(lambda: print(sys.exc_info()[0]))\nsys.exit(0)"
    result = run(program)
    assert (result.findings, result.stdout) == ([], ["None\n"])


@pytest.mark.parametrize(
    ("last_line", "shown"),
    [
        ("MPI.REQUEST_NULL.Wait()", []),
        ("MPI.REQUEST_NULL.Test()", ["True"]),
        ("Door.Open()", ["True"]),
    ],
)
def test_a_trailing_true_is_hidden_only_where_it_says_nothing(last_line, shown):
    result = run(f"class Door:\n    def Open(): return True\n{last_line}")
    assert [bundle["text/plain"] for _, bundle in result.displays] == shown
