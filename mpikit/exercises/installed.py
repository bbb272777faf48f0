"""Whether a module that a cell or an exercise needs is installed."""

import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec


def is_installed(name: str) -> bool:
    """Look for a module, which may be inside a package, without importing it."""
    if name in sys.modules:
        return sys.modules[name] is not None
    try:
        # `find_spec("a.b")` imports `a`, which may initialise MPI in the kernel. It is needed only
        # for a package that finds its own modules, as mpi4py does.
        return _has_file(name) or find_spec(name) is not None
    except (ImportError, ValueError):
        return False


def _has_file(name: str) -> bool:
    """Follow a dotted name through the folders of its packages."""
    top, *parts = name.split(".")
    spec = find_spec(top)
    for part in parts:
        folders = spec.submodule_search_locations if spec else None
        spec = PathFinder.find_spec(part, list(folders or ()))
    return spec is not None
