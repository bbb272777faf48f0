"""Seeded runs that mix right programs, wrong ones and accidents, on one long-lived cluster.

    python benchmarks/soak.py --runs 1000 --confined

Every verdict must be right, or a clear error if an accident came between; the run after an
accident must work; and processes, descriptors, files and memory must stay flat.
"""

import argparse
import contextlib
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
from pathlib import Path

import psutil

import mpikit
from mpikit import cluster
from mpikit.errors import ClusterError

RING = "assert comm.sendrecv(rank, (rank + 1) % size) == (rank - 1) % size"
# name: (weight, program, options, the kind of error that it must be given)
PROGRAMS = {
    "ring": (8, RING, {}, None),
    "strict": (3, "comm.Allreduce(MPI.IN_PLACE, np.ones(50_000))", {"strict": True}, None),
    "split": (3, "half = comm.Split(rank % 2); half.barrier(); half.Free()", {}, None),
    "raw": (1, RING, {"raw": True}, None),
    "flood": (1, "for i in range(30_000): print('x' * 99)", {}, None),
    "deadlock": (2, "comm.recv(source=(rank + 1) % size)", {}, "deadlock"),
    "exception": (2, "1 / (size - 1 - rank)\ncomm.barrier()", {}, "exception"),
    "unreceived": (1, "comm.isend(1, (rank + 1) % size).wait()", {}, "unreceived-message"),
    "segfault": (
        1,
        "import ctypes\nif rank == 0: ctypes.string_at(0)\ncomm.barrier()",
        {},
        "crash",
    ),
    "abort": (1, "if rank == size - 1: comm.Abort(2)\ncomm.barrier()", {}, "crash"),
    "endless": (1, "while True: pass", {"timeout": 0.3}, "timeout"),
}
SIZES = [1, 2, 2, 3, 3, 4, 4, 4, 5]
MEMORY_SLACK_MB = 30


@contextlib.contextmanager
def after(seconds, action):
    timer = threading.Timer(seconds, action)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()


def moment(rng):
    """From within the first millisecond to within a start of the ranks."""
    return 10 ** rng.uniform(-3.5, 0.2)


@contextlib.contextmanager
def interrupt(rng, folder):
    def handler(number, frame):
        while frame:
            if frame.f_code is mpikit.run.__code__:  # elsewhere it would hit this script
                raise KeyboardInterrupt
            frame = frame.f_back

    before = signal.signal(signal.SIGINT, handler)
    with after(moment(rng), lambda: os.kill(os.getpid(), signal.SIGINT)):
        yield
    time.sleep(0.01)  # a signal that was sent may not have been handled yet
    signal.signal(signal.SIGINT, before)


@contextlib.contextmanager
def killed_process(rng, folder):
    """The controller, or one of the keepers."""
    draw = rng.randrange(3)

    def kill():
        # Ranks die with the keeper, and nothing could then remove a file that MPI_Init had open.
        choice = draw if cluster.status().state == "ready" else 0
        with contextlib.suppress(psutil.Error, ValueError, IndexError):
            children = sorted(psutil.Process().children(), key=lambda each: each.pid)
            keepers = [each for each in children if "mpikit.cluster.keeper" in each.cmdline()]
            first = max(keepers, key=lambda each: len(each.cmdline()))  # it has the options
            [min(first.children(), key=psutil.Process.create_time), *keepers][choice].kill()

    with after(moment(rng), kill):
        yield
    time.sleep(0.2)  # for it to die


@contextlib.contextmanager
def full_folder(rng, folder):
    filler = folder / "filler"

    def fill():
        with contextlib.suppress(OSError), filler.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(1 << 20))

    with after(moment(rng) / 10, fill):
        yield
    filler.unlink(missing_ok=True)


@contextlib.contextmanager
def restart(rng, folder):
    cluster.restart()
    with interrupt(rng, folder):
        yield


# accident: (weight, what a run may raise because of it)
ACCIDENTS = {
    interrupt: (8, KeyboardInterrupt),
    restart: (1, KeyboardInterrupt),
    killed_process: (2, ClusterError),
    full_folder: (2, ClusterError),
}


def attempt(name, n, excused=()):
    """Run a program, and say what is wrong with the outcome, if anything is."""
    _, program, options, kind = PROGRAMS[name]
    try:
        run = mpikit.run(program, n, **{"timeout": 120, **options})
    except excused:
        return None
    except Exception as error:
        return f"raised {error!r}"
    if [finding.kind for finding in run.errors] != ([kind] if kind else []):
        return f"expected {kind}, got {[finding.message for finding in run.errors]}"
    return None


def resources(folder):
    """Measured on four fresh ranks, so that one count can be compared with another."""
    mpikit.run("raise SystemExit(1)", 1)
    with cluster.lease(4, exact=True):
        time.sleep(0.5)
        gc.collect()
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        return {
            "processes": len(family),
            "threads": threading.active_count(),
            "descriptors": sum(each.num_fds() for each in family),
            "files": sum(1 for _ in folder.rglob("*")),
            "memory MB": sum(each.memory_full_info().uss for each in family) // 10**6,
        }


def soak(runs, seed, folder, accidents):
    """Return what went wrong."""
    faults, done, first = [], Counter(), None
    for i in range(runs):
        faulthandler.dump_traceback_later(400, exit=True)  # a hang says where it is
        if i == runs // 10:
            first = resources(folder)
        rng = random.Random(f"{seed}-{i}")
        (name,) = rng.choices(list(PROGRAMS), [entry[0] for entry in PROGRAMS.values()])
        weights = [ACCIDENTS[each][0] for each in accidents]
        (accident,) = rng.choices([None, *accidents], [50, *weights])
        n = 8 if rng.random() < 0.005 else rng.choice(SIZES)
        n = max(n, 2) if name == "unreceived" else n  # MPICH buffers no send to oneself
        if accident:
            with accident(rng, folder):
                fault = attempt(name, n, ACCIDENTS[accident][1])
            fault = fault or ((later := attempt("ring", n)) and f"the next run {later}")
        else:
            fault = attempt(name, n)
        done.update([name, *([accident.__name__] if accident else [])])
        if fault:
            faults.append(f"run {i}, {name} on {n}, {accident and accident.__name__}: {fault}")
            print(faults[-1], flush=True)
        if (i + 1) % 50 == 0:
            print(f"{i + 1} runs, {len(faults)} faults", flush=True)
    last = resources(folder)
    print(dict(done), f"\nafter {runs // 10} runs: {first}\nafter {runs} runs: {last}")
    slack = {"memory MB": MEMORY_SLACK_MB, "descriptors": 4}
    return faults + [
        f"{what} grew" for what in last if last[what] > first[what] + slack.get(what, 0)
    ]


def confine():
    """Start again with a /dev/shm and a temporary folder of our own, of 64 MB each."""
    folder = tempfile.mkdtemp(prefix="mpikit-soak-")
    mounts = 'for d in /dev/shm "$0"; do mount -t tmpfs -o size=64m none "$d"; done; exec "$@"'
    unshare = ["unshare", "--map-root-user", "--mount", "--ipc", "sh", "-ec", mounts, folder]
    try:
        return psutil.Popen([*unshare, sys.executable, *sys.argv, "--inside", folder]).wait()
    finally:
        os.rmdir(folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--confined", action="store_true", help="also run short of space (Linux)")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.confined and not args.inside:
        return confine()
    folder = args.inside or Path(tempfile.mkdtemp(prefix="mpikit-soak-"))
    os.environ["MPIKIT_FOLDER"] = str(folder)
    accidents = [each for each in ACCIDENTS if args.inside or each is not full_folder]
    faults = soak(args.runs, args.seed, folder, accidents)
    cluster.stop()
    left = [*folder.iterdir(), *psutil.Process().children(recursive=True)]
    if args.inside:
        left += [each for each in Path("/dev/shm").iterdir() if f"_{os.getpid()}_" not in each.name]
        left += Path("/proc/sysvipc/shm").read_text().splitlines()[1:]
    faults += [f"left behind: {each}" for each in left]
    shutil.rmtree(folder, ignore_errors=True)
    print(*faults, f"{args.runs} runs with seed {args.seed}: {len(faults)} faults", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
