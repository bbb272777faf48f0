"""The data of a run that the views show."""

from typing import Protocol

from mpikit.diagnose.finding import Finding
from mpikit.trace.model import Trace


class RunData(Protocol):
    """Any object with these fields, such as a `Run`. The views use nothing else of a run."""

    trace: Trace
    findings: list[Finding]
    stdout: list[str]  # by rank
    stderr: list[str]
    strict: bool
