"""The shapes of a run's Cartesian communicators."""

from itertools import product
from math import prod
from typing import NamedTuple

from mpikit.trace.events import NOBODY, NewComm
from mpikit.trace.model import Communicator, Trace

Coordinates = tuple[int, ...]


class Grid(NamedTuple):
    """A Cartesian communicator, with the `dims` and `periods` that it has."""

    comm: Communicator
    dims: tuple[int, ...]
    periods: tuple[bool, ...]
    coordinates: dict[int, Coordinates]  # by world rank, in the order of the grid's own ranks


def grids(trace: Trace) -> list[Grid]:
    """The grids that the ranks had, in the order of their numbers."""
    found = [
        _grid(trace, comm, made)
        for lane in trace.lanes
        for comm, made in lane.topologies.items()
        if made.grid and lane.rank == comm.ranks[0]
    ]
    return sorted(filter(None, found), key=lambda grid: grid.comm.id)


def _grid(trace: Trace, comm: Communicator, corner: NewComm) -> Grid | None:
    """Read a grid's shape from the neighbours of its rank 0, which has two in each direction.

    Ranks are numbered row by row. So the number of the next one along a direction says how many
    ranks one step passes over, and only a periodic direction has a neighbour before rank 0.
    """
    # A stored run may list ranks that the grid left out: see `Handles.members`.
    lanes = [trace.lanes[rank] for rank in comm.ranks]
    ranks = [lane.rank for lane in lanes if comm in lane.topologies or not lane.made_last_call]
    dims = []
    remaining = len(ranks)
    for following in corner.destinations[1::2]:
        step = 0 if following == NOBODY else comm.ranks.index(following)
        dims.append(remaining // step if step else 1)
        remaining = step or remaining
    periods = tuple(previous != NOBODY for previous in corner.destinations[::2])
    if prod(dims) != len(ranks):
        return None
    coordinates = dict(zip(ranks, product(*map(range, dims)), strict=True))
    return Grid(comm, tuple(dims), periods, coordinates)
