"""Find out why ranks cannot start, and say it with the cure.

A failed start and `mpikit doctor` share these words. A function that checks something returns the
message if it finds the problem, and None if it does not.
"""

import re
import shlex
import shutil
import socket
import sys
from pathlib import Path

from mpikit import linux
from mpikit.prose import plural

WINDOWS = (
    "mpikit needs Linux or macOS. On Windows, install WSL2 (run `wsl --install` in PowerShell) "
    "and install mpikit inside it, or use a JupyterHub or Binder."
)
_LEAST_FREE_BYTES = 8_000_000  # with less, ranks are not started, and a run is not begun
_SHARED_BYTES_PER_RANK = 1_500_000
_CONTROLLER_FILES = 124
_CONTROLLER_FILES_PER_RANK = 6
_LINES_QUOTED = 20


def _pip_install(requirement: str) -> str:
    return shlex.join([sys.executable, "-m", "pip", "install", requirement])


def no_mpi(evidence: str) -> str:
    """Say that no MPI is installed, and how to install one."""
    return (
        f"No MPI is installed: {evidence}.\n"
        f"Install one with:  {_pip_install('mpich')}\n"
        "In a conda environment:  conda install -c conda-forge mpich\n"
        "On a cluster, load its MPI module before you start Jupyter."
    )


def _wrong_launcher(command: str, library: str) -> str:
    """Say that the launcher does not belong to mpi4py's MPI library."""
    if command.startswith("srun"):
        return (
            f"`{command}` started separate processes instead of one job of {library}.\n"
            "Name a type from `srun --mpi=list` that it speaks (pmi2 for MPICH, pmix for Open "
            'MPI):  export MPIKIT_MPIEXEC="srun --mpi=pmi2"'
        )
    return (
        f"{command} belongs to another MPI than mpi4py's, which is {library}: it started separate "
        "processes instead of one job.\n"
        f"Name the launcher that came with {library}:  export MPIKIT_MPIEXEC=/path/to/mpiexec\n"
        "If that is already set, correct it or unset it."
    )


def no_curve_key() -> str:
    """Say that the controller was stopped because anybody could have connected to it."""
    return (
        "The cluster's controller started without a CurveZMQ key, so mpikit stopped it: other users"
        " could have connected to it.\n"
        f"Install a version that makes one:  {_pip_install('ipyparallel==9.2.*')}"
    )


def host_name() -> str | None:
    """Check that this machine's name has an address."""
    name = socket.gethostname()
    try:
        socket.getaddrinfo(name, None)
    except (OSError, UnicodeError):
        line = shlex.quote(f"127.0.0.1 {name}")
        return (
            f"This machine's name, {name}, has no address, which stops or slows some MPIs.\n"
            f"Give it one with:  echo {line} | sudo tee -a /etc/hosts"
        )
    return None


def shared_memory(n: int) -> str | None:
    """Check that /dev/shm has room for `n` ranks. MPI crashes if it has not."""
    free = linux.free_shared_memory()
    needed = n * _SHARED_BYTES_PER_RANK
    if free >= needed:
        return None
    return (
        f"{linux.SHARED_MEMORY} has {free / 1e6:.0f} MB free, and MPI needs about "
        f"{needed / 1e6:.0f} MB there for {n} ranks.\n"
        "Use fewer ranks, remove files that you left there, or enlarge it:  "
        "docker run --shm-size=256m,  or  sudo mount -o remount,size=256m /dev/shm"
    )


def open_files(n: int) -> str | None:
    """Check that the controller may open enough files for `n` ranks.

    The keeper raises the controller's limit, but cannot pass the hard limit.
    """
    import resource  # not at the top: Windows has none, and must get as far as `WINDOWS`

    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    needed = _CONTROLLER_FILES + n * _CONTROLLER_FILES_PER_RANK
    if hard == resource.RLIM_INFINITY or hard >= needed:
        return None
    return (
        f"A process may have only {hard} open files here, and the cluster's controller needs about "
        f"{needed} for {plural(n, 'rank')}.\n"
        "Use fewer ranks, or start from a shell in which `ulimit -Hn` shows more."
    )


def full_folder(folder: Path) -> str | None:
    """Check that the folder's disk has room for a run."""
    free = shutil.disk_usage(folder).free
    if free >= _LEAST_FREE_BYTES:
        return None
    return unusable_folder(folder, f"only {free / 1e6:.1f} MB are free")


def unusable_folder(folder: Path, why: str) -> str:
    """Say that the cluster's files cannot go in this folder, and how to name another."""
    return (
        f"mpikit cannot keep its temporary files in {folder}: {why}.\n"
        "Make room there, or name another place:  export MPIKIT_FOLDER=/path/with/room"
    )


def explain(what: str, log: str, command: str, n: int) -> str:
    """Return the message for a failed start.

    Args:
        what: What happened, as a sentence. It is used if the log shows no known cause.
        log: What the processes wrote.
        command: The launcher's name.
        n: How many ranks were to start.
    """
    if match := re.search(r"^mpikit\.errors\.ClusterError: (.+)", log, re.M):
        return match[1]
    if "cannot load MPI library" in log or re.search(r"libmpi\S*: cannot open shared", log):
        return no_mpi("mpi4py finds no MPI library")
    if match := re.search(r"mpikit: a world of \d+ instead of \d+, with (\D+[\d.]+)", log):
        return _wrong_launcher(command, match[1])
    if match := re.search(r"No module named '(\w+)", log):
        return (
            f"The ranks cannot import {match[1]} in this Python, {sys.executable}.\n"
            "If this is a notebook, its kernel may be from another environment than the one in "
            "which mpikit is installed. Start Jupyter with `mpikit lab`, or see `mpikit doctor`."
        )
    distinct = dict.fromkeys(line for line in log.splitlines() if line.strip())
    quoted = list(distinct)[-_LINES_QUOTED:]
    lines = [what, shared_memory(n) or host_name() or "`mpikit doctor` may say more."]
    if quoted:
        lines += [f"\nOutput from {command}:", *(f"  {line}" for line in quoted)]
    return "\n".join(lines)
