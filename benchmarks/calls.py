"""Measure what recording costs a rank, for each kind of call.

    python benchmarks/calls.py [WORD ...]

With words, it measures only the rows whose names have one of them. Each loop is timed on the ranks,
and its figure is the shortest of several runs, since other processes can only add to a time.
"""

import sys
from functools import partial
from inspect import getsource
from textwrap import dedent
from typing import NamedTuple

import cg
from comparing import REPEATS, TABLE_HEAD, Comparison

import mpikit
from mpikit.course.project_heat.exercise4_heat_overlap import HEAT_OVERLAP
from mpikit.course.project_heat.serial import advance

TIMED = """\
{setup}
comm.Barrier()
start = MPI.Wtime()
for turn in range({rounds}):
    {body}
seconds = MPI.Wtime() - start
{cleanup}
"""


class Loop(NamedTuple):
    """A program whose rounds are timed."""

    setup: str
    body: list[str]
    cleanup: str = ""
    rounds: int = 5_000
    ranks: int = 1

    def seconds(self, **options) -> float:
        """Run it once with these options of `mpikit.run`, and return the time of all its rounds."""
        program = TIMED.format(**self._asdict() | {"body": "\n    ".join(self.body)})
        run = mpikit.run(program, self.ranks, outputs=["seconds"], **options)
        assert not run.errors, run.errors
        return max(run.values["seconds"])


EXCHANGE = [
    "requests = [",
    "    comm.Irecv(u[0], 0, 0),",
    "    comm.Irecv(u[-1], 0, 1),",
    "    comm.Isend(u[-2], 0, 0),",
    "    comm.Isend(u[1], 0, 1),",
    "]",
    "MPI.Request.Waitall(requests)",
]
SPELT_OUT = """\
u = np.zeros((258, 256))
status = MPI.Status()


def exchange(u):
    requests = [
        comm.Irecv([u[:1], MPI.DOUBLE], source=0, tag=0),
        comm.Irecv([u[-1:], MPI.DOUBLE], source=0, tag=1),
        comm.Isend([u[-2:-1], MPI.DOUBLE], dest=0, tag=0),
        comm.Isend([u[1:2], MPI.DOUBLE], dest=0, tag=1),
    ]
    for request in requests:
        request.Wait(status)
"""
PERSISTENT = """\
u = np.zeros((258, 256))
requests = [
    comm.Recv_init(u[0], 0, 0),
    comm.Recv_init(u[-1], 0, 1),
    comm.Send_init(u[-2], 0, 0),
    comm.Send_init(u[1], 0, 1),
]"""
HEAT = f"""\
{getsource(advance)}
{dedent(HEAT_OVERLAP.solution)}
{cg.KEEP_FREED_MEMORY}
u = np.ones((448 // size + 2, 850))  # the notebook's largest plate"""
PENDING = """\
u = np.zeros((4_000, 1))
requests = [comm.Irecv(row, 0) for row in u]
for row in u:
    comm.Send(np.ones(1), 0)"""
LOOPS = {
    "`Irecv`, `Isend` and `Waitall`, 2 KB rows": Loop("u = np.zeros((258, 256))", EXCHANGE),
    "the same with keywords, datatypes and `Wait`": Loop(SPELT_OUT, ["exchange(u)"]),
    "the same with persistent requests": Loop(
        PERSISTENT,
        ["MPI.Prequest.Startall(requests)", "MPI.Request.Waitall(requests)"],
        "for request in requests: request.Free()",
    ),
    "the same with 1 MB rows": Loop("u = np.ones((6, 131_072))", EXCHANGE, rounds=2_000),
    "a failed `Test`": Loop(
        "a = np.zeros(1)\nrequest = comm.Irecv(a, 0)",
        ["request.Test()"],
        "comm.Send(np.ones(1), 0)\nrequest.Wait()",
        rounds=50_000,
    ),
    "a failed `Iprobe`": Loop("", ["comm.Iprobe(source=0, tag=1)"], rounds=50_000),
    "lowercase `isend` and `recv`": Loop(
        "", ["request = comm.isend(turn, 0)", "comm.recv(source=0)", "request.wait()"]
    ),
    "`Lock`, `Put` and `Unlock`": Loop(
        "a = np.ones(256)\nwin = MPI.Win.Allocate(a.nbytes, a.itemsize, comm=comm)",
        ["win.Lock(0)", "win.Put(a, 0)", "win.Unlock(0)"],
        "win.Free()",
    ),
    "`Waitany` on 4,000 requests": Loop(PENDING, ["MPI.Request.Waitany(requests)"], rounds=4_000),
    "the heat project with overlap, 2 ranks": Loop(HEAT, ["u = step(u)"], rounds=1_000, ranks=2),
}


def columns(count: int) -> Loop:
    """Receive so many columns of one array, with all the receives pending at once."""
    setup = f"""\
u = np.zeros((16, {count}))
values = np.ones(16)
column = MPI.DOUBLE.Create_vector(16, 1, {count}).Commit()"""
    body = [
        f"requests = [comm.Irecv([u[0, j:], 1, column], 0, j) for j in range({count})]",
        f"for j in range({count}): comm.Send(values, 0, j)",
        "MPI.Request.Waitall(requests)",
    ]
    return Loop(setup, body, "column.Free()", rounds=1)


def copies(count: int) -> Loop:
    """Wait for so many requests, each through a copy."""
    setup = PENDING.replace("4_000", str(count))
    return Loop(setup, ["MPI.Request(requests[turn]).Wait()"], rounds=count)


def _compare(what, ours, baseline, theirs):
    """Call two timers by turns, and compare their shortest times."""
    times = [(ours(), theirs()) for _ in range(REPEATS)]
    our_times, their_times = zip(*times, strict=True)
    return Comparison(what, min(our_times), baseline, min(their_times))


def _against_raw(name, loop):
    what = f"{name}, {loop.rounds:,} rounds"
    return _compare(what, loop.seconds, "`--raw`", partial(loop.seconds, raw=True))


def _growth(name, loop_of_size):
    """Leave out the noting of variables. It has a fixed limit, and would hide the growth."""
    small, large = (partial(loop_of_size(count).seconds, history=False) for count in (400, 4_000))
    return _compare(f"4,000 {name}", large, "400", small)


SOLVER = "lesson 12's CG solver, 2 ranks"
GROWING = {"pending receives into columns of one array": columns, "copied requests": copies}


def measure(words):
    """Compare recorded loops with raw ones, and many pending operations with a tenth as many."""
    for table, compare in ((LOOPS, _against_raw), (GROWING, _growth)):
        for name, loop in table.items():
            if any(word in name for word in words):
                yield compare(name, loop)
    if any(word in SOLVER for word in words):
        solve = cg.measure(repeats=3 * REPEATS)
        yield Comparison(SOLVER, solve["recorded_seconds"], "`--raw`", solve["raw_seconds"])


if __name__ == "__main__":
    print(TABLE_HEAD)
    for comparison in measure(sys.argv[1:] or [""]):
        print(comparison, flush=True)
