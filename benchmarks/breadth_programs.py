"""Textbook programs for breadth.py. Each does work in proportion to the variable `count`."""

from typing import NamedTuple


class Program(NamedTuple):
    """A program, and the `count` of its small run."""

    source: str
    small: int
    ranks: int = 2

    def text(self, scale: int) -> str:
        """The program as a cell, at this multiple of its small size."""
        return f"count = {self.small * scale}\n{self.source}"

    def script(self, scale: int) -> str:
        """The same as a script."""
        imports = "from mpi4py import MPI\nimport numpy as np\n"
        names = "comm = MPI.COMM_WORLD\nrank, size = comm.rank, comm.size\n"
        return imports + names + self.text(scale)


JACOBI = Program(
    """\
grid = comm.Create_cart([size])
up, down = grid.Shift(0, 1)
u = np.random.default_rng(rank).random((18, 16))
for step in range(count):
    requests = [grid.Irecv(u[0], up), grid.Irecv(u[-1], down)]
    requests += [grid.Isend(u[1], up), grid.Isend(u[-2], down)]
    MPI.Request.Waitall(requests)
    new = (u[:-2] + u[2:]) / 2
    change = grid.allreduce(abs(new - u[1:-1]).max(), op=MPI.MAX)
    u[1:-1] = new
grid.Free()
""",
    small=1_000,
)
FARM = Program(
    """\
status = MPI.Status()
if rank == 0:
    for task in [*range(count), *[None] * (size - 1)]:
        comm.recv(status=status)
        comm.send(task, status.source)
else:
    comm.send(None, 0)
    while (task := comm.recv(source=0)) is not None:
        comm.send("x" * (task % 97), 0)
""",
    small=1_000,
    ranks=3,
)
PROGRAMS = {
    "Jacobi with `Irecv` and `allreduce`": JACOBI,
    "task farm with wildcards": FARM,
    "pipeline with `Probe`, and a new tag for each message": Program(
        """\
status = MPI.Status()
for i in range(count):
    if rank == 0:
        comm.Ssend(np.ones(1 + i % 50), 1, tag=i % 30_000)
    else:
        comm.Probe(0, status=status)
        comm.Recv(np.empty(status.Get_count(MPI.DOUBLE)), 0, status.tag)
""",
        small=2_000,
    ),
    "`Scatterv` and `Gatherv` of changing sizes": Program(
        """\
for i in range(count):
    counts = [1 + (i + other) % 7 for other in range(size)]
    whole, part = np.zeros(sum(counts)), np.empty(counts[rank])
    comm.Scatterv([whole, counts], part)
    comm.Gatherv(part, [whole, counts])
""",
        small=1_000,
    ),
    "`Waitany` over all requests": Program(
        """\
rows, one = np.zeros((count, 1)), np.ones(1)
requests = [comm.Irecv(row, 1 - rank) for row in rows]
sent = [comm.Isend(one, 1 - rank) for _ in rows]
for _ in rows:
    MPI.Request.Waitany(requests)
MPI.Request.Waitall(sent)
""",
        small=400,
    ),
    "polling with `Test`": Program(
        """\
for i in range(count):
    request = comm.irecv(source=1 - rank)
    sent = comm.isend(i, 1 - rank)
    while not request.test()[0]:
        pass
    sent.wait()
""",
        small=1_000,
    ),
    "a `Split` and a datatype in each round": Program(
        """\
grid = np.zeros((4, 4))
for i in range(count):
    team = comm.Split(0, -rank)
    column = MPI.DOUBLE.Create_vector(4, 1, 4).Commit()
    team.Bcast([grid, 1, column])
    column.Free()
    team.Free()
""",
        small=200,
    ),
    "halos with `Put` and `Fence`": Program(
        """\
u, edge = np.zeros(16), np.ones(4)
win = MPI.Win.Create(u, u.itemsize, comm=comm)
win.Fence()
for step in range(count):
    win.Put(edge, 1 - rank)
    win.Fence()
win.Free()
""",
        small=2_000,
    ),
    "a counter under `Lock`": Program(
        """\
counter, one, old = np.zeros(1, int), np.ones(1, int), np.zeros(1, int)
win = MPI.Win.Create(counter, counter.itemsize, comm=comm)
for _ in range(count):
    win.Lock(0)
    win.Fetch_and_op(one, old, 0)
    win.Unlock(0)
win.Free()
""",
        small=1_000,
    ),
    "records written with `Write_at`": Program(
        """\
mode = MPI.MODE_WRONLY | MPI.MODE_CREATE | MPI.MODE_DELETE_ON_CLOSE
file = MPI.File.Open(comm, "records.bin", mode)
record = np.full(8, rank)
for i in range(count):
    file.Write_at((i * size + rank) * record.nbytes, record)
file.Close()
""",
        small=1_000,
    ),
    "lines of output": Program("for i in range(count):\n    print('line', i)\n", small=10_000),
}
MISTAKES = {
    "a deadlock at the end": (JACOBI._replace(source=JACOBI.source + "comm.recv()\n"), "deadlock"),
    "sends that need buffering": (
        Program("for i in range(count):\n    comm.send(i, 1 - rank)\n    comm.recv()\n", 2_000),
        "needs-buffering",
    ),
    "sends that are never waited for": (
        Program("for i in range(count):\n    comm.isend(i, 1 - rank)\n    comm.recv()\n", 2_000),
        "lost-request",
    ),
}
