"""MPIKIT_DEBUG=1 shows the log of the cluster's steps, and keeps a run's logs and output."""

import json
import logging
import os
import re
import subprocess
import sys
import threading

import pytest
from machine import descendants, eventually, living

import mpikit
from mpikit import cluster
from mpikit.cluster import debug

DEADLOCK = "print('waiting'); comm.recv(source=1 - rank)"
SECRET = "value-of-a-secret-variable"


@pytest.fixture(autouse=True)
def log_hidden_afterwards():
    yield
    debug.show_log(False)


def everything_in(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def key_in(folder):
    (file,) = folder.rglob("ipcontroller-client.json")
    return json.loads(file.read_bytes())["curve_serverkey"]


def test_the_log_is_printed_once_from_any_thread_and_only_while_it_is_wanted(capsys, caplog):
    log = logging.getLogger("mpikit.test")
    log.debug("before")
    debug.show_log(True)
    debug.show_log(True)
    thread = threading.Thread(target=log.debug, args=["during"])
    thread.start()
    thread.join()
    debug.show_log(False)
    log.debug("after")
    assert re.findall(r"[\d:.]+ mpikit.test: (.*)", capsys.readouterr().err) == ["during"]
    assert "during" not in caplog.text  # a handler of the user's
    assert logging.getLogger("mpikit").handlers == []


@pytest.mark.mpi
def test_a_deadlock_is_logged_step_by_step_and_its_folder_opens(
    setting, tmp_path, capsys, monkeypatch
):
    assert mpikit.run("pass", 2).ok
    assert capsys.readouterr().err == ""
    for name, value in {"DEBUG": 1, "FOLDER": tmp_path, "RANKS": 2}.items():
        setting(name, value)
    with cluster.lease(2):
        key = key_in(tmp_path)
    monkeypatch.setenv("TOKEN", SECRET)  # it reaches the ranks in the job's file
    mpikit.run(DEADLOCK)
    cluster.stop()

    log = capsys.readouterr().err
    steps = [
        "ordering 2 ranks: the settings have changed",
        "starts the controller",
        r"mpiexec\S* -n 2",
        "every rank has registered",
        "submitted the job",
        r"stopped watching \(stuck\): rank 0 is in recv at line 1",
        "killed the ranks",
        r"will not be reused: the run was stopped \(stuck\)",
        "logs and output are kept in",
    ]
    assert re.search(".*".join(steps), log, re.DOTALL), log
    run_folder = re.findall("the run's folder is (.*)", log)[-1]
    run = mpikit.load(run_folder)
    assert [finding.kind for finding in run.findings] == ["deadlock"]
    assert run.stdout == ["waiting\n"] * 2
    kept = everything_in(tmp_path).decode(errors="replace")
    assert "submitted the job" in kept
    assert not any(secret in log + kept for secret in (key, SECRET))


@pytest.mark.mpi
def test_the_last_line_of_a_start_that_hangs_says_what_is_awaited(setting, tmp_path):
    launcher = "sh -c 'echo no hosts yet; sleep 600'"
    for name, value in {"DEBUG": 1, "FOLDER": tmp_path, "MPIEXEC": launcher}.items():
        setting(name, value)
    cluster.start(2)
    (log,) = eventually(lambda: list(tmp_path.glob("*/kernel.log")))
    awaited = r"still waiting for ranks 0 and 1 to start MPI and register \(see (.*)\)\n$"
    output = eventually(lambda: re.search(awaited, log.read_text()))[1]
    cluster.stop()
    assert (tmp_path / output).read_text().startswith("no hosts yet\n")


@pytest.mark.mpi
def test_a_killed_kernel_leaves_its_logs_and_output_but_no_key_and_no_process(tmp_path):
    (tmp_path / "job.py").write_text("print('going')\nwhile True: pass")
    folder = tmp_path / "kept"
    environment = {**os.environ, "MPIKIT_DEBUG": "1", "MPIKIT_FOLDER": str(folder)}
    command = [sys.executable, "-m", "mpikit", "run", tmp_path / "job.py", "-n", "1"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as kernel:
        try:
            assert "going" in kernel.stdout.readline()
            key = key_in(folder)
            processes = descendants(kernel.pid)
        finally:
            kernel.kill()
    eventually(lambda: not living(processes))
    assert key.encode() not in everything_in(folder)
    (run_folder,) = folder.rglob("run-*")
    assert not (run_folder / "job").exists()
    assert mpikit.load(run_folder).stdout[0] == "going\n"
    assert [finding.kind for finding in mpikit.load(run_folder).findings] == ["timeout"]
