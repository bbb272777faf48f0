"""Decide whether a rank's Python process is still like new after a program.

No list of things to restore could be complete, so the rule is the other way round. A process is
like new only if the program used nothing but plain modules (plain.py), and left each of them
holding what it held before. In every other case the rank is replaced.
"""

import gc
import importlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from mpikit import origins
from mpikit.record import marks, plain
from mpikit.record.footprint import Footprint
from mpikit.record.snapshot import Snapshot

_PLOTTING = ("matplotlib", "mpl_toolkits")
# What a first figure would import, and so every later program finds imported.
_FOR_A_FIGURE = ("matplotlib.pyplot", "mpikit.record.figures")
# What `matplotlib.use` sets. If these names change, such a program only gets new ranks.
_BACK_END_NAMES = {"matplotlib.pyplot": "_backend_mod", "matplotlib.backends": "backend"}


class Newness:
    """What this process was like before its first program."""

    def __init__(self) -> None:
        self._snapshots = [Snapshot(plain.WHOLE, surfaces=plain.IN_PART)]
        self._plot_settings: list[tuple[dict[str, Any], dict[str, Any]]] = []  # where, and what
        gc.freeze()  # so that the collection after each program looks only at what is new

    def change(self, footprint: Footprint) -> str | None:
        """Why the process may no longer be like new, or None if it is."""
        for module in footprint.modules:
            if reason := _doubt_about(module, footprint.names):
                return reason
        unseen = footprint.names & plain.OUT_OF_SIGHT
        for snapshot in self._snapshots:
            unseen |= footprint.private_attributes & snapshot.private
        if unseen:
            return f"the program uses {min(unseen)}"
        if footprint.far_stores:
            return f"the program assigns to .{min(footprint.far_stores)}"
        for place, settings in self._plot_settings:
            dict.update(place, settings)
        changed = next(filter(None, (snapshot.changed() for snapshot in self._snapshots)), None)
        return changed and f"{changed} was changed"

    @contextmanager
    def adopting_matplotlib(self) -> Iterator[None]:
        """If the program imports matplotlib, count that as part of a new process from then on.

        It takes a second to import, which would be tiresome in every cell.
        """
        finder = _AfterImport("matplotlib", self._adopt_matplotlib)
        had_it = bool(self._plot_settings)
        sys.meta_path.insert(0, finder)
        try:
            yield
        finally:
            sys.meta_path.remove(finder)
            if self._plot_settings and not had_it:
                gc.freeze()

    def _adopt_matplotlib(self) -> None:
        """Load the same parts, whichever the program asked for, so that it affects no other."""
        pyplot, *_ = map(importlib.import_module, _FOR_A_FIGURE)
        pyplot.close(pyplot.figure())  # chooses the back end
        for place in (pyplot.rcParams, pyplot.rcParamsDefault):
            self._plot_settings.append((place, dict(dict.items(place))))
        for module, name in _BACK_END_NAMES.items():
            place = vars(sys.modules[module])
            self._plot_settings.append((place, {name: place.get(name)}))
        self._snapshots.append(Snapshot(_PLOTTING))


def _doubt_about(module: str, names: set[str]) -> str | None:
    """Why a program that imports this module, and uses these names, may have changed anything."""
    package = module.partition(".")[0]
    if package in plain.IN_PART:
        offered = {name for name in vars(sys.modules[package]) if not name.startswith("__")}
        used = (names & offered) - plain.IN_PART[package] - plain.WHOLE - plain.IN_PART.keys()
        return f"the program uses {package}.{min(used)}" if used else None
    # A pickle names the C module behind a plain one, such as _operator.
    if package in (*plain.WHOLE, *_PLOTTING) or package.removeprefix("_") in plain.WHOLE:
        return None
    gone = sys.modules.keys().isdisjoint((package, module))  # the learner's own, or never found
    if gone or module in (marks.__name__, "__main__"):
        return None
    return f"the program imports {module}"


class _AfterImport(MetaPathFinder):
    """Calls `action` once an installed package has been imported."""

    def __init__(self, package: str, action: Callable[[], None]) -> None:
        self._package, self._action = package, action

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == self._package else None
        if not spec or not spec.loader or not origins.is_library(spec.origin or ""):
            return None
        execute = spec.loader.exec_module

        def execute_and_act(module: ModuleType) -> None:
            execute(module)
            self._action()

        spec.loader.exec_module = execute_and_act  # type: ignore[method-assign]
        return spec
