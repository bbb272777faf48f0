"""Copy a rank's variables to a file, those first that are least likely to fail.

The rank may be killed at any moment, and the disk may fill up. So the order is:

1. Small variables. Definitions and arrays lead, so that they depend on no variable that holds them.
2. Large ones, from the smallest up. Then the largest are those that pass the limit.
3. Those whose classes have their own code for pickling, which may never return.
"""

import math
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from mpikit.record.session.variables import file, isolation, modules, process, reasons
from mpikit.record.session.variables.pickles import Pickler, Risky, Shared, TooLarge
from mpikit.trace.garbage import collector_paused

_FIRST = (ModuleType, type, FunctionType, np.ndarray)
_SMALL_BYTES = 10**6
_PATIENCE_SECONDS = 1.0  # between two looks at how far a pickler is


class _Variable(NamedTuple):
    names: list[str]
    value: Any


def save(namespace: dict[str, Any], names: Sequence[str], path: Path) -> None:
    """Write the variables with these names to a new file, as far as they can be copied.

    This is for a thread beside the program, in a rank that is about to be killed. NumPy keeps its
    settings in context variables, so call it in a copy of the program's context.
    """
    values = {name: namespace[name] for name in names if name in namespace}
    header = file.Header(list(values), modules.imported(), process.Surroundings.now())
    try:
        path.unlink(missing_ok=True)
        file.append(path, header)
    except OSError:
        return
    for name, setting in process.SETTINGS.items():
        with suppress(Exception):
            values[name] = setting.read()
    variables: dict[int, _Variable] = {}
    for name, value in values.items():
        variables.setdefault(id(value), _Variable([], value)).names.append(name)
    with collector_paused(), isolation.refusing_to_communicate(_is_beside_the_program):
        _Saver(namespace, path).save_all(sorted(variables.values(), key=_precedence))


def _precedence(variable: _Variable) -> int:
    kind = type(variable.value)
    places = (place for place, first in enumerate(_FIRST) if issubclass(kind, first))
    return next(places, len(_FIRST))


def _is_beside_the_program() -> bool:
    return threading.current_thread() is not threading.main_thread()


class _Saver:
    """Adds variables to a file that has its header."""

    def __init__(self, namespace: dict[str, Any], path: Path) -> None:
        self._path = path
        self._shared = Shared(namespace, reasons.MOST_BYTES)
        self._written = 0
        self._takes_risks = False
        self._risky: list[_Variable] = []

    def save_all(self, variables: list[_Variable]) -> None:
        """Write an entry for each."""
        self._save_by_size(variables)
        self._takes_risks = True
        self._save_by_size(self._risky)

    def _save_by_size(self, variables: list[_Variable]) -> None:
        large: list[tuple[float, _Variable]] = []
        for variable in variables:
            if size := self._try(variable, _SMALL_BYTES):
                large.append((size, variable))
        for _, variable in sorted(large, key=lambda pair: pair[0]):
            if size := self._try(variable, reasons.MOST_BYTES):
                reason = reasons.TOO_LARGE if size > reasons.MOST_BYTES else reasons.NO_ROOM
                self._note(variable, reason)

    def _try(self, variable: _Variable, most_bytes: int) -> float:
        """Write its entry, or put it off as risky. If it is too large, return its size; else 0."""
        most_bytes = min(most_bytes, self._shared.room)
        pickler = Pickler(self._shared, most_bytes, self._takes_risks)
        dump = _dump_with_patience if self._takes_risks else _dump
        match dump(pickler, variable.value):
            case None:
                arrays_size = sum(root.nbytes for root in pickler.roots)
                if pickler.output.size + arrays_size > most_bytes:
                    return pickler.output.size + arrays_size
                self._write(variable, pickler, arrays_size)
            case TooLarge():  # it may have many objects, which take longer than any array
                return math.inf if most_bytes == _SMALL_BYTES else pickler.output.size
            case Risky():
                self._risky.append(variable)
            case error:
                self._note(variable, reasons.for_pickling(error, variable.value, pickler.latest))
        return 0

    def _write(self, variable: _Variable, pickler: Pickler, arrays_size: int) -> None:
        number = self._written + 1
        entry = file.Entry(variable.names, "", number, pickler.output.size, arrays_size)
        try:
            file.append(self._path, entry, [*pickler.output.pieces, *pickler.roots])
        except OSError as error:
            self._note(variable, reasons.for_writing(error))
            return
        self._written = pickler.number = number
        self._shared.room -= entry.pickle_size + entry.arrays_size

    def _note(self, variable: _Variable, reason: str) -> None:
        with suppress(OSError):
            file.append(self._path, file.Entry(variable.names, reason))


def _dump(pickler: Pickler, value: Any) -> BaseException | None:
    """Pickle the value, and return what that raised."""
    try:
        pickler.dump(value)
    except BaseException as error:
        return error
    return None


def _dump_with_patience(pickler: Pickler, value: Any) -> BaseException | None:
    """Do so in another thread, and leave that behind if it stays at one object for too long."""
    outcome: list[BaseException | None] = []
    thread = threading.Thread(target=lambda: outcome.append(_dump(pickler, value)), daemon=True)
    thread.start()
    progress = None
    while True:
        thread.join(_PATIENCE_SECONDS)
        if outcome:
            return outcome[0]
        earlier = progress
        progress = (id(pickler.latest), pickler.output.size)
        if progress == earlier:
            pickler.abandon()
            return reasons.Lost(reasons.TOO_SLOW_TO_COPY)
