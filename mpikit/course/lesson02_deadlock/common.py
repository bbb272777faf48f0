"""The long message and the shift round a ring, for the exercises on deadlock."""

import numpy as np

from mpikit.exercises import Problem

LONG = 20_000  # floats: past any usual eager limit


def draw_shift(n: int, rng: np.random.Generator, length: int, into: str) -> Problem:
    """Draw an array for each rank, which its right neighbour must get under the name `into`."""
    mine = list(rng.random((n, length)))
    return Problem(each={"mine": mine}, expected={into: [mine[-1], *mine[:-1]]})
