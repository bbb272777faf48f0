"""Carry a program's inputs to the ranks, and its results back, through files in the run's folder.

A large array goes between its own memory and the file, so neither side holds a copy of it.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from mpikit.errors import BadInput, MpikitError
from mpikit.job import SHARED_INPUTS, rank_file
from mpikit.runs.program import Pickled

if TYPE_CHECKING:  # they import NumPy: see runner.py
    from mpikit.runs.budget import MemoryBudget
    from mpikit.runs.result import Run

Load = Callable[[BinaryIO], Any]  # such as `pickle.load`


class Inputs:
    """A program's inputs, pickled.

    Attributes:
        filenames: Those of all code among the inputs that the ranks share.
    """

    def __init__(
        self, shared: Mapping[str, Any] | None = None, by_rank: Sequence[Mapping[str, Any]] = ()
    ) -> None:
        """Raises BadInput, with its name, for an input that cannot be pickled."""
        self._shared = _pickled(shared or {})
        self._by_rank = [_pickled(inputs) for inputs in by_rank]
        self.filenames = self._shared.filenames if self._shared else set()

    def write(self, folder: Path) -> None:
        """Write those that there are into a run's folder."""
        files = {rank_file(folder, rank, "inputs"): own for rank, own in enumerate(self._by_rank)}
        files[folder / SHARED_INPUTS] = self._shared
        for path, pickled in files.items():
            if pickled:
                with path.open("wb") as file:
                    file.writelines(pickled.pieces)


def _pickled(inputs: Mapping[str, Any]) -> Pickled | None:
    if not inputs:
        return None
    try:
        return Pickled(dict(inputs), "the inputs")
    except BadInput:
        for name, value in inputs.items():  # to name the one at fault
            Pickled(value, repr(name))
        raise


def fetch_results(folder: Path, run: Run, load: Load, budget: MemoryBudget) -> list[str]:
    """Add to the Run what the ranks that finished sent back. Return the outputs that none set."""
    assigned: set[str] = set()
    for lane in run.trace.lanes:
        path = rank_file(folder, lane.rank, "result")
        if lane.state != "finished" or not path.exists():
            continue
        run.results[lane.rank], outputs = _read_result(path, lane.rank, load, budget)
        for name, value in outputs.items():
            run.values[name][lane.rank] = value
            assigned.add(name)
    return [name for name in run.values if name not in assigned]


def _read_result(
    path: Path, rank: int, load: Load, budget: MemoryBudget
) -> tuple[Any, dict[str, Any]]:
    """Return a rank's result and its outputs, and remove their file."""
    size = path.stat().st_size
    if not budget.can_hold(size):
        raise MpikitError(
            f"Rank {rank} sent back {size / 1e6:,.0f} MB, and there is not enough memory"
            " to receive that. Send back less, or have the rank save it in a file."
        )
    try:
        with path.open("rb") as file:
            returned, outputs = load(file)
    except Exception as error:
        raise MpikitError(f"Cannot read what rank {rank} sent back: {error!r}") from None
    path.unlink()  # at once, since the folder may be in memory too
    return returned, outputs
