"""Turn a process that mpiexec started into an ipyparallel engine that is ready for jobs.

    python -m mpikit.record.engine CONNECTION_FILE LAUNCH SIZE FIRST_ID [ENGINE OPTIONS]

The kernel calls `identify`, `begin_long_program` and `run` by name, through ipyparallel.
"""

import contextlib
import json
import os
import signal
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

from mpikit import confinement
from mpikit.record import preload

confinement.give_up_files()  # before MPI starts threads, which would stay free
preload.start_mpi()

from mpi4py import MPI

from mpikit import linux
from mpikit.job import Job
from mpikit.record import worker
from mpikit.record.internals import ipykernel_calls, ipyparallel_engine, mpi_libraries
from mpikit.record.program import displays
from mpikit.record.program.world import library

if TYPE_CHECKING:
    from mpikit.record.session.program import LongProgram

_long_program: "LongProgram | None" = None


def main(arguments: list[str]) -> None:
    """Check the world, then serve as an engine until killed."""
    connection_file, launch, size, first_id, *options = arguments
    world = MPI.COMM_WORLD
    _unlink_shared_memory()
    # Open MPI's handlers allocate memory, so a rank whose heap is damaged would hang in them.
    for number in (signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGSEGV):
        signal.signal(number, signal.SIG_DFL)
    if world.size != int(size):
        sys.exit(f"mpikit: a world of {world.size} instead of {size}, with {library()}")

    ipyparallel_engine.import_engine()  # while the controller starts
    _wait_for_controller(Path(connection_file))
    if confinement.is_wanted():  # the controller's profile is out of reach
        os.environ["IPYTHONDIR"] = os.getcwd()
        options = [option for option in options if not option.startswith("--profile-dir=")]
    engine = ipyparallel_engine.make_engine(
        engine_id=int(first_id) + world.rank,  # puts client[:] in rank order
        name=f"{launch}-{world.rank}",  # tells this launch's engines from others
        options=[f"--file={connection_file}", *options],
    )
    ipykernel_calls.lighten(engine)
    sys.path.remove("")  # or a learner's random.py would shadow whatever is imported later
    engine.start()


def identify(for_runs: bool = False) -> tuple[int, str]:
    """Get ready for jobs, and return the process id and the MPI library's name.

    `for_runs` says that they will be whole programs, and not %%px cells.
    """
    confinement.give_up_the_rest(MPI.COMM_WORLD.rank)
    if for_runs:  # now, while the learner reads, and not in the first run
        displays.prepare()
        worker.new_process()
    return os.getpid(), library()


def begin_long_program(folder: str) -> list[tuple[str, str, str]]:
    """Serve %%px and the learner's client from now on, with the variables that are in `folder`.

    Returns what `Names.restore` returns.
    """
    global _long_program
    from mpikit.record.session.program import LongProgram  # other ranks never need it

    _long_program = LongProgram(Job.read(Path(folder)), Path(folder))
    return _long_program.restore()


def run(folder: str, waiting: str | None) -> None:
    """Run the job in `folder`, waiting for messages in the way that the kernel chose."""
    if waiting:
        mpi_libraries.set_waiting(waiting)
    if _long_program:
        _long_program.run_part(Path(folder))
    else:
        worker.run_job(Path(folder))


def _wait_for_controller(connection_file: Path) -> None:
    """Wait until the file is whole. The controller starts alongside the ranks, and writes it."""
    while connection_file.parent.exists():
        with contextlib.suppress(FileNotFoundError, ValueError):
            json.loads(connection_file.read_bytes())
            return
        time.sleep(0.01)
    sys.exit(f"mpikit: this host cannot see {connection_file.parent}")


def _unlink_shared_memory() -> None:
    """Remove MPI's files in /dev/shm. MPI would in Finalize, which a killed rank never reaches."""
    # Open MPI maps a peer's segment by name at the first message, so send one to each.
    world = MPI.COMM_WORLD
    world.Alltoall(bytearray(world.size), bytearray(world.size))
    world.Barrier()
    linux.unlink_own_shared_memory()


if __name__ == "__main__":
    # Under its own name, which is how the kernel's calls refer to it.
    from mpikit.record.engine import main as main_of_the_module

    main_of_the_module(sys.argv[1:])
