"""What early cells set in the process, and later cells rely on."""

import linecache
import os
import random
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

# It has the launcher's variables, which differ in the new rank.
_FIRST_ENVIRONMENT = dict(os.environ)


@dataclass(frozen=True)
class Surroundings:
    """What must be in place before modules are imported."""

    folder: str
    path: list[str]
    environment: dict[str, str | None]  # only the changes; None for a removed variable
    texts: dict[str, Any]  # linecache's entries for cells

    @classmethod
    def now(cls) -> "Surroundings":
        """Those of this process."""
        folder = ""
        with suppress(OSError):  # it has been removed
            folder = os.getcwd()
        changed = {name for name, _ in os.environ.items() ^ _FIRST_ENVIRONMENT.items()}
        texts = linecache.cache.copy()
        return cls(
            folder,
            path=[entry for entry in sys.path if type(entry) is str],
            environment={name: os.environ.get(name) for name in changed},
            texts={name: entry for name, entry in texts.items() if _is_in_no_file(entry)},
        )

    def enter(self) -> None:
        """Make them those of this process."""
        with suppress(OSError):
            os.chdir(self.folder)
        sys.path[:] = self.path
        for name, value in self.environment.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        for filename, entry in self.texts.items():
            linecache.cache.setdefault(filename, entry)


def _is_in_no_file(entry: tuple[Any, ...]) -> bool:
    """Whether an entry of linecache has lines, and no time of modification."""
    return len(entry) > 1 and entry[1] is None


class Setting(NamedTuple):
    """State in a library. It is copied like a variable, and set after all variables are back."""

    read: Callable[[], Any]
    write: Callable[[Any], object]


def _read_plot_settings() -> dict[str, Any]:
    """All but the back end, which belongs to the rank. Reading it would also import pyplot."""
    settings = getattr(sys.modules.get("matplotlib"), "rcParams", {})
    return {name: settings[name] for name in settings if name != "backend"}


def _write_plot_settings(settings: dict[str, Any]) -> None:
    if settings:
        sys.modules["matplotlib"].rcParams.update(settings)


# No variable has a name with a space in it.
SETTINGS = {
    "Python's random state": Setting(random.getstate, random.setstate),
    "NumPy's random state": Setting(
        lambda: np.random.get_state(legacy=False), lambda state: np.random.set_state(state)
    ),
    "NumPy's print options": Setting(
        np.get_printoptions, lambda options: np.set_printoptions(**options)
    ),
    "NumPy's error handling": Setting(np.geterr, lambda actions: np.seterr(**actions)),
    "matplotlib's settings": Setting(_read_plot_settings, _write_plot_settings),
}
