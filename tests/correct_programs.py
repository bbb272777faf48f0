"""A Hypothesis strategy for correct one-sided, threaded and neighbourhood programs.

Each is a series of phases. A phase works on every rank's `data`, with synchronisation that
the standard calls sufficient, so any MPI must give the same numbers.
"""

import textwrap
from typing import NamedTuple

from hypothesis import strategies as st

START = """\
import threading
import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank, size = comm.rank, comm.size
data = np.arange(4.0) + 10 * rank
seen = []
F64 = MPI.DOUBLE


def aside(function, *args):
    results = []
    thread = threading.Thread(target=lambda: results.append(function(*args)))
    thread.start()
    thread.join()
    return results[0]


def here(function, *args):
    return function(*args)
"""
AFTER_A_PHASE = "seen.append(data.tolist())\ndata = data % 1000 + rank\n"
END = "everything = comm.gather(seen)\nif rank == 0:\n    print(everything)\n"


class Phases:
    """Each public method gives the text of one phase. With `threads`, calls may move to one."""

    def __init__(self, draw, threads):
        self._draw = draw
        self.threads = threads

    def _one_of(self, choices):
        return self._draw(st.sampled_from(choices))

    def _by(self):
        """Who makes a call: it may differ from rank to rank."""
        choices = ["aside", "(aside if rank % 2 else here)", "(here if rank else aside)"]
        return self._one_of(["here", *choices]) if self.threads else "here"

    def _window(self):
        make = self._one_of(
            [
                "memory = np.zeros(8)\nwin = {}(MPI.Win.Create, memory, 8, MPI.INFO_NULL, comm)",
                "win = {}(MPI.Win.Allocate, 64, 8, MPI.INFO_NULL, comm)\n"
                "memory = np.frombuffer(win.tomemory())",
            ]
        )
        shift = self._one_of([1, 2, -1])
        return (
            f"{make.format(self._by())}\nhalves = memory.reshape(2, 4)\n"
            "win.Lock(rank)\nhalves[0], halves[1] = data, 0\nwin.Unlock(rank)\ncomm.Barrier()\n"
            f"to, source = (rank + {shift}) % size, (rank - {shift}) % size\n"
        )

    def _move(self):
        """One step of a double buffer, whose origin lies in the window too."""
        return self._one_of(
            [
                ("win.Put(halves[old], to, 4 * new)", "to", "source"),
                ("win.Get(halves[new], source, 4 * old)", "source", "to"),
                ("win.Accumulate(halves[old], to, 4 * new)", "to", "source"),
                ("win.Put(halves[old], to, (4 * new + 3, 1, backwards))", "to", "source"),
                (
                    "win.Get([halves[new], 1, gaps], source, (4 * old, 2, F64))",
                    "source",
                    "to",
                ),
            ]
        )

    def _steps(self, before, body):
        return (
            self._window()
            + "backwards = MPI.DOUBLE.Create_vector(4, 1, -1).Commit()\n"
            + "gaps = MPI.DOUBLE.Create_vector(2, 1, 2).Commit()\n"
            + f"{before}\nfor step in range({self._one_of([2, 6, 12])}):\n"
            + textwrap.indent(f"old, new = step % 2, 1 - step % 2\n{body}\n", "    ")
            + f"data = halves[0].copy()\n{self._by()}(win.Free)\n"
            + "backwards.Free()\ngaps.Free()\n"
        )

    def fences(self):
        first = self._one_of(["0", "MPI.MODE_NOPRECEDE"])
        body = f"{self._move()[0]}\n{self._by()}(win.Fence)"
        return self._steps(f"win.Fence({first})", body)

    def post_and_start(self):
        move, target, origin = self._move()
        body = (
            f"win.Post(comm.group.Incl([{origin}]))\nwin.Start(comm.group.Incl([{target}]))\n"
            f"{move}\n{self._by()}(win.Complete)\n{self._by()}(win.Wait)"
        )
        return self._steps("", body)

    def locks(self):
        move, target, _ = self._move()
        lock, unlock = self._one_of(
            [
                (f"win.Lock({target}, MPI.LOCK_SHARED)", f"win.Unlock, {target}"),
                (f"win.Lock({target})", f"win.Unlock, {target}"),
                ("win.Lock_all()", "win.Unlock_all"),
            ]
        )
        flush = self._one_of(["", f"win.Flush_local({target})", "win.Flush_all()"])
        body = f"{lock}\n{move}\n{flush}\n{self._by()}({unlock})\ncomm.Barrier()"
        return self._steps("", body)

    def requests_on_a_window(self):
        end = self._one_of([f"{self._by()}(request.Wait)", "win.Flush(source)"])
        return self._window() + (
            f"win.Lock_all()\nrequest = win.Rget(data, source, 0)\n{end}\ndata += 1\n"
            "request.Wait()\nold, one = np.zeros(1), np.ones(1)\n"
            "win.Fetch_and_op(one, old, to, 7)\nwin.Flush(to)\ndata += old\n"
            "win.Unlock_all()\nwin.Free()\n"
        )

    def _completion(self):
        return self._one_of(
            [
                f"{self._by()}(MPI.Request.Waitall, requests)",
                f"for request in requests:\n    {self._by()}(request.Wait)",
                f"for _ in requests:\n    {self._by()}(MPI.Request.Waitany, requests)",
                f"while not {self._by()}(MPI.Request.Testall, requests):\n    pass",
                "MPI.Request.Waitall([MPI.Request(request) for request in requests])",
            ]
        )

    def ring(self):
        return (
            "got = np.zeros(4)\nfor _ in range(3):\n"
            f"    requests = [{self._by()}(comm.Irecv, got, (rank - 1) % size)]\n"
            f"    requests += [{self._by()}(comm.Isend, data, (rank + 1) % size)]\n"
            + textwrap.indent(self._completion(), "    ")
            + "\n    data += got\n    got[:] = -1\n"
        )

    def persistent_ring(self):
        return (
            "got = np.zeros(4)\nrequests = [comm.Recv_init(got, (rank - 1) % size)]\n"
            "requests += [comm.Send_init(data, (rank + 1) % size)]\nfor _ in range(3):\n"
            f"    {self._by()}(MPI.Prequest.Startall, requests)\n"
            + textwrap.indent(self._completion(), "    ")
            + "\n    data += got\n    got[:] = -1\n"
            f"for request in requests:\n    {self._by()}(request.Free)\n"
        )

    def freed_receive(self):
        """Messages do not overtake, so the second shows that the first has come."""
        return (
            "got, last, left = np.zeros(4), np.zeros(1), (rank - 1) % size\n"
            f"request = comm.Irecv(got, left)\n{self._by()}(request.Free)\n"
            "comm.Send(data, (rank + 1) % size)\n"
            "comm.Sendrecv(np.ones(1), (rank + 1) % size, 0, last, left)\ndata = data + got\n"
        )

    def collectives(self):
        call = self._one_of(
            [
                "{}(half.Bcast, data, 0)",
                "{}(half.Allreduce, MPI.IN_PLACE, data)",
                "data = {}(half.allreduce, data)",
                "{}(half.Iallreduce(MPI.IN_PLACE, data).Wait)",
            ]
        )
        return (
            f"half = {self._by()}(comm.Split, rank // 2)\n{call.format(self._by())}\n"
            f"{self._by()}(half.Free)\n"
        )

    def neighbours(self):
        """Ghost cells for a neighbour that is not there hold a boundary value, set meanwhile."""
        make = self._one_of(
            [
                "comm.Create_cart([size], [False])",
                "comm.Create_cart([size], [True])",
                "comm.Create_cart([size, 1], [False, False])",
                "comm.Create_dist_graph_adjacent(range(rank) or [size - 1], later or [0])",
            ]
        )
        name, arguments = self._one_of(
            [
                ("allgather", "data[:1], ghosts"),
                ("alltoall", "data[: len(targets)], ghosts"),
                ("allgatherv", "data[:1], [ghosts, [1] * len(sources), places, MPI.DOUBLE]"),
                (
                    "alltoallv",
                    "[data, [1] * len(targets), range(len(targets)), MPI.DOUBLE],"
                    " [ghosts, [1] * len(sources), places, MPI.DOUBLE]",
                ),
            ]
        )
        boundary = "ghosts[[each == MPI.PROC_NULL for each in sources]] = 7"
        call = self._one_of(
            [
                f"{self._by()}(grid.Neighbor_{name}, {arguments})",
                f"request = grid.Ineighbor_{name}({arguments})\n{boundary}\n"
                f"{self._by()}(request.Wait)",
            ]
        )
        nowhere = self._one_of([0, 9])
        return (
            f"later = range(rank + 1, size)\ngrid = {make}\n"
            "sources, targets = grid.inoutedges\nghosts = np.zeros(len(sources))\n"
            f"places = [{nowhere} if s == MPI.PROC_NULL else i for i, s in enumerate(sources)]\n"
            f"{call}\ndata += ghosts @ np.arange(1, len(ghosts) + 1)\ngrid.Free()\n"
        )


NAMES = [name for name in vars(Phases) if not name.startswith("_")]


class Program(NamedTuple):
    text: str
    ranks: int
    has_threads: bool


@st.composite
def programs(draw, threads):
    """Up to four phases of each kind, in any order."""
    phases = Phases(draw, threads)
    names = [name for name in NAMES for _ in range(draw(st.sampled_from(range(5))))]
    body = "".join(getattr(phases, name)() + AFTER_A_PHASE for name in draw(st.permutations(names)))
    return Program(START + body + END, draw(st.sampled_from([3, 4])), "aside" in body)
