"""Each figure beside its baseline, in one run: python benchmarks/run.py [PART ...]

Run it on a quiet machine. It prints a Markdown table.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean, median

import cg
import psutil

import mpikit
from mpikit import cluster
from mpikit.cluster.mpi import ONE_MACHINE, ONE_THREAD, search_path

REPEATS = 5
RING = """\
from mpi4py import MPI
import numpy as np

comm = MPI.COMM_WORLD
got = np.empty(1)
comm.Sendrecv(np.ones(1), (comm.rank + 1) % comm.size, recvbuf=got)
"""
DEADLOCK = "comm.Send(np.ones(100_000), (rank + 1) % size)\ncomm.Recv(np.empty(100_000))"
PING_PONG = """\
a, other = np.zeros(1), 1 - rank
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
for _ in range(calls // 4 * (1 if rank else 2)):
    comm.send(0, 0) if rank else comm.recv()
"""
# MPICH itself has room for some 260,000 requests, so they come in batches that grow with the run.
PENDING = """\
rows, one = np.zeros((calls // 100, 1)), np.ones(1)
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
GROWTH = """\
import json, psutil, sys, time, mpikit
from mpikit.diagnose.rules import diagnose
from mpikit.trace.build import build

program, n, calls = json.loads(sys.argv[1])
resident = lambda: psutil.Process().memory_info().rss
mpikit.run("pass", n)
before, start = resident(), time.perf_counter()
run = mpikit.run(program, n, inputs={"calls": calls})
whole, memory = time.perf_counter() - start, (resident() - before) / 1e6
assert run.ok and len(run.trace.calls) >= calls
recording, run = run.recording, None
import gc; gc.collect()
start = time.perf_counter()
diagnose(build(recording.source, recording.logs))
print(json.dumps([whole, time.perf_counter() - start, memory]))
"""


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def baseline_environment():
    """As a user has it, except for what Open MPI needs in order to run here at all."""
    needed = {k: v for k, v in ONE_MACHINE.items() if "ROOT" in k or "oversubscribe" in k + v}
    return {**needed, **ONE_THREAD, **os.environ, "PATH": search_path()}


def mpiexec_ring(folder):
    (folder / "ring.py").write_text(RING)
    command = ["mpiexec", "-n", "4", sys.executable, "ring.py"]
    options = {"cwd": folder, "env": baseline_environment(), "check": True}
    return median(seconds(lambda: subprocess.run(command, **options)) for _ in range(REPEATS))


def new_process(script, folder):
    """Seconds to its first result; then its cluster's megabytes, and idle share of a core."""
    environment = baseline_environment() | {"IPYTHONDIR": str(folder / "ipython")}
    start = time.perf_counter()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", script], env=environment, **pipes) as process:
        assert process.stdout.readline()
        took = time.perf_counter() - start
        family = psutil.Process(process.pid).children(recursive=True)
        time.sleep(1)
        used = -sum(sum(each.cpu_times()[:2]) for each in family)
        time.sleep(2)
        used += sum(sum(each.cpu_times()[:2]) for each in family)
        megabytes = sum(each.memory_full_info().pss for each in family) / 1e6
        process.communicate(b"\n")
    return took, megabytes, 100 * used / 2


def start(folder):
    pairs = [(new_process(OURS, folder), new_process(STOCK, folder)) for _ in range(3)]
    rows = ("new process to first result", "s"), ("warm cluster's memory (PSS)", "MB")
    for i, (what, unit) in enumerate((*rows, ("idle cluster's processor use", "%"))):
        ours, stock = (median(pair[side][i] for pair in pairs) for side in (0, 1))
        yield what, ours, "stock ipyparallel", stock, unit


def cells(folder):
    def ring():
        assert mpikit.run(RING, 4).ok

    def deadlock():
        assert mpikit.run(DEADLOCK, 4).errors[0].kind == "deadlock"

    baseline, explained, afterwards = mpiexec_ring(folder), [], []
    ring()
    warm = median(seconds(ring) for _ in range(30))
    for _ in range(REPEATS):
        explained.append(seconds(deadlock))
        time.sleep(3)
        afterwards.append(seconds(ring))
    name = "`mpiexec -n 4 python ring.py`"
    yield "warm `mpikit.run` of a ring", warm, name, baseline, "s"
    yield "deadlock explained", median(explained), name, baseline, "s"
    yield "the next cell, 3 s after a deadlock", median(afterwards), name, baseline, "s"


def recording(folder):
    def round_trip(raw):
        run = mpikit.run(PING_PONG, 2, raw=raw, inputs={"calls": 200_000}, outputs=["seconds"])
        return run.values["seconds"][0] / 50_000 * 1e6

    recorded, raw = zip(
        *((round_trip(False), round_trip(True)) for _ in range(REPEATS)), strict=True
    )
    yield "one-double ping-pong, 2 ranks, recorded", median(recorded), "`raw`", median(raw), "µs"
    solve = cg.measure()
    what = "CG at 256 by 256, 2 ranks, recorded"
    yield what, solve["recorded_seconds"], "`raw`", solve["raw_seconds"], "s"


def growth(folder):
    def measure(*case):
        command = [sys.executable, "-c", GROWTH, json.dumps(case)]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)

    shapes = ("ping-pong", PING_PONG, 2), ("wildcards", WILDCARDS, 3), ("pending", PENDING, 2)
    for name, program, n in shapes:
        small, large = [], []
        for _ in range(3):
            small += [measure(program, n, 100_000) for _ in range(3)]
            large.append(measure(program, n, 1_000_000))
        # Means: a median would drop the machine's slow spells from the short runs alone.
        for i, (what, unit) in enumerate((("whole run", "s"), ("analysis", "s"), ("memory", "MB"))):
            whole, tenth = (mean(each[i] for each in runs) for runs in (large, small))
            yield f"a million calls, {name}: {what}", whole, "100,000 calls", tenth, unit


def pictures(folder):
    import drawing

    for row in drawing.measure():
        yield (*row, "s")


PARTS = {part.__name__: part for part in (start, cells, recording, growth, pictures)}


def brief(number):
    return f"{float(f'{number:.3g}'):,g}"


def main(names):
    if unknown := set(names) - set(PARTS):
        sys.exit(f"No such part: {', '.join(unknown)}. There are: {', '.join(PARTS)}.")
    print("| What | mpikit | Baseline | | Ratio |\n|---|--:|---|--:|--:|")
    for name in names or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            for what, ours, baseline, theirs, unit in PARTS[name](Path(folder)):
                figures = f"{brief(ours)} {unit} | {baseline} | {brief(theirs)} {unit}"
                ratio = f"{ours / theirs:.2f}" if theirs else ""
                print(f"| {what} | {figures} | {ratio} |", flush=True)
        cluster.stop()


if __name__ == "__main__":
    main(sys.argv[1:])
