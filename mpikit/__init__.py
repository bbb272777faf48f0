"""Learn MPI in Jupyter: `%load_ext mpikit`, then write mpi4py in a `%%mpi` cell."""

from importlib import import_module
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


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mpikit' has no attribute {name!r}")
    return getattr(import_module(f"mpikit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
