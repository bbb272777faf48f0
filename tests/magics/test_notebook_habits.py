"""Completion, help and loading, in a real kernel that is started in a copy of the course."""

import os
import re
import shutil
import tomllib
from pathlib import Path

import pytest
from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpecManager

pytestmark = pytest.mark.mpi
TOP = Path(__file__).parents[2]


def run(client, code):
    """All that a cell shows, in the pager too. It must not fail."""
    texts = []

    def take(message):
        content = message["content"]
        texts.extend([content.get("text", ""), content.get("data", {}).get("text/plain", "")])

    reply = client.execute_interactive(code, output_hook=take, timeout=120)["content"]
    assert reply["status"] == "ok", reply
    texts.extend(page["data"]["text/plain"] for page in reply["payload"])
    return "".join(texts)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Its first cell is one from the middle of a lesson, with no %load_ext before it."""
    folder = tmp_path_factory.mktemp("course")
    (folder / "index.ipynb").touch()
    (folder / "00_start.ipynb").touch()
    startup = folder / ".ipython" / "profile_default" / "startup"
    startup.mkdir(parents=True)
    project = tomllib.loads((TOP / "pyproject.toml").read_text())
    for source, place in project["tool"]["hatch"]["build"]["targets"]["wheel"][
        "shared-data"
    ].items():
        assert place.startswith("etc/ipython/startup/")
        shutil.copy(TOP / source, startup)
    manager = KernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    manager.start_kernel(cwd=folder, env={**os.environ, "IPYTHONDIR": str(folder / ".ipython")})
    client = manager.client()
    client.start_channels()
    try:
        client.wait_for_ready(120)
        assert "callable" in run(client, "callable(mpikit.predict) and 'callable'")
        assert "[0] loaded" in run(client, "%%px --targets 0\nprint('loaded')")
        yield client
    finally:
        client.stop_channels()
        manager.shutdown_kernel()


def completed(client, code):
    reply = client.complete(code, reply=True, timeout=120)["content"]
    return [code[: reply["cursor_start"]].split("\n")[-1] + match for match in reply["matches"]]


def test_every_magic_of_the_lessons_can_be_used_before_loading(client):
    texts = "".join(path.read_text() for path in (TOP / "notebooks").glob("*.ipynb"))
    used = set(re.findall(r'^ +"%%?(\w+)', texts, re.MULTILINE)) - {"load_ext", "writefile"}
    lazy = run(client, "print(*get_ipython().magics_manager.lazy_magics)").split()
    assert "px" in used and used <= set(lazy)


def test_loading_again_says_nothing(client):
    assert run(client, "%load_ext mpikit") + run(client, "%load_ext mpikit") == ""


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("%%mpi -n 2\ncomm.Sen", "comm.Sendrecv"),
        ("%%px\nfrom mpi4py import MPI\nMPI.ANY_S", "MPI.ANY_SOURCE"),
        ("%%exercise ring\nx = np.zer", "x = np.zeros"),
        ("%%mpi\nrequest = comm.Irecv(a)\n%time request.Wa", "%time request.Wait"),
        ("%%mpi\ndef halo(row_comm):\n    row_comm.Bc", "    row_comm.Bcast"),
        ("%%mpi\n%timei", "%timeit"),
        ("%px comm.Barr", "%px comm.Barrier"),
    ],
)
def test_tab_knows_the_names_of_the_ranks(client, code, line):
    assert line in completed(client, code)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("%%mpi\ncomm.Send(", "Blocking send"),
        ("%%px\nrequest = comm.Irecv(a)\nrequest.Wait", "Wait for a non-blocking operation"),
        ("%%mpi\nnp.zeros(3, ", "filled with zeros"),
    ],
)
def test_shift_tab_helps(client, code, words):
    reply = client.inspect(code, reply=True, timeout=120)["content"]
    assert words in reply["data"]["text/plain"]


@pytest.mark.parametrize("first_line", ["", "%%exercise first_message\n"])
def test_a_question_mark_helps_and_the_kernel_stays_free_of_mpi(client, first_line):
    assert "dest: int" in run(client, f"{first_line}comm.Send?")
    completed(client, "%%mpi\nfrom mpi4py import MPI\nMPI.COMM_WORLD.")
    check = "import sys; 'mpi4py.MPI' in sys.modules, {'comm', 'MPI', 'np'} & set(globals())"
    assert run(client, check) == "(False, set())"


def test_the_notebooks_own_comm_comes_first(client):
    run(client, "comm = 'text'")
    try:
        assert "comm.upper" in completed(client, "comm.upp")
        assert "uppercase" in run(client, "comm.upper?")
    finally:
        run(client, "del comm")


def test_a_bar_and_a_display_are_shown_while_the_cell_runs(client, tmp_path):
    """The rank goes on only once both have reached the front end."""
    seen = tmp_path / "seen"
    cell = f"""%%mpi -n 1 --timeout 60
import os, time
display({{"text/html": "<b>live</b>"}}, raw=True)
print("\\r10%", end="")
while not os.path.exists({str(seen)!r}):
    time.sleep(0.01)
print("\\r100%")
"""
    shown = []

    def take(message):
        shown.extend(message["content"].get("data", {}).values())
        if "<b>live</b>" in shown and "[0] 10%" in shown:
            seen.touch()

    reply = client.execute_interactive(cell, output_hook=take, timeout=120)
    assert reply["content"]["status"] == "ok" and "[0] 100%" in shown
