import json
import signal
import subprocess
import sys

import pytest
from machine import mpikit_command

import mpikit
from mpikit.cli import main


@pytest.fixture
def script(tmp_path):
    def write(text):
        path = tmp_path / "mon script é.py"
        path.write_text(f"from mpi4py import MPI; comm = MPI.COMM_WORLD; rank = comm.rank; {text}")
        return path

    return write


def test_no_command_shows_the_commands(capsys):
    with pytest.raises(SystemExit):
        main([])
    assert {"lab", "run", "doctor"} <= set(capsys.readouterr().out.split())


def test_windows_is_pointed_to_wsl2_or_a_hub(monkeypatch, capsys):
    monkeypatch.setattr(mpikit.cli, "sys", type("sys", (), {**vars(sys), "platform": "win32"}))
    assert main(["doctor"]) == 2
    assert "WSL2" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-n", "0"], "1 or more"),
        (["-n", "999"], "limit of 16"),
        # The cluster is starting already when these two are refused.
        pytest.param(["--timeout", "-1"], "positive", marks=pytest.mark.mpi),
        pytest.param(["--raw", "--strict"], "cannot be combined", marks=pytest.mark.mpi),
        (["--json", "no/such/folder.json"], "no folder no/such"),
        (["--html", "."], "is a folder"),
        (["--view", "grid"], "needs --html"),
        (["--html", "out", "--view", "gird"], "no view"),
        (["--json", "mon script é.py"], "is the script"),
        (["--json", "out", "--html", "out"], "another output"),
    ],
)
def test_a_run_that_cannot_be_made_exits_2_and_loses_nothing(script, options, cause):
    path = script("print('ran')")
    reply = mpikit_command("run", path, *options, cwd=path.parent)
    assert (reply.returncode, reply.stdout) == (2, "")
    assert cause in reply.stderr
    assert "Traceback" not in reply.stderr
    assert path.read_text().endswith("print('ran')")


def test_a_missing_script_exits_2(tmp_path, capsys):
    assert main(["run", str(tmp_path / "absent.py")]) == 2
    assert "absent.py" in capsys.readouterr().err


@pytest.mark.mpi
def test_a_correct_script_gets_its_arguments_and_exits_0(script, tmp_path):
    path = script("import sys\nprint(comm.sendrecv(rank, 1 - rank), sys.argv[1:])")
    outputs = ["--json", "r.json", "--html", "r.html", "--view", "time", "--perfetto", "p.json"]
    reply = mpikit_command("run", path, "-n", 2, *outputs, "--", "-n", "a b", "--", cwd=tmp_path)
    assert reply.returncode == 0, reply.stderr
    arguments = ["-n", "a b", "--"]
    assert sorted(reply.stdout.splitlines()) == [f"[0] 1 {arguments}", f"[1] 0 {arguments}"]
    assert len(mpikit.load(tmp_path / "r.json").trace.messages) == 2
    assert '"view":"time"' in (tmp_path / "r.html").read_text()
    assert json.loads((tmp_path / "p.json").read_text())["traceEvents"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "FILE, or mpikit run -m MODULE"),
        (["-m", "timeit", "100"], "mpikit run -m timeit -- 100"),
        (["-m", "absent"], "no module absent"),
    ],
)
def test_a_command_without_exactly_one_program_exits_2(words, cause, capsys):
    assert main(["run", *words]) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.mpi
def test_a_package_runs_as_under_python_m_and_its_crash_is_placed(tmp_path):
    package = tmp_path / "heat"
    package.mkdir()
    (package / "__init__.py").write_text("from mpi4py import MPI")
    (package / "fast.py").write_text("import ctypes\ndef solve():\n    ctypes.string_at(0)")
    (package / "__main__.py").write_text(
        "import sys\nfrom .fast import solve\n"
        "print(__name__, __package__, __spec__.name, sys.argv, sys.path[0], flush=True)\nsolve()"
    )
    reply = mpikit_command("run", "-n", 1, "-m", "heat", "--", "-x", cwd=tmp_path)
    argv = [str(package / "__main__.py"), "-x"]
    assert reply.stdout == f"[0] __main__ heat heat.__main__ {argv} {tmp_path}\n"
    assert "rank 0, heat/fast.py, line 3 ctypes.string_at(0)" in " ".join(reply.stderr.split())
    assert "called from heat/__main__.py, line 4" in reply.stderr


@pytest.mark.mpi
def test_a_faulty_script_is_explained_and_exits_1(script):
    path = script("comm.send(0, 1 - rank)\ncomm.recv(source=1 - rank)")
    reply = mpikit_command("run", "--strict", "--timeline", "-n", 2, path)
    assert reply.returncode == 1
    assert "rank 0, line 1" in reply.stderr
    assert "never returned" in reply.stdout


@pytest.mark.mpi
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_says_where_each_rank_was(script, number):
    path = script("import time\nprint('going')\ntime.sleep(600)")
    command = [sys.executable, "-m", "mpikit", "run", "-n", "1", path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"[0] going\n"
        process.send_signal(number)
        assert b"interrupt: " in process.communicate(timeout=60)[1]
    assert process.returncode == 1


FLOOD = r"""
import os, subprocess, sys
for i in range(5000):
    print(i, "é" * 500)
print("y" * 100_000)
sys.stdout.buffer.write(b"a,b\r\n1%\r2%\n\xff\xfe\n")
os.write(1, b"from C\n")
subprocess.run(["echo", "from a child"])
print("no end", end="")
"""


@pytest.mark.mpi
def test_all_output_reaches_a_file_unchanged(script, tmp_path):
    command = [sys.executable, "-m", "mpikit", "run", "-n2", script("pass" + FLOOD)]
    with (tmp_path / "out").open("wb") as out:
        subprocess.run([*command, "--json", tmp_path / "r.json"], stdout=out, check=True)
    printed = subprocess.check_output([sys.executable, "-uXutf8", "-c", FLOOD])
    lines = (tmp_path / "out").read_bytes().split(b"\n")
    for label in (b"[0] ", b"[1] "):
        assert b"\n".join(line[4:] for line in lines if line.startswith(label)) == printed
    assert mpikit.load(tmp_path / "r.json").stdout[0].endswith("the rest is cut]\n")


@pytest.mark.mpi
@pytest.mark.linux
def test_output_that_cannot_be_written_exits_2(script):
    full = ["sh", "-c", '"$@" > /dev/full', "sh"]
    reply = mpikit_command("run", "-n1", script("print('lost')"), before=full)
    assert reply.returncode == 2
    assert reply.stderr == "mpikit: Cannot write the program's output: No space left on device.\n"


@pytest.mark.mpi
def test_an_ascii_terminal_gets_escapes(script):
    reply = mpikit_command("run", "-n1", script("print('a → b')"), PYTHONIOENCODING="ascii")
    assert (reply.returncode, reply.stdout, reply.stderr) == (0, "[0] a \\u2192 b\n", "")


def test_a_deleted_working_folder_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tmp_path.rmdir()
    reply = mpikit_command("lab", "--copy-only")
    assert reply.returncode == 2
    assert reply.stderr.startswith("mpikit: The working folder no longer exists")
    with pytest.raises(mpikit.MpikitError, match="working folder no longer exists"):
        mpikit.run("print(rank)")
