"""Find the slow rank from the times at which each entered and left a collective."""

import numpy as np

from mpikit.course.lesson14_real_clusters import LESSON
from mpikit.course.lesson14_real_clusters.common import ONE_NUMBER
from mpikit.exercises import Attempt, Case, Close, Exercise, Problem, Wrong, rules


def draw_problem(n: int, rng: np.random.Generator, steps: int = 12) -> Problem:
    """Draw the times of a job in which one rank is slow at every step.

    Another rank stalls once, for longer than any single slow step.
    """
    slow, unlucky = map(int, rng.choice(n, 2, replace=False))
    work = rng.uniform(0.9, 1.1, (n, steps))
    work[slow] *= rng.uniform(1.6, 2)
    work[unlucky, rng.integers(1, steps)] += 2.5
    leaves = np.cumsum(work.max(axis=0) + 0.01)
    enters = np.r_[0, leaves[:-1]] + work
    offsets = rng.uniform(0, 1000, (n, 1))  # every node has its own clock
    offsets[slow] = offsets[unlucky] - rng.uniform(10, 20)
    waits = (leaves - enters).sum(axis=1)
    return Problem(
        each={"enters": list(enters + offsets), "leaves": list(leaves + offsets)},
        expected={
            "waited": [Close(wait, rtol=1e-6) for wait in waits],
            "culprit": [ONE_NUMBER] * n,
        },
        notes={"slow": slow, "waits": waits},
    )


@rules.rule
def right_culprit(attempt: Attempt) -> str | None:
    """Check that every rank names the slow one."""
    slow = attempt.problem.notes["slow"]
    waits = attempt.problem.notes["waits"]
    for rank, value in enumerate(attempt.values["culprit"]):
        culprit = np.asarray(value).item()
        if culprit != slow:
            return (
                f"on rank {rank}, `culprit` is {culprit}, but should be {slow}. The ranks waited"
                f" {np.round(waits, 1).tolist()} s. Does a rank that comes late wait long? Compare"
                " lengths of time, never the readings of two clocks."
            )
    return None


_FIND = """
waited = (leaves - enters).sum()
culprit = int(np.argmin(comm.allgather(waited)))
"""

FIND_BOTTLENECK = Exercise(
    "find_bottleneck",
    "Find the bottleneck in a trace",
    lesson=LESSON,
    starter="""
        # Given: enters and leaves, this rank's own clock readings round each Allreduce.
        waited = ...
        culprit = ...
    """,
    cases=[Case(2), Case(3), Case(4), Case(4)],
    problem=draw_problem,
    rules=[right_culprit],
    hints=[
        "Readings of different clocks cannot be compared. Lengths of time can.",
        "The rank that everyone waits for finds the others there already. How long does it wait?",
        "`allgather` each rank's `waited`, and look for the least.",
    ],
    solution=_FIND,
    explanation="A profile blames the ranks that spend longest in MPI, but they are the victims."
    " The bottleneck is the rank that hardly waits, because it is nearly always the last to come.",
    also_right=[
        """
        waited = sum(b - a for a, b in zip(enters, leaves))
        culprit = comm.allreduce((waited, rank), op=MPI.MINLOC)[1]
        """,
        """
        waited = np.sum(leaves - enters)
        work = comm.gather(np.sum(enters[1:] - leaves[:-1]))
        culprit = comm.bcast(np.argmax(work) if rank == 0 else None)
        """,
    ],
    wrong=[
        Wrong("right_culprit", _FIND.replace("argmin", "argmax")),
        Wrong(
            "right_culprit",
            _FIND.replace("argmin(comm.allgather(waited", "argmax(comm.allgather(enters[-1]"),
        ),
    ],
)
