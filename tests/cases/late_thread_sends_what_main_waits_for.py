# ranks: 2
# expect: ok
# notes: unchecked
# stdout: 1
import threading
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank, size = comm.Get_rank(), comm.Get_size()

timer = threading.Timer(1.0, lambda: comm.send(rank, dest=1 - rank))
timer.start()
got = comm.recv(source=1 - rank)
timer.join()
if rank == 0:
    print(got)
