"""Decide whether ranks may serve another run, and say why not."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mpikit.trace.events import Swept

# Errors that leave nothing behind in MPI, once every rank has finished and found no message.
_HARMLESS_ERRORS = {"needs-buffering", "type-mismatch", "buffer-in-use"}


@dataclass(frozen=True)
class Outcome:
    """How a run ended.

    Attributes:
        stop: Why the kernel stopped watching it: a `Stop.reason`.
        sweeps: By rank, what it found when it looked for leftovers. None if it never looked.
        errors: The kinds of the run's error findings.
        failed_half_way: A %%px cell raised, and may have left open something that it started.
    """

    stop: str
    sweeps: tuple[Swept | None, ...] = ()
    errors: tuple[str, ...] = ()
    failed_half_way: bool = False


# A run has this outcome from just before it is submitted until its real one is reported. So an
# interrupt or an error anywhere between the two has the ranks replaced.
UNKNOWN = Outcome("unknown")


def why_not(last_run: Outcome | None) -> str | None:
    """Return the reason why ranks must not serve another run, or None if they may.

    `last_run` is the outcome of their latest run, or None if they have had none.
    """
    if last_run is None:
        return None
    if reason := _why_not_idle(last_run):
        return reason
    for rank, sweep in enumerate(last_run.sweeps):
        if sweep and not sweep.clean:
            return f"rank {rank}: {sweep.obstacle}"
    for kind in last_run.errors:
        if kind not in _HARMLESS_ERRORS:
            return f"the run's error ({kind}) may have left something in MPI"
    return None


def why_not_go_on(last_part: Outcome | None) -> str | None:
    """Return the reason why ranks must not run another %%px cell, or None if they may.

    What a cell leaves open is for later cells, unless it would make the mended cell go wrong.
    """
    if last_part is None:
        return None
    if reason := _why_not_idle(last_part):
        return reason
    if last_part.failed_half_way:
        return "the cell failed, and left requests or messages open"
    if "collective-mismatch" in last_part.errors:
        return "the ranks' collectives are out of step"
    return None


def _why_not_idle(last_run: Outcome) -> str | None:
    """Say why a rank may still be inside the run's program."""
    if last_run == UNKNOWN:
        return "the run was abandoned before its outcome was known"
    if last_run.stop != "ended":
        return f"the run was stopped ({last_run.stop})"
    if None in last_run.sweeps:
        return "not every rank finished the program"
    return None
