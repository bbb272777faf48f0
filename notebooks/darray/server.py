"""Every rank answers the others' questions whenever it has to wait itself."""

from collections.abc import Sequence

import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray

# The tags
QUESTION = 1
ANSWER = 2


class Server:
    """A distributed array that a rank reads by asking each element's owner, with messages."""

    def __init__(self, comm: MPI.Intracomm, block: NDArray[np.float64]) -> None:
        self.comm = comm.Dup()  # so that the wildcard sees none of the caller's messages
        self.block = block

    def read(self, indices: Sequence[int]) -> NDArray[np.float64]:
        """Return these elements. Any rank may call this, at any time."""
        values = np.empty(len(indices))
        for k, index in enumerate(indices):
            owner, place = divmod(index, len(self.block))
            answer = self.comm.Irecv(values[k : k + 1], owner, ANSWER)
            question = self.comm.isend(place, owner, QUESTION)
            self.serve_until([question, answer])
        return values

    def serve_until(self, requests: list[MPI.Request]) -> None:
        """Answer the other ranks' questions until these requests are complete."""
        status = MPI.Status()
        while not MPI.Request.Testall(requests):
            if self.comm.Iprobe(MPI.ANY_SOURCE, QUESTION, status):
                place = self.comm.recv(source=status.source, tag=QUESTION)
                # A blocking send is safe here: the asker posted its receive before it asked.
                self.comm.Send(self.block[place : place + 1], status.source, ANSWER)

    def close(self) -> None:
        """Say "I have all my answers", and serve until every rank has said so."""
        self.serve_until([self.comm.Ibarrier()])
        self.comm.Free()
