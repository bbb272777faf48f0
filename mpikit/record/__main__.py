"""Record a job that has no notebook: `mpiexec -n 64 python -m mpikit.record job.py`.

The logs are written as the job runs, so `mpikit.load` can read them even if it hung and was killed.
"""

import argparse
import os
import sys
import time
from pathlib import Path

from mpi4py import MPI

from mpikit.errors import BadInput, working_folder
from mpikit.job import Job, rank_file
from mpikit.modules import find_module
from mpikit.record import sampler, worker
from mpikit.record.program import world
from mpikit.record.reuse import leftovers
from mpikit.record.reuse.footprint import Footprint
from mpikit.source_files import read_program
from mpikit.trace.events import Swept
from mpikit.trace.logfile import LogWriter

_SAMPLES_BEFORE_EXIT = 3  # in which the ranks that wait for a failed one write their variables down


def main() -> None:
    """Run the script that the command line names, on this rank."""
    options = _parse_arguments()
    private = MPI.COMM_WORLD.Dup()
    prepared = private.bcast(_prepare(options, private.size) if private.rank == 0 else None)
    if prepared is None:
        sys.exit(2)
    job, folder = prepared
    sys.argv = list(job.argv)
    sys.path[0] = job.files.root
    writer = LogWriter(rank_file(folder, private.rank, "log"))
    with worker.recording(job, writer, folder, in_notebook=False) as recorder:
        end = worker.run_program(recorder, private, Footprint())
        if end.how != "finished":
            print(end.traceback, end="", file=sys.stderr, flush=True)
            sys.stdout.flush()
            time.sleep(_SAMPLES_BEFORE_EXIT * sampler.PERIOD)
            os._exit(1)  # Finalize would wait for the other ranks; this makes the launcher end them
        world.wait_for_all(private)
        empty = leftovers.empty_communicators(recorder)
        writer.write(Swept(False, empty, "the process ends with its job"))


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m mpikit.record", description=__doc__)
    parser.add_argument("--logs", type=Path, help="a new folder that all hosts share")
    parser.add_argument("--strict", action="store_true", help="be the harshest MPI allowed")
    parser.add_argument("-m", action="store_true", help="the script is a module, as for python -m")
    parser.add_argument("script")
    parser.add_argument("args", nargs=argparse.REMAINDER, help="for the script")
    return parser.parse_args()


def _prepare(options: argparse.Namespace, n: int) -> tuple[Job, Path] | None:
    """On rank 0, make the job and its folder. If that fails, print why and return None."""
    name = options.script if options.m else Path(options.script).stem
    stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
    try:
        folder = Path(working_folder(), options.logs or f"{name}-logs-{stamp}")
        job = _make_job(options, n)
        folder.mkdir(mode=0o700, parents=True)
        job.manifest(world.library()).write(folder)
    except BadInput as error:
        print(error, file=sys.stderr)
        return None
    except OSError as error:
        print(f"Cannot make the folder {folder}: {error.strerror}.", file=sys.stderr)
        return None
    print(f"mpikit: recording to {folder}", file=sys.stderr, flush=True)
    return job, folder


def _make_job(options: argparse.Namespace, n: int) -> Job:
    module = find_module(options.script) if options.m else None
    script = os.fspath(module.file) if module else options.script
    return Job(
        n,
        read_program(Path(script)),
        os.path.abspath(script),
        "script",
        argv=(script, *options.args),
        cwd=working_folder(),
        strict=options.strict,
        module=module.name if module else "",
    )


if __name__ == "__main__":
    main()
