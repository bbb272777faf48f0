"""Seeded runs that mix right programs, wrong ones, %%px cells and accidents, in one process.

    python benchmarks/soak.py --runs 2000 --confined

Every verdict must be right, or a clear error if an accident came between; the run after an
accident must work; and processes, descriptors, files and memory must stay flat.
"""

import argparse
import contextlib
import ctypes
import faulthandler
import gc
import os
import random
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil
from IPython.core.interactiveshell import InteractiveShell
from soak_trials import TRIALS

import mpikit
from mpikit import cluster
from mpikit.errors import ClusterError


@dataclass(frozen=True)
class Accident:
    """Something that happens to the cluster during a run."""

    weight: int
    happen: Callable  # makes a context manager, from a random generator and the cluster's folder
    excuses: type[BaseException]  # what the run may raise because of it


USUAL_SIZES = [1, 2, 2, 3, 3, 4, 4, 4, 5]
LARGE_SIZE = 8
LARGE_SHARE = 0.005  # of the runs
NO_ACCIDENT_WEIGHT = 50
ALLOWED_GROWTH = {"memory MB": 30, "descriptors": 4}
HANG_SECONDS = 400
INTERRUPTIBLE = (mpikit.run.__code__, InteractiveShell.run_cell_magic.__code__)


@contextlib.contextmanager
def _after(seconds, action):
    """Call `action` from another thread, if the block lasts that long."""
    timer = threading.Timer(seconds, action)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()


def _random_delay(rng):
    """Return seconds, from a third of a millisecond to about the time that ranks take to start."""
    return 10 ** rng.uniform(-3.5, 0.2)


@contextlib.contextmanager
def interrupt(rng, folder):
    """Interrupt the run, as a learner's stop button does."""

    def raise_inside_run(number, frame):
        while frame:
            if frame.f_code in INTERRUPTIBLE:  # elsewhere it would hit this script
                raise KeyboardInterrupt
            frame = frame.f_back

    before = signal.signal(signal.SIGINT, raise_inside_run)
    try:
        with _after(_random_delay(rng), lambda: os.kill(os.getpid(), signal.SIGINT)):
            yield
    finally:
        time.sleep(0.01)  # a signal that was sent may not have been handled yet
        signal.signal(signal.SIGINT, before)


@contextlib.contextmanager
def restart(rng, folder):
    """Restart the cluster, and interrupt the run that waits for it."""
    cluster.restart()
    with interrupt(rng, folder):
        yield


def _controller_and_keepers():
    """List the controller and then the keepers. Raise ValueError if they have not started."""
    children = sorted(psutil.Process().children(), key=lambda child: child.pid)
    keepers = [child for child in children if "mpikit.cluster.keeper" in child.cmdline()]
    # The controller's keeper has the controller's options, and starts it before any rank.
    its_keeper = max(keepers, key=lambda keeper: len(keeper.cmdline()))
    controller = min(its_keeper.children(), key=psutil.Process.create_time)
    return [controller, *keepers]


@contextlib.contextmanager
def killed_process(rng, folder):
    """Kill the controller, or one of the two keepers."""
    chosen = rng.randrange(3)

    def kill():
        # While ranks start, only the controller. They would die with their keeper, and nothing
        # could then remove a file that MPI_Init had open.
        pools = (cluster._pool, cluster._client_pool)
        index = 0 if any(pool.status().state == "starting" for pool in pools) else chosen
        with contextlib.suppress(psutil.Error, ValueError, IndexError):
            _controller_and_keepers()[index].kill()

    try:
        with _after(_random_delay(rng), kill):
            yield
    finally:
        time.sleep(0.2)  # for it to die


@contextlib.contextmanager
def full_folder(rng, folder):
    """Fill the file system that holds the cluster's folder."""
    filler = folder / "filler"

    def fill():
        with contextlib.suppress(OSError), filler.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(2**20))

    try:
        with _after(_random_delay(rng) / 10, fill):
            yield
    finally:
        filler.unlink(missing_ok=True)


ACCIDENTS = [
    Accident(8, interrupt, KeyboardInterrupt),
    Accident(1, restart, KeyboardInterrupt),
    Accident(2, killed_process, ClusterError),
]
FULL_FOLDER = Accident(2, full_folder, ClusterError)  # only on a small file system of our own


def _one_run(rng, accidents, folder, tally):
    """Choose a trial and perhaps an accident, and count them. Return the fault, if any."""
    (name,) = rng.choices(list(TRIALS), [trial.weight for trial in TRIALS.values()])
    weights = [NO_ACCIDENT_WEIGHT, *(accident.weight for accident in accidents)]
    (accident,) = rng.choices([None, *accidents], weights)
    n = LARGE_SIZE if rng.random() < LARGE_SHARE else rng.choice(USUAL_SIZES)
    tally[name] += 1
    if not accident:
        fault = TRIALS[name].try_on(n)
        return fault and f"{name} on {n}: {fault}"
    tally[accident.happen.__name__] += 1
    fault = TRIALS[name].try_on(n, partial(accident.happen, rng, folder), (accident.excuses,))
    for later in ("ring", "px ring"):
        if not fault and (its_fault := TRIALS[later].try_on(n)):
            fault = f"the next {later}: {its_fault}"
    return fault and f"{name} on {n}, {accident.happen.__name__}: {fault}"


def _count_resources(folder):
    """Count what both clusters hold with new ranks, so that two counts can be compared."""
    TRIALS["px deadlock"].try_on(4)
    mpikit.run("raise SystemExit(1)", 1)  # the ranks are replaced after this
    with cluster.lease(4, exact=True):
        time.sleep(0.5)
        gc.collect()
        ctypes.CDLL(None).malloc_trim(0)  # glibc keeps what a long run has freed, for the next
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        return {
            "processes": len(family),
            "threads": threading.active_count(),
            "descriptors": sum(process.num_fds() for process in family),
            "files": len(list(folder.rglob("*"))),
            "memory MB": sum(process.memory_full_info().uss for process in family) // 10**6,
        }


def soak(runs, seed, folder, accidents):
    """Make the runs, and return what went wrong."""
    faults = []
    tally = Counter()
    warm_up = runs // 10
    for i in range(runs):
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)  # a hang says where it is
        if i == warm_up:
            early = _count_resources(folder)
        if fault := _one_run(random.Random(f"{seed}-{i}"), accidents, folder, tally):
            faults.append(f"run {i}, {fault}")
            print(faults[-1], flush=True)
        if (i + 1) % 50 == 0:
            print(f"{i + 1} runs, {len(faults)} faults", flush=True)
    late = _count_resources(folder)
    print(dict(tally), f"after {warm_up} runs: {early}", f"after {runs} runs: {late}", sep="\n")
    for what, count in late.items():
        if count > early[what] + ALLOWED_GROWTH.get(what, 0):
            faults.append(f"{what} grew")
    return faults


def _rerun_confined():
    """Run this script again with a /dev/shm and a temporary folder of its own, of 64 MB each."""
    folder = tempfile.mkdtemp(prefix="mpikit-soak-")
    mounts = 'for d in /dev/shm "$0"; do mount -t tmpfs -o size=64m none "$d"; done; exec "$@"'
    unshare = ["unshare", "--map-root-user", "--mount", "--ipc", "sh", "-ec", mounts, folder]
    try:
        return psutil.Popen([*unshare, sys.executable, *sys.argv, "--inside", folder]).wait()
    finally:
        os.rmdir(folder)


def _shared_memory_left():
    """List the shared memory of a confined soak, except for this process's own OpenMP marker."""
    files = [path for path in Path("/dev/shm").iterdir() if f"_{os.getpid()}_" not in path.name]
    _heading, *segments = Path("/proc/sysvipc/shm").read_text().splitlines()
    return [*files, *segments]


def main():
    """Soak the cluster, and return 1 if there was a fault or something was left behind."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--confined", action="store_true", help="also run short of space (Linux)")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)  # for _rerun_confined
    arguments = parser.parse_args()
    if arguments.confined and not arguments.inside:
        return _rerun_confined()
    folder = arguments.inside or Path(tempfile.mkdtemp(prefix="mpikit-soak-"))
    os.environ["MPIKIT_FOLDER"] = str(folder)
    accidents = [*ACCIDENTS, FULL_FOLDER] if arguments.inside else ACCIDENTS
    faults = soak(arguments.runs, arguments.seed, folder, accidents)
    cluster.stop()
    left = [*folder.iterdir(), *psutil.Process().children(recursive=True)]
    if arguments.inside:
        left += _shared_memory_left()
    faults += [f"left behind: {thing}" for thing in left]
    shutil.rmtree(folder, ignore_errors=True)
    summary = f"{arguments.runs} runs with seed {arguments.seed}: {len(faults)} faults"
    print(*faults, summary, sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
