# ranks: 3
# expect: ok
# stdout: 3.0
import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
mine, got = np.full(1, comm.rank + 1.0), np.zeros(1)
win = MPI.Win.Create(mine, 8, comm=comm)
left = (comm.rank - 1) % comm.size
win.Lock(left, MPI.LOCK_SHARED)
win.Get(got, left)
win.Flush_all()
win.Unlock(left)
print(got[0])
win.Free()
