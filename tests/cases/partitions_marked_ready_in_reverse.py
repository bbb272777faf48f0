# ranks: 2
# expect: ok
# notes: unchecked
# stdout: 12.0
from mpi4py import MPI
import numpy as np

comm = MPI.COMM_WORLD
rank, size = comm.Get_rank(), comm.Get_size()

data = np.zeros(8)
request = (
    comm.Psend_init(data, 4, dest=0) if rank == 1 else comm.Precv_init(data, 4, source=1, tag=0)
)
request.Start()
if rank == 1:
    for part in reversed(range(4)):
        data[2 * part : 2 * part + 2] = part
        request.Pready(part)
request.Wait()
request.Free()
if rank == 0:
    print(data.sum())
