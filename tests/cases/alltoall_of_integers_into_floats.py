# ranks: 3
# expect: collective-mismatch
# says: ranks 0, 1 and 2.*sends int64, but receives into float64
import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
mine = np.arange(comm.size) + 100 * comm.rank
theirs = np.zeros(comm.size)
comm.Alltoall(mine, theirs)  # <-
