"""`%cluster`: show, start and stop the cluster."""

from IPython.core.error import UsageError
from IPython.core.magic import Magics, line_magic, magics_class
from IPython.core.magic_arguments import argument, magic_arguments, parse_argstring

from mpikit import cluster
from mpikit.errors import BadInput
from mpikit.prose import suggest

_ACTIONS = ("status", "start", "stop", "restart", "replace")


@magics_class
class ClusterMagics(Magics):
    """The `%cluster` magic."""

    @line_magic("cluster")
    @magic_arguments("cluster")
    @argument("action", nargs="?", choices=_ACTIONS, metavar="ACTION", help=", ".join(_ACTIONS))
    @argument("-n", type=int, help="the number of ranks for cells that give no -n")
    def control_cluster(self, line: str) -> None:
        """Show what the cluster is doing, after any change that is asked for."""
        try:
            arguments = parse_argstring(self.control_cluster, line.partition("#")[0])
        except (UsageError, ValueError):  # the latter is for a quote that is not closed
            unknown = next((word for word in line.split() if word not in _ACTIONS), "")
            hint = suggest(unknown, _ACTIONS)
            raise BadInput(
                f"%cluster takes start, stop, restart, replace or -n N, not {line.strip()!r}.{hint}"
            ) from None
        if arguments.n is not None:
            cluster.set_default_ranks(arguments.n)
        match arguments.action:
            case "start":
                cluster.start()
            case "stop":
                cluster.stop()
            case "restart":
                cluster.restart()
            case "replace":
                cluster.replace_px_ranks()
        print(cluster.status())
