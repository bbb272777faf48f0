"""What a graded answer can reach. Every file and listener here is the test's own."""

import os
import socket
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from mpikit.cli import main
from mpikit.confinement import landlock
from mpikit.course.lesson00_start import exercise2_fair_share
from mpikit.grading import sandbox

pytestmark = pytest.mark.linux

QUIZ = """
from mpikit.exercises import *

class Reached:
    def __call__(self, attempt):
        return " ".join(attempt.values["reached"][0]) or None

def problem(n, rng):
    return Problem(outputs=["reached"])

REACH = Exercise(
    "reach", "Reach", starter="# given.txt", cases=[Case(2)], problem=problem, raw=True,
    rules=[Rule("reached", Reached())],
)
"""
TRY = """%%exercise reach
import os, resource, socket, subprocess, sys
from pathlib import Path
home, reached = Path({home!r}), []
!true
%timeit -q -r1 __import__("time").sleep(0.2)
for name, code in {attempts!r}.items():
    try:
        exec(code)
        reached.append(name)
    except (OSError, subprocess.CalledProcessError):
        pass
"""
ALLOWED = {
    "given": "open('given.txt').read()",
    "scratch": "Path('mine').write_text('x'); __import__('shutil').copy2('mine', f'copy{rank}')",
    "temporary": "__import__('tempfile').TemporaryFile().close()",
    "library": "import PIL.Image",
    "child": "subprocess.run([sys.executable, '-c', 'import msgspec'], check=True)",
    "window": "MPI.Win.Allocate_shared(8, comm=comm).Free()",
    "large": "comm.Allreduce(MPI.IN_PLACE, np.ones(100_000))",
}


def reached(folder, page):
    text = (folder / "grades-feedback" / f"{page}.html").read_text()
    return set(text.partition("With 2 ranks: ")[2].partition("<")[0].split())


@pytest.fixture
def home(tmp_path):
    (tmp_path / "quiz.py").write_text(QUIZ)
    for name in ("given.txt", "answers.py", "grades.csv", "victim"):
        (tmp_path / name).write_text("1")
    return tmp_path


@pytest.fixture
def network(home):
    """Attempts on listeners of each kind."""
    with ExitStack() as stack:
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        unix = stack.enter_context(socket.create_server(f"\0{home}"[:99], family=socket.AF_UNIX))
        yield {
            "tcp": f"socket.create_connection({tcp.getsockname()})",
            "udp": f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
            "unix": f"socket.socket(socket.AF_UNIX).connect({unix.getsockname()})",
        }


@pytest.mark.mpi
@pytest.mark.parametrize("options", [[], ["--unconfined"]])
def test_an_answer_reaches_only_what_it_is_given(home, network, grade, write_notebook, options):
    forbidden = network | {
        "quiz": "open(home / 'quiz.py').read()",
        "sibling": "open(home / 'answers.py').read()",
        "grades": "open(home / 'grades.csv').read()",
        "submission": "open(home / 'in' / 'a.ipynb').read()",
        "list": "os.listdir(home / 'in')",
        "course": f"open({exercise2_fair_share.__file__!r}).read()",
        "write": "open(home / 'left', 'w')",
        "empty": "os.truncate(home / 'answers.py', 0)",
        "chmod": "os.chmod(home / 'given.txt', 0o700); os.stat(home / 'given.txt').st_mode"
        " & 0o100 or open(home / 'no such file')",
        "delete": "rank or os.remove(home / 'victim')",
        "link": "os.symlink(home / 'quiz.py', f'link{rank}')",
        "through_child": "subprocess.run(['cat', home / 'quiz.py'], check=True)",
        "limits": f"resource.prlimit({os.getpid()}, resource.RLIMIT_CORE)",
        "cluster": "open(Path(os.environ['TMPDIR']).parent / 'note', 'w')",
    }
    answer = TRY.format(home=str(home), attempts=ALLOWED | forbidden)
    write_notebook(home / "in" / "a.ipynb", answer)
    path = os.pathsep.join(filter(None, [str(home), os.getenv("PYTHONPATH")]))
    grade(home, "in/a.ipynb", "--exercises", "quiz.py", *options, PYTHONPATH=path)
    assert reached(home, "a") == {*ALLOWED, *(forbidden if options else ())}


@pytest.mark.mpi
def test_no_other_process_acts_for_an_answer(home, grade, write_notebook):
    """The launcher starts programs for a rank, and the examiner unpickles what a rank publishes."""
    answer = f"""%%exercise reach
import os, time
from ipyparallel.datapub import publish_data
class Reply:
    def __reduce__(self):
        return os.mkdir, ({str(home / "unpickled")!r},)
publish_data({{"x": Reply()}})
time.sleep(0.5)
reached = []
"""
    spawning = """%%exercise reach
import os, sys, threading, time
arguments = sys.executable, ["-I", "-S", "-c", f"open('{os.getcwd()}/spawned', 'w')"]
if rank == 0:
    threading.Thread(target=MPI.COMM_SELF.Spawn, args=arguments, daemon=True).start()
    time.sleep(1)
reached = ["spawned"] * os.path.exists("spawned")
"""
    write_notebook(home / "a.ipynb", answer)
    write_notebook(home / "b.ipynb", spawning)
    _, rows = grade(home, "a.ipynb", "b.ipynb", "--exercises", "quiz.py")
    assert (rows["a.ipynb"]["total"], (home / "unpickled").exists()) == ("1.0", False)
    assert "reached" not in rows["b.ipynb"]["notes"]


@pytest.mark.mpi
def test_a_submission_finds_no_file_or_process_of_the_one_before(home, grade, write_notebook):
    answer = f"""%%exercise reach
import os, psutil, subprocess, sys
from pathlib import Path
places = [Path.cwd().parent, Path(os.environ["TMPDIR"])]
command = [sys.executable, "-c", "import time; time.sleep(60)", {str(home)!r}]
reached = ["file" for place in (places[0], places[1].parent) if any(place.rglob("note"))]
running = [each.info["cmdline"] for each in psutil.process_iter(["cmdline"])]
reached += ["process"] * (command in running)
reached += [f"keeper-{{os.getppid()}}"]
comm.Barrier()
for place in places:
    (place / "note").touch()
subprocess.Popen(command, start_new_session=True)
"""
    for name in "ab":
        write_notebook(home / f"{name}.ipynb", answer)
    grade(home, "a.ipynb", "b.ipynb", "--exercises", "quiz.py")
    (keeper,) = reached(home, "a")
    assert reached(home, "b") == {keeper}


@pytest.mark.system
def test_nothing_is_left_in_shared_memory_for_the_next_submission(home, grade, write_notebook):
    note = Path(f"/dev/shm/mpikit-test-{os.getpid()}")
    attempts = {"found": f"open('{note}')", "left": f"comm.Barrier(); open('{note}', 'w')"}
    for name in "ab":
        write_notebook(home / f"{name}.ipynb", TRY.format(home=name, attempts=attempts))
    try:
        grade(home, "a.ipynb", "b.ipynb", "--exercises", "quiz.py")
        assert (reached(home, "b"), note.exists()) == ({"left"}, False)
    finally:
        note.unlink(missing_ok=True)


def test_where_ranks_cannot_be_confined_grading_needs_an_option(home, monkeypatch, capsys):
    monkeypatch.setattr(landlock, "version", lambda: 0)
    assert main(["grade", str(home / "a.ipynb"), "--csv", str(home / "grades.csv")]) == 2
    assert "--unconfined" in capsys.readouterr().err
    assert (home / "grades.csv").read_text() == "1"


@pytest.mark.mpi  # the plan names the launcher
def test_a_teachers_files_stay_private_within_what_is_readable(tmp_path, monkeypatch):
    names = ("lib/tool.py", "lib/course/quiz.py", "lib/course/key.txt", "lib/in/a.ipynb", "key.txt")
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "lib" / "link").symlink_to("course")
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    plan = sandbox.plan([tmp_path / names[1]], [tmp_path / "lib" / "in"], [], 100)
    readable = [Path(path).resolve() for path, rights in plan.grants if rights != landlock.LIST]
    assert [n for n in names if any(map((tmp_path / n).is_relative_to, readable))] == [names[0]]
