"""What mpiexec starts in place of a rank: it hands its place in the job to a keeper.

MPI finds its launcher through the environment and inherited descriptors, so a process that is
given both can call MPI_Init as this rank. Runs by path under `python -I -S`: import little.
"""

import contextlib
import marshal
import os
import socket
import sys

_RANK_VARIABLES = ("OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK")


def main() -> None:
    descriptors = [1, 2]
    for name in os.listdir("/proc/self/fd"):
        with contextlib.suppress(OSError):
            if int(name) > 2 and os.get_inheritable(int(name)):
                descriptors.append(int(name))
    keeper = socket.socket(socket.AF_UNIX)
    rank = next((int(os.environ[name]) for name in _RANK_VARIABLES if name in os.environ), 0)
    keeper.connect(f"../keeper-{rank % 2}.socket")  # relative: the path may have only 107 bytes
    socket.send_fds(keeper, [b"!"], descriptors)
    keeper.sendall(marshal.dumps((descriptors, dict(os.environ), os.getcwd(), sys.argv[1:])))
    # mpiexec needs a live process. `cat` is the smallest that lasts as long as the connection.
    os.dup2(keeper.fileno(), 0)
    os.execvpe("cat", ["cat"], {"PATH": os.environ.get("PATH", "") + os.pathsep + os.defpath})


if __name__ == "__main__":
    main()
