"""Refuse a version of a library that lacks a name which mpikit uses, overrides or wraps.

Overriding or wrapping a name that has gone raises nothing by itself: checks would just stop.
"""

import sys

from mpikit.errors import ClusterError

# The versions that are known to have every such name.
_TESTED = {"ipyparallel": "9.2", "mpi4py": "4.1"}


def require(library: str, owner: object, names: str) -> None:
    """Raise unless `owner`, a module, class or object of `library`, has each of the names."""
    for name in names.split():
        if not hasattr(owner, name):
            owner_name = getattr(owner, "__name__", type(owner).__name__)
            raise missing(library, f"{owner_name}.{name}")


def missing(library: str, name: str) -> ClusterError:
    """Make the error for a name that has gone. It is one line, so that a log can be searched."""
    version = sys.modules[library].__version__
    return ClusterError(
        f"{library} {version} has no {name}, which mpikit needs. Install a newer mpikit, or"
        f" {library} {_TESTED[library]} with pip or conda."
    )
