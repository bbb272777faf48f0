"""Find mpiexec, and the environment under which MPICH and Open MPI behave on one machine."""

import contextlib
import ctypes
import os
import shlex
import shutil
import sys
from pathlib import Path

from mpikit import linux
from mpikit.cluster import problems
from mpikit.errors import ClusterError
from mpikit.settings import settings

_LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"
# How the names of variables begin: those that may describe a Slurm job, and those among them
# that only say how to use Slurm at this site.
_JOB_VARIABLES = ("SLURM_", "PMI_", "PMIX_")
_SITE_SETTINGS = ("SLURM_CONF", "SLURM_CLUSTERS", "SLURM_JWT", "SLURM_MPI_TYPE", "PMIX_MCA_")
_FNV_OFFSET_BASIS = 0x811C9DC5
_FNV_PRIME = 0x01000193
_FILE_TIME_ERROR_SECONDS = 1

# Defaults: a variable that the user has set wins. Each MPI ignores the other's.
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
ONE_MACHINE = {
    # Shared memory only: the network transports listen on every interface.
    # Of UCX's kinds of it, sysv spares /dev/shm 4 MB a rank, and a container has only 64 MB.
    "UCX_TLS": "self,sysv",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_osc": "^ucx",
    # libfabric, which MPICH uses on macOS, listens even so, and would choose the LAN's address.
    **dict.fromkeys(["FI_SOCKETS_IFACE", "FI_TCP_IFACE", "FI_UDP_IFACE"], _LOOPBACK),
    # Open MPI refuses root, and more ranks than cores, and would bind every kernel's to core 0.
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
    # Until a run chooses (cores.py), a waiting rank sleeps.
    "MPIR_CVAR_ENABLE_HEAVY_YIELD": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_threads_pthreads_yield_strategy": "nanosleep",
}


def search_path() -> str:
    """Return PATH with this Python's folder first, so that its environment need not be active."""
    return os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])


def find_mpiexec() -> list[str]:
    """Return the command that starts ranks on this machine, or raise ClusterError."""
    if setting := settings().mpiexec:
        is_bare_path = os.path.exists(setting)  # which may have spaces, and no quotes
        name, *options = [setting] if is_bare_path else shlex.split(setting)
        if found := shutil.which(name, path=search_path()):
            return [os.path.abspath(found), *options]
        raise ClusterError(f"MPIKIT_MPIEXEC is {setting!r}, but there is no such program.")
    found = shutil.which("mpiexec", path=search_path())
    if not found:
        raise ClusterError(problems.no_mpi("there is no mpiexec beside this Python or on PATH"))
    # Hydra, MPICH's usual mpiexec, listens on every interface; gforker listens on none.
    gforker = Path(found).with_name("mpiexec.gforker")
    return [os.path.abspath(gforker if gforker.exists() else found)]


def outer_job_variables() -> list[str]:
    """Return the names of the variables that describe a Slurm job in which the kernel itself runs.

    A launcher that sees them takes that job's nodes and sizes for its own.
    """
    if "SLURM_JOB_ID" not in os.environ and "SLURM_JOBID" not in os.environ:
        return []
    names = (name for name in os.environ if name.startswith(_JOB_VARIABLES))
    return [name for name in names if not name.startswith(_SITE_SETTINGS)]


def mpich_memory_names(launcher_pid: int) -> list[str]:
    """Return the names of the memory that the ranks of this gforker share.

    MPICH makes them from the 32-bit FNV-1a hash of the job's name, which has the process id.
    """
    digest = _FNV_OFFSET_BASIS
    for byte in f"kvs_{launcher_pid}_0".encode():
        digest = (digest ^ byte) * _FNV_PRIME % 2**32
    return [f"mpich_{kind}_{digest:x}_0" for kind in ("shm", "vci")]


def unlink_mpich_memory(launcher_pid: int) -> None:
    """Remove those names, which killed ranks would leave. On Linux, linux.py finds them all."""
    if not linux.PRESENT:
        for name in mpich_memory_names(launcher_pid):
            ctypes.CDLL(None).shm_unlink(f"/{name}".encode())


def remove_stale_mpich_memory(launcher_pid: int, started: float) -> None:
    """Remove what a killed job left whose launcher had the same id. MPI_Init would fail on it.

    `started` is the `time.time()` at which the new launcher was started.
    """
    for name in mpich_memory_names(launcher_pid):
        path = linux.SHARED_MEMORY / name
        with contextlib.suppress(OSError):  # it is not there, or is another user's
            if path.stat().st_mtime < started - _FILE_TIME_ERROR_SECONDS:
                path.unlink()
