"""What mpiexec starts in place of a rank. It hands its place in the MPI job to a keeper.

MPI finds its launcher through the environment and inherited descriptors, so a process that is
given both can call MPI_Init as this rank. For speed this runs by its path, under `python -I -S`,
and imports only what is built in: the module `socket` alone would double its time.
"""

import _socket
import marshal
import os
import sys

_RANK_VARIABLES = ("OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK")
_STDIN = 0
_STDOUT = 1
_STDERR = 2
_BYTES_OF_AN_INT = 4


def main() -> None:
    """Send a keeper all that mpiexec gave us, and then live until the connection closes."""
    inherited = _other_inherited_descriptors()
    # The rank writes to the launcher's output file itself. Through mpiexec, the reason why it
    # died could arrive after the kernel had looked for it.
    output = os.open("ranks.log", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    descriptors = {_STDOUT: output, _STDERR: output, **{number: number for number in inherited}}
    keeper = _socket.socket(_socket.AF_UNIX)
    # Even and odd ranks have a keeper each. The path is relative, as it may have only 107 bytes.
    keeper.connect(f"../keeper-{_rank() % 2}.socket")
    numbers = b"".join(
        each.to_bytes(_BYTES_OF_AN_INT, sys.byteorder) for each in descriptors.values()
    )
    keeper.sendmsg([b"!"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, numbers)])
    keeper.sendall(marshal.dumps((list(descriptors), dict(os.environ), os.getcwd(), sys.argv[1:])))
    # mpiexec needs a live process. `cat` is the smallest that lasts as long as the connection.
    os.dup2(keeper.fileno(), _STDIN)
    os.execvpe("cat", ["cat"], {"PATH": os.environ.get("PATH", "") + os.pathsep + os.defpath})


def _other_inherited_descriptors() -> list[int]:
    # The listing's own descriptor is closed by now, so its link is gone.
    links = [
        entry for entry in os.listdir("/proc/self/fd") if os.path.lexists(f"/proc/self/fd/{entry}")
    ]
    return [each for each in map(int, links) if each > _STDERR and os.get_inheritable(each)]


def _rank() -> int:
    for name in _RANK_VARIABLES:
        if name in os.environ:
            return int(os.environ[name])
    return 0


if __name__ == "__main__":
    main()
