"""Remember what some packages hold, to tell later whether a program has changed any of it."""

import gc
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from operator import is_
from types import FunctionType, ModuleType
from typing import Any

from mpikit.record.internals.cpython import writable_namespace

# Python adds these to a class or module as it is used, and they change no behaviour.
_CACHES = ("__slotnames__", "__warningregistry__", "__annotations__")
_Holder = dict[Any, Any] | list[Any] | set[Any]  # a container, or the namespace of an object


@dataclass(slots=True)
class _Place:
    """A holder, and what it held. `referents` is quicker to compare, but has the caches too."""

    name: str
    holder: _Holder
    is_top_level_only: bool = False
    contents: list[Any] = field(default_factory=list)
    referents: list[Any] = field(default_factory=list)


class Snapshot:
    """The contents of every module of the packages, and of the classes and objects in them.

    Caches are left out, and with them private containers and classes' private attributes.

    Attributes:
        private_names: A program that uses one may have changed what is left out.
    """

    def __init__(self, packages: Collection[str], top_level_only: Collection[str] = ()) -> None:
        """Of the modules in `top_level_only`, only the names and their values are remembered."""
        self.private_names: set[str] = set()
        self._packages = packages
        self._places: dict[int, _Place] = {}  # by the holder's id
        for name in top_level_only:
            namespace = vars(sys.modules[name])
            self._places[id(namespace)] = _Place(name, namespace, is_top_level_only=True)
        self.catch_up()

    def catch_up(self) -> None:
        """Count the packages as they are now as unchanged. It is quick if little has changed."""
        for place in list(self._places.values()):
            if not _same(gc.get_referents(place.holder), place.referents):
                self._remember(place)
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] in self._packages and module:
                self._walk(name, vars(module))
        self._holders = [place.holder for place in self._places.values()]
        self._referents = gc.get_referents(*self._holders)

    def first_change(self) -> str | None:
        """The name of a module, class or container that is not as it was; None if all are."""
        referents = gc.get_referents(*self._holders)  # one call for all: this must take about 1 ms
        if _same(referents, self._referents):
            return None
        for place in self._places.values():
            is_untouched = _same(gc.get_referents(place.holder), place.referents)
            if not is_untouched and not _same(_contents(place.holder), place.contents):
                return place.name
        self._referents = referents
        return None

    def _walk(self, name: str, holder: _Holder) -> None:
        """Remember a holder under this name, unless it is known."""
        if id(holder) not in self._places:
            place = self._places[id(holder)] = _Place(name, holder)
            self._remember(place)

    def _remember(self, place: _Place) -> None:
        """Remember what a place holds, and all that is reachable from its public names."""
        place.contents = _contents(place.holder)
        place.referents = gc.get_referents(place.holder)
        if place.is_top_level_only:
            return
        for name, value in _named(place.holder):
            if _is_private(name) and name != "_":
                self.private_names.add(name)
            if name == "cache" or (name.startswith("_") and not isinstance(value, type)):
                continue
            inner = self._holder_in(value)
            if inner is not None:
                self._walk(f"{place.name}.{name}" if name else place.name, inner)

    def _holder_in(self, value: Any) -> _Holder | None:
        """Where a value keeps what a program could change, if it belongs to the packages."""
        kind = type(value)
        if issubclass(kind, dict | list | set):
            holder: _Holder = value
            return holder
        owner = value if issubclass(kind, type) else kind
        if kind in (ModuleType, FunctionType) or not hasattr(value, "__dict__"):
            return None
        if str(owner.__module__).partition(".")[0] not in self._packages:
            return None
        namespace = writable_namespace(value)
        return namespace if isinstance(namespace, dict) else None


def _named(holder: _Holder) -> Iterator[tuple[str, Any]]:
    """Each value of a holder with its name, which is empty unless the key is a text."""
    if not isinstance(holder, dict):
        return (("", value) for value in list(holder))
    items = list(dict.items(holder))
    return ((key if isinstance(key, str) else "", value) for key, value in items)


def _contents(holder: _Holder) -> list[Any]:
    """The keys and values that count, in order."""
    if not isinstance(holder, dict):
        return list(holder)
    is_class = "__module__" in holder  # which may fill in a private attribute on first use
    contents: list[Any] = []
    for key, value in dict.items(holder):
        if key not in _CACHES and not (is_class and _is_private(key)):
            contents += (key, value)
    return contents


def _is_private(name: object) -> bool:
    return isinstance(name, str) and name.startswith("_") and not name.endswith("__")


def _same(one: list[Any], other: list[Any]) -> bool:
    return len(one) == len(other) and all(map(is_, one, other))
