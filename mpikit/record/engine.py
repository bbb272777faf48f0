"""Turn a process that mpiexec started into an ipyparallel engine that is ready for jobs.

python -m mpikit.record.engine CONNECTION_FILE LAUNCH SIZE FIRST_ID [ENGINE OPTIONS]
"""

import contextlib
import importlib
import json
import os
import signal
import sys
import time
from pathlib import Path

from mpikit import confinement

confinement.give_up_files()  # before MPI starts threads, which would stay free

from mpi4py import MPI

from mpikit import libraries, linux
from mpikit.record.wait_modes import wait_by
from mpikit.record.worker import as_new, run_job
from mpikit.record.world import library

_ENGINE_OPTIONS = [
    "--log-level=ERROR",
    "--IPEngine.max_heartbeat_misses=0",  # a rank that computes for minutes hears no heartbeat
    "--IPEngine.timeout=3600",  # the kernel keeps the time; the default fails on a busy machine
    "--HistoryManager.enabled=False",
]


def main(arguments: list[str]) -> None:
    """Check the world, then serve as an engine until killed."""
    connection_file, launch, size, first_id, *options = arguments
    rank, found = MPI.COMM_WORLD.rank, MPI.COMM_WORLD.size
    _unlink_shared_memory()
    # Open MPI's handlers allocate memory, so a rank whose heap is damaged would hang in them.
    for number in (signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGSEGV):
        signal.signal(number, signal.SIG_DFL)
    if found != int(size):
        sys.exit(f"mpikit: a world of {found} instead of {size}, with {library()}")

    _import_without_debugger("ipykernel.debugger")

    from ipyparallel.engine.app import IPEngine

    libraries.require("ipyparallel", IPEngine, "start_heartbeat enable_nanny")
    _wait_for_controller(Path(connection_file))
    if confinement.is_wanted():  # the controller's profile is out of reach
        os.environ["IPYTHONDIR"] = os.getcwd()
        options = [option for option in options if not option.startswith("--profile-dir=")]
    # The id puts client[:] in rank order; the name tells this launch's engines from others.
    engine = IPEngine.instance(id=int(first_id) + rank, ident=f"{launch}-{rank}")
    engine.initialize([f"--file={connection_file}", *_ENGINE_OPTIONS, *options])
    if not engine.enable_nanny:  # the kernel watches this process, and no heartbeat comes
        engine.start_heartbeat = lambda *_: None
    sys.path.remove("")  # or a learner's random.py would shadow whatever is imported later
    engine.start()


def identify() -> tuple[int, str]:
    """The process id and the MPI library. The kernel asks every rank before the first job."""
    confinement.give_up_the_rest(MPI.COMM_WORLD.rank)
    as_new()  # now, while the learner reads, and not in the first run
    return os.getpid(), library()


def settle(folder: str) -> None:
    """Work in the learner's folder, for calls that come from the learner's own client."""
    with contextlib.suppress(OSError):
        os.chdir(folder)
        sys.path.append(folder)


def run(folder: str, waiting: str | None) -> None:
    """Run the job in `folder`, waiting for messages in the way that the kernel chose."""
    if waiting:
        wait_by(waiting)
    run_job(folder)


def _import_without_debugger(module: str) -> None:
    """An engine has no use for debugpy, which would be half of its remaining start-up."""
    sys.modules["debugpy"] = None  # type: ignore[assignment]
    try:
        importlib.import_module(module)
    finally:
        del sys.modules["debugpy"]


def _wait_for_controller(connection_file: Path) -> None:
    """The controller starts alongside the ranks, and does not write its file atomically."""
    while connection_file.parent.exists():
        with contextlib.suppress(FileNotFoundError, ValueError):
            json.loads(connection_file.read_bytes())
            return
        time.sleep(0.01)
    sys.exit(f"mpikit: this host cannot see {connection_file.parent}")


def _unlink_shared_memory() -> None:
    """MPI removes its files in /dev/shm in Finalize, which a killed rank never reaches."""
    # Open MPI maps a peer's segment by name at the first message, so send one to each.
    world = MPI.COMM_WORLD
    world.Alltoall(bytearray(world.size), bytearray(world.size))
    world.Barrier()
    linux.unlink_own_shared_memory()


if __name__ == "__main__":
    from mpikit.record import engine  # under its own name, which is how jobs refer to it

    engine.main(sys.argv[1:])
