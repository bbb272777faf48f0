"""Record how to end a launch, so that the keeper can do it if the kernel dies.

The keeper can find its own descendants. But mpiexec and batch jobs are started by the kernel.
"""

import contextlib
import json
import subprocess
from pathlib import Path

import psutil

from mpikit.cluster import mpi, processes

_FILE = "cleanup.json"
_COMMAND_SECONDS = 60


def register_process(folder: Path, process: psutil.Process) -> None:
    """Record that the launch is ended by killing this launcher and its descendants."""
    with contextlib.suppress(psutil.Error):
        record = {"pid": process.pid, "create_time": process.create_time()}
        (folder / _FILE).write_text(json.dumps(record))


def register_command(folder: Path, command: list[str]) -> None:
    """Record that the launch is ended by this command, such as `scancel 7`."""
    (folder / _FILE).write_text(json.dumps({"command": command}))


def end_launch(folder: Path) -> None:
    """Do what was registered in the folder, if anything was, and then forget it."""
    with contextlib.suppress(OSError, ValueError, psutil.Error, subprocess.SubprocessError):
        record = json.loads((folder / _FILE).read_bytes())
        if "command" in record:
            subprocess.run(record["command"], capture_output=True, timeout=_COMMAND_SECONDS)
        else:
            _kill_launcher(record["pid"], record["create_time"])
        (folder / _FILE).unlink()


def _kill_launcher(pid: int, create_time: float) -> None:
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        if process.create_time() != create_time:  # another process has that id now
            return
        processes.kill_with_descendants(process)
    mpi.unlink_mpich_memory(pid)
