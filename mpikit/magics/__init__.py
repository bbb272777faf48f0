"""The IPython extension: the magics that `%load_ext mpikit` gives a notebook."""

from functools import cache
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import Magics

from mpikit import cluster
from mpikit.magics import completion
from mpikit.magics.cells import LineNumbering
from mpikit.magics.cluster_magic import ClusterMagics
from mpikit.magics.exercise_magics import ExerciseMagics
from mpikit.magics.mpi_magic import MpiMagics


def load_ipython_extension(shell: InteractiveShell) -> None:
    """Register the magics, and start the cluster in the background."""
    shell.register_magics(*_magics_for(shell))
    cluster.start()
    from mpikit.magics import px_magics  # imports ipyparallel: not sooner, see `Pool.start`

    px_magics.register(shell)


@cache
def _magics_for(shell: InteractiveShell) -> tuple[Magics, ...]:
    """Make a shell's magics once only, so that `%reload_ext` loses no unsaved progress."""
    extensions: Any = shell.extension_manager
    numbering = LineNumbering()
    shell.events.register("pre_run_cell", numbering.count_blank_lines)
    # Otherwise IPython would answer the next `%load_ext mpikit` with advice on reloading.
    shell.events.register("pre_run_cell", lambda info: extensions.loaded.discard("mpikit"))
    completion.install(shell)
    return MpiMagics(shell, numbering), ExerciseMagics(shell, numbering), ClusterMagics(shell)
