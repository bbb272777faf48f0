"""Write data as a Python expression that a person can read."""

import dataclasses
import math
import textwrap
from collections import OrderedDict
from collections.abc import Callable, Iterable
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

Spell = Callable[[Any], str]  # returns an expression for a value, or the variable that holds it

ATOMS = (type(None), bool, int, float, complex, str, bytes, range)

_MOST_ITEMS = 1000  # in a value that is written out
_LONGEST_TEXT = 10_000  # characters or bytes
_MOST_BITS = 1000  # of an integer
_WIDTH = 76  # columns, which leaves room for a name and an indent
_SHORT_ITEM = 24  # columns. Several such items go on one line.
_INDENT = "    "
_PYTHONS_NUMBERS = "?bBhHiIlLqQefdFD"  # the dtypes whose values Python's own numbers hold exactly


def literal(value: Any, spell: Spell) -> str | None:
    """Return an expression for a value, or None if it is too large, or of no type known here."""
    if _is_large(value):
        return None
    kind = type(value)
    if kind in ATOMS:
        return _atom(value)
    if kind is dict:
        return _bracketed("{", [f"{spell(key)}: {spell(each)}" for key, each in value.items()], "}")
    if kind is list:
        return _bracketed("[", map(spell, value), "]")
    if kind is tuple:
        return f"({spell(value[0])},)" if len(value) == 1 else call("", map(spell, value))
    if kind is set:
        return _bracketed("{", map(spell, value), "}") if value else "set()"
    if isinstance(value, Enum) and value.name in kind.__members__:
        return f"{spell(kind)}.{value.name}"
    if recipe := _recipe(value):
        function, arguments, keywords = recipe
        named = [f"{name}={spell(each)}" for name, each in keywords.items()]
        return call(spell(function), [*map(spell, arguments), *named])
    return None


def call(function: str, arguments: Iterable[str]) -> str:
    """Write a call, on several lines if it is long."""
    return _bracketed(f"{function}(", arguments, ")")


def _atom(value: Any) -> str:
    if type(value) is float and not math.isfinite(value):
        return f'float("{value}")'
    if type(value) is complex:
        return call("complex", [_atom(value.real), _atom(value.imag)])
    return repr(value)


def _recipe(value: Any) -> tuple[Any, list[Any], dict[str, Any]] | None:
    """Return the function, the arguments and the keywords of a call that makes an equal value."""
    kind = type(value)
    if kind is np.ndarray and value.size and value.dtype.char in _PYTHONS_NUMBERS + "U":
        order = {"order": "F"} if np.isfortran(value) else {}
        return np.array, [value.tolist()], {"dtype": str(value.dtype), **order}
    if isinstance(value, np.generic) and value.dtype.char in _PYTHONS_NUMBERS:
        return kind, [value.item()], {}
    if kind in (Decimal, Fraction, type(Path())):
        return Path if isinstance(value, Path) else kind, [str(value)], {}
    if kind is frozenset:
        return kind, [list(value)], {}
    if kind is OrderedDict:
        return kind, [dict(value)], {}
    if kind is slice:
        return kind, [value.start, value.stop, value.step], {}
    if kind is TypeVar:
        return kind, [value.__name__], {}
    if kind is partial and all(map(str.isidentifier, value.keywords)):
        return kind, [value.func, *value.args], value.keywords
    if _is_plain_named_tuple(value):
        return kind, [], value._asdict()
    if _is_plain_dataclass(value):
        return kind, [], vars(value)
    return None


def _is_plain_named_tuple(value: Any) -> bool:
    return isinstance(value, tuple) and "_fields" in vars(type(value))


def _is_plain_dataclass(value: Any) -> bool:
    """Whether its `__init__` only stores the fields, and it has no other attributes."""
    kind = type(value)
    if "__dataclass_fields__" not in vars(kind) or hasattr(kind, "__post_init__"):
        return False
    code = getattr(kind.__init__, "__code__", None)
    names = [field.name for field in dataclasses.fields(value) if field.init]
    is_generated = code is not None and code.co_filename == "<string>"
    return is_generated and list(getattr(value, "__dict__", [None])) == names


def _is_large(value: Any) -> bool:
    """Whether a value has too many items to write out. One that contains itself has no end."""
    count = 0
    waiting = [value]
    while waiting and count <= _MOST_ITEMS:
        item = waiting.pop()
        parts: Any = ()
        if isinstance(item, str | bytes) and len(item) > _LONGEST_TEXT:
            return True
        if isinstance(item, int) and item.bit_length() > _MOST_BITS:
            return True
        if isinstance(item, np.ndarray):
            count += item.size
        elif isinstance(item, list | tuple | set | frozenset):
            parts = item
        elif isinstance(item, dict):
            parts = item.values()
        elif _is_plain_dataclass(item):
            parts = vars(item).values()
        count += len(parts)
        waiting += parts
    return count > _MOST_ITEMS


def _bracketed(opening: str, items: Iterable[str], closing: str) -> str:
    """Put items between brackets: on one line, on filled lines, or each on its own."""
    texts = list(items)
    line = f"{opening}{', '.join(texts)}{closing}"
    if len(line) <= _WIDTH and "\n" not in line:
        return line
    are_short = all(len(text) <= _SHORT_ITEM for text in texts)
    lines: list[str] = []
    for text in texts:
        if are_short and lines and len(lines[-1]) + len(text) < _WIDTH:
            lines[-1] += f" {text},"
        else:
            lines.append(f"{text},")
    body = textwrap.indent("\n".join(lines), _INDENT)
    return f"{opening}\n{body}\n{closing}"
