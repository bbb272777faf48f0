"""Why ranks did not start, and the cure. A failed start and `mpikit doctor` share these words."""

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
# Free space below which ranks are not started, and a run is not begun.
LEAST_FREE_BYTES = 8_000_000
_SHARED_BYTES_PER_RANK = 1_500_000
_CONTROLLER_FILES = 124
_CONTROLLER_FILES_PER_RANK = 6


def pip_install(*requirements: str) -> str:
    return shlex.join([sys.executable, "-m", "pip", "install", *requirements])


def no_mpi(evidence: str) -> str:
    return (
        f"No MPI is installed: {evidence}.\n"
        f"Install one with:  {pip_install('mpich')}\n"
        "In a conda environment:  conda install -c conda-forge mpich\n"
        "On a cluster, load its MPI module before you start Jupyter."
    )


def other_mpi(command: str, library: str) -> str:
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
    return (
        "The cluster's controller started without a CurveZMQ key, so mpikit stopped it: other users"
        " could have connected to it.\n"
        f"Install a version that makes one:  {pip_install('ipyparallel==9.2.*')}"
    )


def host_name() -> str | None:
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
    """MPI keeps a megabyte or so in /dev/shm for each rank, and crashes if it cannot."""
    free, needed = linux.free_shared_memory(), n * _SHARED_BYTES_PER_RANK
    if free >= needed:
        return None
    return (
        f"{linux.SHARED_MEMORY} has {free / 1e6:.0f} MB free, and MPI needs about "
        f"{needed / 1e6:.0f} MB there for {n} ranks.\n"
        "Use fewer ranks, remove files that you left there, or enlarge it:  "
        "docker run --shm-size=256m,  or  sudo mount -o remount,size=256m /dev/shm"
    )


def open_files(n: int) -> str | None:
    """The keeper raises the controller's limit on open files, but cannot pass the hard limit."""
    import resource  # Windows has none, and is refused in words

    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    needed = _CONTROLLER_FILES + n * _CONTROLLER_FILES_PER_RANK
    if hard == resource.RLIM_INFINITY or hard >= needed:
        return None
    return (
        f"A process may have only {hard} open files here, and the cluster's controller needs about "
        f"{needed} for {plural(n, 'rank')}.\n"
        "Use fewer ranks, or start from a shell in which `ulimit -Hn` shows more."
    )


def full_folder(folder: Path) -> str | None:
    free = shutil.disk_usage(folder).free
    if free >= LEAST_FREE_BYTES:
        return None
    return unusable_folder(folder, f"only {free / 1e6:.1f} MB are free")


def unusable_folder(folder: Path, why: str) -> str:
    return (
        f"mpikit cannot keep its temporary files in {folder}: {why}.\n"
        "Make room there, or name another place:  export MPIKIT_FOLDER=/path/with/room"
    )


def explain(what: str, log: str, command: str, n: int) -> str:
    """The message for a failed start of `n` ranks, from what the processes wrote."""
    if match := re.search(r"^mpikit\.errors\.ClusterError: (.+)", log, re.M):
        return match[1]
    if "cannot load MPI library" in log or re.search(r"libmpi\S*: cannot open shared", log):
        return no_mpi("mpi4py finds no MPI library")
    if match := re.search(r"mpikit: a world of \d+ instead of \d+, with (\D+[\d.]+)", log):
        return other_mpi(command, match[1])
    if match := re.search(r"No module named '(\w+)", log):
        return (
            f"The ranks cannot import {match[1]} in this Python, {sys.executable}.\n"
            "If this is a notebook, its kernel may be from another environment than the one in "
            "which mpikit is installed. Start Jupyter with `mpikit lab`, or see `mpikit doctor`."
        )
    last_words = list(dict.fromkeys(filter(str.strip, log.splitlines())))[-20:]
    lines = [what, shared_memory(n) or host_name() or "`mpikit doctor` may say more."]
    if last_words:
        lines += [f"\nOutput from {command}:", *(f"  {line}" for line in last_words)]
    return "\n".join(lines)
