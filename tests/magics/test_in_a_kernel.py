"""The magics, in a real kernel."""

import os
import sys

import pytest
from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpecManager
from machine import eventually

from mpikit.exercises import progress

pytestmark = pytest.mark.mpi
QUIZ = """
from mpikit.exercises import Case, Exercise, Problem

def problem(n, rng):
    mine = rng.integers(1, 100, n).tolist()
    return Problem(each={"mine": mine}, expected={"theirs": mine[::-1]})

MIRROR = Exercise(
    "mirror", "Mirror", starter="theirs = ...", cases=[Case(1), Case(2), Case(3)], problem=problem
)
"""
SOLUTION = "theirs = comm.sendrecv(mine, size - 1 - rank)"


class Kernel:
    def __init__(self, manager, client, folder):
        self.manager = manager
        self.client = client
        self.folder = folder
        self.file = folder / progress.FILE_NAME

    def run(self, code):
        """Whether the cell succeeded, and all the text that it showed."""
        texts = []

        def take(message):
            content = message["content"]
            texts.extend([content.get("text", ""), content.get("data", {}).get("text/plain", "")])
            texts.extend(content.get("traceback", []))

        reply = self.client.execute_interactive(code, output_hook=take, timeout=120)
        return reply["content"]["status"] == "ok", "\n".join(filter(None, texts))


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    quiz = tmp_path_factory.mktemp("my class") / "quiz.py"
    quiz.write_text(QUIZ)
    folder = tmp_path_factory.mktemp("learner")
    manager = KernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    manager.start_kernel(cwd=str(folder), env={**os.environ, "IPYTHONDIR": str(folder / ".ipy")})
    client = manager.client()
    client.start_channels()
    client.wait_for_ready(120)
    kernel = Kernel(manager, client, folder)
    assert kernel.run("import sys; print(sys.prefix)")[1].strip() == sys.prefix
    assert kernel.run(f"%load_ext mpikit\n%exercises {quiz}") == (
        True,
        "Exercises loaded: mirror.\n",
    )
    yield kernel
    client.stop_channels()
    manager.shutdown_kernel()


@pytest.fixture
def kernel(started):
    """The module's kernel, with no progress: none in the file, and none waiting to be saved."""
    started.file.unlink(missing_ok=True)
    started.run("%hint mirror")  # saves what an earlier test kept from being saved
    started.file.unlink(missing_ok=True)
    return started


def test_a_failure_is_shown_at_the_gutters_line_and_does_not_stop_run_all(kernel):
    ok, text = kernel.run("\n%%exercise mirror\n\ntheirs = 1 / 0")
    assert ok
    assert "✗ Not yet. With 1 rank" in text
    assert "line 4" in text
    assert progress.load(kernel.file) == {"mirror": progress.Entry(tries=1)}


def test_a_pass_is_kept_exported_and_restored(kernel):
    text = kernel.run(f"%%exercise mirror  # mine\n{SOLUTION}")[1]
    assert "Case 3 of 3" in text
    assert "✓ Passed. Right on 1, 2 and 3 ranks." in text
    kernel.run("%%exercise mirror\ntheirs = 0")
    assert kernel.run("%progress export día 1.json")[0]
    kernel.file.unlink()
    assert "○ mirror" in kernel.run("%progress")[1]
    assert "✓ mirror" in kernel.run("%progress restore 'día 1.json'")[1]
    assert SOLUTION in kernel.run("%progress mirror")[1]


def test_an_answer_sees_nothing_of_the_notebook(kernel):
    kernel.run("cheat = 1")
    assert "NameError" in kernel.run("%%exercise mirror\ntheirs = cheat")[1]


def test_hints_come_one_at_a_time_and_then_the_solution(kernel):
    counts = [kernel.run("%hint fair_share")[1].count("Hint ") for _ in range(4)]
    assert counts == [1, 2, 3, 3]
    assert "start = rank * total // size" in kernel.run("%solution fair_share")[1]
    assert progress.load(kernel.file)["fair_share"] == progress.Entry(hints=3, solution_seen=True)


def test_a_damaged_file_is_reported_and_the_answer_is_still_checked(kernel):
    kernel.file.write_text("{oops")
    ok, text = kernel.run(f"%%exercise mirror\n{SOLUTION}")
    assert ok
    assert "✓ Passed" in text
    assert "progress was not saved" in text
    assert kernel.file.read_text() == "{oops"


def test_an_interrupt_stops_the_check(kernel):
    request = kernel.client.execute("%%exercise mirror\nopen('begun', 'w')\nwhile True: pass")
    eventually((kernel.folder / "begun").exists, seconds=120)
    kernel.manager.interrupt_kernel()
    reply = kernel.client.get_shell_msg(timeout=120)
    assert reply["parent_header"]["msg_id"] == request
    assert reply["content"]["traceback"] == ["Interrupted."]
    assert not kernel.file.exists()
