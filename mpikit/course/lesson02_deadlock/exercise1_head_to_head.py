"""Mend a swap in which both ranks send first."""

from functools import partial

from mpikit.course.lesson02_deadlock import LESSON
from mpikit.course.lesson02_deadlock.common import LONG, draw_shift
from mpikit.exercises import Case, Exercise, Wrong, rules

HEAD_TO_HEAD = Exercise(
    "head_to_head",
    "Mend the swap",
    lesson=LESSON,
    starter="""
        other = 1 - rank
        theirs = np.empty_like(mine)

        comm.Send(mine, dest=other)
        comm.Recv(theirs, source=other)
    """,
    cases=[Case(2, length=3), Case(2, length=LONG)],
    problem=partial(draw_shift, into="theirs"),
    rules=[rules.point_to_point(), rules.data_flows(lambda rank, n: [1 - rank])],
    hints=[
        "Both sending first can hang, and both receiving first must. Do both ranks have to do the"
        " same thing first?",
        "Use `if rank == 0:` to give the two ranks the same two calls in opposite orders.",
    ],
    solution="""
        other = 1 - rank
        theirs = np.empty_like(mine)

        if rank == 0:
            comm.Send(mine, dest=other)
            comm.Recv(theirs, source=other)
        else:
            comm.Recv(theirs, source=other)
            comm.Send(mine, dest=other)
    """,
    explanation="Whenever one rank is in `Send`, the other is in the matching `Recv` or on its way"
    " there. So it makes no difference whether MPI buffers: the program is safe.",
    also_right=[
        "theirs = comm.sendrecv(mine, 1 - rank, source=1 - rank)",
        """
        theirs = np.empty_like(mine)
        request = comm.Irecv(theirs, 1 - rank)
        comm.Send(mine, 1 - rank)
        request.Wait()
        """,
    ],
    wrong=[
        Wrong(
            "deadlock",
            """
            theirs = np.empty_like(mine)
            for i in range(0, len(mine), 100):  # pieces small enough to be buffered, here
                comm.Send(mine[i : i + 100], dest=1 - rank)
                comm.Recv(theirs[i : i + 100], source=1 - rank)
            """,
        ),
        Wrong(
            "value",
            """
            if rank == 0:
                comm.Send(mine, dest=1)
                comm.Recv(mine, source=1)
            else:
                comm.Recv(mine, source=0)
                comm.Send(mine, dest=0)
            theirs = mine
            """,
        ),
    ],
)
