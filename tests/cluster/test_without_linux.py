"""The path that macOS takes, walked here: it must work, and touch nothing of Linux's."""

from pathlib import Path

import pytest
from machine import mpikit_command

# Every process of the cluster runs this as it starts.
SITECUSTOMIZE = """
import os, sys
import mpikit.linux

mpikit.linux.PRESENT = False
PACKAGE = os.path.dirname(mpikit.linux.__file__)
LINUX = ("/proc/", "/dev/shm", "/sys/", "prctl")
PLUMBING = ("pathlib", "glob", "shutil", "ctypes")


def watch(event, args):
    target = args[-1 if event == "ctypes.dlsym" else 0] if args else ""
    if isinstance(target, (str, bytes, os.PathLike)) and any(w in str(target) for w in LINUX):
        frame = sys._getframe(1)
        while frame.f_globals.get("__name__", "").startswith(PLUMBING):
            frame = frame.f_back
        if frame.f_code.co_filename.startswith(PACKAGE):
            place = f"{frame.f_globals['__name__']}.{frame.f_code.co_name}"
            os.makedirs(os.path.join(os.environ["SEEN"], place), exist_ok=True)


sys.addaudithook(watch)
"""
JOB = """
import psutil
from mpi4py import MPI
print(*(each.path for each in psutil.Process().memory_maps()))
MPI.COMM_WORLD.recv()
"""


@pytest.mark.mpi
@pytest.mark.linux
@pytest.mark.parametrize("linux", [False, True])
def test_a_deadlock_is_explained_without_a_call_that_only_linux_has(tmp_path, linux):
    seen = tmp_path / "seen"
    seen.mkdir()
    (tmp_path / "sitecustomize.py").write_text(SITECUSTOMIZE.replace("False", str(linux)))
    (tmp_path / "job.py").write_text(JOB)
    # The controller needs more descriptors than this, as for 16 ranks it needs macOS's 256.
    limited = ["sh", "-c", 'ulimit -Sn 100; exec "$@"', "sh"]
    reply = mpikit_command(
        "run", tmp_path / "job.py", "-n", 2, before=limited, PYTHONPATH=tmp_path, SEEN=seen
    )
    assert reply.stderr.strip().startswith("deadlock"), reply.stderr
    places = [path.name for path in seen.iterdir()]
    assert bool(places) == linux, places  # on Linux's own path, the watch does see them
    shared = [Path(word) for word in reply.stdout.split() if word.startswith("/dev/shm/")]
    assert shared
    assert [path for path in shared if path.name.startswith("mpich") and path.exists()] == []
