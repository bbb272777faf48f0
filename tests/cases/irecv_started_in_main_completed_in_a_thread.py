# ranks: 2
# expect: ok
# notes: unchecked
# stdout: [1.0, 1.0]
import threading
from mpi4py import MPI
import numpy as np

comm = MPI.COMM_WORLD
rank, size = comm.Get_rank(), comm.Get_size()

if rank == 0:
    data = np.zeros(2)
    request = comm.Irecv(data, source=1)
    thread = threading.Thread(target=request.Wait)
    thread.start()
    thread.join()
    print(data.tolist())
else:
    comm.Send(np.ones(2), dest=0)
