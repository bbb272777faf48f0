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
    """

    stop: str
    sweeps: tuple[Swept | None, ...] = ()
    errors: tuple[str, ...] = ()


# A run has this outcome from just before it is submitted until its real one is reported. So an
# interrupt or an error anywhere between the two has the ranks replaced.
UNKNOWN = Outcome("unknown")


def why_not(last_run: Outcome | None, used_by_client: bool) -> str | None:
    """Return the reason why ranks must not serve another run, or None if they may.

    Args:
        last_run: The outcome of their latest run. None if they have had none.
        used_by_client: Whether the learner has run anything on them through `mpikit.client()`.
    """
    if used_by_client:
        return "the learner's client has used the ranks"
    if last_run is None:
        return None
    if last_run == UNKNOWN:
        return "the run was abandoned before its outcome was known"
    if last_run.stop != "ended":
        return f"the run was stopped ({last_run.stop})"
    for rank, sweep in enumerate(last_run.sweeps):
        if sweep is None:
            return "not every rank finished the program"
        if not sweep.clean:
            return f"rank {rank}: {sweep.obstacle}"
    for kind in last_run.errors:
        if kind not in _HARMLESS_ERRORS:
            return f"the run's error ({kind}) may have left something in MPI"
    return None
