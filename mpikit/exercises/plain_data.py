"""Accept only plain data from an answer: numbers, text, containers and NumPy arrays.

Unpickling any other object could run the answer's code in the process that holds the expected
values, and that is not confined. Such an object could also claim to equal anything.
"""

import pickle
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np

_ATOMS = (type(None), bool, int, float, complex, str, bytes, bytearray, range, type(...))
_DEEPEST_NESTING = 50
# All that a pickle may name, by module. NumPy's pickles name three private functions.
_ALLOWED = {
    "builtins": (
        "Ellipsis",
        "bytearray",
        "complex",
        "dict",
        "float",
        "int",
        "list",
        "range",
        "set",
    ),
    "collections": ("Counter", "OrderedDict", "defaultdict"),
    "numpy": ("dtype", "ndarray"),
    "numpy._core.multiarray": ("_reconstruct", "scalar"),
    "numpy._core.numeric": ("_frombuffer",),
}


class Placeholder:
    """Replaces a class or function that is not allowed, and all that is made with it."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        """Make no instance: the class itself stands for it."""
        return cls

    __setstate__ = staticmethod(lambda state: None)


class _PlainUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        """Load an allowed name. For any other, make a placeholder that bears the name."""
        in_numpy_2 = module.replace("numpy.core", "numpy._core")
        if name in _ALLOWED.get(in_numpy_2, ()):
            return super().find_class(module, name)
        return type(name, (Placeholder,), {})


def load_outputs(names: Sequence[str], file: BinaryIO) -> Any:
    """Unpickle a rank's (result, outputs), and import or run nothing of the answer's choice.

    If that fails, each of the outputs in `names` is a placeholder, which `foreign_type` reports.
    """
    try:
        return _PlainUnpickler(file).load()
    except Exception:  # as for a subclass of list or of ndarray, which a placeholder cannot replace
        return None, dict.fromkeys(names, Placeholder)


def foreign_type(value: Any, depth: int = 0) -> str | None:
    """Name the first type in the value that is not plain data. Return None if all are."""
    kind = type(value)
    if kind in _ATOMS:
        return None
    if depth > _DEEPEST_NESTING:
        return f"{kind.__name__} nested without end"
    if kind is np.ndarray or (isinstance(value, np.generic) and kind is value.dtype.type):
        return foreign_type(value.tolist(), depth + 1) if value.dtype.hasobject else None
    is_standard = kind.__module__ in ("builtins", "collections")
    if is_standard and isinstance(value, list | tuple | set | frozenset | dict):
        parts = value.items() if isinstance(value, dict) else value
        for part in parts:
            if found := foreign_type(part, depth + 1):
                return found
        return None
    name: str = value.__name__ if kind is type else kind.__name__  # a placeholder is a class
    # cloudpickle makes the answer's own classes and functions with helpers like _make_function.
    return "Python object" if name.startswith("_") else name
