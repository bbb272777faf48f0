"""The ranks write arrays of different lengths over an older file, with a collective call."""

import numpy as np

from mpikit.course.common.draws import whole_floats
from mpikit.course.lesson16_parallel_io import LESSON
from mpikit.course.lesson16_parallel_io.common import (
    OLD_FILE,
    READ_BACK,
    closes_the_file,
    one_access,
    writes_own,
)
from mpikit.exercises import Attempt, Case, Exercise, Problem, Wrong, rules
from mpikit.trace.families import Family
from mpikit.trace.order import possible_clocks

_OLD_VALUE = -1.0


def draw_problem(n: int, rng: np.random.Generator, lengths: list[int], old_length: int) -> Problem:
    """Draw the ranks' arrays, and make the contents of the older file."""
    parts = [whole_floats(rng, length) for length in lengths]
    return Problem(
        each={"data": parts, "_old_bytes": {0: np.full(old_length, _OLD_VALUE).tobytes()}},
        expected={"stored": {0: np.concatenate(parts)}},
    )


@rules.rule
def opens_after_delete(attempt: Attempt) -> str | None:
    """Check that, if a rank deletes the old file, the other ranks wait before they open it."""
    clocks = possible_clocks(attempt.trace)
    deletes = [call for call in attempt.calls() if call.family is Family.DELETE_FILE]
    opens = [call for call in attempt.calls() if call.family is Family.OPEN_FILE]
    for delete in deletes:
        for call in {call.rank: call for call in opens}.values():  # each rank's last
            known = clocks[call.rank][call.index][delete.rank]
            if call.rank != delete.rank and known <= delete.index:
                return (
                    f"rank {call.rank} may open the file before rank {delete.rank} has deleted it."
                    " Call `comm.Barrier()` on all ranks, between `Delete` and `Open`."
                )
    return None


_OFFSET = (
    "A rank's offset is the sum of `data.nbytes` over the ranks before it. `comm.exscan` gives that"
    " sum, except on rank 0. There it gives `None`, and the offset must be 0."
)


def _why_the_file_differs(attempt: Attempt) -> str:
    """Tell a file that has the wrong length from parts that are in the wrong places."""
    stored = attempt.values["stored"][0]
    right = attempt.problem.expected["stored"][0]
    shorter = min(len(stored), len(right))
    if np.array_equal(stored[:shorter], right[:shorter]):
        return (
            "The file has the wrong length. `Open` does not remove the old contents. Call"
            " `Set_size` with the number of bytes of all ranks together."
        )
    return _OFFSET


def _offset_is_none(attempt: Attempt) -> str | None:
    """Advise an answer that uses the result of `exscan` on rank 0."""
    return _OFFSET if "`offset` is None" in attempt.run.errors[0].message else None


_WITH_EXSCAN = """
    offset = comm.exscan(data.nbytes)
    if rank == 0:
        offset = 0
    total = comm.allreduce(data.nbytes)

    file = MPI.File.Open(comm, path, MPI.MODE_WRONLY | MPI.MODE_CREATE)
    file.Set_size(total)
    file.Write_at_all(offset, data)
    file.Close()
"""
_IN_A_NEW_FILE = """
    if rank == 0:
        MPI.File.Delete(path)
    comm.Barrier()
    file = MPI.File.Open(comm, path, MPI.MODE_WRONLY | MPI.MODE_CREATE)
    file.Write_ordered(data)
    file.Close()
"""

WRITE_IN_RANK_ORDER = Exercise(
    "write_in_rank_order",
    "Write in rank order",
    lesson=LESSON,
    starter="""
        # Given: path, data. The file exists already, and holds older results.
        ...
    """,
    before=OLD_FILE,
    after=READ_BACK,
    cases=[Case(3, lengths=[2, 4, 1], old_length=3), Case(4, lengths=[3, 0, 1, 2], old_length=9)],
    problem=draw_problem,
    rules=[
        writes_own("data"),
        one_access(
            True, collective=True, why="Open the file on `comm`, and call `Write_at_all` once."
        ),
        closes_the_file,
        opens_after_delete,
    ],
    advice={
        "value": _why_the_file_differs,
        "data-race": _OFFSET,
        "invalid-argument": _offset_is_none,
    },
    hints=[
        "`rank * data.nbytes` is wrong here, because the parts have different lengths. Which"
        " collective of lesson 06 adds up a number from all the ranks before this one?",
        _OFFSET,
        "The old file may be longer than the new data. Add up `data.nbytes` with `allreduce`, and"
        " pass the total to `Set_size` on every rank.",
    ],
    solution=_WITH_EXSCAN,
    explanation="`exscan` turns the lengths into offsets. `Set_size` removes the end of a longer"
    " old file. A rank with an empty array needs no special code: it makes the same collective"
    " calls, and writes 0 bytes.",
    also_right=[_IN_A_NEW_FILE],
    wrong=[
        Wrong("value", _WITH_EXSCAN.replace("file.Set_size(total)", ""), says="`Set_size`"),
        Wrong(
            "data-race,value",
            _WITH_EXSCAN.replace("(offset, data)", "(rank * data.nbytes, data)"),
            says="`comm.exscan`",
        ),
        Wrong("one_access", _WITH_EXSCAN.replace("Write_at_all", "Write_at")),
        Wrong("opens_after_delete", _IN_A_NEW_FILE.replace("comm.Barrier()", "")),
    ],
)
