"""Write a cell's `-i` values, and all that they need, as the first statements of a script.

On the ranks, a notebook's function keeps its own global variables, apart from the cell's. A script
has only one namespace. So where the two have the same name, the notebook's gets a prefix.
"""

import builtins
import io
import pickle
import sys
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum
from itertools import count
from types import ModuleType
from typing import Any

import numpy as np

from mpikit.errors import BadInput
from mpikit.magics.script import definitions, literals
from mpikit.magics.script.sources import Unwritable

_PREFIX = "notebook_"
_PICKLE_PROTOCOL = 4
_CHANGEABLE = (list, dict, set, bytearray, np.ndarray, np.random.Generator)


@dataclass(frozen=True)
class _ReadyMade:
    """Stands for a value that exists only on the ranks, such as `comm`."""

    name: str


_READY_MADE = {name: _ReadyMade(name) for name in ("MPI", "comm", "rank", "size")} | {"np": np}


@dataclass(frozen=True)
class CellNames:
    """What the cells of a script do with global names."""

    used: Collection[str]
    assigned: Collection[str]  # other than by an import
    imported: Mapping[str, set[str]]  # the statements that import each name


@dataclass
class _Discoveries:
    """What is found out too late while writing, and makes the writing start again."""

    shared: dict[int, Any] = field(default_factory=dict)  # objects met twice, by id
    changed: set[str] = field(default_factory=set)  # globals that the notebook's functions assign

    def __len__(self) -> int:
        return len(self.shared) + len(self.changed)


def write_inputs(inputs: Mapping[str, Any], names: CellNames) -> "Inputs":
    """Write these values. Raise BadInput, with its name, for one that cannot be written."""
    discoveries = _Discoveries()
    while True:
        known = len(discoveries)
        written = Inputs(inputs, names, discoveries)
        if len(discoveries) == known:
            return written


class Inputs:
    """The part of a script that makes its inputs. Each variable is assigned once.

    Attributes:
        imports: Import statements, perhaps repeated.
        statements: The assignments and definitions, in order.
        stored: The bytes of each value that is not written out, for `_stored` in helpers.py.
    """

    def __init__(
        self, inputs: Mapping[str, Any], names: CellNames, discoveries: _Discoveries
    ) -> None:
        self.imports: list[str] = []
        self.statements: list[str] = []
        self.stored: list[bytes] = []
        self._names = names
        self._discoveries = discoveries
        self._values: dict[str, Any] = {**_READY_MADE, **inputs}  # by variable, assigned or not
        self._assigned = _READY_MADE.keys() - inputs.keys()
        self._variables = {id(self._values[name]): name for name in self._assigned}
        self._met: dict[int, Any] = {}  # holds the objects, so that their ids stay their own
        self._unfinished: set[int] = set()
        self._waiting: deque[str] = deque()  # variables that are needed only once the cell runs
        for name in inputs:
            self._waiting.append(name)
            while self._waiting:
                self._assign_for(name, self._waiting.popleft())

    def _assign_for(self, input_name: str, variable: str) -> None:
        try:
            self.assign(variable)
        except Unwritable as reason:
            what = f"`{variable.removeprefix(_PREFIX)}`"
            if variable != input_name:
                what += f", which `{input_name}` uses,"
            raise BadInput(
                f"%%mpi --script: {what} cannot be written into a script: {reason}."
                " Make it in the cell itself, or in a module that the cell imports."
            ) from None

    def provide(self, name: str, namespace: dict[str, Any], is_assigned: bool) -> str:
        """Return the variable in which a function or a class finds its global `name`."""
        if name.startswith("__") or (name not in namespace and name not in _READY_MADE):
            return name
        value = namespace.get(name, _READY_MADE.get(name))
        if name == "open" and getattr(value, "__wrapped__", None) is builtins.open:
            return name  # IPython puts its own in every notebook
        if value is sys.modules.get("mpi4py.MPI", _PREFIX):
            value = _READY_MADE["MPI"]
        if is_assigned and name in self._names.used:
            self._discoveries.changed.add(name)
        variable = self._reserve(name, value)
        self._need(variable)
        if self._may_differ_in_the_cells(variable, value):
            variable = self._reserve(_PREFIX + name, value)
            self._need(variable)
        return variable

    def _may_differ_in_the_cells(self, variable: str, value: Any) -> bool:
        if "*" in self._names.imported:
            return not isinstance(value, ModuleType | _ReadyMade)
        if variable in self._names.assigned or variable in self._discoveries.changed:
            return True
        return not self._names.imported.get(variable, set()) <= {_import_of(variable, value)}

    def _need(self, variable: str) -> None:
        """Assign a variable now if that needs nothing else. Otherwise it may need its user."""
        value = self._values[variable]
        if type(value) in literals.ATOMS or _import_of(variable, value):
            self.assign(variable)
        else:
            self._waiting.append(variable)

    def _reserve(self, name: str, value: Any) -> str:
        """Return a variable for this value: `name`, unless another value has that."""
        numbered = (f"{_PREFIX}{name}_{number}" for number in count(2))
        for variable in (name, _PREFIX + name):
            if self._values.setdefault(variable, value) is value:
                return variable
        return next(each for each in numbered if self._values.setdefault(each, value) is value)

    def assign(self, variable: str) -> None:
        """Write the statement that gives a variable its value, unless that is done or needless."""
        if variable in self._assigned or variable not in self._values:
            return
        value = self._values[variable]
        if statement := _import_of(variable, value):
            self._refuse_mpikits(value)
            self.imports.append(statement)
        elif id(value) in self._variables or definitions.is_definition(value):
            if (holder := self.spell(value, variable)) != variable:
                self.statements.append(f"{variable} = {holder}")
        else:
            self.statements.append(f"{variable} = {self._expression(value)}")
        self._assigned.add(variable)
        if type(value) not in literals.ATOMS:
            self._variables.setdefault(id(value), variable)

    def spell(self, value: Any, wanted: str = "function") -> str:
        """Return an expression for a value. What it refers to is written before it."""
        if id(value) in self._variables:
            return self._variables[id(value)]
        if isinstance(value, _ReadyMade):
            return value.name
        if definitions.is_definition(value):
            return self._define(value, wanted)
        if isinstance(value, ModuleType):
            return self._keep(value.__name__.replace(".", "_"), value)
        if path := definitions.import_path(value):
            module, name = path
            return name if module == "builtins" else f"{self.spell(sys.modules[module])}.{name}"
        if id(value) in self._discoveries.shared:
            holders = (name for name, held in self._values.items() if held is value)
            return self._keep(next(holders, "shared"), value)
        return self._expression(value)

    def _keep(self, name: str, value: Any) -> str:
        variable = self._reserve(name, value)
        self.assign(variable)
        return variable

    def _define(self, value: Any, wanted: str) -> str:
        """Write a function or a class, under its own name if that is free."""
        name = value.__name__
        is_nameless = not name.isidentifier() or getattr(value, "__closure__", None)
        variable = self._reserve(wanted if is_nameless else name, value)
        with self._writing(value):
            text = definitions.define(value, variable, self)
        self.statements.append(text)
        self._variables[id(value)] = variable
        self._assigned.add(variable)
        return variable

    @contextmanager
    def _writing(self, value: Any) -> Iterator[None]:
        if id(value) in self._unfinished:
            raise Unwritable(f"it is part of a circle of references, through a {_kind(value)}")
        self._unfinished.add(id(value))
        yield
        self._unfinished.remove(id(value))

    def _expression(self, value: Any) -> str:
        """Write a value out, or else store it."""
        if type(value) in literals.ATOMS and (text := literals.literal(value, self.spell)):
            return text
        self._meet(value)
        with self._writing(value):
            return literals.literal(value, self.spell) or self._store(value)

    def _meet(self, value: Any) -> None:
        """Note an object that can be changed, since all its holders must see the change."""
        is_notebooks = type(value).__module__ == "__main__" and not isinstance(value, Enum | tuple)
        if not (is_notebooks or isinstance(value, _CHANGEABLE)):
            return
        if id(value) in self._met:
            self._discoveries.shared[id(value)] = value
        self._met[id(value)] = value

    def _store(self, value: Any) -> str:
        file = io.BytesIO()
        if type(value) is np.ndarray and not value.dtype.hasobject:
            np.save(file, value)  # unlike a pickle, any version of NumPy reads this
        else:
            self._pickle(value, file)
        self.stored.append(file.getvalue())
        return f"_stored({len(self.stored)}, {_kind(value)!r})"

    def _pickle(self, whole: Any, file: io.BytesIO) -> None:
        """Pickle a value. Where the script has a part of it in a variable, only name that."""
        parts: dict[int, Any] = {}

        def variable_of(part: Any) -> str | None:
            if type(part) in literals.ATOMS:
                return None
            self._refuse_mpikits(part)
            if part is whole:
                return None
            is_shared = id(part) in self._discoveries.shared or isinstance(part, ModuleType)
            if is_shared or definitions.is_definition(part):
                return self.spell(part)
            parts[id(part)] = part
            return None

        class Pickler(pickle.Pickler):
            def persistent_id(self, part: Any) -> str | None:
                return variable_of(part)

            def reducer_override(self, part: Any) -> Any:
                is_ours = getattr(part, "__module__", None) == "__main__"
                if is_ours and isinstance(part.__reduce_ex__(_PICKLE_PROTOCOL), str):
                    raise Unwritable(f"a {_kind(part)} can be pickled only by its name")
                return NotImplemented

        try:
            Pickler(file, _PICKLE_PROTOCOL).dump(whole)
        except Unwritable:
            raise
        except Exception as error:
            raise Unwritable(str(error)) from None
        for part in parts.values():
            self._meet(part)

    @staticmethod
    def _refuse_mpikits(value: Any) -> None:
        module = value.__name__ if isinstance(value, ModuleType) else type(value).__module__
        if module.partition(".")[0] == "mpikit":
            raise Unwritable("it needs mpikit")


def _import_of(variable: str, value: Any) -> str | None:
    """Return the statement that imports a value under this name, if there is one."""
    if value is _READY_MADE["MPI"]:
        return import_statement("mpi4py", "MPI", variable)
    if isinstance(value, ModuleType):
        return import_statement(None, value.__name__, variable)
    if path := definitions.import_path(value):
        return import_statement(*path, variable)
    return None


def import_statement(module: str | None, name: str, variable: str) -> str:
    """Return the statement that imports a module, or a name from a module, as this variable."""
    statement = f"from {module} import {name}" if module else f"import {name}"
    return statement if variable == name else f"{statement} as {variable}"


def _kind(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"{value.dtype.name} array of shape {value.shape}"
    return "class" if isinstance(value, type) else type(value).__name__
