"""Keep matplotlib on a rank once a program has imported it, because importing takes a second."""

import gc
import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from mpikit.record.after_import import after_import
from mpikit.record.reuse.snapshot import Snapshot

PLOTTING_PACKAGES = ("matplotlib", "mpl_toolkits")
# What `matplotlib.use` sets. If these private names change, such a program only gets new ranks.
_BACK_END_NAMES = {"matplotlib.pyplot": "_backend_mod", "matplotlib.backends": "backend"}


class _Settings(NamedTuple):
    place: dict[str, Any]
    values: dict[str, Any]


class KeptMatplotlib:
    """matplotlib as it was just after its import.

    Attributes:
        snapshot: Of its packages; None until a program imports it.
    """

    def __init__(self) -> None:
        self.snapshot: Snapshot | None = None
        self._settings: list[_Settings] = []

    @contextmanager
    def adopting(self) -> Iterator[None]:
        """If the block imports matplotlib, count that as part of a new process from then on."""
        had_it = self.snapshot is not None
        try:
            with after_import("matplotlib", self._adopt):
                yield
        finally:
            if self.snapshot and not had_it:
                gc.freeze()

    def _adopt(self) -> None:
        """Load the same parts, whichever the program asked for, so that it affects no other."""
        pyplot = importlib.import_module("matplotlib.pyplot")
        importlib.import_module("matplotlib.backends.backend_agg")
        pyplot.close(pyplot.figure())  # chooses the back end
        for place in (pyplot.rcParams, pyplot.rcParamsDefault):
            self._settings.append(_Settings(place, dict(dict.items(place))))
        for module, name in _BACK_END_NAMES.items():
            place = vars(sys.modules[module])
            self._settings.append(_Settings(place, {name: place.get(name)}))
        self.snapshot = Snapshot(PLOTTING_PACKAGES)

    def restore_settings(self) -> None:
        """Undo a program's changes to rcParams and to the back end."""
        for place, values in self._settings:
            dict.update(place, values)  # RcParams.update would validate each, which is slow
