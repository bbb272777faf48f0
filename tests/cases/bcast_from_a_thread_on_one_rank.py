# ranks: 2
# expect: ok
# notes: unchecked
# stdout: [1.0, 1.0]
import threading
from mpi4py import MPI
import numpy as np

comm = MPI.COMM_WORLD
rank, size = comm.Get_rank(), comm.Get_size()

data = np.full(2, float(rank))
if rank == 0:
    thread = threading.Thread(target=comm.Bcast, args=(data, 1))
    thread.start()
    thread.join()
    print(data.tolist())
else:
    comm.Bcast(data, 1)
