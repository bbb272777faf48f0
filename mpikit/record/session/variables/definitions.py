"""Functions and classes, where cloudpickle's copy would behave differently from the original."""

import functools
import importlib
import sys
from enum import Enum
from types import CellType, FunctionType, MethodType
from typing import Any

from mpikit.pickling import is_importable

_FUNCTION_ATTRIBUTES = (*functools.WRAPPER_ASSIGNMENTS, "__defaults__", "__kwdefaults__")


def reduce_function(function: FunctionType, namespace: dict[str, Any]) -> Any:
    """Pickle a function with its real globals, of which cloudpickle would copy a part."""
    home: Any = function.__globals__
    if home is not namespace:
        module = home.get("__name__")
        if getattr(sys.modules.get(module), "__dict__", None) is not home:
            return NotImplemented
        home = _GlobalsOf(module)
    arguments = (function.__code__, home, None, None, function.__closure__)
    attributes = {name: getattr(function, name) for name in _FUNCTION_ATTRIBUTES}
    return FunctionType, arguments, attributes | vars(function), None, None, _set_attributes


class _GlobalsOf:
    """It is loaded as the dictionary of a module."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __reduce__(self) -> Any:
        return _import_globals, (self._module,)


def _import_globals(module: str) -> dict[str, Any]:
    return vars(importlib.import_module(module))


def _set_attributes(target: Any, attributes: dict[str, Any]) -> None:
    for name, value in attributes.items():
        setattr(target, name, value)


def reduce_cell(cell: CellType) -> Any:
    """Pickle a variable of a closure by itself, so that two functions can go on sharing it."""
    try:
        return CellType, (), {"cell_contents": cell.cell_contents}, None, None, _set_attributes
    except ValueError:  # it has no value yet
        return CellType, ()


def reduce_method(method: MethodType) -> Any:
    """Pickle a library's bound method by name: on mpi4py's classes, it may be a wrapper."""
    name = getattr(method, "__name__", "")
    is_in_class = hasattr(type(method.__self__), name) or isinstance(method.__self__, type)
    if is_in_class and method.__module__ != "__main__" and getattr(method.__self__, name) == method:
        return getattr, (method.__self__, name)
    return MethodType, (method.__func__, method.__self__)


def reduce_partial(function: Any) -> Any:
    """Pickle by name the `partial` that wraps a function of mpi4py, such as `Attach_buffer`."""
    return function.__qualname__ if is_importable(function) else NotImplemented


def complete_class(kind: type, reduced: Any) -> Any:
    """Add to cloudpickle's recipe for a class what that leaves out."""
    make, arguments, state, _, _, set_state = reduced
    if issubclass(kind, Enum):
        members = {name: _own_attributes(member) for name, member in kind.__members__.items()}
        return make, arguments, (set_state, state, members), None, None, _fill_enum
    metaclass, name, bases, body, *others = arguments
    body["__qualname__"] = kind.__qualname__  # by which `comm.send` finds a nested class
    if slots := vars(kind).get("__slots__"):
        body["__slots__"] = slots
    return make, (metaclass, name, bases, body, *others), state, None, None, set_state


def _own_attributes(member: Enum) -> dict[str, Any]:
    """What the `__init__` of an enumeration has given to a member."""
    return {name: value for name, value in vars(member).items() if not name.startswith("_")}


def _fill_enum(kind: type[Enum], contents: Any) -> None:
    set_state, state, members = contents
    set_state(kind, state)
    for name, attributes in members.items():
        vars(getattr(kind, name)).update(attributes)


def reduce_delegate(instance: Any) -> Any:
    """Pickle an object that has `__getattr__`, and no `__setstate__`.

    pickle would ask the new, empty object for `__setstate__`. A `__getattr__` that passes the
    question on to an attribute then calls itself for ever.
    """
    match instance.__reduce_ex__(2):
        case (make, arguments, dict() as state, items, pairs):
            return make, arguments, state, items, pairs, fill_dictionary
        case reduced:
            return reduced


def fill_dictionary(instance: Any, attributes: dict[str, Any]) -> None:
    """Give an object its attributes, without calling any method of its class."""
    vars(instance).update(attributes)
