"""The errors that mpikit raises. A learner's faulty program is not one: it gives findings."""

import os


class MpikitError(Exception):
    """mpikit could not do what was asked; the message names the cause and the cure."""

    def _render_traceback_(self) -> list[str]:
        """Have IPython show the message without mpikit's own frames."""
        return [str(self)]


class ClusterError(MpikitError):
    """The ranks could not be started, or were lost."""


class BadInput(MpikitError, ValueError):
    """An argument, option or file cannot be used."""


def working_folder() -> str:
    """The current folder. Raises BadInput, with the cure, if it no longer exists."""
    try:
        return os.getcwd()
    except FileNotFoundError:
        raise BadInput(
            "The working folder no longer exists: it was deleted, or replaced by a new one. Change"
            " to a folder that exists, with `cd FOLDER` in a terminal or `%cd FOLDER` in Jupyter."
        ) from None
