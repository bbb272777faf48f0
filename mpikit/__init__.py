"""Learn MPI in Jupyter: `%load_ext mpikit`, then write mpi4py in a `%%mpi` cell."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mpikit.cluster import client
    from mpikit.diagnose.finding import Finding
    from mpikit.errors import MpikitError
    from mpikit.experiments import compare, interact
    from mpikit.magics import load_ipython_extension
    from mpikit.questions import predict
    from mpikit.runs.loading import load
    from mpikit.runs.result import Interrupted, Run
    from mpikit.runs.runner import run

# Imported on first use: every rank imports this package too, and needs none of these.
_HOMES = {
    "Finding": "diagnose.finding",
    "Interrupted": "runs.result",
    "MpikitError": "errors",
    "Run": "runs.result",
    "client": "cluster",
    "compare": "experiments",
    "interact": "experiments",
    "load": "runs.loading",
    "load_ipython_extension": "magics",
    "predict": "questions",
    "run": "runs.runner",
}
__all__ = [
    "Finding",
    "Interrupted",
    "MpikitError",
    "Run",
    "client",
    "compare",
    "interact",
    "load",
    "load_ipython_extension",
    "predict",
    "run",
]


def submodule(package: str, name: str) -> ModuleType:
    """Import a module of `package` on first use, so that `import mpikit` is enough."""
    if name.startswith("_") or not name.isidentifier() or not find_spec(f"{package}.{name}"):
        raise AttributeError(f"module {package!r} has no attribute {name!r}")
    return import_module(f"{package}.{name}")


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        return submodule(__name__, name)
    return getattr(import_module(f"mpikit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "cluster", "exercises", "questions", "trace"]
