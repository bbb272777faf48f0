"""Record a job that has no notebook: `mpiexec -n 64 python -m mpikit.record job.py`.

The logs are written as the job runs, so `mpikit.load` can read them even if it hung and was killed.
"""

import argparse
import faulthandler
import json
import os
import sys
import time
from pathlib import Path

from mpi4py import MPI

from mpikit.errors import BadInput, working_folder
from mpikit.job import LOGS, MANIFEST, Job, Manifest, rank_file
from mpikit.record import world
from mpikit.record.recorder import Recorder
from mpikit.record.worker import run_recorded, sampling, sweep
from mpikit.source_files import read_program
from mpikit.trace.logfile import LogWriter


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m mpikit.record", description=__doc__)
    parser.add_argument("--logs", type=Path, help="a new folder that all hosts share")
    parser.add_argument("--strict", action="store_true", help="be the harshest MPI allowed")
    parser.add_argument("script", type=Path)
    parser.add_argument("args", nargs=argparse.REMAINDER, help="for the script")
    return parser.parse_args()


def _prepare(options: argparse.Namespace, n: int) -> tuple[Job, Path] | str:
    """On rank 0: the job and its folder, or why there are none."""
    script = options.script
    stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
    try:
        folder = Path(working_folder(), options.logs or f"{script.stem}-logs-{stamp}")
        job = Job(n, read_program(script), os.path.abspath(script), "script", strict=options.strict)
        folder.mkdir(mode=0o700, parents=True)
        manifest = Manifest(n, job.source, job.filename, job.strict, world.library())
        (folder / MANIFEST).write_text(json.dumps(LOGS.header | vars(manifest)))
    except BadInput as error:
        return str(error)
    except OSError as error:
        return f"Cannot make the folder {folder}: {error.strerror}."
    print(f"mpikit: recording to {folder}", file=sys.stderr, flush=True)
    return job, folder


def main() -> None:
    options, private = _arguments(), MPI.COMM_WORLD.Dup()
    prepared = private.bcast(_prepare(options, private.size) if private.rank == 0 else None)
    if isinstance(prepared, str):
        if private.rank == 0:
            print(prepared, file=sys.stderr)
        sys.exit(2)
    job, folder = prepared
    sys.argv = [os.fspath(options.script), *options.args]
    sys.path[0] = os.path.dirname(os.path.realpath(options.script))
    log = LogWriter(rank_file(folder, private.rank, "log"))
    with rank_file(folder, private.rank, "fault").open("w") as fault, sampling(log, job.filename):
        faulthandler.enable(fault, all_threads=False)
        rec = Recorder(job, log, folder, notebook=False)
        with world.life_cycle(rec):
            private.Barrier()  # the moment by which the hosts' clocks are first aligned
            end = run_recorded(rec)
        if end.how == "finished":
            world.meet(private)
            log.write(sweep(rec))
        faulthandler.disable()
    if end.how != "finished":
        print(end.traceback, end="", file=sys.stderr, flush=True)
        sys.stdout.flush()
        os._exit(1)  # Finalize would wait for the other ranks; this makes the launcher end them


if __name__ == "__main__":
    main()
