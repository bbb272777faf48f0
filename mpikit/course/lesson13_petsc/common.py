"""The matrix of the pressure equation for a fluid of varying density, built with NumPy."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mpikit.course.common.draws import Floats

Indices = NDArray[np.int64]


class Entries(NamedTuple):
    """The entries of a sparse matrix: `values[i]` is in `rows[i]` and `columns[i]`."""

    rows: Indices
    columns: Indices
    values: Floats


def _across_faces(cells: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the values on the lower and on the upper side of every face between two cells."""
    turned = [np.moveaxis(cells, axis, 0) for axis in range(cells.ndim)]
    lower = np.concatenate([view[:-1].ravel() for view in turned])
    upper = np.concatenate([view[1:].ravel() for view in turned])
    return lower, upper


def matrix_entries(rho: Floats, h: float) -> Entries:
    """Return the matrix for these densities, sorted by row and then by column.

    Cells are numbered as PETSc numbers them: the first index changes fastest.
    """
    cells = np.arange(rho.size)
    lower, upper = _across_faces(cells.reshape(rho.shape, order="F"))
    lower_rho, upper_rho = _across_faces(rho)
    # A face has an entry in the rows of both its cells, and adds to both their diagonals.
    weights = np.tile(2 / (lower_rho + upper_rho) / h**2, 2)
    diagonal = np.bincount(np.concatenate([lower, upper]), weights)
    rows = np.concatenate([lower, upper, cells])
    columns = np.concatenate([upper, lower, cells])
    values = np.concatenate([-weights, diagonal])
    order = np.lexsort((columns, rows))
    return Entries(rows[order], columns[order], values[order])
