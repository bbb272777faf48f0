"""`%cluster`: show, start and stop the cluster."""

from IPython.core.magic import Magics, line_magic, magics_class
from IPython.core.magic_arguments import argument, magic_arguments

from mpikit import cluster
from mpikit.magics.arguments import parse_simple
from mpikit.prose import suggest

_ACTIONS = ("status", "start", "stop", "restart")


@magics_class
class ClusterMagics(Magics):
    """The `%cluster` magic."""

    @line_magic("cluster")
    @magic_arguments("cluster")
    @argument("action", nargs="?", choices=_ACTIONS, metavar="ACTION", help=", ".join(_ACTIONS))
    @argument("-n", type=int, help="the number of ranks for cells that give no -n")
    def control_cluster(self, line: str) -> None:
        """Show what the cluster is doing, after any change that is asked for."""
        arguments = parse_simple(self.control_cluster, line, _complaint(line))
        if arguments.n is not None:
            cluster.set_default_ranks(arguments.n)
        match arguments.action:
            case "start":
                cluster.start()
            case "stop":
                cluster.stop()
            case "restart":
                cluster.restart()
        print(cluster.status())


def _complaint(line: str) -> str:
    """Say what `%cluster` takes, and which action the line's first unknown word is near to."""
    unknown = next((word for word in line.split() if word not in _ACTIONS), "")
    hint = suggest(unknown, _ACTIONS)
    return f"%cluster takes start, stop, restart or -n N, not {line.strip()!r}.{hint}"
