"""Find out whether a rank's Python process is still like new after a program.

No list of things to restore could be complete, so the rule is the other way round. A process is
like new only if the program used nothing but plain modules (plain.py), and left each of them
holding what it held before.
"""

import functools
import gc
import sys

from mpikit.record import marks
from mpikit.record.reuse import plain
from mpikit.record.reuse.footprint import Footprint
from mpikit.record.reuse.plotting import PLOTTING_PACKAGES, KeptMatplotlib
from mpikit.record.reuse.snapshot import Snapshot


@functools.cache
def first_snapshot() -> Snapshot:
    """The snapshot of the plain modules. It takes some 30 ms, so keepers take it for the ranks."""
    return Snapshot(plain.WHOLE, top_level_only=plain.IN_PART)


class NewProcess:
    """What this process was like before its first program."""

    def __init__(self) -> None:
        self.matplotlib = KeptMatplotlib()
        self._snapshot = first_snapshot()
        self._snapshot.catch_up()
        gc.freeze()  # so that the collection after each program looks only at what is new

    def obstacle(self, footprint: Footprint) -> str | None:
        """Why the process may no longer be like new after a program; None if it is."""
        snapshots = list(filter(None, (self._snapshot, self.matplotlib.snapshot)))
        for module in footprint.modules:
            if reason := _doubt_about(module, footprint.names):
                return reason
        unseen = footprint.names & plain.OUT_OF_SIGHT
        for snapshot in snapshots:
            unseen |= footprint.private_attributes & snapshot.private_names
        if unseen:
            return f"the program uses {min(unseen)}"
        if footprint.nested_assignments:
            return f"the program assigns to .{min(footprint.nested_assignments)}"
        self.matplotlib.restore_settings()
        for snapshot in snapshots:
            if place := snapshot.first_change():
                return f"{place} was changed"
        return None


def _doubt_about(module: str, names: set[str]) -> str | None:
    """Why a program that imports this module, and uses these names, may have changed anything."""
    package = module.partition(".")[0]
    if package in plain.IN_PART:
        offered = {name for name in vars(sys.modules[package]) if not name.startswith("__")}
        harmless = plain.IN_PART[package] | plain.WHOLE | plain.IN_PART.keys()
        used = (names & offered) - harmless
        return f"the program uses {package}.{min(used)}" if used else None
    # A pickle names the C module behind a plain one, such as _operator.
    if package in (*plain.WHOLE, *PLOTTING_PACKAGES) or package.removeprefix("_") in plain.WHOLE:
        return None
    is_gone = sys.modules.keys().isdisjoint((package, module))  # the learner's own, or never found
    if is_gone or module in (marks.__name__, "__main__"):
        return None
    return f"the program imports {module}"
