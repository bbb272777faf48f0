"""Each fault is caused for real. Those that need a namespace or a new environment are `system`."""

import json
import os
import sys

import pytest
from machine import mpikit_command, own_namespaces

import mpikit
from mpikit import cluster
from mpikit.cli import doctor
from mpikit.errors import ClusterError


def faults(checks):
    return {check.subject: check.text for check in checks if check.verdict == "problem"}


def diagnosis():
    """What the doctor says of the ranks, which a failed start in a notebook must say too."""
    said = faults([doctor.check_ranks()])["ranks"]
    with pytest.raises(ClusterError) as raised:
        mpikit.run("pass")
    cluster.stop()
    assert str(raised.value) == said
    return said


@pytest.mark.mpi
def test_a_sound_installation_passes():
    reply = mpikit_command("doctor")
    assert reply.returncode == 0, reply.stdout
    assert "4 started and exchanged messages" in reply.stdout


@pytest.mark.mpi
def test_no_mpi_library(monkeypatch, tmp_path):
    # conda's mpi4py is linked to one MPI, and PyPI's looks for any; both fail as they import.
    (tmp_path / "mpi4py").mkdir()
    (tmp_path / "mpi4py" / "__init__.py").write_text(
        "raise ImportError('libmpi.so.40: cannot open shared object file')"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    cluster.stop()
    assert "No MPI is installed" in diagnosis()


@pytest.mark.mpi
def test_an_mpiexec_from_another_mpi(monkeypatch, tmp_path):
    # All that such a launcher achieves is to start the processes, each as a world of its own.
    mpiexec = tmp_path / "mpiexec"
    mpiexec.write_text('#!/bin/sh\nshift 2\n"$@" &\n"$@"\nwait\n')
    mpiexec.chmod(0o755)
    monkeypatch.setenv("MPIKIT_MPIEXEC", str(mpiexec))
    monkeypatch.setenv("MPIKIT_RANKS", "2")
    said = diagnosis()
    assert f"{mpiexec} belongs to another MPI" in said
    assert "MPIKIT_MPIEXEC=" in said


@pytest.mark.mpi
def test_a_hard_limit_on_open_files_that_is_too_low(tmp_path):
    (tmp_path / "job.py").write_text("pass")
    limited = ["sh", "-c", 'ulimit -n 200; exec "$@"', "sh"]
    reply = mpikit_command("run", tmp_path / "job.py", "-n", 16, before=limited)
    assert reply.returncode == 2
    assert "only 200 open files here" in reply.stderr


def test_a_kernel_from_another_environment(monkeypatch, tmp_path):
    spec = tmp_path / "kernels" / "python3"
    spec.mkdir(parents=True)
    gone = str(tmp_path / "old" / "bin" / "python")
    (spec / "kernel.json").write_text(json.dumps({"argv": [gone], "display_name": "Python 3"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    said = faults(doctor.check_jupyter())["kernel"]
    assert f"from another environment: it runs {gone}" in said
    assert f"{sys.executable} -m ipykernel install" in said


def test_widgets_disabled_in_jupyterlab(monkeypatch, tmp_path):
    (tmp_path / "labconfig").mkdir()
    page = {"disabledExtensions": {"anywidget": True}}
    (tmp_path / "labconfig" / "page_config.json").write_text(json.dumps(page))
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path))
    assert "labextension enable anywidget" in faults(doctor.check_jupyter())["widgets"]


@pytest.mark.system
def test_widgets_missing_from_jupyterlab():
    hide = f"mount -t tmpfs none {sys.prefix}/share/jupyter/labextensions"
    reply = mpikit_command("doctor", before=own_namespaces(hide))
    assert reply.returncode == 1
    assert "Widgets are missing from JupyterLab" in reply.stdout
    assert "jupyterlab_widgets anywidget" in reply.stdout


@pytest.mark.system
def test_a_host_name_with_no_address_is_named_and_does_not_stop_the_ranks(tmp_path):
    (tmp_path / "nsswitch.conf").write_text("hosts: files\n")  # ask no name server
    setup = f"hostname nameless; mount --bind {tmp_path}/nsswitch.conf /etc/nsswitch.conf"
    reply = mpikit_command("doctor", before=own_namespaces(setup))
    assert reply.returncode == 0, reply.stdout
    assert "nameless, has no address" in reply.stdout
    assert "'127.0.0.1 nameless' | sudo tee -a /etc/hosts" in reply.stdout


@pytest.mark.system
def test_a_small_dev_shm():
    reply = mpikit_command("doctor", before=own_namespaces("mount -t tmpfs -o size=1m x /dev/shm"))
    assert reply.returncode == 1
    assert "problem  ranks         /dev/shm has 1 MB free" in reply.stdout
    assert "--shm-size" in reply.stdout


@pytest.mark.system
def test_a_containers_dev_shm_is_enough_for_the_most_ranks():
    docker = own_namespaces("mount -t tmpfs -o size=64m x /dev/shm")
    reply = mpikit_command("doctor", before=docker, MPIKIT_RANKS=16)
    assert reply.returncode == 0, reply.stdout
    assert "16 started" in reply.stdout


@pytest.mark.system
@pytest.mark.parametrize("then", ["print('x' * 99_999)", "os.system('seq 99999')"])
def test_a_folder_that_fills_up_in_a_run_is_not_blamed_on_the_program(tmp_path, then):
    (small := tmp_path / "small").mkdir()
    script = tmp_path / "job.py"
    script.write_text(f"import os\nos.system('cat /dev/zero > {small}/filler')\n{then}")
    tiny = own_namespaces(f"mount -t tmpfs -o size=20m x {small}")
    reply = mpikit_command("run", script, "-n", 1, before=tiny, MPIKIT_FOLDER=small)
    assert reply.returncode == 2
    assert f"cannot keep its temporary files in {small}: it is full" in reply.stderr


@pytest.mark.system
def test_a_full_temporary_folder(tmp_path):
    tiny = own_namespaces(f"mount -t tmpfs -o size=64k x {tmp_path}")
    reply = mpikit_command("doctor", before=tiny, TMPDIR=os.fspath(tmp_path))
    assert reply.returncode == 1
    assert f"cannot keep its temporary files in {tmp_path}" in reply.stdout
