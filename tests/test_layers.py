"""Imports flow one way."""

import ast
import importlib
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "mpikit"
ANYONE = {"errors", "formats", "libraries", "linux", "prose", "settings", "stopwatch"}
MAY_IMPORT = {
    **dict.fromkeys(ANYONE, ""),
    "trace": "",
    "cluster": "",
    "record": "trace",
    "diagnose": "trace",
    "observer": "trace",
    "views": "trace diagnose observer",
    "runs": "trace diagnose observer views cluster record",
    "questions": "views",
    "experiments": "trace views runs",
    "exercises": "trace diagnose views cluster record runs",
    "course": "trace exercises questions",
    "magics": "diagnose views cluster runs exercises",
    "cli": "views cluster exercises",
    "__main__": "cli",
}
# What the lessons' own code imports. Learners keep their copies, so these names must stay.
IN_LESSONS = {
    "mpikit.cluster.cores": "cpu_quota usable_cores",
    "mpikit.cluster.mpi": "ONE_MACHINE ONE_THREAD search_path",
    "mpikit.observer": "Observer",
    "mpikit.trace.clocks": "model_time steps",
}


def name_of(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
        ".__init__"
    )


def imports(node):
    """The names that running this can import, in functions too."""
    if isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING":
        return
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    for child in ast.iter_child_nodes(node):
        yield from imports(child)


TREES = {name_of(path): ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")}
GRAPH = {
    module: {
        name if name in TREES else name.rpartition(".")[0]
        for name in imports(tree)
        if name.startswith("mpikit.")
    }
    - {module, "mpikit"}
    for module, tree in TREES.items()
    if module != "mpikit"
}


def layer(module):
    return module.split(".")[1]


@pytest.mark.parametrize("name", sorted(set(map(layer, GRAPH))))
def test_a_layer_imports_only_those_below_it(name):
    used = {layer(other) for module in GRAPH if layer(module) == name for other in GRAPH[module]}
    assert used - {name} - ANYONE <= set(MAY_IMPORT[name].split())


def test_no_modules_import_each_other_in_a_circle():
    assert set(TopologicalSorter(GRAPH).static_order()) == set(GRAPH)


def test_only_the_rank_side_initialises_mpi():
    kernel_side = [m for m in GRAPH if layer(m) not in ("record", "__main__")]
    code = f"import sys, {', '.join(kernel_side)}; print('mpi4py.MPI' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.parametrize("module", IN_LESSONS)
def test_what_learners_copies_of_the_lessons_import_is_there(module):
    assert set(IN_LESSONS[module].split()) <= set(vars(importlib.import_module(module)))
