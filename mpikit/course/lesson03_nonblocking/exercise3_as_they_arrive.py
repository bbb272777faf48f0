"""Mend a manager that waits for its workers in rank order."""

import numpy as np

from mpikit.course.lesson03_nonblocking import LESSON
from mpikit.exercises import Case, Exercise, Problem, Wrong, rules


def draw_problem(n: int, rng: np.random.Generator, first_to_reply: int, length: int) -> Problem:
    """Draw the workers' replies, and the order in which they send them."""
    others = [rank for rank in range(1, n) if rank != first_to_reply]
    order = [first_to_reply, *rng.permutation(others).tolist()]
    replies = {rank: rng.random(length) for rank in order}
    return Problem(
        shared={"length": length},
        each={"_reply": replies, "_order": dict.fromkeys(order, order)},
        expected={"answer": {rank: reply.sum() for rank, reply in replies.items()}},
    )


def _with_workers(rank_0: str) -> str:
    """Make a whole answer of rank 0's half."""
    return f"""
        if rank > 0:
            answer = worker(comm)
        else:
            replies = np.empty((size, length)){rank_0}"""


AS_THEY_ARRIVE = Exercise(
    "as_they_arrive",
    "Handle replies as they arrive",
    lesson=LESSON,
    mend=True,
    # Each worker tells the next when to reply, so messages force the order, and not sleeping.
    before="""
        def worker(comm):
            turn, answer = _order.index(comm.rank), np.zeros(1)
            if turn > 0:
                comm.recv(source=_order[turn - 1])
            comm.Send(_reply, dest=0)
            comm.Recv(answer, source=0)
            if turn + 1 < len(_order):
                comm.send("your turn", dest=_order[turn + 1])
            return answer[0]
    """,
    starter=_with_workers("""
            for r in range(1, size):
                comm.Recv(replies[r], source=r)
                comm.Send(np.array([replies[r].sum()]), dest=r)
    """),
    cases=[
        Case(3, first_to_reply=2, length=3),
        Case(4, first_to_reply=1, length=3),
        Case(4, first_to_reply=2, length=5000),
    ],
    problem=draw_problem,
    rules=[rules.point_to_point(), rules.data_flows(lambda rank, n: range(n))],
    hints=[
        "Start a receive for every worker before you wait for any, each into its own row.",
        "`Waitall` would get stuck too. Which call returns as soon as one request is done?",
        "`Waitany` gives an index into your list. If the list begins with rank 1, add 1.",
    ],
    solution=_with_workers("""
            requests = [comm.Irecv(replies[r], source=r) for r in range(1, size)]
            for _ in requests:
                r = MPI.Request.Waitany(requests) + 1
                comm.Send(np.array([replies[r].sum()]), dest=r)
    """),
    explanation="Rank 0 never commits itself to one worker, so a slow one holds up nobody else."
    " A `Recv` from `MPI.ANY_SOURCE` would do as well here. With `Waitany`, each reply lands in its"
    " own place, and the same list could hold sends too.",
    also_right=[
        _with_workers("""
            status = MPI.Status()
            for _ in range(size - 1):
                comm.Recv(replies[0], MPI.ANY_SOURCE, status=status)
                comm.Send(replies[0].sum(keepdims=True), status.source)
        """),
        _with_workers("""
            requests = [comm.Irecv(replies[r], r) for r in range(1, size)]
            sends = []
            while (ready := MPI.Request.Testsome(requests)) is not None:
                sends += [comm.Isend(replies[i + 1].sum(keepdims=True), i + 1) for i in ready]
            MPI.Request.Waitall(sends)
        """),
    ],
    wrong=[
        Wrong(
            "deadlock",
            _with_workers("""
            MPI.Request.Waitall([comm.Irecv(replies[r], source=r) for r in range(1, size)])
            for r in range(1, size):
                comm.Send(np.array([replies[r].sum()]), dest=r)
            """),
        ),
        Wrong(
            "value",
            _with_workers("""
            replies[:] = 0
            requests = [comm.Irecv(replies[r], source=r) for r in range(1, size)]
            for _ in requests:
                i = MPI.Request.Waitany(requests)
                comm.Send(np.array([replies[i].sum()]), dest=i + 1)
            """),
        ),
    ],
)
