"""What the kernel started itself, written down for the keeper to end if the kernel dies."""

import contextlib
import json
import subprocess
from pathlib import Path

import psutil

from mpikit.cluster import mpi, processes

_NAME = "will.json"


def kill_process(folder: Path, process: psutil.Process) -> None:
    with contextlib.suppress(psutil.Error):
        (folder / _NAME).write_text(json.dumps({"pid": process.pid, "born": process.create_time()}))


def run_command(folder: Path, command: list[str]) -> None:
    (folder / _NAME).write_text(json.dumps({"command": command}))


def carry_out(folder: Path) -> None:
    with contextlib.suppress(OSError, ValueError, psutil.Error, subprocess.SubprocessError):
        will = json.loads((folder / _NAME).read_bytes())
        if "command" in will:
            subprocess.run(will["command"], capture_output=True, timeout=60, check=False)
        else:
            _end_launcher(will["pid"], will["born"])
        (folder / _NAME).unlink()


def _end_launcher(pid: int, born: float) -> None:
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        if process.create_time() != born:  # the id is now another's
            return
        processes.kill_family(process)
    mpi.unlink_mpich_memory(pid)
