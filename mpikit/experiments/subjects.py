"""What an experiment is given: a program, or a Run that stands for its program."""

from typing import Any

from mpikit.errors import BadInput
from mpikit.runs.program import Program
from mpikit.runs.result import Run


def program_and_options(subject: Run | Program) -> tuple[Program, dict[str, Any]]:
    """Return the program, and the arguments that `mpikit.run` had for it, if it was run before."""
    if not isinstance(subject, Run):
        return subject, {}
    if subject.program is None:
        raise BadInput("A loaded run cannot be run again. Pass its program instead.")
    return subject.program, dict(subject.options)
