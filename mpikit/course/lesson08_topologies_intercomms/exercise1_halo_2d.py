"""Each rank of a Cartesian grid fills its ghost cells, with a datatype for the columns."""

import numpy as np

from mpikit.course.common.calls import place
from mpikit.course.common.draws import whole_floats
from mpikit.course.lesson08_topologies_intercomms import LESSON
from mpikit.exercises import Attempt, Case, Exercise, Problem, Wrong, rules
from mpikit.trace.events import Data

Pair = tuple[int, int]

# Steps on the grid, as (rows, columns)
_UP = (-1, 0)
_DOWN = (1, 0)
_LEFT = (0, -1)
_RIGHT = (0, 1)
# For each step: the ghost cells on that side, and the neighbour's cells that fill them.
_SIDES = {
    _UP: (np.s_[0, 1:-1], np.s_[-2, 1:-1]),
    _DOWN: (np.s_[-1, 1:-1], np.s_[1, 1:-1]),
    _LEFT: (np.s_[1:-1, 0], np.s_[1:-1, -2]),
    _RIGHT: (np.s_[1:-1, -1], np.s_[1:-1, 1]),
}


def _neighbours(rank: int, dims: Pair, periods: Pair) -> dict[Pair, int]:
    """Return the rank that each step leads to, except the steps that leave the grid."""
    _, columns = dims
    found = {}
    for step in _SIDES:
        coords = np.add(divmod(rank, columns), step)
        inside = coords == coords % dims
        if np.logical_or(periods, inside).all():
            found[step] = int(np.ravel_multi_index(tuple(coords), dims, mode="wrap"))
    return found


def draw_problem(
    n: int, rng: np.random.Generator, dims: Pair, periods: Pair, shape: Pair
) -> Problem:
    """Draw a tile for each rank, and fill its ghost cells from its neighbours'."""
    tiles = whole_floats(rng, n, *shape)
    neighbours = [_neighbours(rank, dims, periods) for rank in range(n)]
    filled = tiles.copy()
    filled[:, [0, 0, -1, -1], [0, -1, 0, -1]] = 0  # the corners are not checked
    for rank in range(n):
        for step, other in neighbours[rank].items():
            ghosts, edge = _SIDES[step]
            filled[rank][ghosts] = tiles[other][edge]
    return Problem(
        shared={"dims": dims, "periods": periods},
        each={"u": list(tiles)},
        expected={"u": list(filled)},
        notes={"neighbours": neighbours},
    )


@rules.rule
def neighbours_only(attempt: Attempt) -> str | None:
    """Check that data goes only to a neighbour on the grid."""
    for giver, taker in sorted(rules.traffic(attempt)):
        if taker not in attempt.problem.notes["neighbours"][giver].values():
            return f"rank {giver} sends data to rank {taker}, which is not its neighbour."
    return None


@rules.rule
def column_type(attempt: Attempt) -> str | None:
    """Check that what travels left or right, or in a collective, has a derived datatype."""
    advice = "Describe the column with `Create_vector` or `Create_subarray`, and pass that."
    for op in attempt.operations("send", "receive"):
        message = op.message
        if not (message and message.nbytes and op.data) or _is_derived(op.data):
            continue
        around = attempt.problem.notes["neighbours"][message.source]
        sideways = message.dest in (around.get(_LEFT), around.get(_RIGHT))
        if sideways and message.source != message.dest:
            return (
                f"at line {op.start.line}, rank {op.rank} {op.kind}s a column as a copy. {advice}"
            )
    for op in attempt.operations("collective"):
        if op.data and op.data.nbytes and not _is_derived(op.data):
            return f"{place(op.start)} uses no derived datatype. {advice}"
    return None


def _is_derived(data: Data) -> bool:
    """Say whether the datatype is a derived one, which is logged as in "vector of float64"."""
    return " of " in data.dtype


_SHIFTS = """
    up, down = grid.Shift(0, 1)
    left, right = grid.Shift(1, 1)
"""
_ROWS = (
    _SHIFTS
    + """\
    grid.Sendrecv(u[1, 1:-1], dest=up, recvbuf=u[-1, 1:-1], source=down)
    grid.Sendrecv(u[-2, 1:-1], dest=down, recvbuf=u[0, 1:-1], source=up)
"""
)
_BY_VECTOR = (
    _ROWS
    + """
    height, width = u.shape
    column = MPI.DOUBLE.Create_vector(height - 2, 1, width).Commit()


    def at(j):
        return [u.ravel()[width + j :], 1, column]  # from u[1, j] downwards


    grid.Sendrecv(at(1), dest=left, recvbuf=at(width - 1), source=right)
    grid.Sendrecv(at(width - 2), dest=right, recvbuf=at(0), source=left)
    column.Free()
"""
)
_BY_SUBARRAYS = (
    _SHIFTS
    + """\
    h, w = u.shape[0] - 2, u.shape[1] - 2
    def part(shape, corner):
        return [u, 1, MPI.DOUBLE.Create_subarray(u.shape, shape, corner).Commit()]
    MPI.Request.Waitall([
        grid.Irecv(part([1, w], [0, 1]), up, 1), grid.Irecv(part([1, w], [h + 1, 1]), down, 2),
        grid.Irecv(part([h, 1], [1, 0]), left, 3), grid.Irecv(part([h, 1], [1, w + 1]), right, 4),
        grid.Isend(part([1, w], [1, 1]), up, 2), grid.Isend(part([1, w], [h, 1]), down, 1),
        grid.Isend(part([h, 1], [1, 1]), left, 4), grid.Isend(part([h, 1], [1, w]), right, 3),
    ])
"""
)

HALO_2D = Exercise(
    "halo_2d",
    "A halo in two dimensions",
    lesson=LESSON,
    starter="""
        # Given: grid, u. Fill the four borders of u, in place.
        up, down = grid.Shift(0, 1)
        left, right = grid.Shift(1, 1)
    """,
    before="grid = comm.Create_cart(dims, periods)",
    after="""
        u[[0, 0, -1, -1], [0, -1, 0, -1]] = 0  # the corners are not checked
        if grid:
            grid.Free()
    """,
    cases=[
        Case(1, dims=(1, 1), periods=(True, True), shape=(4, 5)),
        Case(3, dims=(1, 3), periods=(False, False), shape=(5, 4)),
        Case(4, dims=(2, 2), periods=(False, True), shape=(4, 6)),
        Case(6, dims=(3, 2), periods=(True, False), shape=(1100, 5)),
    ],
    problem=draw_problem,
    rules=[neighbours_only, column_type],
    hints=[
        "Do four shifts, each one `Sendrecv`: up, down, left, right. When everyone sends up, your"
        " new row comes from `down`. Rows need no datatype. If you start all the messages at once"
        " instead, give each direction a tag: `up` and `down` may be one rank.",
        "A column has `u.shape[0] - 2` blocks of one double. The stride is `u.shape[1]`: the ghost"
        " cells are part of each row.",
        "`u[1, j]` is element `u.shape[1] + j` of `u.ravel()`. One vector type serves all four"
        " columns, each with its own starting point.",
    ],
    solution=_BY_VECTOR,
    explanation="Each `Sendrecv` moves data one way through the whole grid, so it is safe on any"
    " grid, and cannot mix up two neighbours that are the same rank. `PROC_NULL` leaves the outer"
    " ghosts alone. Sending from `u` and receiving into `u` in one call is legal, because the two"
    " columns share no byte.",
    also_right=[_BY_SUBARRAYS + "    grid.Free()"],
    wrong=[
        Wrong("value", _BY_VECTOR.replace("[width + j :]", "[j:]")),
        # With one tag, messages from a neighbour on both sides fill the wrong ghosts.
        Wrong("value", _BY_SUBARRAYS.replace(", 3)", ")").replace(", 4)", ")")),
        Wrong(
            "column_type",
            _ROWS
            + """\
    for edge, ghost, dest, source in (1, -1, left, right), (-2, 0, right, left):
        got = u[1:-1, ghost].copy()
        grid.Sendrecv(u[1:-1, edge].copy(), dest, recvbuf=got, source=source)
        u[1:-1, ghost] = got
""",
        ),
    ],
)
