"""All ranks stop together, swap their questions, and swap the answers."""

from collections.abc import Sequence

import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray


class Batches:
    """A distributed array that all ranks read together, with three all-to-alls."""

    def __init__(self, comm: MPI.Intracomm, block: NDArray[np.float64]) -> None:
        self.comm = comm
        self.block = block

    def read(self, indices: Sequence[int]) -> NDArray[np.float64]:
        """Return these elements. Every rank must call it, if only with no indices."""
        owners, places = np.divmod(np.array(indices, dtype=np.int64), len(self.block))
        order = np.argsort(owners)  # questions for one owner must lie side by side
        asking = np.bincount(owners, minlength=self.comm.size)
        asked = np.empty_like(asking)
        self.comm.Alltoall(asking, asked)

        questions = np.empty(asked.sum(), dtype=np.int64)
        self.comm.Alltoallv([places[order], asking], [questions, asked])

        answers = np.empty(len(indices))
        self.comm.Alltoallv([self.block[questions], asked], [answers, asking])
        values = np.empty_like(answers)
        values[order] = answers  # back into the order in which the caller asked
        return values

    def close(self) -> None:
        """Do nothing: no message is in flight between reads."""
