# Lets any cell of a lesson run first, as after a restart of the kernel.
#
# pip puts this among the environment's IPython start-up files. Those run in the notebook's
# namespace, where a docstring would stay. It does nothing outside a copy of the course.
# ruff: noqa: D100


def _prepare_for_a_lesson() -> None:
    """Import mpikit, which takes no time, and have its magics loaded when one is first used."""
    from pathlib import Path

    from IPython.core.interactiveshell import InteractiveShell

    if not (Path("index.ipynb").exists() and Path("00_start.ipynb").exists()):
        return
    import mpikit

    shell = InteractiveShell.instance()
    shell.user_ns.setdefault("mpikit", mpikit)
    for magic in ("mpi", "px", "cluster", "exercise", "hint", "solution", "progress"):
        shell.magics_manager.lazy_magics[magic] = "mpikit"


_prepare_for_a_lesson()
del _prepare_for_a_lesson
