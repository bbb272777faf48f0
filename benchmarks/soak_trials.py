"""What the soak runs: programs and %%px cells, each with the verdict that it must get."""

import contextlib
import gc
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count

import psutil
from comparing import shell
from IPython.utils.capture import capture_output

import mpikit

RING = "assert comm.sendrecv(rank, (rank + 1) % size) == (rank - 1) % size"
DEADLOCK = "comm.recv(source=(rank + 1) % size)"
EXCEPTION = "1 / (size - 1 - rank)\ncomm.barrier()"
SEGFAULT = "import ctypes\nif rank == 0: ctypes.string_at(0)\ncomm.barrier()"
RUNAWAY = "import time\nhoard = []\nwhile True: hoard.append(np.ones(10**6)); time.sleep(0.004)"
# None of its calls has to wait, because on a busy machine each wait is a sleep.
PAST_THE_CAP = """\
a, b = np.zeros((2, 1))
for _ in range(450_000 if rank == 0 else 0):
    request = comm.Irecv(b, 0)
    comm.Send(a, 0)
    request.Wait()
comm.recv()
"""
# Each line changes a library, and the next run must find it as new.
CHANGES = {
    "np.pi = 3": "np.pi > 3",
    "np.seterr(all='raise')": "np.geterr()['divide'] == 'warn'",
    "import decimal; decimal.getcontext().prec = 3": "__import__('decimal').getcontext().prec > 3",
    "import logging; logging.basicConfig()": "not __import__('logging').root.handlers",
    "import os; os.environ['SOAK'] = '1'": "'SOAK' not in __import__('os').environ",
    "import sys; sys.setrecursionlimit(777)": "__import__('sys').getrecursionlimit() != 777",
    "MPI.pickle.PROTOCOL = 2": "MPI.pickle.PROTOCOL != 2",
    "comm.Set_name('mine')": "comm.Get_name() == 'MPI_COMM_WORLD'",
}
MEMORY_LEFT = 400_000_000  # bytes, for a program that takes ever more

_stamps = count(1)


@contextlib.contextmanager
def little_memory():
    """Let the kernel and its clusters have only a little more memory than they have now."""
    gc.collect()
    used = 0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with contextlib.suppress(psutil.Error):
            used += process.memory_full_info().pss
    os.environ["MEM_LIMIT"] = str(used + MEMORY_LEFT)
    try:
        yield
    finally:
        del os.environ["MEM_LIMIT"]


@dataclass(frozen=True)
class Program:
    """A program for `mpikit.run`."""

    weight: float  # how often it is chosen
    source: str
    error: str | None = None  # the kind of its one error finding
    options: dict = field(default_factory=dict)
    fewest_ranks: int = 1
    afterwards: str = ""  # a correct program to run next
    setting: Callable = contextlib.nullcontext  # in which it runs

    def try_on(self, n, accident=contextlib.nullcontext, excuses=()):
        """Run it during an accident, and say what is wrong with the outcome, if anything is."""
        n = max(n, self.fewest_ranks)
        try:
            with self.setting(), accident():
                run = mpikit.run(self.source, n, **{"timeout": 120} | self.options)
        except excuses:
            return None
        except Exception as error:
            return f"raised {error!r}"
        if fault := _wrong_verdict(run, self.error):
            return fault
        return Program(0, self.afterwards).try_on(n) if self.afterwards else None


@dataclass(frozen=True)
class PxCell:
    """A %%px cell, between one that sets a variable and one that must still find it."""

    weight: float
    source: str
    error: str | None = None
    before: str = ""  # more for the first cell
    survivors: str = "True"  # the ranks whose variables must be kept
    setting: Callable = contextlib.nullcontext

    def try_on(self, n, accident=contextlib.nullcontext, excuses=()):
        """As for a `Program`. The %%px ranks keep their number."""
        stamp = next(_stamps)
        if fault := _wrong_cell(f"kept = np.full(1000, {stamp} + rank)\n{self.before}", None):
            return f"the cell before: {fault}"
        # Without its second cell, the program would leave a request open.
        with self.setting(), contextlib.nullcontext() if self.before else accident():
            fault = _wrong_cell(self.source, self.error, excuses)
        if fault or excuses:  # an accident may rightly cost the variables
            return fault
        check = f"if {self.survivors}: assert (kept == {stamp} + rank).all()\n{RING}"
        fault = _wrong_cell(check, None)
        return fault and f"the cell after: {fault}"


TRIALS = {
    "ring": Program(8, RING),
    "strict": Program(3, "comm.Allreduce(MPI.IN_PLACE, np.ones(50_000))", options={"strict": True}),
    "split": Program(3, "half = comm.Split(rank % 2); half.barrier(); half.Free()"),
    "raw": Program(1, RING, options={"raw": True}),
    "flood": Program(1, "for i in range(30_000): print('x' * 99)"),
    "deadlock": Program(2, DEADLOCK, "deadlock"),
    "buffered": Program(
        1,
        "comm.send(0, (rank + 1) % size)\ncomm.recv(source=(rank - 1) % size)",
        "needs-buffering",
        fewest_ranks=2,
    ),
    "exception": Program(2, EXCEPTION, "exception"),
    # MPICH buffers no send to oneself.
    "unreceived": Program(
        1, "comm.isend(1, (rank + 1) % size).wait()", "unreceived-message", fewest_ranks=2
    ),
    "segfault": Program(1, SEGFAULT, "crash"),
    "abort": Program(1, "if rank == size - 1: comm.Abort(2)\ncomm.barrier()", "crash"),
    "endless": Program(1, "while True: pass", "timeout", options={"timeout": 0.3}),
    "runaway memory": Program(0.7, RUNAWAY, "timeout", setting=little_memory, afterwards=RING),
    "past the cap": Program(0.05, PAST_THE_CAP, "deadlock", options={"timeout": 350}),
    **{
        f"changed library {number}": Program(0.3, change, afterwards=f"assert {is_new}")
        for number, (change, is_new) in enumerate(CHANGES.items())
    },
    "px ring": PxCell(2, RING),
    "px spanning": PxCell(
        1,
        "comm.send(rank, (rank + 1) % size)\nassert request.wait() == (rank - 1) % size",
        before="request = comm.irecv(source=(rank - 1) % size)",
    ),
    "px raises everywhere": PxCell(1, "1 / 0", "exception"),
    "px deadlock": PxCell(1, DEADLOCK, "deadlock"),
    "px exception": PxCell(1, EXCEPTION, "exception"),
    "px segfault": PxCell(0.5, SEGFAULT, "crash", survivors="rank != 0"),
    "px runaway memory": PxCell(0.3, RUNAWAY, "timeout", survivors="False", setting=little_memory),
}


def _wrong_verdict(run, error):
    if [finding.kind for finding in run.errors] == ([error] if error else []):
        return None
    return f"expected {error}, got {[finding.message for finding in run.errors]}"


def _wrong_cell(source, error, excuses=()):
    """Run a %%px cell, and say what is wrong with the outcome, if anything is."""
    names = shell().user_ns
    raised = ""
    with capture_output():
        try:
            shell().run_cell_magic("px", "--out result", source)
        except excuses:
            return None
        except Exception as its_error:
            raised = repr(its_error)
        finally:
            run = getattr(names.pop("result", None), "run", None)
    if KeyboardInterrupt in excuses and "Interrupted." in raised:  # the magic's word for that
        return None
    if run is None or (raised and not error):
        return f"raised {raised}"
    return _wrong_verdict(run, error)
