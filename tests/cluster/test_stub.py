"""A forked rank's own words reach the kernel without the launcher's help."""

import shlex

import pytest
from machine import mpikit_command

from mpikit.cluster.mpi import find_mpiexec

pytestmark = [pytest.mark.mpi, pytest.mark.linux]


def test_a_failed_start_is_explained_even_if_the_launcher_passes_nothing_on(tmp_path):
    launcher = tmp_path / "silent-mpiexec"
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join(find_mpiexec())} "$@" >/dev/null 2>&1\n')
    launcher.chmod(0o755)
    (tmp_path / "job.py").write_text("pass")
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['mpi4py.MPI'] = None")
    reply = mpikit_command("run", tmp_path / "job.py", MPIKIT_MPIEXEC=launcher, PYTHONPATH=tmp_path)
    assert reply.returncode == 2
    assert "import of mpi4py.MPI halted" in reply.stderr
