"""Every rank of a ring passes an array to its right neighbour."""

from functools import partial

from mpikit.course.lesson02_deadlock import LESSON
from mpikit.course.lesson02_deadlock.common import LONG, draw_shift
from mpikit.exercises import Case, Exercise, Wrong, rules

RING = Exercise(
    "ring",
    "Ring shift",
    lesson=LESSON,
    starter="""
        right, left = (rank + 1) % size, (rank - 1) % size
        from_left = np.zeros_like(mine)

        # Send `mine` to the right, and fill `from_left`.
    """,
    cases=[Case(2, length=3), Case(3, length=3), Case(3, length=LONG), Case(4, length=LONG)],
    problem=partial(draw_shift, into="from_left"),
    rules=[
        rules.point_to_point(),
        rules.sends_only_to(lambda rank, n: [(rank + 1) % n], "Data goes to the right only."),
        rules.data_flows(lambda rank, n: [(rank - 1) % n]),
    ],
    hints=[
        "The circle of waiting closes only if every rank is stuck in its send before it receives.",
        "Either let some ranks receive first, or use the call that sends and receives at once.",
        "In `Sendrecv`, `dest` and `source` may be different ranks.",
    ],
    solution="""
        right, left = (rank + 1) % size, (rank - 1) % size
        from_left = np.zeros_like(mine)

        comm.Sendrecv(mine, dest=right, recvbuf=from_left, source=left)
    """,
    explanation="Every rank's receive is under way while its send waits, so all the messages can"
    " move at once. Letting the even ranks send first and the odd ones receive first is safe too."
    " On an odd ring two senders are then neighbours, which costs one more round, but closes no"
    " circle.",
    also_right=[
        """
        right, left = (rank + 1) % size, (rank - 1) % size
        if rank % 2 == 0:
            comm.send(mine, right)
            from_left = comm.recv(source=left)
        else:
            from_left = comm.recv(source=left)
            comm.send(mine, right)
        """,
        """
        from_left = np.empty_like(mine)
        request = comm.Isend(mine, (rank + 1) % size)
        comm.Recv(from_left)
        request.Wait()
        """,
        """
        comm.Sendrecv_replace(mine, (rank + 1) % size, source=(rank - 1) % size)
        from_left = mine
        """,
    ],
    wrong=[
        Wrong(
            "deadlock",
            """
            comm.send(mine, dest=(rank + 1) % size)
            from_left = comm.recv(source=(rank - 1) % size)
            """,
        ),
        Wrong(
            "value", "from_left = comm.sendrecv(mine, (rank - 1) % size, source=(rank + 1) % size)"
        ),
        Wrong("point_to_point", "from_left = comm.allgather(mine)[rank - 1]"),
    ],
)
