"""Pickle the learner's functions and classes whole, with the places where they were written."""

import functools
import marshal
import sys
from types import CodeType, FunctionType
from typing import Any

import cloudpickle

CachedFunction = type(functools.cache(print))


class CodePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """A pickler that keeps the file names in code, by which the ranks know the learner's lines."""

    def reducer_override(self, obj: Any) -> Any:
        """Pickle code with marshal, since cloudpickle would erase its file name."""
        if isinstance(obj, CodeType):
            return marshal.loads, (marshal.dumps(obj),)
        if type(obj) is CachedFunction:  # which pickle would only name
            return _reduce_cached(obj)
        return super().reducer_override(obj)


def is_importable(definition: Any) -> bool:
    """Whether a module other than the cells' own has this object, under the object's name."""
    module = getattr(definition, "__module__", None)
    found: Any = sys.modules.get(module or "")
    for name in getattr(definition, "__qualname__", "").split("."):
        found = getattr(found, name, None)
    return found is definition and module != "__main__"


def _reduce_cached(function: Any) -> Any:
    """Pickle a function that has `functools.cache`. It comes back with an empty cache."""
    if is_importable(function):
        return NotImplemented
    return _with_cache, (function.__wrapped__, function.cache_parameters())


def _with_cache(function: FunctionType, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)
