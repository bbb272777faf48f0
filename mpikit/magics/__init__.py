"""The notebook's door: `%load_ext mpikit`."""

from __future__ import annotations

from functools import cache, partial
from typing import TYPE_CHECKING, Any

from mpikit.cluster import start
from mpikit.errors import BadInput
from mpikit.magics.cells import Cells
from mpikit.magics.cluster import cluster_magic
from mpikit.magics.common import Gutter
from mpikit.magics.exercises import Desk

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell


def load_ipython_extension(shell: InteractiveShell) -> None:
    gutter, cells, desk = _state(shell)
    magics: list[tuple[Any, Any, str]] = [
        (cells.mpi, "cell", "mpi"),
        (cluster_magic, "line", "cluster"),
        (desk.exercise, "cell", "exercise"),
        (desk.hint, "line", "hint"),
        (desk.solution, "line", "solution"),
        (desk.progress, "line", "progress"),
        (desk.exercises, "line", "exercises"),
        (desk.assert_passed, "line", "assert_passed"),
        # Below a cell's first line, IPython reads %%mpi as the line magic "%mpi".
        *((partial(_misplaced, name), "line", f"%{name}") for name in ("mpi", "exercise")),
    ]
    for function, kind, name in magics:
        shell.register_magic_function(function, kind, name)
    shell.events.register("pre_run_cell", gutter.before_cell)
    start()


@cache
def _state(shell: InteractiveShell) -> tuple[Gutter, Cells, Desk]:
    """What the magics remember. %reload_ext keeps it, since it may hold unsaved progress."""
    gutter = Gutter()
    return gutter, Cells(shell.user_ns, gutter), Desk(gutter)


def _misplaced(name: str, line: str) -> None:
    raise BadInput(f"%%{name} must be the first line of its cell, before even a comment.")
