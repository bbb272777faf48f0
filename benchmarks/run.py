"""Measure each figure of speed beside its baseline, and print a Markdown table.

    python benchmarks/run.py [PART ...]

Run it on a quiet machine.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

import psutil
import watching
from comparing import (
    MPIEXEC_RING,
    REPEATS,
    RING,
    TABLE_HEAD,
    Comparison,
    baseline_environment,
    mpiexec_ring_seconds,
    seconds,
)

import mpikit
from mpikit import cluster

DEADLOCK = "comm.Send(np.ones(100_000), (rank + 1) % size)\ncomm.Recv(np.empty(100_000))"
PING_PONG = """\
a = np.zeros(1)
other = 1 - rank
comm.Barrier()
start = MPI.Wtime()
for _ in range(calls // 4):
    if rank == 0:
        comm.Send(a, other)
        comm.Recv(a, other)
    else:
        comm.Recv(a, other)
        comm.Send(a, other)
seconds = MPI.Wtime() - start
"""
WILDCARDS = """\
for _ in range(calls // 2 if rank == 0 else calls // 4):
    if rank == 0:
        comm.recv()
    else:
        comm.send(0, 0)
"""
# MPICH itself has room for some 260,000 requests, so they come in batches that grow with the run.
PENDING = """\
rows = np.zeros((calls // 100, 1))
one = np.ones(1)
for _ in range(25):
    requests = [comm.Irecv(row, 1 - rank) for row in rows]
    requests += [comm.Isend(one, 1 - rank) for _ in rows]
    MPI.Request.Waitall(requests)
"""
# Each prints a line once it has a first result, and ends when its input closes.
OURS = "import mpikit\nassert mpikit.run('comm.allreduce(1);', 4).ok\nprint(flush=True)\ninput()"
STOCK = """\
import ipyparallel as ipp
with ipp.Cluster(engines="mpi", n=4, log_level=50) as client:
    client[:].execute("from mpi4py import MPI; MPI.COMM_WORLD.allreduce(1)", block=True)
    print(flush=True)
    input()
"""
# Prints the fields of a Cost. A new process each time, so that its memory is this run's alone.
GROWTH = """\
import json, resource, sys, time, mpikit

program, n, calls = json.loads(sys.argv[1])
mpikit.run("pass", n)
start = time.perf_counter()
processor = time.process_time()
run = mpikit.run(program, n, inputs={"calls": calls})
seconds = [time.perf_counter() - start, time.process_time() - processor]
assert run.ok and len(run.trace.calls) >= calls
print(json.dumps([*seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3]))
"""


class Start(NamedTuple):
    """What it costs to start a cluster and to keep it."""

    seconds: float  # to the first result
    megabytes: float
    idle_percent: float  # of one core


class Cost(NamedTuple):
    """What a long run costs the kernel."""

    whole_seconds: float
    processor_seconds: float
    megabytes: float  # at its peak, with all that it had before the run


def _each_field(average, samples):
    """Average named tuples, field by field."""
    columns = zip(*samples, strict=True)
    return type(samples[0])(*map(average, columns))


def _cpu_seconds(processes):
    times = [process.cpu_times() for process in processes]
    return sum(each.user + each.system for each in times)


def _start_in_new_process(script, folder):
    """Run a script that starts a cluster, and measure that cluster."""
    idle_seconds = 2
    began = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-c", script],
        env=baseline_environment() | {"IPYTHONDIR": str(folder / "ipython")},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as process:
        assert process.stdout.readline()
        took = time.perf_counter() - began
        family = psutil.Process(process.pid).children(recursive=True)
        time.sleep(1)  # for it to settle
        before = _cpu_seconds(family)
        time.sleep(idle_seconds)
        used = _cpu_seconds(family) - before
        megabytes = sum(each.memory_full_info().pss for each in family) / 1e6
        process.communicate(b"\n")
    return Start(took, megabytes, 100 * used / idle_seconds)


def start(folder):
    """Compare a new cluster with stock ipyparallel's."""
    our_starts = []
    stock_starts = []
    for _ in range(3):
        our_starts.append(_start_in_new_process(OURS, folder))
        stock_starts.append(_start_in_new_process(STOCK, folder))
    ours = _each_field(median, our_starts)
    stock = _each_field(median, stock_starts)
    name = "stock ipyparallel"
    yield Comparison("new process to first result", ours.seconds, name, stock.seconds)
    yield Comparison("warm cluster's memory (PSS)", ours.megabytes, name, stock.megabytes, "MB")
    yield Comparison(
        "idle cluster's processor use", ours.idle_percent, name, stock.idle_percent, "%"
    )


def cells(folder):
    """Compare runs on a warm cluster with plain `mpiexec`."""

    def ring():
        assert mpikit.run(RING, 4).ok

    def deadlock():
        assert mpikit.run(DEADLOCK, 4).errors[0].kind == "deadlock"

    baseline = mpiexec_ring_seconds(folder)
    ring()  # starts the cluster
    warm = [seconds(ring) for _ in range(30)]
    explained = []
    afterwards = []
    for _ in range(REPEATS):
        explained.append(seconds(deadlock))
        time.sleep(3)
        afterwards.append(seconds(ring))
    for what, times in (
        ("warm `mpikit.run` of a ring", warm),
        ("deadlock explained", explained),
        ("the next cell, 3 s after a deadlock", afterwards),
    ):
        yield Comparison(what, median(times), MPIEXEC_RING, baseline)


def recording(folder):
    """Compare recorded programs with raw ones."""

    def microseconds_a_round_trip(round_trips, **options):
        inputs = {"calls": 4 * round_trips}
        run = mpikit.run(PING_PONG, 2, inputs=inputs, outputs=["seconds"], **options)
        return run.values["seconds"][0] / round_trips * 1e6

    # The ping-pong reads a clock, so the variables are noted only in its first ten rounds.
    for what, round_trips, baseline, options in (
        ("one-double ping-pong, 2 ranks, recorded", 50_000, "`raw`", {"raw": True}),
        ("its first 1,000 round trips", 1_000, "with no variables noted", {"history": False}),
        ("its first 10 round trips", 10, "with no variables noted", {"history": False}),
    ):
        ours = []
        theirs = []
        for _ in range(REPEATS):
            ours.append(microseconds_a_round_trip(round_trips))
            theirs.append(microseconds_a_round_trip(round_trips, **options))
        yield Comparison(what, median(ours), baseline, median(theirs), "µs")


def checks(folder):
    """Time the checks on buffers, windows, files and polling loops."""
    return watching.measure(folder)


def _cost(program, n, calls):
    command = [sys.executable, "-c", GROWTH, json.dumps([program, n, calls])]
    return Cost(*json.loads(subprocess.check_output(command)))


def growth(folder):
    """Compare runs of a million calls with runs of a tenth as many."""
    for name, program, n in (
        ("ping-pong", PING_PONG, 2),
        ("wildcards", WILDCARDS, 3),
        ("pending", PENDING, 2),
    ):
        small_costs = []
        large_costs = []
        for _ in range(3):
            small_costs.append(_cost(program, n, 100_000))
            large_costs.append(_cost(program, n, 1_000_000))
        # Means: a median would drop the machine's slow spells from the short runs alone.
        small = _each_field(mean, small_costs)
        large = _each_field(mean, large_costs)
        for what, of_large, of_small, unit in (
            ("whole run", large.whole_seconds, small.whole_seconds, "s"),
            ("processor", large.processor_seconds, small.processor_seconds, "s"),
            ("peak memory", large.megabytes, small.megabytes, "MB"),
        ):
            title = f"a million calls, {name}: {what}"
            yield Comparison(title, of_large, "100,000 calls", of_small, unit)


def pictures(folder):
    """Time the pictures in JupyterLab."""
    import drawing  # needs Playwright

    return drawing.measure(folder)


def px(folder):
    """Time %%px cells in JupyterLab, beside stock ipyparallel's."""
    import px_cells  # needs Playwright too

    return px_cells.measure(folder)


# Each part takes a temporary folder, and yields Comparisons.
PARTS = {part.__name__: part for part in (start, cells, recording, checks, growth, pictures, px)}


def main(names):
    """Run the parts with these names, or all of them."""
    if unknown := set(names) - set(PARTS):
        sys.exit(f"No such part: {', '.join(unknown)}. There are: {', '.join(PARTS)}.")
    print(TABLE_HEAD)
    for name in names or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            for comparison in PARTS[name](Path(folder)):
                print(comparison, flush=True)
        cluster.stop()


if __name__ == "__main__":
    main(sys.argv[1:])
