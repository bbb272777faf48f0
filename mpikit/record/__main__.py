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
from mpikit.job import Job, Manifest, rank_file
from mpikit.record import worker
from mpikit.record.program import world
from mpikit.record.reuse import leftovers
from mpikit.record.reuse.footprint import Footprint
from mpikit.source_files import read_program
from mpikit.trace.events import Swept
from mpikit.trace.logfile import LogWriter


def main() -> None:
    """Run the script that the command line names, on this rank."""
    options = _parse_arguments()
    private = MPI.COMM_WORLD.Dup()
    prepared = private.bcast(_prepare(options, private.size) if private.rank == 0 else None)
    if prepared is None:
        sys.exit(2)
    job, folder = prepared
    sys.argv = [os.fspath(options.script), *options.args]
    sys.path[0] = os.path.dirname(os.path.realpath(options.script))
    writer = LogWriter(rank_file(folder, private.rank, "log"))
    with worker.recording(job, writer, folder, in_notebook=False) as recorder:
        end = worker.run_program(recorder, private, Footprint())
        if end.how != "finished":
            print(end.traceback, end="", file=sys.stderr, flush=True)
            sys.stdout.flush()
            os._exit(1)  # Finalize would wait for the other ranks; this makes the launcher end them
        world.wait_for_all(private)
        empty = leftovers.empty_communicators(recorder)
        writer.write(Swept(False, empty, "the process ends with its job"))


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m mpikit.record", description=__doc__)
    parser.add_argument("--logs", type=Path, help="a new folder that all hosts share")
    parser.add_argument("--strict", action="store_true", help="be the harshest MPI allowed")
    parser.add_argument("script", type=Path)
    parser.add_argument("args", nargs=argparse.REMAINDER, help="for the script")
    return parser.parse_args()


def _prepare(options: argparse.Namespace, n: int) -> tuple[Job, Path] | None:
    """On rank 0, make the job and its folder. If that fails, print why and return None."""
    script = options.script
    stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
    try:
        folder = Path(working_folder(), options.logs or f"{script.stem}-logs-{stamp}")
        job = Job(n, read_program(script), os.path.abspath(script), "script", strict=options.strict)
        folder.mkdir(mode=0o700, parents=True)
        Manifest(n, job.source, job.filename, job.strict, world.library()).write(folder)
    except BadInput as error:
        print(error, file=sys.stderr)
        return None
    except OSError as error:
        print(f"Cannot make the folder {folder}: {error.strerror}.", file=sys.stderr)
        return None
    print(f"mpikit: recording to {folder}", file=sys.stderr, flush=True)
    return job, folder


if __name__ == "__main__":
    main()
