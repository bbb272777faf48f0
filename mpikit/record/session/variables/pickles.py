"""One pickle for each variable, so that a variable that fails costs only itself.

An object that two variables share is in the pickle of the first. The pickle of the second has a
reference: the number of the first pickle, and the object's index in that pickle's memo.
"""

import io
import pickle
import pkgutil
import sys
from collections.abc import Callable
from contextlib import suppress
from enum import Enum
from functools import partial
from operator import attrgetter
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, BinaryIO

import numpy as np
from mpi4py import MPI

from mpikit.pickling import CachedFunction, CodePickler, is_importable
from mpikit.record.internals import cpython
from mpikit.record.session.variables import arrays, definitions, reasons, resources
from mpikit.record.session.variables.file import Entry

Reducer = Callable[[Any], Any]

_MEMO_SIZE = 2**32  # a reference is `number * _MEMO_SIZE + index`
_NAMESPACE = 0  # no pickle has the number 0, so these two references are free
_FILE = 1

# Nobody can tell these from a copy, so each pickle has its own.
_VALUES = frozenset({int, float, str, bool, type(None), bytes, complex, tuple, frozenset, range})
_CONSTANTS = (ModuleType, CodeType, Enum, np.dtype, np.generic, np.ufunc)
# Objects of which a process has one. A copy would be cut off from its library.
_SINGLETONS = (
    "dataclasses:MISSING",
    "matplotlib:rcParams",
    "mpi4py.MPI:pickle",
    "numpy.random:rand.__self__",
    "os:environ",
    "random:random.__self__",
    "sys:stderr",
    "sys:stdout",
)
# Pickling calls these methods, and only in these packages are they known to return.
_HOOKS = (
    "__reduce__",
    "__reduce_ex__",
    "__getstate__",
    "__setstate__",
    "__getnewargs__",
    "__getnewargs_ex__",
    "__getattr__",
    "__getattribute__",
)
_TRUSTED = sys.stdlib_module_names | {"mpi4py", "mpikit", "numpy"}


class TooLarge(BaseException):
    """A pickle has grown past its limit."""


class Risky(BaseException):
    """Pickling would run code that may never return."""


class Shared:
    """What all the pickles of one file know together.

    Attributes:
        owners: For the id of each object, the last pickler that took it in.
        room: How many more bytes may be saved.
    """

    def __init__(self, namespace: dict[str, Any], room: int) -> None:
        self.namespace = namespace
        self.room = room
        self.owners: dict[int, Pickler | None] = {id(namespace): None, id(arrays.FILE): None}
        self.references = {id(namespace): _NAMESPACE, id(arrays.FILE): _FILE}
        self.blanks: dict[int, arrays.Blank] = {}
        self.dispatch_table = dict(CodePickler.dispatch_table)  # a ChainMap is slow to search
        self.singletons: dict[int, str] = {}
        for name in _SINGLETONS:
            module, attribute = name.split(":")
            with suppress(KeyError, AttributeError):  # to import might wait for the main thread
                self.singletons[id(attrgetter(attribute)(sys.modules[module]))] = name

    def reference_to(self, obj: Any) -> int | None:
        """The reference to an object, if a pickle in the file has it."""
        key = id(obj)
        if key in self.references:
            return self.references[key]
        owner = self.owners.get(key)
        if owner is None or not owner.number or _is_constant(obj):
            return None
        index = owner.index_of(obj)
        if index is None:
            return None
        self.references[key] = owner.number * _MEMO_SIZE + index
        return self.references[key]

    def blank_for(self, root: Any, view: arrays.Array) -> arrays.Blank | None:
        """What stands for a root that is not in the file, if only its view has room there."""
        size = root.nbytes if isinstance(root, np.ndarray) else memoryview(root).nbytes
        if not view.nbytes <= self.room < size or self.reference_to(root) is not None:
            return None
        return self.blanks.setdefault(id(root), arrays.Blank(size))


def _is_constant(obj: Any) -> bool:
    """Whether the object can be pickled twice. Then one pickle need not depend on another."""
    if issubclass(type(obj), _CONSTANTS) or obj is MPI.COMM_WORLD:
        return True
    if type(obj) in (MPI.Datatype, MPI.Op):
        return bool(obj) and obj.is_predefined
    is_definition = issubclass(type(obj), type | FunctionType | type(len) | type(MPI.Wtime))
    return is_definition and is_importable(obj)


class _Output:
    """Takes a pickle in pieces, up to a limit."""

    def __init__(self, most_bytes: int) -> None:
        self.pieces: list[Any] = []
        self.size = 0
        self._most_bytes = most_bytes

    def write(self, piece: Any) -> None:
        """Keep the piece itself: a large `bytes` is passed without a copy."""
        self.pieces.append(piece)
        self.size += memoryview(piece).nbytes
        if self.size > self._most_bytes:
            raise TooLarge


class Pickler(CodePickler):
    """Pickles one variable, in memory.

    Attributes:
        output: The pickle.
        roots: The memory of its arrays.
        latest: The last object that was not of a built-in type. After an error, it is the cause.
        number: That of the pickle, once it is in the file; until then 0.
    """

    def __init__(self, shared: Shared, most_bytes: int, takes_risks: bool) -> None:
        self.dispatch_table = shared.dispatch_table
        self.output = _Output(most_bytes)
        self.roots: list[arrays.Array] = []
        self.latest: Any = None
        self.number = 0
        self._shared = shared
        self._owners = shared.owners
        self._takes_risks = takes_risks
        self._reducers: dict[type, Reducer | None] = {}
        self._indexes: dict[int, tuple[int, Any]] = {}
        super().__init__(self.output)

    def abandon(self) -> None:
        """Keep this pickler from disturbing the others, in case its thread ever goes on."""
        self._owners = {}

    def index_of(self, obj: Any) -> int | None:
        """Where the object is in the memo."""
        if not self._indexes:
            self._indexes = cpython.memo_of(self)
        return self._indexes.get(id(obj), (None,))[0]

    def persistent_id(self, obj: Any) -> int | None:
        """The reference to an object that an earlier pickle has. pickle asks for every object."""
        if type(obj) in _VALUES or self._owners.setdefault(id(obj), self) is self:
            return None
        reference = self._shared.reference_to(obj)
        if reference is None:
            self._owners[id(obj)] = self
        return reference

    def reducer_override(self, obj: Any) -> Any:
        """Pickle an object that is not of a built-in type, or leave it to pickle."""
        self.latest = obj
        if id(obj) in self._shared.singletons:
            return pkgutil.resolve_name, (self._shared.singletons[id(obj)],)
        try:
            reducer = self._reducers[type(obj)]
        except KeyError:
            reducer = self._reducers[type(obj)] = self._choose_reducer(type(obj))
        return reducer(obj) if reducer else NotImplemented

    def _choose_reducer(self, kind: type) -> Reducer | None:
        if issubclass(kind, type):
            return self._reduce_class
        if not self._takes_risks and _has_unknown_hooks(kind):
            raise Risky
        if issubclass(kind, np.ndarray) and arrays.is_plain(kind):
            return partial(arrays.reduce_array, roots=self.roots, blank_for=self._shared.blank_for)
        if arrays.is_table(kind):
            return arrays.reduce_table
        reducers: dict[type, Reducer] = {
            CellType: definitions.reduce_cell,
            CodeType: super().reducer_override,
            FunctionType: self._reduce_function,
            MethodType: definitions.reduce_method,
            CachedFunction: super().reducer_override,
            partial: definitions.reduce_partial,
        }
        if reducer := reducers.get(kind) or resources.reducer_for(kind):
            return reducer
        if issubclass(kind, ModuleType):
            return self.dispatch_table[ModuleType]  # type: ignore[no-any-return]
        if hasattr(kind, "__getattr__") and not hasattr(kind, "__setstate__"):
            return None if kind in self.dispatch_table else definitions.reduce_delegate
        return None

    def _reduce_class(self, kind: type) -> Any:
        match super().reducer_override(kind):
            case (_, _, _, _, _, _) as by_value:
                return definitions.complete_class(kind, by_value)
            case by_name:
                return by_name

    def _reduce_function(self, function: FunctionType) -> Any:
        if is_importable(function):
            return NotImplemented
        reduced = definitions.reduce_function(function, self._shared.namespace)
        return super().reducer_override(function) if reduced is NotImplemented else reduced


def _has_unknown_hooks(kind: type) -> bool:
    unknown = [base for base in kind.__mro__ if base.__module__.split(".")[0] not in _TRUSTED]
    return any(hook in vars(base) for base in unknown for hook in _HOOKS)


class Loader(dict[int, Any]):
    """Loads the pickles of one file in their order. As a dictionary, it resolves references."""

    def __init__(self, namespace: dict[str, Any], file: BinaryIO) -> None:
        super().__init__({_NAMESPACE: namespace, _FILE: file})
        self._file = file
        self._names: dict[int, str] = {}
        self._loaded: dict[int, pickle.Unpickler] = {}
        self._memos: dict[int, dict[int, Any]] = {}

    def load(self, entry: Entry) -> Any:
        """The value of the entry at which the file is."""
        self._names[entry.number] = entry.names[0]
        unpickler = _Unpickler(io.BytesIO(self._file.read(entry.pickle_size)))
        unpickler.persistent_load = self.__getitem__  # type: ignore[method-assign]
        value = unpickler.load()
        self._loaded[entry.number] = unpickler
        return value

    def __missing__(self, reference: int) -> Any:
        number, index = divmod(reference, _MEMO_SIZE)
        if number not in self._loaded:
            raise reasons.Lost(f"shares an object with `{self._names[number]}`")
        if number not in self._memos:
            self._memos[number] = cpython.memo_of(self._loaded[number])
        self[reference] = self._memos[number][index]
        return self[reference]


class _Unpickler(pickle.Unpickler):
    """Only an object of a subclass can be given a `persistent_load` in every version of Python."""
