"""Why each mistake is one, what to try, and the section of a lesson that teaches it.

The rules say what happened, and take the rest from here, as `advice.deadlock.NEAR_MISS`. A name in
braces is filled in by the rule. Each cure is followed by a program in tests/cases/cured.
"""

from mpikit.diagnose.advice import (
    buffers,
    causes,
    collectives,
    deadlock,
    endings,
    files,
    messages,
    misuses,
    polling,
    python,
    refusals,
    unchecked,
    windows,
)
from mpikit.diagnose.advice.model import Advice
from mpikit.diagnose.advice.sections import Section

__all__ = [
    "Advice",
    "Section",
    "buffers",
    "causes",
    "collectives",
    "deadlock",
    "endings",
    "files",
    "messages",
    "misuses",
    "polling",
    "python",
    "refusals",
    "unchecked",
    "windows",
]
