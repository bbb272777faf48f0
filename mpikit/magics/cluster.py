"""%cluster."""

from mpikit import cluster
from mpikit.errors import BadInput
from mpikit.prose import suggest


def cluster_magic(line: str) -> None:
    """Show the cluster's status, or change it.

    %cluster          what the cluster is doing
    %cluster start    also stop, and restart
    %cluster -n 8     the number of ranks for cells that give no -n
    """
    actions = {
        "status": None,
        "start": cluster.start,
        "stop": cluster.stop,
        "restart": cluster.restart,
    }
    words = line.partition("#")[0].replace("-n", " -n ").split()
    action = words.pop(0) if words and words[0] in actions else "status"
    match words:
        case []:
            pass
        case ["-n", number] if number.isdecimal():
            cluster.set_default_ranks(int(number))
        case _:
            hint = suggest(words[0], actions)
            raise BadInput(
                f"%cluster takes start, stop, restart or -n N, not {line.strip()!r}.{hint}"
            )
    if act := actions[action]:
        act()
    print(cluster.status())
