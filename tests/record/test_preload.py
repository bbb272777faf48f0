"""What a keeper does for its ranks."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.mpi

KEEPER = """
import threading
from mpikit.record.preload import preload
preload()
from mpi4py import MPI
print(MPI.Is_initialized(), threading.active_count())
"""


def test_preloading_succeeds_and_starts_neither_mpi_nor_a_thread(monkeypatch):
    monkeypatch.setenv("MPI4PY_RC_INITIALIZE", "1")
    reply = subprocess.run([sys.executable, "-c", KEEPER], capture_output=True, text=True)
    assert reply.stdout == "False 1\n", reply.stderr
